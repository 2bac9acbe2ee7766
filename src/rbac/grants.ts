import { every, cannotListEverywhere, named, type Evidence } from '../cluster/evidence.js';
import { workloadsIn } from '../diagnose/workloads.js';
import type { WholeObject } from '../kube/client.js';
import { append, groupBy } from '../model/collections.js';
import { isBuiltIn } from '../model/kinds.js';
import { listField, textField, typeName } from '../model/object.js';
import type { Json, KubeObject, ResourceType } from '../model/object.js';
import { namedAccounts, namedNamespaces, RBAC, subjectsOf } from './subjects.js';

/** A ServiceAccount's right to change the objects of one type, and so to clear their finalizers. */
export interface Grant {
  /** As `namespace/name`. */
  readonly account: string;
  /** The binding that gives the right. A RoleBinding gives it only in its own namespace. */
  readonly binding: KubeObject;
  /** It also covers `status` or `finalizers`, which a type's own controller needs and its users do not. */
  readonly reconciles: boolean;
}

interface Binding {
  readonly object: KubeObject;
  /** As `namespace/name`, or as `namespace/*` for the group of all that are there. */
  readonly accounts: readonly string[];
  readonly role: { readonly kind: string; readonly name: string };
}

/** The grants that reach the objects of a type in one namespace, or cluster-scoped ones. */
export function grantsAt(evidence: Evidence, type: ResourceType, namespace: string | undefined): Grant[] {
  const scope = bindingScope(evidence, namespace);
  const byNamespace = evidence.once(`grants ${typeName(type)} ${scope ?? ''}`, () => {
    const grants = bindingsIn(evidence, scope).flatMap((binding) => grantsOn(evidence, binding, type));
    return groupBy(grants, (grant) => grant.binding.namespace);
  });
  return [...(byNamespace.get(undefined) ?? []), ...((namespace && byNamespace.get(namespace)) || [])];
}

/** The grants of one ServiceAccount, for each of these types on which it has any. Only its own roles are read. */
export function grantsOf(
  evidence: Evidence,
  account: string,
  types: readonly ResourceType[],
): [ResourceType, Grant[]][] {
  const [namespace] = account.split('/');
  const bound = boundAccounts(evidence, namespace);
  const own = [account, `${namespace}/*`].flatMap((name) =>
    (bound.get(name) ?? []).map((binding) => ({ ...binding, accounts: [name] })),
  );
  return types
    .map((type): [ResourceType, Grant[]] => [
      type,
      own.flatMap((one) => grantsOn(evidence, one, type)).filter((grant) => grant.account === account),
    ])
    .filter(([, grants]) => grants.length > 0);
}

/** Whether a role of the account covers every group, as `cluster-admin` does. That is no grant on any one type. */
export function mayDoEverything(evidence: Evidence, account: string): boolean {
  const bindings = boundAccounts(evidence, account.split('/')[0]).get(account) ?? [];
  return bindings.some(
    (binding) =>
      (binding.role.kind === 'ClusterRole' && binding.role.name === 'cluster-admin') ||
      rulesOf(evidence, binding).some((rule) => writesTo(rule, { group: '*' })),
  );
}

/** Whether any ServiceAccount of a namespace has a role. This reads no role. */
export function hasBoundAccount(evidence: Evidence, namespace: string | undefined): boolean {
  const homes = evidence.once(
    `bound namespaces ${bindingScope(evidence, namespace) ?? ''}`,
    () => new Set([...boundAccounts(evidence, namespace).keys()].map((account) => account.split('/')[0])),
  );
  return homes.has(namespace);
}

function boundAccounts(evidence: Evidence, namespace: string | undefined): Map<string, Binding[]> {
  const scope = bindingScope(evidence, namespace);
  return evidence.once(`bound accounts ${scope ?? ''}`, () => {
    const byAccount = new Map<string, Binding[]>();
    for (const binding of bindingsIn(evidence, scope))
      for (const account of binding.accounts) append(byAccount, account, binding);
    return byAccount;
  });
}

function grantsOn(evidence: Evidence, binding: Binding, type: ResourceType): Grant[] {
  const resources = rulesOf(evidence, binding)
    .filter((rule) => writesTo(rule, type))
    .flatMap((rule) => listField(rule, 'resources'));
  const wholeGroup = resources.includes('*') && !isBuiltIn(type);
  if (!wholeGroup && !resources.includes(type.plural)) return [];
  const parts = [type.plural, '*'].flatMap((plural) => [`${plural}/status`, `${plural}/finalizers`]);
  const reconciles = wholeGroup || parts.some((part) => resources.includes(part));
  return binding.accounts
    .flatMap((account) => singledOut(evidence, account))
    .map((account) => ({ account, binding: binding.object, reconciles }));
}

/** A right that several accounts share through a group does not show which of them is the controller. */
function singledOut(evidence: Evidence, account: string): string[] {
  const [namespace, name] = account.split('/');
  if (name !== '*') return [account];
  const running = new Set(workloadsIn(evidence, namespace).found.map((workload) => workload.account));
  return running.size === 1 ? [...running] : [];
}

/**
 * The rule must name the type's group. A wildcard for all groups does not show that the account is this type's
 * controller.
 */
function writesTo(rule: Json, type: Pick<ResourceType, 'group'>): boolean {
  return (
    listField(rule, 'apiGroups').includes(type.group) &&
    listField(rule, 'resourceNames').length === 0 &&
    listField(rule, 'verbs').some((verb) => verb === 'update' || verb === 'patch' || verb === '*')
  );
}

/** Kubernetes' default roles are skipped: they belong to its own controllers, or to people (`admin`, `edit`). */
function rulesOf(evidence: Evidence, { object, role }: Binding): readonly Json[] {
  const found = named(evidence, { group: RBAC, kind: role.kind }, role.name, object.namespace);
  if (!found || found === 'gone') return [];
  const isDefault = found.object.labels['kubernetes.io/bootstrapping'] === 'rbac-defaults';
  return isDefault ? [] : listField(found.body, 'rules');
}

/** A user who may not list RoleBindings across the cluster may still do so in one namespace. */
function bindingScope(evidence: Evidence, namespace: string | undefined): string | undefined {
  return cannotListEverywhere(evidence, { group: RBAC, kind: 'RoleBinding' }) ? namespace : undefined;
}

/** The bindings that name ServiceAccounts. One for every account in the cluster says nothing of who the controller is. */
function bindingsIn(evidence: Evidence, namespace: string | undefined): Binding[] {
  return evidence.once(`bindings ${namespace ?? ''}`, () => {
    const read = (kind: string, scope?: string): readonly WholeObject[] =>
      every(evidence, { group: RBAC, kind }, { namespace: scope }) ?? [];
    return [...read('ClusterRoleBinding'), ...read('RoleBinding', namespace)].flatMap(({ object, body }) => {
      const subjects = subjectsOf(object, body);
      const accounts = [
        ...namedAccounts(subjects).map((account) => `${account.namespace}/${account.name}`),
        ...namedNamespaces(subjects).map((home) => `${home}/*`),
      ];
      const [kind = '', name = ''] = ['kind', 'name'].map((key) => textField(body, 'roleRef', key));
      return accounts.length > 0 ? { object, accounts, role: { kind, name } } : [];
    });
  });
}
