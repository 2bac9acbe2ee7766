import type { WholeObject } from '../kube/client.js';
import { groupBy } from '../model/collections.js';
import { field, listField, textField, typeName } from '../model/object.js';
import type { Json, KubeObject, ResourceType } from '../model/object.js';
import { RBAC } from '../model/rbac.js';
import { every, hidden, type Evidence } from './evidence.js';

/** A ServiceAccount's right to change the objects of one type, and so to clear their finalizers. */
export interface Grant {
  /** As `namespace/name`. */
  readonly account: string;
  /** A RoleBinding's namespace is as far as the right reaches. */
  readonly binding: KubeObject;
  /** It also covers `status` or `finalizers`, which a type's own controller needs and its users do not. */
  readonly reconciles: boolean;
}

interface Binding {
  readonly object: KubeObject;
  readonly accounts: readonly string[];
  readonly rules: readonly Json[];
}

/** Kubernetes reserves groups without a dot, and those under `k8s.io` need its approval. */
export function isBuiltIn({ group }: ResourceType): boolean {
  return !group.includes('.') || group.endsWith('.k8s.io');
}

/** The grants that reach the objects of a type in one namespace, or cluster-scoped ones. */
export function grantsAt(evidence: Evidence, type: ResourceType, namespace: string | undefined): Grant[] {
  const scope = hidden(evidence, { group: RBAC, kind: 'RoleBinding' }) ? namespace : undefined;
  const byNamespace = evidence.once(`grants ${typeName(type)} ${scope ?? ''}`, () =>
    groupBy(grantsOn(bindingsIn(evidence, scope), type), (grant) => grant.binding.namespace),
  );
  return [...(byNamespace.get(undefined) ?? []), ...((namespace && byNamespace.get(namespace)) || [])];
}

/** The grants that some ServiceAccounts have on each type that is not built in. */
export function customGrantsOf(evidence: Evidence, accounts: ReadonlySet<string>): [ResourceType, Grant[]][] {
  const bindings = bindingsIn(evidence, undefined).filter((binding) =>
    binding.accounts.some((account) => accounts.has(account)),
  );
  return evidence.types
    .filter((type) => !isBuiltIn(type))
    .map((type) => [type, grantsOn(bindings, type).filter((grant) => accounts.has(grant.account))]);
}

function grantsOn(bindings: readonly Binding[], type: ResourceType): Grant[] {
  return bindings.flatMap(({ object, accounts, rules }) => {
    const resources = rules.filter((rule) => writesTo(rule, type)).flatMap((r) => listField(r, 'resources'));
    const wholeGroup = resources.includes('*') && !isBuiltIn(type);
    if (!wholeGroup && !resources.includes(type.plural)) return [];
    const reconciles =
      wholeGroup || ['status', 'finalizers'].some((part) => resources.includes(`${type.plural}/${part}`));
    return accounts.map((account) => ({ account, binding: object, reconciles }));
  });
}

/** A rule for every group says nothing of who looks after this one, so it must name the group. */
function writesTo(rule: Json, type: ResourceType): boolean {
  return (
    listField(rule, 'apiGroups').includes(type.group) &&
    listField(rule, 'resourceNames').length === 0 &&
    listField(rule, 'verbs').some((verb) => verb === 'update' || verb === 'patch' || verb === '*')
  );
}

function bindingsIn(evidence: Evidence, namespace: string | undefined): Binding[] {
  return evidence.once(`bindings ${namespace ?? ''}`, () => {
    const read = (kind: string, scope?: string): readonly WholeObject[] =>
      every(evidence, { group: RBAC, kind }, { namespace: scope }) ?? [];
    // The default roles are those of the collector and its peers, and `admin` and `edit`, which are for people.
    const roles = new Map(
      [...read('ClusterRole'), ...read('Role', namespace)]
        .filter(({ object }) => object.labels['kubernetes.io/bootstrapping'] !== 'rbac-defaults')
        .map(({ object, body }) => [`${object.namespace ?? ''}/${object.name}`, listField(body, 'rules')]),
    );
    return [...read('ClusterRoleBinding'), ...read('RoleBinding', namespace)].map(({ object, body }) => {
      const home = field(body, 'roleRef', 'kind') === 'Role' ? object.namespace : '';
      return {
        object,
        rules: roles.get(`${home}/${textField(body, 'roleRef', 'name')}`) ?? [],
        accounts: listField(body, 'subjects')
          .filter((subject) => field(subject, 'kind') === 'ServiceAccount')
          .map((one) => `${textField(one, 'namespace') ?? object.namespace}/${textField(one, 'name')}`),
      };
    });
  });
}
