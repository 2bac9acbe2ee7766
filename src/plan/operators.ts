// Which of the members' Pods may clear other members' finalizers, as far as packs and RBAC tell.
import { append, groupBy, reachable } from '../model/collections.js';
import { POD } from '../model/kinds.js';
import { isKind, scopeKey, textField, typeName } from '../model/object.js';
import type { Json, KubeObject } from '../model/object.js';
import { foreignFinalizers, type RuleSet } from '../model/rules.js';
import { matchesSelector } from '../model/selector.js';
import type { Snapshot } from '../model/snapshot.js';
import { accountIdentity, accountNamespaces, allowsChange, appliesTo, coversName } from '../rbac/bindings.js';
import { CLUSTER_ROLE_BINDING, parseBinding, parseRole, ROLE_BINDING, roleOf } from '../rbac/bindings.js';
import type { Binding } from '../rbac/bindings.js';
import type { ResolvedMembers } from './members.js';
import type { PlanRequest } from './request.js';

/** By UID: some members with a foreign finalizer, and the Pods that may clear it. */
export interface Operator {
  /** It is the same in each plan of a run. */
  readonly key: string;
  readonly served: readonly string[];
  readonly pods: readonly string[];
}

/**
 * Finds operators by the labels that a pack gives. Tiers do not order roots of the same kind, so among those RBAC
 * is used too. If RBAC cannot be read, any Pod under another root may be the operator.
 */
export function findOperators(
  snapshot: Snapshot,
  rules: RuleSet,
  { fromManifests, progress }: PlanRequest,
  membership: ResolvedMembers,
): Operator[] {
  const live = [...membership.members.values()].filter(({ gone }) => !gone);
  const pods = live.filter((object) => isKind(object, POD));
  if (pods.length === 0) return [];
  const roots = [...membership.roots].flatMap((uid) => membership.members.get(uid) ?? []);
  const hasLikeRoots = new Set(roots.map(({ type }) => typeName(type))).size < roots.length;
  const rootOf = hasLikeRoots && !fromManifests ? rootFinder(membership) : undefined;
  const podsIn = groupBy(pods, (pod) => pod.namespace);

  const byRights = (served: readonly KubeObject[]): KubeObject[] => {
    if (!rootOf) return [];
    const homes = new Set(served.map(rootOf));
    const isElsewhere = (pod: KubeObject): boolean => homes.size > 1 || !homes.has(rootOf(pod));
    if (!pods.some(isElsewhere)) return [];
    const updaters = whoMayUpdate(snapshot, served, podsIn);
    if (!updaters) return pods.filter(isElsewhere);
    return updaters.flatMap((binding) =>
      podsNear(binding, podsIn).filter(
        (pod) =>
          isElsewhere(pod) && appliesTo(binding, accountIdentity(pod.namespace, accountOf(snapshot, pod))),
      ),
    );
  };
  const byLabels = (finalizer: string, { namespace }: KubeObject): KubeObject[] => {
    const matchLabels = rules.finalizer(finalizer)?.workloadLabels;
    const labelled = matchLabels ? pods.filter((pod) => matchesSelector({ matchLabels }, pod.labels)) : [];
    // If several namespaces run this operator, prefer the one in the object's own namespace.
    const near = labelled.filter((pod) => pod.namespace === namespace);
    return near.length > 0 ? near : labelled;
  };

  // During a run, count the finalizers that have finished too, so that the order stays as it was shown.
  const finalizersOf = (object: KubeObject): readonly string[] =>
    progress?.finalizers.get(object.uid) ?? foreignFinalizers(rules, object);
  const finalizing = live.filter((object) => finalizersOf(object).length > 0);
  const groups = groupBy(finalizing, (object) => `${scopeKey(object)} ${finalizersOf(object).join()}`);
  return [...groups].flatMap(([key, served]) => {
    const sample = served[0]!;
    const found = [...finalizersOf(sample).flatMap((name) => byLabels(name, sample)), ...byRights(served)];
    const uids = (objects: readonly KubeObject[]): string[] => [...new Set(objects.map(({ uid }) => uid))];
    return found.length > 0 ? { key, served: uids(served), pods: uids(found) } : [];
  });
}

function rootFinder({ roots, linksTo }: ResolvedMembers): (object: KubeObject) => string | undefined {
  const below = new Map<string, string[]>();
  for (const [uid, links] of linksTo) for (const { from } of links) append(below, from.uid, uid);
  const rootOf = new Map([...roots].map((uid) => [uid, uid]));
  for (const uid of reachable(roots, (parent) => below.get(parent) ?? []))
    for (const child of below.get(uid) ?? [])
      if (!rootOf.has(child)) rootOf.set(child, rootOf.get(uid) ?? uid);
  return ({ uid }) => rootOf.get(uid);
}

type PodsByNamespace = ReadonlyMap<string | undefined, readonly KubeObject[]>;

/** The Pods that may run as one of its subjects. Only these need to be read. */
function podsNear(binding: Binding, podsIn: PodsByNamespace): KubeObject[] {
  const namespaces = accountNamespaces(binding);
  return [...(namespaces === 'all' ? podsIn.keys() : new Set(namespaces))].flatMap(
    (one) => podsIn.get(one) ?? [],
  );
}

function accountOf(snapshot: Snapshot, pod: KubeObject): string {
  const read = (body: Json | undefined): string => textField(body, 'spec', 'serviceAccountName') ?? 'default';
  return read(snapshot.body(pod, { name: 'spec.serviceAccountName', read }));
}

/**
 * The bindings that let an account near these Pods update one of the objects, which are of one type and namespace.
 * Nothing where that cannot be read.
 */
function whoMayUpdate(
  snapshot: Snapshot,
  served: readonly KubeObject[],
  podsIn: PodsByNamespace,
): Binding[] | undefined {
  const { type, namespace } = served[0]!;
  const kinds = namespace ? [CLUSTER_ROLE_BINDING, ROLE_BINDING] : [CLUSTER_ROLE_BINDING];
  const types = kinds.flatMap((kind) => snapshot.type(kind) ?? []);
  if (!types.every((one) => snapshot.canList(one, namespace))) return undefined;

  let isComplete = true;
  const read = (object: KubeObject): { object: KubeObject; body: Json } => {
    const body = snapshot.body(object);
    isComplete &&= body !== undefined;
    return { object, body: body ?? {} };
  };
  const updaters = types
    .flatMap((one) => snapshot.list(one, namespace))
    .map((object) => parseBinding(read(object)))
    .filter((binding) => {
      const ref = podsNear(binding, podsIn).length > 0 && roleOf(binding, snapshot);
      if (!ref) return false;
      const role = snapshot.find(ref);
      if (!role) return !snapshot.canList(ref.type, ref.namespace);
      return parseRole(read(role)).rules.some(
        (rule) => allowsChange(rule, type) && served.some(({ name }) => coversName(rule, name)),
      );
    });
  return isComplete ? updaters : undefined;
}
