import { hasStatus } from '../kube/api-error.js';
import { denialIn } from './denial.js';
import { messageOf } from '../model/error.js';
import { kubectl } from '../model/kubectl.js';
import type { KubeObject } from '../model/object.js';
import type { ClusterInfo, Refusal } from '../model/plan.js';
import type { Evidence } from '../cluster/evidence.js';
import { failedConversionIn, failedWebhookIn, webhookNamed, type Fault } from './webhooks.js';
import { shorten } from '../model/words.js';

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
