// Some members give the user access, such as a RoleBinding. Once one has gone, no hold can be lifted and nothing
// can be deleted. So the request that makes it go is the run's last, and the cluster does the rest.
import { groupBy, reachable } from '../model/collections.js';
import { isKind, NAMESPACE, objectName, type KubeObject } from '../model/object.js';
import type { Reason } from '../model/plan.js';
import type { Foreseen } from '../admission/foreseen.js';
import { Strength } from './graph.js';
import { isCollectedWith, type Link } from './links.js';
import type { Steps } from './steps.js';
import { atOrAbove, type MemberTree } from './tree.js';
import { companionsOf, goesEarly, namespaceOf, type MemberRelations } from './with-namespace.js';

/** One loss of access: to a namespace, or to everything. */
export interface Lockout {
  readonly namespace?: string;
  /** The members that the access rests on. */
  readonly grants: readonly KubeObject[];
  /** What the last requests go to: the one owner whose hold is lifted, or else what is deleted. */
  readonly last: readonly KubeObject[];
  /** By UID: what the collector or a Namespace takes after those requests, and why. */
  readonly toCollector: ReadonlyMap<string, Reason>;
  readonly withNamespace: ReadonlyMap<string, Reason>;
  /** The UIDs of the members that must take no hold, because the user could no longer lift it. */
  readonly unholdable: readonly string[];
}

interface LockoutContext extends MemberRelations {
  readonly canHold: (object: KubeObject) => boolean;
  /** The UIDs of the members that a rule puts before others. */
  readonly ruledFirst: ReadonlySet<string>;
  readonly running: boolean;
}

const GRANT: Reason = {
  text: 'your own access rests on it, so it goes last',
  kind: 'own-access',
  brief: 'your own access rests on it',
};
const WITH_GRANT: Reason = { text: 'it goes together with what your own access rests on' };
const BEFORE_GRANT: Reason = { text: 'your own access ends with it', kind: 'own-access' };

export function findLockouts({ ownRights }: Foreseen, context: LockoutContext): Lockout[] {
  const grants = context.tree.objects.filter(({ uid, gone }) => !gone && ownRights?.has(uid));
  const reachOf = ({ uid }: KubeObject): string | undefined => ownRights?.get(uid)?.namespace;
  const total = grants.some((grant) => reachOf(grant) === undefined);
  return [...groupBy(grants, (grant) => (total ? undefined : reachOf(grant)))].map(([namespace, group]) => ({
    namespace,
    ...lockoutOf(group, context),
  }));
}

function lockoutOf(grants: readonly KubeObject[], context: LockoutContext): Lockout {
  const { membership, tree, canHold, ruledFirst, running } = context;
  // The collector cannot be relied on for a leftover, which it would have taken by now.
  const isCollected = ({ via, from, to }: Link): boolean =>
    via === 'owner' && (running || !from.gone) && isCollectedWith(to, from);
  const takers = (uid: string): string[] => {
    const object = membership.members.get(uid);
    const namespace = object && namespaceOf(object, membership);
    if (namespace) return [namespace.uid];
    return (tree.up.get(uid) ?? []).filter(isCollected).map(({ from }) => from.uid);
  };
  const lineages = grants.map(({ uid }) => reachable([uid], takers));
  const above = tree.objects.filter(({ uid }) => lineages.some((lineage) => lineage.has(uid)));

  // Access may end with the first grant that goes, so one request must remove them all. It goes to their lowest
  // common ancestor.
  const common = above.findLast(
    (object) =>
      lineages.every((lineage) => lineage.has(object.uid)) &&
      !grants.includes(object) &&
      !object.gone &&
      (canHold(object) || isKind(object, NAMESPACE)),
  );
  const last = common ? [common] : above.filter(({ uid }) => takers(uid).length === 0);
  const lastUids = new Set(last.map(({ uid }) => uid));
  const between = above.filter(
    ({ uid }) => !lastUids.has(uid) && [...reachable([uid], takers)].some((taker) => lastUids.has(taker)),
  );

  const inside = between.filter((object) => namespaceOf(object, membership));
  const withNamespace = companionsOf(inside, context);
  for (const { uid } of inside) withNamespace.set(uid, GRANT);

  // These owners are not marked until the end, and would re-create their dependents until then. So those are left
  // to the garbage collector.
  const unmarked = [...between.filter((object) => !inside.includes(object)), ...(common ? [] : last)];
  const collected = reachable(
    unmarked.map(({ uid }) => uid),
    (uid) =>
      (tree.down.get(uid) ?? [])
        .filter((link) => isCollected(link) && !goesEarly(link, context) && !ruledFirst.has(link.to.uid))
        .map(({ to }) => to.uid),
  );
  const toCollector = new Map(
    [...collected]
      .filter((uid) => !lastUids.has(uid))
      .map((uid) => [uid, grants.some((grant) => grant.uid === uid) ? GRANT : WITH_GRANT]),
  );
  return { grants, last, toCollector, withNamespace, unholdable: [...collected, ...withNamespace.keys()] };
}

