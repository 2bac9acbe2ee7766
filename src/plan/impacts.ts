// Finds the impacts of a plan: the objects that stay, and that use a member.
import { groupBy, uniqueBy } from '../model/collections.js';
import type { Impact, ReferenceImpact, RuleImpact } from '../model/impact.js';
import { CONFIG_MAP, NODE } from '../model/kinds.js';
import { isKind, isMarked, NAMESPACE, type KubeObject } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import type { Use } from '../model/references.js';
import { hasForeignFinalizer, type RuleBreakage, type RuleSet } from '../model/rules.js';
import type { BlindSpot, Snapshot } from '../model/snapshot.js';
import { holdersIn } from './holders.js';
import {
  amended,
  isAccountsUse,
  lastBackends,
  needsAny,
  referencesOf,
  usesThroughAccounts,
  usesThroughServices,
  withIdleRoutes,
  type StayingUse,
  type UseSearch,
} from './indirect-uses.js';
import { compareObjects } from './links.js';
import { seeksCallersBriefly, type PlanRequest } from './request.js';
import { fixOf } from './rule-text.js';
import { findStrangers } from './strangers.js';
import { unnamedInstances } from './unnamed.js';
import { controllersOf, findUses, resolve } from './uses.js';

export interface Impacts {
  readonly impacts: readonly Impact[];
  /** The users that do harm once what they use has gone. */
  readonly toDeleteToo: ReadonlySet<string>;
  readonly unchecked: readonly BlindSpot[];
}

export interface StayTests {
  readonly isMember: (object: KubeObject) => boolean;
  stays(object: KubeObject): boolean;
  /** The object, and then each controller above it that stays. */
  chainOf(object: KubeObject): KubeObject[];
}

/** `shown` is the plan that the user accepted, if the run is under way. */
export function findImpacts(
  snapshot: Snapshot,
  rules: RuleSet,
  request: PlanRequest,
  { plan, breakages }: { readonly plan: Plan; readonly breakages: readonly RuleBreakage[] },
  shown?: Plan,
): Impacts {
  const tests = stayTests(snapshot, rules, plan);
  const holders = holdersIn(snapshot, rules, seeksCallersBriefly(request));
  const usesOf = (objects: readonly KubeObject[]): Use[] =>
    objects.length > 0 ? findUses(snapshot, holders, objects).filter(({ user }) => tests.stays(user)) : [];
  const search: UseSearch = { ...tests, snapshot, holders, usesOf };

  // What is on a Node is a question of disruption. A ConfigMap that the control plane makes is back at once.
  const isMoot = ({ user, used }: Use): boolean =>
    (isKind(used, NODE) && ['Pod', 'VolumeAttachment'].includes(user.type.kind)) ||
    (isKind(used, CONFIG_MAP) && rules.isRegenerated(used));
  const all = usesOf(plan.members.map(({ object }) => object)).filter((use) => !isMoot(use));
  const named = all.filter(({ reference }) => !needsAny(reference));
  const emptied = lastBackends(
    search,
    all.filter(({ reference }) => needsAny(reference)),
  );
  const uses = settleCompanions(search, [
    ...withIdleRoutes(search, named, plan).map((use) =>
      isAccountsUse(use) || isByOwnController(use) ? amended(use, { optional: true }) : use,
    ),
    ...emptied,
    ...usesThroughServices(search, emptied),
    ...usesThroughAccounts(search, named, plan, request),
  ]);

  // Report each pair of member and user once. A pack's `uses` rule wins over its `breaks` rule, and that over a
  // reference guessed from a field's name.
  const pairOf = ({ object, user }: ReferenceImpact | RuleImpact): string => `${object.uid} ${user?.uid}`;
  const references = referenceImpacts(uses, tests);
  const certain = new Set(references.filter(({ likely }) => !likely).map(pairOf));
  const ruled = ruleImpacts(breakages, tests, plan).filter((impact) => !certain.has(pairOf(impact)));
  const said = new Set(ruled.map(pairOf));
  const referring = references.filter((impact) => !said.has(pairOf(impact)));
  return {
    impacts: [
      ...referring,
      ...ruled,
      ...unnamedInstances(plan.members, request),
      ...findStrangers(plan, request, { rules, holders, shown }),
    ],
    toDeleteToo: new Set(uses.filter(({ reference }) => reference.deleteToo).map(({ user }) => user.uid)),
    unchecked: [...snapshot.unread(), ...holders.skipped()],
  };
}

/** A controller makes again what it manages, which is how people renew a certificate or a password. */
function isByOwnController({ user, used }: Use): boolean {
  return used.owners.some(({ uid, controller }) => controller && uid === user.uid);
}

/**
 * A companion is left unused only if all that it points at goes: an Ingress may have another backend. One that is left
 * unused needs nothing else either.
 */
