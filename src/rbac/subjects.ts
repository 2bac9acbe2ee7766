import { field, listField, textField, type Json, type KubeObject } from '../model/object.js';

export const RBAC = 'rbac.authorization.k8s.io';

const GROUPS_OF_EVERY_ACCOUNT = ['system:authenticated', 'system:serviceaccounts'];

/** Whether a role's rule has one of these values under `key`, or the wildcard. */
export function ruleCovers(rule: Json, key: string, ...values: string[]): boolean {
  return listField(rule, key).some((entry) => entry === '*' || values.some((value) => value === entry));
}

/** Whom a binding names. A ServiceAccount is among the users, by the name that it logs in with. */
export interface Subjects {
  readonly users: readonly string[];
  readonly groups: readonly string[];
}

interface Identity {
  readonly name: string;
  readonly groups: readonly string[];
}

export function subjectsOf(binding: KubeObject, body: Json | undefined): Subjects {
  const [users, groups]: [string[], string[]] = [[], []];
  for (const subject of listField(body, 'subjects')) {
    const [kind, name = ''] = [field(subject, 'kind'), textField(subject, 'name')];
    if (kind === 'Group') groups.push(name);
    else if (kind === 'User') users.push(name);
    else users.push(accountIdentity(textField(subject, 'namespace') || binding.namespace, name).name);
  }
  return { users, groups };
}

export function isAmong({ name, groups }: Identity, subjects: Subjects): boolean {
  return subjects.users.includes(name) || groups.some((group) => subjects.groups.includes(group));
}

/** Who the server takes the holder of a ServiceAccount's token to be. */
export function accountIdentity(namespace: string | undefined, name: string | undefined): Identity {
  return {
    name: `system:serviceaccount:${namespace}:${name}`,
    groups: [...GROUPS_OF_EVERY_ACCOUNT, `system:serviceaccounts:${namespace}`],
  };
}

/** The ServiceAccounts that are named one by one. */
export function namedAccounts({ users }: Subjects): { namespace: string; name: string }[] {
  return users.flatMap((user) => {
    const [, namespace, name] = /^system:serviceaccount:([^:]+):([^:]+)$/.exec(user) ?? [];
    return namespace && name ? { namespace, name } : [];
  });
}

/** The namespaces that are named with all their ServiceAccounts. */
export function namedNamespaces({ groups }: Subjects): string[] {
  return groups.flatMap((group) => /^system:serviceaccounts:([^:]+)$/.exec(group)?.[1] ?? []);
}

/** The namespaces in which a ServiceAccount is among them. */
export function accountNamespaces(subjects: Subjects): string[] | 'all' {
  if (subjects.groups.some((group) => GROUPS_OF_EVERY_ACCOUNT.includes(group))) return 'all';
  return [...namedAccounts(subjects).map(({ namespace }) => namespace), ...namedNamespaces(subjects)];
}
