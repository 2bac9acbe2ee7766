import { once, uniqueBy } from '../model/collections.js';
import {
  isContainer,
  isHeld,
  isMarked,
  objectName,
  ownFinalizers,
  type KubeObject,
} from '../model/object.js';
import type { Gap, Hazard, Kept, Undisturbed } from '../model/plan.js';
import {
  hasForeignFinalizer,
  type RuleBreakage,
  type RuleEffects,
  type RuleLoss,
  type RuleRemnant,
  type RuleSet,
} from '../model/rules.js';
import type { Use } from '../model/references.js';
import type { Snapshot } from '../model/snapshot.js';
import { combine, NO_FINDINGS } from '../verdict/verdict.js';
import { blindSpotHazard, judgeBlindSpots, mayHaveLeftovers } from './blind-spots.js';
import { findDeferred, type Deferred } from './deferred.js';
import { withExposures } from './exposed.js';
import { judgeForce, type Forced } from './force.js';
import { holdersIn } from './holders.js';
import { judgeDeletions, judgeKeptVolumes } from './kept-means-kept.js';
import { LEFT_BY_RUN, reasonOf } from './links.js';
import type { ResolvedMembers } from './members.js';
import { liftObjection } from '../admission/foreseen.js';
import { findOperators, type Operator } from './operators.js';
import type { PlannedProtection } from '../protection/model.js';
import { protectionsAmong } from '../protection/planned.js';
import { judgeProtection, recordHazards, volumeHazards } from './protection.js';
import type { PlanRequest } from './request.js';
import { unusedTag } from './root-label.js';
import { claimsLeftBehind, claimsOfFormerSets } from '../volumes/set-claims.js';
import { findUndisturbed, findUnlabelled, neededHolds } from './undisturbed.js';
import { resolveWithUnused } from './unused.js';
import { usesAmong } from './uses.js';
import { judgeVolumes, type VolumeFindings } from '../volumes/judge.js';
import { findBackends } from '../admission/backends.js';

/** Every fact that a plan rests on. Gathering them is the only part of planning that needs the snapshot. */
export interface Facts {
  readonly request: PlanRequest;
  readonly rules: RuleSet;
  readonly membership: ResolvedMembers;
  readonly kept: readonly Kept[];
  readonly effects: RuleEffects;
  readonly hazards: readonly Hazard[];
  readonly protections: readonly PlannedProtection[];
  readonly gaps: readonly Gap[];
  readonly losses: readonly RuleLoss[];
  readonly breakages: readonly RuleBreakage[];
  readonly warnings: readonly string[];
  readonly mayDoAnything: boolean;
  readonly volumes: VolumeFindings;
  readonly deferred: Deferred;
  readonly forced: Forced;
  readonly operators: readonly Operator[];
  /** The uses whose two ends are both members. */
  readonly uses: readonly Use[];
  /** The UIDs of the members that serve a webhook or an aggregated API. The sets and maps below go by UID too. */
  readonly backends: ReadonlySet<string>;
  /** Webhook configurations that go before anything else is written. */
  readonly deadWebhooks: ReadonlySet<string>;
  readonly undeletable: ReadonlySet<string>;
  readonly unpatchable: ReadonlySet<string>;
  /** Why a member can take no hold. */
  readonly unholdable: ReadonlyMap<string, string>;
  readonly undisturbed: ReadonlyMap<string, Undisturbed>;
  /** Those of the `undisturbed` that get no hold and no label for that reason. */
  readonly spared: ReadonlySet<string>;
  /** The `spared`, and what takes a hold but no label. */
  readonly unlabelled: ReadonlySet<string>;
}