function settleCompanions(search: UseSearch, uses: readonly StayingUse[]): StayingUse[] {
  const pointing = groupBy(
    uses.filter(({ reference }) => reference.companion),
    ({ user }) => user.uid,
  );
  const users = [...pointing.values()].map((own) => own[0]!.user);
  const busy = referencesOf(search, users).filter(({ object, references }) => {
    const own = pointing.get(object.uid) ?? [];
    const idle = new Set(own.map(({ through }) => through?.uid));
    return references
      .filter(({ name, field }) => name !== undefined && own.some((use) => use.reference.field === field))
      .flatMap((reference) => resolve(search.snapshot, reference))
      .some((target) => search.stays(target) && !idle.has(target.uid));
  });
  for (const { object } of busy) pointing.delete(object.uid);
  return uses.map((use) => {
    if (pointing.has(use.user.uid)) return amended(use, { companion: true });
    return use.reference.companion ? amended(use, { companion: false, optional: true }) : use;
  });
}

export function stayTests(
  snapshot: Snapshot,
  rules: RuleSet,
  { members, kept }: Record<'members' | 'kept', readonly { object: KubeObject }[]>,
): StayTests {
  const uids = new Set(members.map(({ object }) => object.uid));
  const keptUids = new Set(kept.map(({ object }) => object.uid));
  const namespaces = new Set(
    members.filter(({ object }) => isKind(object, NAMESPACE)).map(({ object }) => object.name),
  );
  const isMember = ({ uid }: KubeObject): boolean => uids.has(uid);
  const chainOf = (object: KubeObject): KubeObject[] =>
    controllersOf(snapshot, object, (owner) => !isMember(owner));
  // Users are read after the plan is made, so one may be a late arrival that will join it.
  const willJoin = (object: KubeObject): boolean => {
    const { uid, owners } = chainOf(object).at(-1) ?? object;
    const isOwned =
      owners.length > 0 && owners.every((owner) => uids.has(owner.uid) || snapshot.hasGone(owner.uid));
    return namespaces.has(object.namespace ?? '') || (isOwned && !keptUids.has(uid));
  };
  // What is terminating needs nothing more, unless a finalizer is still to run.
  const isLeaving = (read: KubeObject): boolean => {
    const object = snapshot.byUid(read.uid) ?? read;
    return snapshot.hasGone(read.uid) || (isMarked(object) && !hasForeignFinalizer(rules, object));
  };
  return {
    isMember,
    chainOf,
    stays: (object) =>
      !isMember(object) && !isLeaving(object) && (keptUids.has(object.uid) || !willJoin(object)),
  };
}

/** One impact for each member and top owner. It gives the fields of the holder that is nearest to the top. */
export function referenceImpacts(
  uses: readonly StayingUse[],
  tests: Pick<StayTests, 'chainOf'>,
): ReferenceImpact[] {
  const placed = uses.map((use) => {
    const chain = tests.chainOf(use.user);
    return { ...use, top: chain.at(-1) ?? use.user, depth: chain.length };
  });
  const impacts = [...groupBy(placed, ({ used, top }) => `${used.uid} ${top.uid}`).values()].map(
    (alike): ReferenceImpact => {
      const weakness = ({ reference }: Use): number =>
        Number(reference.companion ? 2 : reference.optional ? 4 : 0) + Number(reference.likely);
      const { used, user, top, reference, through } = alike.reduce((a, b) =>
        (weakness(a) - weakness(b) || a.depth - b.depth || compareObjects(a.user, b.user)) <= 0 ? a : b,
      );
      const fields = alike.filter((use) => use.user.uid === user.uid).map((use) => use.reference.field);
      const { optional, companion = false, likely, effect, reverse } = reference;
      const holder = reverse ? used : user;
      return {
        ...{
          type: 'reference',
          object: used,
          user: top,
          fields: [...new Set(fields)],
          optional,
          companion,
          likely,
          effect,
          through,
        },
        holder: holder.uid === top.uid ? undefined : holder,
      };
    },
  );
  return impacts.sort((a, b) => compareObjects(a.object, b.object) || compareObjects(a.user, b.user));
}

function ruleImpacts(breakages: readonly RuleBreakage[], tests: StayTests, { cluster }: Plan): RuleImpact[] {
  return breakages.flatMap((breakage): RuleImpact[] => {
    const { object, users, because } = breakage;
    const impact = { type: 'rule', object, effect: because, fix: fixOf(breakage, cluster) } as const;
    if (!users) return [impact];
    const tops = users.filter((user) => tests.stays(user)).map((user) => tests.chainOf(user).at(-1) ?? user);
    return uniqueBy(tops, ({ uid }) => uid).map((user) => ({ ...impact, user }));
  });
}
