// Bindings and roles, read as the API server's authorizer reads them. What a right says about who runs an operator is
// for the callers to judge.
import type { V1PolicyRule } from '@kubernetes/client-node';
import { listField, textField } from '../model/object.js';
import type { GroupKind, Json, KubeObject, ObjectRef, ResourceType } from '../model/object.js';
import { matchesSelector } from '../model/selector.js';

export const RBAC = 'rbac.authorization.k8s.io';
export const ROLE_BINDING: GroupKind = { group: RBAC, kind: 'RoleBinding' };
export const CLUSTER_ROLE_BINDING: GroupKind = { group: RBAC, kind: 'ClusterRoleBinding' };
export const CLUSTER_ROLE: GroupKind = { group: RBAC, kind: 'ClusterRole' };

const GROUPS_OF_EVERY_ACCOUNT = ['system:authenticated', 'system:serviceaccounts'];

interface Whole {
  readonly object: KubeObject;
  readonly body: Json;
}

export interface Binding {
  /** A RoleBinding gives its rights only in its own namespace. */
  readonly object: KubeObject;
  /** A ServiceAccount is among these, by the name that it logs in with. */
  readonly users: readonly string[];
  readonly groups: readonly string[];
  readonly role: GroupKind & { readonly name: string };
}

export type Rule = Readonly<V1PolicyRule>;

export interface Role {
  readonly object: KubeObject;
  /** Those of an aggregating role are the rules of the roles that it selects: a controller copies them in. */
  readonly rules: readonly Rule[];
  readonly selectors: readonly Json[];
}

interface Identity {
  readonly name: string;
  readonly groups: readonly string[];
}

export function parseBinding({ object, body }: Whole): Binding {
  const [users, groups]: [string[], string[]] = [[], []];
  for (const subject of listField(body, 'subjects')) {
    const [kind, name = '', namespace] = ['kind', 'name', 'namespace'].map((key) => textField(subject, key));
    if (kind === 'Group') groups.push(name);
    else users.push(kind === 'User' ? name : accountIdentity(namespace || object.namespace, name).name);
  }
  const [kind = '', name = ''] = ['kind', 'name'].map((key) => textField(body, 'roleRef', key));
  return { object, users, groups, role: { group: RBAC, kind, name } };
}

export function parseRole({ object, body }: Whole): Role {
  const rules = listField(body, 'rules') as unknown as Rule[];
  return { object, rules, selectors: listField(body, 'aggregationRule', 'clusterRoleSelectors') };
}

/** Kubernetes' default roles belong to its own controllers, or to people (`admin`, `edit`). */
export function isDefaultRole({ labels }: KubeObject): boolean {
  return labels['kubernetes.io/bootstrapping'] === 'rbac-defaults';
}

export function roleOf(
  { object, role }: Binding,
  served: { type(kind: GroupKind): ResourceType | undefined },
): ObjectRef | undefined {
  const type = served.type(role);
  return type && { type, name: role.name, namespace: type.namespaced ? object.namespace : undefined };
}

/** Whether a ClusterRole takes its rules straight from another. */
export function aggregates({ object, selectors }: Role, { object: other }: Role): boolean {
  return other.uid !== object.uid && selectors.some((selector) => matchesSelector(selector, other.labels));
}

/** Whether a rule allows a verb on some object of a type, or on a subresource of it. `coversName` tells on which. */
export function allows(
  { verbs, apiGroups, resources }: Rule,
  verb: string,
  { group, plural }: Pick<ResourceType, 'group' | 'plural'>,
  subresource?: string,
): boolean {
  const has = (entries: readonly string[] | undefined, ...wanted: string[]): boolean =>
    entries?.some((entry) => entry === '*' || wanted.includes(entry)) ?? false;
  const resource = subresource ? [`${plural}/${subresource}`, `*/${subresource}`] : [plural];
  return has(verbs, verb) && has(apiGroups, group) && has(resources, ...resource);
}

/** Either verb can clear a finalizer. A right on the `finalizers` subresource alone cannot. */
export function allowsChange(
  rule: Rule,
  type: Pick<ResourceType, 'group' | 'plural'>,
  subresource?: string,
): boolean {
  return allows(rule, 'update', type, subresource) || allows(rule, 'patch', type, subresource);
}

/** Without a name: whether the rule covers every object. A name has no wildcard. */
export function coversName({ resourceNames }: Rule, name?: string): boolean {
  return !resourceNames?.length || resourceNames.some((one) => one === name);
}

export function appliesTo({ users, groups }: Binding, identity: Identity): boolean {
  return users.includes(identity.name) || identity.groups.some((group) => groups.includes(group));
}

/** Who the server takes the holder of a ServiceAccount's token to be. */
export function accountIdentity(namespace: string | undefined, name: string | undefined): Identity {
  return {
    name: `system:serviceaccount:${namespace}:${name}`,
    groups: [...GROUPS_OF_EVERY_ACCOUNT, `system:serviceaccounts:${namespace}`],
  };
}

/** The ServiceAccounts that are named one by one. */
export function namedAccounts({ users }: Binding): { namespace: string; name: string }[] {
  return users.flatMap((user) => {
    const [, namespace, name] = /^system:serviceaccount:([^:]+):([^:]+)$/.exec(user) ?? [];
    return namespace && name ? { namespace, name } : [];
  });
}

/** The namespaces that are named with all their ServiceAccounts. */
export function namedNamespaces({ groups }: Binding): string[] {
  return groups.flatMap((group) => /^system:serviceaccounts:([^:]+)$/.exec(group)?.[1] ?? []);
}

/** The namespaces in which it applies to some ServiceAccount. */
export function accountNamespaces(binding: Binding): string[] | 'all' {
  if (binding.groups.some((group) => GROUPS_OF_EVERY_ACCOUNT.includes(group))) return 'all';
  return [...namedAccounts(binding).map(({ namespace }) => namespace), ...namedNamespaces(binding)];
}
