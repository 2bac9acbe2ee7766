// The rights that single a ServiceAccount out as the controller of a type.
import { cannotListEverywhere, every, type Evidence } from '../cluster/evidence.js';
import { workloadsIn } from '../diagnose/workloads.js';
import { append, groupBy } from '../model/collections.js';
import { isBuiltIn } from '../model/kinds.js';
import { typeName, type KubeObject, type ObjectRef, type ResourceType } from '../model/object.js';
import {
  allowsChange,
  coversName,
  isDefaultRole,
  namedAccounts,
  namedNamespaces,
  roleOf,
} from './bindings.js';
import { CLUSTER_ROLE_BINDING, parseBinding, parseRole, ROLE_BINDING } from './bindings.js';
import type { Binding, Rule } from './bindings.js';

/** A ServiceAccount's right to change objects of one type, and so to clear their finalizers. */
export interface Grant {
  /** As `namespace/name`. */
  readonly account: string;
  readonly binding: KubeObject;
  /** The rules that give the right, which may be for some names only. */
  readonly rules: readonly Rule[];
  /** It also covers `status` or `finalizers`, which a type's own controller needs and its users do not. */
  readonly reconciles: boolean;
}

interface AccountsBinding extends Binding {
  /** As `namespace/name`, or as `namespace/*` for the group of all that are there. */
  readonly accounts: readonly string[];
}

export function grantsAt(evidence: Evidence, { type, namespace, name }: ObjectRef): Grant[] {
  const { byNamespace } = grantsOnType(evidence, type, namespace);
  return [...new Set([undefined, namespace])]
    .flatMap((place) => byNamespace.get(place) ?? [])
    .filter(({ rules }) => rules.some((rule) => coversName(rule, name)));
}

/** The same for objects on which there are the same grants. */
export function grantsKey(evidence: Evidence, { type, namespace, name }: ObjectRef): string {
  return `${typeName(type)}/${namespace}/${grantsOnType(evidence, type, namespace).names.has(name) ? name : ''}`;
}

/** The grants of one ServiceAccount on a type. Only its own roles are read. */
export function grantsOf(evidence: Evidence, account: string, type: ResourceType): Grant[] {
  return bindingsOf(evidence, account)
    .flatMap((binding) => grantsOn(evidence, binding, type))
    .filter((grant) => grant.account === account);
}

/** Whether a role of the account covers every type, as `cluster-admin` does. That is no grant on any one type. */
export function mayDoEverything(evidence: Evidence, account: string): boolean {
  const coversAll = (rule: Rule): boolean =>
    allowsChange(rule, { group: '*', plural: '*' }) && coversName(rule);
  return bindingsOf(evidence, account).some(
    (binding) =>
      ((binding.role.kind === 'ClusterRole' && binding.role.name === 'cluster-admin') ||
        rulesOf(evidence, binding).some(coversAll)) &&
      singledOut(evidence, binding).includes(account),
  );
}

/** Whether any ServiceAccount of a namespace has a role. This reads no role. */
export function hasBoundAccount(evidence: Evidence, namespace: string | undefined): boolean {
  return bindingsFor(evidence, namespace).homes.has(namespace);
}

function grantsOnType(
  evidence: Evidence,
  type: ResourceType,
  namespace: string | undefined,
): { byNamespace: Map<string | undefined, Grant[]>; names: Set<string> } {
  const { scope, all } = bindingsFor(evidence, namespace);
  return evidence.once(`grants ${typeName(type)} ${scope}`, () => {
    const grants = all.flatMap((binding) => grantsOn(evidence, binding, type));
    return {
      byNamespace: groupBy(grants, (grant) => grant.binding.namespace),
      names: new Set(grants.flatMap(({ rules }) => rules.flatMap((rule) => rule.resourceNames ?? []))),
    };
  });
}

function grantsOn(evidence: Evidence, binding: AccountsBinding, type: ResourceType): Grant[] {
  const own = rulesOf(evidence, binding).filter((rule) => isAbout(rule, type));
  const rules = own.filter((rule) => allowsChange(rule, type));
  if (rules.length === 0) return [];
  const reconciles = own.some((rule) =>
    ['status', 'finalizers'].some((part) => allowsChange(rule, type, part)),
  );
  return singledOut(evidence, binding).map((account) => ({
    account,
    binding: binding.object,
    rules,
    reconciles,
  }));
}

/** Whether a rule names the type, or a custom type's group. Wildcards alone do not show whose controller it is for. */
function isAbout({ apiGroups, resources }: Rule, type: ResourceType): boolean {
  if (apiGroups?.includes(type.group) && !isBuiltIn(type)) return true;
  return resources?.some((resource) => resource.split('/')[0] === type.plural) ?? false;
}

/** A right that several accounts share through a group does not show which of them is the controller. */
function singledOut(evidence: Evidence, { accounts }: AccountsBinding): string[] {
  return accounts.flatMap((account) => {
    const [namespace, name] = account.split('/');
    if (name !== '*') return account;
    const running = new Set(workloadsIn(evidence, namespace).found.map((workload) => workload.account));
    return running.size === 1 ? [...running] : [];
  });
}

function rulesOf(evidence: Evidence, binding: Binding): readonly Rule[] {
  const ref = roleOf(binding, evidence);
  const role = ref && evidence.whole(ref);
  if (!role || role === 'gone') return [];
  return isDefaultRole(role.object) ? [] : parseRole(role).rules;
}

function bindingsOf(evidence: Evidence, account: string): AccountsBinding[] {
  const [namespace] = account.split('/');
  const { byAccount } = bindingsFor(evidence, namespace);
  return [account, `${namespace}/*`].flatMap((name) => byAccount.get(name) ?? []);
}

interface BindingIndex {
  /** Absent where the RoleBindings of every namespace were read. */
  readonly scope?: string;
  readonly all: readonly AccountsBinding[];
  readonly byAccount: ReadonlyMap<string, readonly AccountsBinding[]>;
  /** The namespaces of those accounts. */
  readonly homes: ReadonlySet<string | undefined>;
}

/** The bindings that name ServiceAccounts. One for every account in the cluster says nothing of who the controller is. */
function bindingsFor(evidence: Evidence, namespace: string | undefined): BindingIndex {
  // A user who may not list RoleBindings across the cluster may still do so in one namespace.
  const scope = cannotListEverywhere(evidence, ROLE_BINDING) ? namespace : undefined;
  return evidence.once(`bindings ${scope}`, () => {
    const lists = [
      every(evidence, CLUSTER_ROLE_BINDING),
      every(evidence, ROLE_BINDING, { namespace: scope }),
    ];
    const all: AccountsBinding[] = [];
    const byAccount = new Map<string, AccountsBinding[]>();
    for (const binding of lists.flatMap((list) => list ?? []).map(parseBinding)) {
      const accounts = [
        ...namedAccounts(binding).map((account) => `${account.namespace}/${account.name}`),
        ...namedNamespaces(binding).map((home) => `${home}/*`),
      ];
      if (accounts.length > 0) all.push({ ...binding, accounts });
      for (const account of accounts) append(byAccount, account, { ...binding, accounts: [account] });
    }
    return { scope, all, byAccount, homes: new Set([...byAccount.keys()].map((one) => one.split('/')[0])) };
  });
}
