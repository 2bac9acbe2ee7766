// Names the webhook or policy behind a failed request, with the health of its backend and the commands that show it.
import { bodyOf, every, named, type Evidence } from '../cluster/evidence.js';
import { backendOf, type Backend } from '../diagnose/backend.js';
import { fullName, kubectlOn } from '../diagnose/wording.js';
import { hasStatus } from '../kube/api-error.js';
import { messageOf } from '../model/error.js';
import { WEBHOOK_CONFIGURATIONS } from '../model/kinds.js';
import { kubectl } from '../model/kubectl.js';
import { CRD, field, listField, NAMESPACE, typeName } from '../model/object.js';
import type { Json, KubeObject, ResourceType } from '../model/object.js';
import type { ClusterInfo, Refusal } from '../model/plan.js';
import { shorten } from '../model/words.js';
import { ADMISSION_GROUP, webhooksIn, type Webhook } from './configuration.js';
import { denialIn, uncalledWebhookIn, type AdmissionDenial } from './denial.js';
import { webhookSees, type AdmissionRequest } from './matching.js';

/** A webhook or an APIService that fails, in words. */
export interface Fault {
  /** What it is and what serves it. */
  readonly subject: string;
  readonly evidence: readonly string[];
  readonly fixes: readonly string[];
}

export function allWebhooks(evidence: Evidence): Webhook[] {
  return evidence.once('webhooks', () =>
    WEBHOOK_CONFIGURATIONS.flatMap((kind) => every(evidence, kind) ?? []).flatMap(webhooksIn),
  );
}

/** A webhook that selects by a Namespace's labels is not blamed unless that Namespace can be read. */
export function sees(evidence: Evidence, webhook: Webhook, request: AdmissionRequest): boolean {
  const name = request.object.namespace;
  if (!webhookSees(webhook, request)) return false;
  if (name === undefined || Object.keys(webhook.filter.namespaceSelector ?? {}).length === 0) return true;
  const namespace = named(evidence, NAMESPACE, name);
  return typeof namespace === 'object' && webhookSees(webhook, { ...request, namespace: namespace.object });
}

export function webhookFault(evidence: Evidence, cluster: ClusterInfo, webhook: Webhook): Fault {
  const backend = backendOf(evidence, cluster, webhook.clientConfig);
  return {
    subject: `webhook ${webhook.name} (${fullName(webhook.configuration)}, ${backend.name})`,
    evidence: backend.evidence,
    fixes: [...backend.fixes, kubectlOn(cluster, 'describe', webhook.configuration)],
  };
}

/** The webhook that a message from the API server names. Names are unique only within a configuration. */
function findWebhook(
  evidence: Evidence,
  cluster: ClusterInfo,
  name: string,
  message: string,
  object: KubeObject,
): Webhook | undefined {
  const called = calledService(message);
  const likelihood = (webhook: Webhook): number =>
    4 *
      Number(
        backendOf(evidence, cluster, webhook.clientConfig).name === backendOf(evidence, cluster, called).name,
      ) +
    2 *
      Number(
        (['UPDATE', 'DELETE'] as const).some((operation) => sees(evidence, webhook, { operation, object })),
      ) +
    Number(webhook.failsClosed && backendOf(evidence, cluster, webhook.clientConfig).dead);
  return allWebhooks(evidence)
    .filter((candidate) => candidate.name === name)
    .sort((a, b) => likelihood(b) - likelihood(a))[0];
}

function webhookNamed(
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

/**
 * Why a write failed. The server's message names a webhook, so this adds its configuration and the health of its
 * backend.
 */
export function diagnoseRejection(
  evidence: Evidence,
  cluster: ClusterInfo,
  error: unknown,
  object: KubeObject,
): Refusal {
  const message = messageOf(error);

  const denial = denialIn(message);
  if (denial?.by === 'webhook') {
    const { subject } = webhookNamed(evidence, cluster, denial.name, '', object);
    return { code: 'admission', message: `${subject} denied the request: ${shorten(denial.reason, 1000)}` };
  }
  const webhook = failedWebhookIn(evidence, cluster, message, object);
  if (webhook) return refusal(`${webhook.subject} cannot be called`, webhook, message);
  const conversion = failedConversionIn(evidence, cluster, message);
  if (conversion) return refusal(`the ${conversion.subject} fails`, conversion, message);

  const lacksRight = hasStatus(error, 403) && / cannot \w+ resource /.test(message);
  return {
    code: lacksRight ? 'forbidden' : 'admission',
    message: shorten(message, 1000),
    fix: lacksRight ? kubectl(cluster, object.namespace, 'auth', 'can-i', '--list') : undefined,
  };
}

function refusal(lead: string, { evidence, fixes }: Fault, message: string): Refusal {
  return {
    code: 'admission',
    message: `${lead}: ${evidence.slice(0, 2).join('; ') || shorten(message)}`,
    fix: fixes[0],
  };
}

/** The webhook or policy that a denial names. */
export function denierOf(
  evidence: Evidence,
  cluster: ClusterInfo,
  denial: AdmissionDenial,
  object: KubeObject,
): Fault {
  const { by, name, binding } = denial;
  if (by === 'policy') {
    const targets = [
      `validatingadmissionpolicies.${ADMISSION_GROUP}/${name}`,
      ...(binding ? [`validatingadmissionpolicybindings.${ADMISSION_GROUP}/${binding}`] : []),
    ];
    const fixes = targets.map((target) => kubectl(cluster, undefined, 'describe', target));
    return { subject: `ValidatingAdmissionPolicy ${name}`, evidence: [], fixes };
  }
  const webhook = findWebhook(evidence, cluster, name, '', object);
  if (webhook) return describe(cluster, webhook);
  const kinds = 'validatingwebhookconfigurations,mutatingwebhookconfigurations';
  return { subject: `webhook ${name}`, evidence: [], fixes: [kubectl(cluster, undefined, 'get', kinds)] };
}

/** The server does not say who changed a request, so a webhook is named only if no other sees it. */
export function mutatorOf(evidence: Evidence, cluster: ClusterInfo, object: KubeObject): Fault {
  const [webhook, ...others] = allWebhooks(evidence).filter(
    (one) => one.isMutating && sees(evidence, one, { operation: 'UPDATE', object }),
  );
  if (webhook && others.length === 0) return describe(cluster, webhook);
  const fixes = [kubectl(cluster, undefined, 'get', 'mutatingwebhookconfigurations')];
  return { subject: 'a mutating webhook or policy', evidence: [], fixes };
}

function describe(cluster: ClusterInfo, { name, configuration }: Webhook): Fault {
  const fixes = [kubectlOn(cluster, 'describe', configuration)];
  return { subject: `webhook ${name} (${fullName(configuration)})`, evidence: [], fixes };
}
