// Decides which requests are sent to a webhook or an admission policy. `matchConditions` are not evaluated, and
// may still exclude a request.
import {
  field,
  isKind,
  listField,
  NAMESPACE,
  textField,
  type Json,
  type KubeObject,
} from '../model/object.js';
import { matchesSelector } from '../model/selector.js';
import type { Snapshot } from '../model/snapshot.js';
import { ADMISSION_GROUP, type Binding, type Filter, type Policy, type Webhook } from './configuration.js';

/** The one label that the server puts on every Namespace. */
const NAME_LABEL = 'kubernetes.io/metadata.name';

export interface AdmissionRequest {
  readonly operation: 'UPDATE' | 'DELETE';
  readonly object: KubeObject;
  /** The object's Namespace, where it has one that can be read. */
  readonly namespace?: KubeObject;
}

export function admissionRequest(
  snapshot: Snapshot,
  operation: AdmissionRequest['operation'],
  object: KubeObject,
): AdmissionRequest {
  const type = snapshot.type(NAMESPACE);
  const namespace = type && object.namespace ? snapshot.find({ type, name: object.namespace }) : undefined;
  return { operation, object, namespace };
}

export function webhookSees({ filter }: Webhook, request: AdmissionRequest): boolean {
  // The server sends no webhook configuration to a webhook, so that a broken one can always be removed.
  return request.object.type.group !== ADMISSION_GROUP && filter.rules.length > 0 && matches(filter, request);
}

/** Whether a request fails while a webhook cannot be called. */
export function dependsOn(request: AdmissionRequest, webhook: Webhook): boolean {
  return webhook.failsClosed && webhookSees(webhook, request);
}

/** The bindings through which a policy sees a request. */
export function bindingsFor({ filter, bindings }: Policy, request: AdmissionRequest): Binding[] {
  const { group, kind } = request.object.type;
  // No policy applies to policies and their bindings.
  if ((group === ADMISSION_GROUP && kind.includes('AdmissionPolicy')) || !matches(filter, request)) return [];
  return bindings.filter((binding) => matches(binding.filter, request));
}

/** No rules means no restriction. */
function matches(filter: Filter, request: AdmissionRequest): boolean {
  const { rules, excluded, exact } = filter;
  return (
    (rules.length === 0 || rules.some((rule) => covers(rule, request, exact))) &&
    // An exclusion of another version counts only if that version is served, which is not known here.
    !excluded.some((rule) => covers(rule, request, true)) &&
    selects(filter, request)
  );
}

function covers(
  rule: Json,
  { operation, object: { type, name } }: AdmissionRequest,
  exact: boolean,
): boolean {
  const lists = (key: string, ...values: string[]): boolean =>
    ['*', ...values].some((value) => listField(rule, key).includes(value));
  return (
    lists('operations', operation) &&
    lists('apiGroups', type.group) &&
    (!exact || lists('apiVersions', type.version)) &&
    lists('resources', type.plural, `${type.plural}/*`, '*/*') &&
    (listField(rule, 'resourceNames').length === 0 || listField(rule, 'resourceNames').includes(name)) &&
    field(rule, 'scope') !== (type.namespaced ? 'Cluster' : 'Namespaced')
  );
}

function selects(filter: Filter, { object, namespace }: AdmissionRequest): boolean {
  if (!matchesSelector(filter.objectSelector, object.labels)) return false;
  const selector = filter.namespaceSelector;
  if (isKind(object, NAMESPACE)) return matchesSelector(selector, object.labels);
  if (object.namespace === undefined) return true;
  if (namespace) return matchesSelector(selector, namespace.labels);

  // When the Namespace cannot be read, only its name label is known. Assume that its other labels match.
  const name = textField(selector, 'matchLabels', NAME_LABEL) ?? object.namespace;
  const matchExpressions = listField(selector, 'matchExpressions').filter(
    (expression) => field(expression, 'key') === NAME_LABEL,
  );
  return name === object.namespace && matchesSelector({ matchExpressions }, { [NAME_LABEL]: name });
}
