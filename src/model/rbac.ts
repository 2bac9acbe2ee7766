import { listField, type Json } from './object.js';

export const RBAC = 'rbac.authorization.k8s.io';

/** Whether a role's rule has one of these values under `key`, or the wildcard. */
export function ruleCovers(rule: Json, key: string, ...values: string[]): boolean {
  return listField(rule, key).some((entry) => entry === '*' || values.some((value) => value === entry));
}