export function examine(snapshot: Snapshot, rules: RuleSet, asked: PlanRequest): Facts {
  // Someone who may not list across the cluster can usually still list in their own namespace.
  if (asked.roots.some(({ object }) => !object.namespace)) snapshot.everythingIn(asked.cluster.namespace);

  const matcher = rules.on(snapshot);
  const { request, membership, alsoKept } = resolveWithUnused(snapshot, rules, matcher, asked);
  const live = [...membership.members.values()].filter(({ gone }) => !gone);
  const keptUids = new Set([...membership.kept, ...alsoKept].map(({ object }) => object.uid));
  const detached = membership.kept
    .filter(({ detachFrom }) => detachFrom.length > 0)
    .map(({ object }) => object);
  const denied = (verb: 'delete' | 'patch', objects: readonly KubeObject[]): Set<string> =>
    new Set(objects.filter((object) => !snapshot.may(verb, object)).map(({ uid }) => uid));
  const undeletable = denied('delete', [...live, ...detached]);
  const unpatchable = denied('patch', [...live, ...detached]);
  const { foreseen = {} } = request;
  const deadWebhooks = new Set(live.map(({ uid }) => uid).filter((uid) => foreseen.deadWebhooks?.has(uid)));
  const backends = findBackends(snapshot, membership, deadWebhooks);
  const ownersOfKept = new Set(membership.kept.flatMap(({ detachFrom }) => detachFrom));
  const warnings: string[] = [];

  function whyNoHold(object: KubeObject): string | undefined {
    if (isContainer(object)) return 'marking it destroys its contents at once';
    const learned = request.progress?.unholdable.get(object.uid);
    if (learned) return learned;
    const last = ownFinalizers(object).find((finalizer) => rules.finalizer(finalizer)?.waitsToBeLast);
    if (last) return `${last} waits to be the last finalizer`;
    if (isHeld(object)) return undefined;
    if (isMarked(object)) return 'it is terminating already';
    if (request.options.noHold) return '--no-hold was given';
    if (unpatchable.has(object.uid)) return 'you may not patch it';
    if (deadWebhooks.has(object.uid)) return 'it has to be gone before anything else is written';
    const webhook = backends.webhookSeeing(object);
    if (webhook) return `a member serves webhook ${webhook}, which would have to admit the lifting of a hold`;
    const denial = foreseen.denied?.hold?.get(object.uid);
    if (denial) return `${denial.by} does not admit a hold (${denial.message})`;

    const objection = liftObjection(snapshot, foreseen, object);
    if (!objection) return undefined;
    const why = `policy ${objection.policy} ${objection.certain ? 'would' : 'may'} deny the lifting of a hold`;
    // Keeping a dependent needs a hold on its owner. If the policy only might object, place the hold and warn,
    // rather than refuse the run.
    if (objection.certain || !ownersOfKept.has(object.uid)) return why;
    warnings.push(`${objectName(object)} is held so that its dependents can be kept, although ${why}`);
    return undefined;
  }

  const unholdable = new Map<string, string>();
  for (const object of live) {
    const why = whyNoHold(object);
    if (why) unholdable.set(object.uid, why);
  }
  const effects = matcher.effects(membership);
  const undisturbed = findUndisturbed(request, membership, effects);
  const isFinalizing = (object: KubeObject): boolean =>
    hasForeignFinalizer(rules, object) || request.progress?.busy.has(object.uid) === true;
  const canHold = ({ uid }: KubeObject): boolean => !unholdable.has(uid) && !undisturbed.has(uid);
  const deferred = findDeferred(snapshot, request, {
    membership,
    effects,
    isFinalizing,
    canHold,
  });
  for (const uid of deferred.lockouts.flatMap((lockout) => lockout.unholdable)) {
    const object = membership.members.get(uid);
    if (object && !isHeld(object) && !unholdable.has(uid))
      unholdable.set(uid, 'your own access may end before a hold could be lifted');
  }
  const operators = findOperators(snapshot, rules, request, membership);
  const isInPlan = (uid: string): boolean => membership.members.has(uid) || keptUids.has(uid);
  const former = claimsOfFormerSets(snapshot, request, isInPlan);
  const claims = [...claimsLeftBehind(snapshot, live, isInPlan), ...former.kept];
  const volumes = judgeVolumes(snapshot, live, request.options.keepData);
  // A read that failed up to here may hide a member, whereas a later one can hide only a hazard.
  const unread = snapshot.blindSpots().map((spot) => blindSpotHazard(spot, 'dependents'));
  const protection = judgeProtection(snapshot, rules, request, membership);
  const forced = judgeForce(snapshot, request, membership);
  const advice = matcher.advice(membership);
  const remnants = advice.remnants.filter(({ object }) => !isInPlan(object.uid)).map(asKept);
  const kept = [
    ...withExposures(snapshot, rules, request, membership, canHold),
    ...alsoKept,
    // A run takes its labels off what it keeps, and the original command needs them.
    ...uniqueBy([...claims, ...remnants], ({ object }) => object.uid).filter(
      ({ object }) => !(request.onlyGoing && unusedTag(object)),
    ),
  ];
  const keeps = { snapshot, matcher, request, membership, kept };
  const deleted = judgeDeletions(effects.deletions, keeps);
  unread.push(...snapshot.blindSpots().map((spot) => blindSpotHazard(spot, 'hazards')));
  // A root that has gone still counts while a run carries on with what it left.
  const carriesOn = live.some(({ uid }) =>
    membership.linksTo.get(uid)?.some(({ reason }) => reason === LEFT_BY_RUN),
  );
  const blind = judgeBlindSpots(
    uniqueBy(unread, ({ message }) => message),
    carriesOn || mayHaveLeftovers(request, membership.kept) ? [...membership.members.values()] : live,
    rules,
  );
  const found = combine(NO_FINDINGS, protection, { hazards: volumes.hazards }, blind);
  const blocks = [...effects.blocks, ...deleted, ...advice.blocks];
  // This comes after the hazards, so that unreadable references are not blind spots. The review reports those.
  const uses = usesAmong(holdersIn(snapshot, rules), live);
  // So does this. Where a record cannot be read, the dry run of what it guards tells.
  const protections = protectionsAmong(snapshot, live, request.options.orphan);
  const needed = once(() => neededHolds(membership, effects, uses, isFinalizing));
  const spared = new Set<string>();
  for (const object of live) {
    const how = undisturbed.get(object.uid);
    if (!how || isHeld(object) || (how.unlessNeeded && needed().has(object.uid))) continue;
    spared.add(object.uid);
    unholdable.set(object.uid, how.reason.text);
  }
  return {
    request,
    rules,
    membership,
    kept,
    effects: { ...effects, blocks: request.manager?.filterBlocks(blocks) ?? blocks },
    warnings: [...warnings, ...deferred.warnings, ...former.warnings, ...found.warnings],
    losses: advice.losses,
    breakages: advice.breakages,
    volumes: { ...volumes, refusals: [...volumes.refusals, ...judgeKeptVolumes(volumes, keeps)] },
    deferred,
    forced,
    deadWebhooks,
    mayDoAnything: snapshot.mayDoAnything(),
    backends: backends.uids,
    operators,
    undeletable,
    unpatchable,
    unholdable,
    undisturbed,
    spared,
    unlabelled: new Set([...spared, ...findUnlabelled(membership, effects)]),
    hazards: [
      ...found.hazards,
      ...volumeHazards(volumes, membership),
      ...recordHazards(protections, membership),
    ],
    protections,
    gaps: found.gaps,
    uses,
  };
}

function asKept(remnant: RuleRemnant): Kept {
  return {
    object: remnant.object,
    parent: remnant.subject.uid,
    reasons: [reasonOf(remnant)],
    detachFrom: [],
  };
}
