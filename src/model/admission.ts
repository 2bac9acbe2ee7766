import { field, listField, type Json, type ResourceType } from './object.js';

/** Whether a webhook's rules cover an operation on a type. Its selectors may still pass over an object. */
export function webhookCovers(webhook: Json, operation: string, type: ResourceType): boolean {
  // The server sends no webhook configuration to a webhook, so that a broken one can always be removed.
  if (type.group === 'admissionregistration.k8s.io') return false;
  return listField(webhook, 'rules').some((rule) => {
    const lists = (key: string, value: string): boolean =>
      listField(rule, key).some((entry) => entry === value || entry === '*' || entry === '*/*');
    return (
      lists('operations', operation) &&
      lists('apiGroups', type.group) &&
      lists('resources', type.plural) &&
      field(rule, 'scope') !== (type.namespaced ? 'Cluster' : 'Namespaced')
    );
  });
}
