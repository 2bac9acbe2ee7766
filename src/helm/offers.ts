// What `--with-unused` may take of all that an uninstall leaves. The planner looks for keeps, owners and users.
import { uniqueBy } from '../model/collections.js';
import { isBuiltIn } from '../model/kinds.js';
import { CRD, formerObject, isKind, NAMESPACE, nameKey, typeName, type KubeObject } from '../model/object.js';
import type { RuleSet } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import type { Offer, Root } from '../plan/request.js';
import { resolve } from '../plan/uses.js';
import type { Hook } from './contents.js';
import { definitionsOf, otherNeed } from './definitions.js';
import { stepsOf, type Release } from './release.js';
import { HOOK, POLICY } from './revisions.js';
import { hookName, type HookStep } from './schedule.js';
import { claimsOf, hookCandidate } from './staying.js';

export function offersOf(
  snapshot: Snapshot,
  rules: RuleSet,
  releases: readonly Release[],
  roots: readonly Root[],
): Offer[] {
  const steps = stepsOf(releases);
  // They run once the members have gone, and do not exist yet, so the planner cannot see what they use.
  const later = steps.filter(({ event, state }) => event === 'post-delete' && state !== 'succeeded');
  const needs = (step: HookStep): string => `the ${hookName(step)} may need it`;
  // With an account of its own, a hook may ask the API for anything.
  const caller = later.find(({ hook }) => hook.serviceAccount !== undefined);
  const unlessCalled = (offer: Offer): Offer => ({
    ...offer,
    stays: offer.stays ?? (caller && needs(caller)),
  });

  // A hook that this run creates or deletes is for its delete policy to deal with.
  const running = new Set(steps.map(({ hook }) => nameKey(hook.ref)));
  const left = releases.flatMap((release) => [
    ...[...definitionsOf(snapshot, release, releases), ...oldHooks(snapshot, release, releases)].map(
      unlessCalled,
    ),
    ...claimsOf(snapshot, release).map(({ ref, reason }): Offer => ({ object: ref, reason })),
  ]);
  const needed = steps.flatMap((step) =>
    [
      ...definitionOf(snapshot, step.hook),
      ...(later.includes(step) ? usedBy(snapshot, rules, step.hook) : []),
    ].map((object) => ({ object, reason: needs(step), stays: needs(step) })),
  );
  const isOurs = managerTest(rules, releases, roots);
  const whyNotOurs = (object: KubeObject): string | undefined => {
    const other = rules.managersOf(object).find((one) => !isOurs(one));
    return POLICY in object.annotations ? `annotated ${POLICY}` : other && `managed by ${other}`;
  };
  return uniqueBy<Offer>([...needed, ...left], ({ object }) => object.uid)
    .filter(({ object }) => !running.has(nameKey(object)))
    .map((offer) => ({ ...offer, stays: whyNotOurs(offer.object) ?? offer.stays }));
}

/** What has a hook's name and lacks the annotation is somebody else's. */
function oldHooks(snapshot: Snapshot, release: Release, going: readonly Release[]): Offer[] {
  return release.hooks.flatMap((hook) => {
    const object = hook.generated ? undefined : snapshot.find(hook.ref);
    if (!object || !(HOOK in object.annotations)) return [];
    const { reason } = hookCandidate(release, hook);
    if (isKind(object, NAMESPACE)) return { object, reason, stays: 'it would take all that is in it' };
    const stays = isKind(object, CRD) ? otherNeed(snapshot, object, release.origin.charts, going) : undefined;
    return { object, reason, stays };
  });
}

function definitionOf(snapshot: Snapshot, { ref }: Hook): KubeObject[] {
  const type = isBuiltIn(ref.type) ? undefined : snapshot.type(CRD);
  return [type && snapshot.find({ type, name: typeName(ref.type) })].filter((one) => one !== undefined);
}

function usedBy(snapshot: Snapshot, rules: RuleSet, { ref, body }: Hook): KubeObject[] {
  const references = rules.references(snapshot.types).referencesOf(formerObject(ref), body);
  return references.filter(({ name }) => name !== undefined).flatMap((one) => resolve(snapshot, one));
}

/** The roots may have gone in an earlier run, so the marks that Helm and most charts set count too. */
function managerTest(
  rules: RuleSet,
  releases: readonly Release[],
  roots: readonly Root[],
): (manager: string) => boolean {
  const marked = releases.map(({ name, history }) => ({
    ...history.newest.object,
    annotations: { 'meta.helm.sh/release-name': name, [HOOK]: 'any' },
    labels: { 'app.kubernetes.io/managed-by': 'Helm', 'app.kubernetes.io/instance': name },
  }));
  const managers = new Set(
    [...marked, ...roots.map(({ object }) => object)].flatMap((one) => rules.managersOf(one)),
  );
  return (manager) => managers.has(manager);
}
