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
  type ResourceType,
} from '../model/object.js';
import { matchesSelector } from '../model/selector.js';
import type { Snapshot } from '../model/snapshot.js';

export const ADMISSION_GROUP = 'admissionregistration.k8s.io';

/** The one label that the server puts on every Namespace. */
const NAME_LABEL = 'kubernetes.io/metadata.name';

/** An admission policy that is in force. */
export interface Policy {
  readonly name: string;
  readonly spec: Json;
  /** The `spec` of each binding that enforces it. */
  readonly bindings: readonly Json[];
}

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

/** Whether a webhook's rules cover an operation on a type. Its label selectors may still exclude an object. */
export function webhookCovers(webhook: Json, operation: string, type: ResourceType): boolean {
  // The server sends no webhook configuration to a webhook, so that a broken one can always be removed.
  if (type.group === ADMISSION_GROUP) return false;
  return listField(webhook, 'rules').some((rule) => covers(rule, operation, type, isExact(webhook)));
}

export function webhookSees(webhook: Json, request: AdmissionRequest): boolean {
  return webhookCovers(webhook, request.operation, request.object.type) && selects(webhook, request);
}

export function policySees({ spec, bindings }: Policy, request: AdmissionRequest): boolean {
  const { group, kind } = request.object.type;
  // For the same reason, no policy applies to policies and their bindings.
  if (group === ADMISSION_GROUP && kind.includes('AdmissionPolicy')) return false;
  return (
    matches(field(spec, 'matchConstraints'), request) &&
    bindings.some((binding) => matches(field(binding, 'matchResources'), request))
  );
}

/** A policy's `matchConstraints`, or a binding's `matchResources`. No rules means no restriction. */
function matches(resources: Json | undefined, request: AdmissionRequest): boolean {
  const { operation, object } = request;
  const applies = (rule: Json, exact: boolean): boolean => {
    const names = listField(rule, 'resourceNames');
    return covers(rule, operation, object.type, exact) && (names.length === 0 || names.includes(object.name));
  };
  const rules = listField(resources, 'resourceRules');
  return (
    selects(resources, request) &&
    (rules.length === 0 || rules.some((rule) => applies(rule, isExact(resources)))) &&
    // An exclusion of another version counts only if that version is served, which is not known here.
    !listField(resources, 'excludeResourceRules').some((rule) => applies(rule, true))
  );
}

/** By default a rule for one version of a type covers its other versions too. */
function isExact(matcher: Json | undefined): boolean {
  return field(matcher, 'matchPolicy') === 'Exact';
}

function covers(rule: Json, operation: string, type: ResourceType, exact: boolean): boolean {
  const lists = (key: string, ...values: string[]): boolean =>
    ['*', ...values].some((value) => listField(rule, key).includes(value));
  return (
    lists('operations', operation) &&
    lists('apiGroups', type.group) &&
    (!exact || lists('apiVersions', type.version)) &&
    lists('resources', type.plural, `${type.plural}/*`, '*/*') &&
    field(rule, 'scope') !== (type.namespaced ? 'Cluster' : 'Namespaced')
  );
}

function selects(matcher: Json | undefined, { object, namespace }: AdmissionRequest): boolean {
  if (!matchesSelector(field(matcher, 'objectSelector'), object.labels)) return false;
  const selector = field(matcher, 'namespaceSelector');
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