/**
 * Makes the last requests wait until everything else that needs the access is gone. `left` has the members that
 * the cluster deletes.
 */
export function addLockoutEdges(
  steps: Steps,
  tree: MemberTree,
  { namespace, grants, last }: Lockout,
  left: ReadonlyMap<string, Reason>,
): void {
  const { graph } = steps;
  const needsAccess = (object: KubeObject): boolean =>
    namespace === undefined ||
    object.namespace === namespace ||
    (isKind(object, NAMESPACE) && object.name === namespace);
  const lastUids = new Set(last.map(({ uid }) => uid));
  const aboveLast = atOrAbove(tree, lastUids);
  const aboveGrants = atOrAbove(
    tree,
    grants.map(({ uid }) => uid),
  );
  const mine = tree.objects.filter(({ uid, gone }) => !gone && !left.has(uid) && !lastUids.has(uid));
  const others = mine.filter((object) => needsAccess(object) && !aboveLast.has(object.uid));
  const ancestors = mine.filter((object) => needsAccess(object) && aboveLast.has(object.uid));
  if (others.length + ancestors.length === 0) return;

  const extra = { reason: BEFORE_GRANT };
  const wait = (from: number, object: KubeObject): void => {
    if (steps.canHold(object)) graph.connect(from, steps.at(object, 'gone'), Strength.Firm, extra);
    else steps.beforeMark(from, object, Strength.Firm, BEFORE_GRANT);
  };
  const [othersGone, allGone] = [graph.add(), graph.add()];
  graph.connect(othersGone, allGone, Strength.Fact);
  for (const object of others) graph.connect(steps.at(object, 'gone'), othersGone, Strength.Firm, extra);
  // An ancestor's hold must be lifted before the last request, while there is still access. It is lifted once
  // everything else has gone.
  for (const object of ancestors) {
    if (steps.canHold(object)) wait(othersGone, object);
    graph.connect(steps.at(object, 'gone'), allGone, Strength.Firm, extra);
  }
  for (const object of last) {
    if (object.gone) continue;
    wait(allGone, object);
    if (steps.canHold(object) && ancestors.length > 0)
      graph.connect(steps.at(object, 'cleared'), othersGone, Strength.Firm, extra);
  }
  // An owner outside the namespace keeps its hold for longer, or the collector would take a grant too soon.
  for (const object of mine) if (!needsAccess(object) && aboveGrants.has(object.uid)) wait(allGone, object);
}

/** There is no warning for a Namespace that takes its own Roles and bindings with it, since that always happens. */
export function lockoutWarnings(lockouts: readonly Lockout[]): string[] {
  return lockouts.flatMap(({ namespace, grants, last }) =>
    namespace !== undefined && last.every((object) => isKind(object, NAMESPACE))
      ? []
      : `Your own access rests on ${grants.map(objectName).join(', ')}, which will go last. ` +
        'If the end cannot be read after that, the exit code is 4, and someone else has to check it',
  );
}
