import { webhookCovers } from './requests.js';
import { uncalledWebhookIn } from './denial.js';
import { WEBHOOK_CONFIGURATIONS } from '../model/kinds.js';
import { CRD, field, isKind, listField, NAMESPACE, textField, typeName } from '../model/object.js';
import type { Json, KubeObject, ResourceType } from '../model/object.js';
import type { ClusterInfo } from '../model/plan.js';
import { matchesSelector } from '../model/selector.js';
import { backendOf, type Backend } from '../diagnose/backend.js';
import { fullName, kubectlOn } from '../diagnose/wording.js';
import { bodyOf, every, named, type Evidence } from '../cluster/evidence.js';

export interface Webhook {
  readonly name: string;
  readonly configuration: KubeObject;
  readonly spec: Json;
}

/** A webhook or an APIService that fails, in words. */
export interface Fault {
  /** What it is and what serves it. */
  readonly subject: string;
  readonly evidence: readonly string[];
  readonly fixes: readonly string[];
}

export function allWebhooks(evidence: Evidence): Webhook[] {
  return evidence.once('webhooks', () =>
    WEBHOOK_CONFIGURATIONS.flatMap((kind) => every(evidence, kind) ?? []).flatMap(({ object, body }) =>
      listField(body, 'webhooks').map((spec) => ({
        name: textField(spec, 'name') ?? '',
        configuration: object,
        spec,
      })),
    ),
  );
}

export function failsClosed({ spec }: Webhook): boolean {
  return field(spec, 'failurePolicy') !== 'Ignore';
}

/** Leaves out `matchConditions`, which only the server can evaluate. */
export function sees(evidence: Evidence, { spec }: Webhook, operation: string, object: KubeObject): boolean {
  if (!webhookCovers(spec, operation, object.type)) return false;
  if (!matchesSelector(field(spec, 'objectSelector'), object.labels)) return false;
  const selector = field(spec, 'namespaceSelector');
  if (isKind(object, NAMESPACE)) return matchesSelector(selector, object.labels);
  if (object.namespace === undefined || Object.keys(selector ?? {}).length === 0) return true;
  const namespace = named(evidence, NAMESPACE, object.namespace);
  return typeof namespace === 'object' && matchesSelector(selector, namespace.object.labels);
}

export function webhookBackend(evidence: Evidence, cluster: ClusterInfo, { spec }: Webhook): Backend {
  return backendOf(evidence, cluster, field(spec, 'clientConfig'));
}

export function webhookFault(evidence: Evidence, cluster: ClusterInfo, webhook: Webhook): Fault {
  const backend = webhookBackend(evidence, cluster, webhook);
  return {
    subject: `webhook ${webhook.name} (${fullName(webhook.configuration)}, ${backend.name})`,
    evidence: backend.evidence,
    fixes: [...backend.fixes, kubectlOn(cluster, 'describe', webhook.configuration)],
  };
}

/** The webhook that a message from the API server names. Names are unique only within a configuration. */
export function findWebhook(
  evidence: Evidence,
  cluster: ClusterInfo,
  name: string,
  message: string,
  object: KubeObject,
): Webhook | undefined {
  const called = calledService(message);
  const likelihood = (webhook: Webhook): number =>
    4 *
      Number(webhookBackend(evidence, cluster, webhook).name === backendOf(evidence, cluster, called).name) +
    2 * Number(['UPDATE', 'DELETE'].some((operation) => sees(evidence, webhook, operation, object))) +
    Number(failsClosed(webhook) && webhookBackend(evidence, cluster, webhook).dead);
  return allWebhooks(evidence)
    .filter((candidate) => candidate.name === name)
    .sort((a, b) => likelihood(b) - likelihood(a))[0];
}

export function webhookNamed(
  evidence: Evidence,
  cluster: ClusterInfo,
  name: string,
  message: string,
  object: KubeObject,
): Fault {
  const webhook = findWebhook(evidence, cluster, name, message, object);
  if (webhook) return webhookFault(evidence, cluster, webhook);
  const called = calledService(message);
  if (!called) return { subject: `webhook ${name}`, evidence: [], fixes: [] };
  const backend = backendOf(evidence, cluster, called);
  return { ...backend, subject: `webhook ${name} (${backend.name})` };
}

/** The admission webhook that a message says could not be called. */
export function failedWebhookIn(
  evidence: Evidence,
  cluster: ClusterInfo,
  message: string,
  object: KubeObject,
): Fault | undefined {
  const name = uncalledWebhookIn(message);
  return name === undefined ? undefined : webhookNamed(evidence, cluster, name, message, object);
}

/** The conversion webhook that a message says has failed. */
export function failedConversionIn(
  evidence: Evidence,
  cluster: ClusterInfo,
  message: string,
): Fault | undefined {
  const [, group, kind] = /conversion webhook for ([^/\s]+)\/[^,\s]+, Kind=(\w+) failed/.exec(message) ?? [];
  if (!group || !kind) return undefined;
  const type = evidence.type({ group, kind });
  const config = (type && conversionConfig(evidence, type)) ?? calledService(message);
  return conversionFault(type ? typeName(type) : `${kind}.${group}`, backendOf(evidence, cluster, config));
}

export function deadConversionOf(
  evidence: Evidence,
  cluster: ClusterInfo,
  type: ResourceType,
): Fault | undefined {
  const backend = backendOf(evidence, cluster, conversionConfig(evidence, type));
  return backend.dead ? conversionFault(typeName(type), backend) : undefined;
}

function conversionConfig(evidence: Evidence, type: ResourceType): Json | undefined {
  const crds = evidence.type(CRD);
  if (!crds || !type.group.includes('.')) return undefined;
  const crd = bodyOf(evidence, { type: crds, name: typeName(type) });
  // With one version there is nothing to convert, and the server never calls the webhook.
  if (listField(crd, 'spec', 'versions').length < 2) return undefined;
  return field(crd, 'spec', 'conversion', 'webhook', 'clientConfig');
}

function conversionFault(type: string, backend: Backend): Fault {
  return { ...backend, subject: `conversion webhook of ${type} (${backend.name})` };
}

/** A user who may not read the configuration can still learn the Service from the address that failed. */
function calledService(message: string): Json | undefined {
  const [, name, namespace] = /https:\/\/([a-z\d-]+)\.([a-z\d-]+)\.svc[:/"]/.exec(message) ?? [];
  return name && namespace ? { service: { name, namespace } } : undefined;
}
