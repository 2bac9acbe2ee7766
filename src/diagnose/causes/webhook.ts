import { isHeld, markedAt, typeName, type KubeObject } from '../../model/object.js';
import { builtIn, sampleOf } from '../controller.js';
import type { CauseCheck, DiagnosisContext, FoundCause } from '../context.js';
import { reportsOn } from '../reports.js';
import type { Webhook } from '../../admission/configuration.js';
import {
  allWebhooks,
  deadConversionOf,
  failedWebhookIn,
  sees,
  webhookFault,
} from '../../admission/faults.js';
import type { Fault } from '../../admission/faults.js';
import { backendOf } from '../backend.js';
import { aboutFinalizer } from './operator.js';

/**
 * Puts the fault's evidence and fixes first. The rest is kept, because an operator often serves its own webhook
 * and so may be down too.
 */
export function withFault<T extends Pick<FoundCause, 'evidence' | 'fixes'>>(known: T, fault: Fault): T {
  return {
    ...known,
    evidence: [...fault.evidence, ...known.evidence],
    fixes: [...fault.fixes, ...known.fixes],
  };
}

/** Clearing a finalizer is an update, so a dead webhook that sees updates stops everybody. */
function deadOnUpdate({ evidence, cluster }: DiagnosisContext, object: KubeObject): Webhook | undefined {
  return allWebhooks(evidence).find(
    (webhook) =>
      webhook.failsClosed &&
      sees(evidence, webhook, { operation: 'UPDATE', object }) &&
      backendOf(evidence, cluster, webhook.clientConfig).dead,
  );
}

export const deadWebhook: CauseCheck = (context, object, finalizer) => {
  const webhook = deadOnUpdate(context, object);
  if (!webhook) return undefined;
  const fault = webhookFault(context.evidence, context.cluster, webhook);
  return {
    ...withFault(aboutFinalizer(context, object, finalizer), fault),
    cause: 'dead-webhook',
    summary: `${fault.subject} is dead, and ${webhook.isConditional ? 'may reject' : 'rejects'} the finalizer's removal`,
    // The webhook would reject a strip as well.
    offerStrip: webhook.isConditional,
  };
};

export function holdRejected(context: DiagnosisContext, object: KubeObject): FoundCause | undefined {
  const webhook = isHeld(object) ? deadOnUpdate(context, object) : undefined;
  if (!webhook) return undefined;
  const { subject, evidence, fixes } = webhookFault(context.evidence, context.cluster, webhook);
  const summary = `${subject} is dead, and sees the update that lifts the hold`;
  const controller = builtIn('kubectl safe-delete');
  return { cause: 'dead-webhook', summary, controller, evidence, fixes, offerStrip: false };
}

/**
 * A webhook that is called by URL, or has a bad certificate, looks healthy in the cluster. Only the controller's
 * Events and conditions show that it fails.
 */
export const reportedWebhook: CauseCheck = (context, object, finalizer) => {
  const { evidence, cluster } = context;
  const fault = evidence.once(`reported webhook ${typeName(object.type)} ${finalizer}`, () => {
    const sample = sampleOf(evidence, object, finalizer);
    // Calls fail routinely while an operator starts, so an Event from before the delete proves nothing.
    const reports = reportsOn(evidence, sample, evidence.now - (markedAt(sample) ?? 0));
    return failedWebhookIn(evidence, cluster, reports.map(({ message }) => message).join('\n'), sample);
  });
  return (
    fault && {
      ...withFault(aboutFinalizer(context, object, finalizer), fault),
      cause: 'dead-webhook',
      summary: `its controller reports that ${fault.subject} cannot be called`,
    }
  );
};

export const deadConversion: CauseCheck = (context, object, finalizer) => {
  const fault = deadConversionOf(context.evidence, context.cluster, object.type);
  return (
    fault && {
      ...withFault(aboutFinalizer(context, object, finalizer), fault),
      cause: 'dead-conversion-webhook',
      summary: `the ${fault.subject} is dead, so a controller that uses another version cannot read it`,
    }
  );
};
