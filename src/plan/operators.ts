// Which workloads may clear the finalizers under another root, as far as packs and RBAC tell.
import { append, groupBy, reachable } from '../model/collections.js';
import { POD } from '../model/kinds.js';
import { field, isKind, listField, ownFinalizers, scopeKey, textField } from '../model/object.js';
import type { Json, KubeObject, ResourceType } from '../model/object.js';
import type { RuleSet } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import type { Census } from './members.js';

const RBAC = 'rbac.authorization.k8s.io';

/**
 * Gives the UIDs of the Pods that may be the operator of a member under another root. `finalizing` are the members
 * with a foreign finalizer. Where the bindings cannot be read, any Pod may be.
 */
export function findSharedOperators(
  snapshot: Snapshot,
  rules: RuleSet,
  census: Census,
  finalizing: readonly KubeObject[],
): Set<string> {
  const pods = [...census.members.values()].filter((object) => !object.gone && isKind(object, POD));
  const roots = [...census.roots].flatMap((uid) => census.members.get(uid) ?? []);
  const hasLikeRoots = new Set(roots.map(({ type }) => scopeKey({ type }))).size < roots.length;
  if (!hasLikeRoots || pods.length === 0 || finalizing.length === 0) return new Set();

  const rootOf = rootFinder(census);
  const podsOf = groupBy(pods, (pod) => pod.namespace);
  const found = new Set<string>();
  for (const alike of groupBy(
    finalizing,
    (object) => `${scopeKey(object)} ${ownFinalizers(object).join()}`,
  ).values()) {
    const [sample] = alike;
    const served = new Set(alike.map(rootOf));
    const isUnderAnotherRoot = (pod: KubeObject): boolean => served.size > 1 || !served.has(rootOf(pod));
    if (!sample) continue;
    const labels = ownFinalizers(sample)
      .map((name) => rules.finalizer(name)?.workloadLabels)
      .filter((wanted) => wanted !== undefined);
    const accounts = accountsThatMayUpdate(snapshot, sample, new Set(podsOf.keys()));
    const candidates = [
      ...labels.flatMap((wanted) =>
        pods.filter((pod) => Object.entries(wanted).every(([key, value]) => pod.labels[key] === value)),
      ),
      ...(accounts?.flatMap(({ namespace, name }) =>
        (podsOf.get(namespace) ?? [])
          .filter(isUnderAnotherRoot)
          .filter((pod) => accountOf(snapshot, pod) === name),
      ) ?? pods),
    ];
    for (const pod of candidates) if (isUnderAnotherRoot(pod)) found.add(pod.uid);
  }
  return found;
}

function rootFinder({ roots, linksTo }: Census): (object: KubeObject) => string | undefined {
  const below = new Map<string, string[]>();
  for (const [uid, links] of linksTo) for (const { from } of links) append(below, from.uid, uid);
  const rootOf = new Map([...roots].map((uid) => [uid, uid]));
  for (const uid of reachable(roots, (parent) => below.get(parent) ?? []))
    for (const child of below.get(uid) ?? [])
      if (!rootOf.has(child)) rootOf.set(child, rootOf.get(uid) ?? uid);
  return ({ uid }) => rootOf.get(uid);
}

function accountOf(snapshot: Snapshot, pod: KubeObject): string {
  const read = (body: Json | undefined): string => textField(body, 'spec', 'serviceAccountName') ?? 'default';
  return read(snapshot.body(pod, { name: 'spec.serviceAccountName', read }));
}

/** The ServiceAccounts in some namespaces that may update an object. Nothing where that cannot be read. */
function accountsThatMayUpdate(
  snapshot: Snapshot,
  { type, namespace }: KubeObject,
  homes: ReadonlySet<string | undefined>,
): { namespace?: string; name?: string }[] | undefined {
  const typeOf = (kind = ''): ResourceType | undefined => snapshot.type({ group: RBAC, kind });
  const [everywhere, here] = [typeOf('ClusterRoleBinding'), namespace ? typeOf('RoleBinding') : undefined];
  if (everywhere && !snapshot.canList(everywhere)) return undefined;
  if (here && !snapshot.canList(here, namespace)) return undefined;

  const bindings = [
    ...(everywhere ? snapshot.list(everywhere) : []),
    ...(here ? snapshot.list(here, namespace) : []),
  ];
  return bindings.flatMap((binding) => {
    const body = snapshot.body(binding);
    const accounts = listField(body, 'subjects')
      .filter((subject) => field(subject, 'kind') === 'ServiceAccount')
      .map((subject) => ({
        namespace: textField(subject, 'namespace') ?? binding.namespace,
        name: textField(subject, 'name'),
      }))
      .filter((account) => homes.has(account.namespace));
    const roleType = accounts.length > 0 ? typeOf(textField(body, 'roleRef', 'kind')) : undefined;
    if (!roleType) return [];
    const home = roleType.namespaced ? binding.namespace : undefined;
    const role = snapshot.find({
      type: roleType,
      namespace: home,
      name: textField(body, 'roleRef', 'name') ?? '',
    });
    const allows = role
      ? listField(snapshot.body(role), 'rules').some((rule) => allowsUpdate(rule, type))
      : !snapshot.canList(roleType, home);
    return allows ? accounts : [];
  });
}

function allowsUpdate(rule: Json, type: ResourceType): boolean {
  const lists = (key: string, ...values: string[]): boolean =>
    listField(rule, key).some((entry) => entry === '*' || values.some((value) => value === entry));
  return (
    lists('verbs', 'update', 'patch') && lists('apiGroups', type.group) && lists('resources', type.plural)
  );
}
