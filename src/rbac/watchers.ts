// Who runs a program that may fail without a CRD, although the CRD has no instance.
import { ACCOUNT } from '../model/kinds.js';
import { groupOfDefinition, nameKey, type GroupKind, type KubeObject } from '../model/object.js';
import type { Extractor, Snapshot } from '../model/snapshot.js';
import {
  allows,
  namedAccounts,
  parseBinding,
  parseRole,
  roleOf,
  type Binding,
  type Role,
} from './bindings.js';
import { CLUSTER_ROLE, CLUSTER_ROLE_BINDING, isDefaultRole, RBAC, ROLE_BINDING } from './bindings.js';

const ROLES: Extractor<Role> = { name: 'roles', take: (object, body) => parseRole({ object, body }) };
const BINDINGS: Extractor<Binding> = {
  name: 'bindings',
  take: (object, body) => parseBinding({ object, body }),
};

/**
 * The ServiceAccounts that may list or watch a CRD's instances by a rule that names their group. A wildcard says nothing
 * of what a program needs. Gives `undefined` where that cannot be read.
 */
export function watchersOf(
  snapshot: Snapshot,
  { name }: KubeObject,
  stays: (object: KubeObject) => boolean,
): KubeObject[] | undefined {
  const everyOf = <T>(kinds: readonly GroupKind[], extractor: Extractor<T>): T[] | undefined => {
    const lists = kinds
      .flatMap((kind) => snapshot.type(kind) ?? [])
      .map((type) => snapshot.extract({ type }, extractor));
    return lists.includes(undefined) ? undefined : lists.flatMap((list) => list ?? []);
  };
  const roles = everyOf([CLUSTER_ROLE, { group: RBAC, kind: 'Role' }], ROLES);
  const bindings = everyOf([CLUSTER_ROLE_BINDING, ROLE_BINDING], BINDINGS);
  const accounts = snapshot.type(ACCOUNT);
  if (!roles || !bindings || !accounts) return undefined;

  const type = { group: groupOfDefinition(name), plural: name.split('.')[0]! };
  const watches = ({ rules }: Role): boolean =>
    rules.some(
      (rule) =>
        rule.apiGroups?.includes(type.group) && ['list', 'watch'].some((verb) => allows(rule, verb, type)),
    );
  const watching = new Set(
    roles
      .filter((role) => stays(role.object) && !isDefaultRole(role.object) && watches(role))
      .map(({ object }) => nameKey(object)),
  );
  return bindings
    .filter((binding) => {
      const role = roleOf(binding, snapshot);
      return role && watching.has(nameKey(role)) && stays(binding.object);
    })
    .flatMap(namedAccounts)
    .flatMap((account) => snapshot.find({ type: accounts, ...account }) ?? [])
    .filter(stays);
}
