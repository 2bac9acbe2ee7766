// Finds the impacts of a plan: the objects that stay, and that use a member.
import { append, compareText, groupBy, reachable, uniqueBy } from '../model/collections.js';
import type { Impact, InstancesImpact, ReferenceImpact, RuleImpact } from '../model/impact.js';
import { CRD, isKind, isMarked, NAMESPACE, typeName, type KubeObject } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import type { Use } from '../model/references.js';
import { hasForeignFinalizer, type RuleBreakage, type RuleSet } from '../model/rules.js';
import type { BlindSpot, Snapshot } from '../model/snapshot.js';
import { holdersIn } from './holders.js';
import { compareObjects } from './links.js';
import { fixOf } from './rule-text.js';
import { controllersOf, findUses, resolve } from './uses.js';

export interface Impacts {
  readonly impacts: readonly Impact[];
  /** The users that do harm once what they use has gone. */
  readonly harmful: ReadonlySet<string>;
  readonly unchecked: readonly BlindSpot[];
}

interface StayTests {
  isMember(object: KubeObject): boolean;
  stays(object: KubeObject): boolean;
  /** The object, and then each controller above it that stays. */
  chainOf(object: KubeObject): KubeObject[];
}

type StayingUse = Use & { readonly through?: KubeObject };

export function findImpacts(
  snapshot: Snapshot,
  rules: RuleSet,
  plan: Plan,
  breakages: readonly RuleBreakage[],
): Impacts {
  const tests = stayTests(snapshot, rules, plan);
  const holders = holdersIn(snapshot, rules);
  const usesOf = (objects: readonly KubeObject[]): Use[] =>
    objects.length > 0 ? findUses(snapshot, holders, objects).filter(({ user }) => tests.stays(user)) : [];

  const all = usesOf(plan.members.map(({ object }) => object));
  const emptied = lastBackends(snapshot, tests, all.filter(needsAny));
  // A Service that loses all its Pods stops working, so whatever uses that Service, such as a webhook, is
  // affected too.
  const causes = groupBy(
    emptied.filter(({ reference }) => !reference.optional),
    ({ user }) => user.uid,
  );
  const onward = usesOf([...causes.values()].map((uses) => uses[0]!.user)).flatMap((use) =>
    (causes.get(use.used.uid) ?? []).map(({ used }) => ({ ...use, used, through: use.used })),
  );
  const uses = [...all.filter((use) => !needsAny(use)), ...emptied, ...onward];

  // Report each pair of member and user once. A pack's `uses` rule wins over its `breaks` rule, and that over a
  // reference guessed from a field's name.
  const pairOf = ({ object, user }: ReferenceImpact | RuleImpact): string => `${object.uid} ${user?.uid}`;
  const references = referenceImpacts(uses, tests);
  const certain = new Set(references.filter(({ likely }) => !likely).map(pairOf));
  const ruled = ruleImpacts(breakages, tests, plan).filter((impact) => !certain.has(pairOf(impact)));
  const said = new Set(ruled.map(pairOf));
  const referring = references.filter((impact) => !said.has(pairOf(impact)));
  return {
    impacts: [...referring, ...ruled, ...unnamedInstances(plan)],
    harmful: new Set(uses.filter(({ reference }) => reference.deleteToo).map(({ user }) => user.uid)),
    unchecked: [...snapshot.unread(), ...holders.skipped()],
  };
}

function needsAny({ reference }: Use): boolean {
  return reference.selector !== undefined && reference.needs === 'any';
}

function stayTests(snapshot: Snapshot, rules: RuleSet, { members, kept }: Plan): StayTests {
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
    const isOwned = owners.length > 0 && owners.every((owner) => uids.has(owner.uid));
    return namespaces.has(object.namespace ?? '') || (isOwned && !keptUids.has(uid));
  };
  // What is terminating needs nothing more, unless a finalizer is still to run.
  const isLeaving = (object: KubeObject): boolean => isMarked(object) && !hasForeignFinalizer(rules, object);
  return {
    isMember,
    chainOf,
    stays: (object) =>
      !isMember(object) && !isLeaving(object) && (keptUids.has(object.uid) || !willJoin(object)),
  };
}

/**
 * Finds the selectors that would match nothing after the run. Each is reported as a use of the topmost members,
 * such as Deployments, and not of their Pods.
 */
function lastBackends(snapshot: Snapshot, tests: StayTests, uses: readonly Use[]): Use[] {
  return [...groupBy(uses, ({ reference }) => reference).values()].flatMap((alike) => {
    const { user, reference } = alike[0]!;
    if (resolve(snapshot, reference).some((object) => tests.stays(object) && !isMarked(object))) return [];
    const tops = uniqueBy(
      alike.map(({ used }) => controllersOf(snapshot, used, (owner) => tests.isMember(owner)).at(-1) ?? used),
      ({ uid }) => uid,
    );
    // A workload that stays replaces its Pods. What an operator does for its own resource is not known.
    const isReplaced = (top: KubeObject): boolean => controllersOf(snapshot, top)[1]?.type.group === 'apps';
    return tops.some(isReplaced) ? [] : tops.map((used) => ({ user, used, reference }));
  });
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
        Number(reference.optional) * 2 + Number(reference.likely);
      const { used, user, top, reference, through } = alike.reduce((a, b) =>
        (weakness(a) - weakness(b) || a.depth - b.depth || compareObjects(a.user, b.user)) <= 0 ? a : b,
      );
      const fields = alike.filter((use) => use.user.uid === user.uid).map((use) => use.reference.field);
      const { optional, likely, effect, reverse } = reference;
      const holder = reverse ? used : user;
      return {
        ...{
          type: 'reference',
          object: used,
          user: top,
          fields: [...new Set(fields)],
          optional,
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

/** Counts the instances that go only because their CRD does: no root leads to them in any other way. */
function unnamedInstances({ members }: Plan): InstancesImpact[] {
  const definitions = members.map(({ object }) => object).filter((object) => isKind(object, CRD));
  if (definitions.length === 0) return [];
  const uids = new Set(members.map(({ object }) => object.uid));
  const ends = new Set(definitions.map(({ uid }) => uid));
  const below = new Map<string, string[]>();
  for (const { object, goesWith } of members) for (const uid of goesWith) append(below, uid, object.uid);
  const starts = members.filter(({ root, goesWith }) => root || goesWith.some((uid) => !uids.has(uid)));
  const asked = reachable(
    starts.map(({ object }) => object.uid),
    (uid) => (ends.has(uid) ? [] : (below.get(uid) ?? [])),
  );
  const unnamed = groupBy(
    members.map(({ object }) => object).filter((object) => !asked.has(object.uid) && !isMarked(object)),
    ({ type }) => typeName(type),
  );
  return definitions.flatMap((object) => {
    const counts = [...groupBy(unnamed.get(object.name) ?? [], ({ namespace }) => namespace)]
      .map(([namespace, instances]) => ({ namespace, count: instances.length }))
      .sort((a, b) => b.count - a.count || compareText(a.namespace ?? '', b.namespace ?? ''));
    return counts.length > 0 ? { type: 'instances', object, counts } : [];
  });
}
