// The server names only the first webhook that fails, so one that is dead can hide others behind it.
import { ApiError } from '../kube/api-error.js';
import { webhookSees } from './requests.js';
import { messageOf } from '../model/error.js';
import { field, listField, textField } from '../model/object.js';
import { outcomeOfError, type Trial } from './dry-run.js';
import type { ConfiguredWebhook } from './guards.js';
import type { TrialWrite } from './writes.js';

export interface WebhookFacts {
  readonly webhooks: readonly ConfiguredWebhook[];
  /** The UIDs of the members that this tool can delete at once. */
  readonly removable: ReadonlySet<string>;
  /** The webhooks whose Service is missing, or has no ready endpoint. */
  readonly unserved: ReadonlySet<ConfiguredWebhook>;
}

/** Whether a write fails while a webhook cannot be called, unless its `matchConditions` pass over it. */
export function dependsOn(write: TrialWrite, { spec }: ConfiguredWebhook): boolean {
  return field(spec, 'failurePolicy') !== 'Ignore' && webhookSees(spec, write);
}

/** Gives the UIDs of the configurations that have to go first, and the trials that still count after that. */
export function findDeadWebhooks(
  { webhooks, removable, unserved }: WebhookFacts,
  writes: readonly TrialWrite[],
  trials: readonly Trial[],
): { goFirst: Set<string>; trials: Trial[] } {
  const isRemovable = ({ configuration }: ConfiguredWebhook): boolean => removable.has(configuration.uid);
  const blamed = new Map(trials.map((trial) => [trial, failedWebhooksOf(trial, webhooks)]));
  const failed = new Set([...blamed.values()].flat());
  const failedAddresses = new Set([...failed].map(webhookHost));

  const answered = (webhook: ConfiguredWebhook): boolean =>
    isUnconditional(webhook) &&
    [...blamed].some(([{ write, outcome }, [culprit]]) => {
      // Validating webhooks are called only once all the mutating ones have answered.
      const passed = outcome.is === 'admitted' || (culprit && isMutating(webhook) && !isMutating(culprit));
      return passed && dependsOn(write, webhook);
    });
  // Nothing in the cluster shows whether a webhook's URL answers. Assuming that it is dead costs little, since its
  // configuration is deleted anyway.
  const mayBeHidden = (webhook: ConfiguredWebhook): boolean =>
    isRemovable(webhook) &&
    field(webhook.spec, 'clientConfig', 'url') !== undefined &&
    [...blamed].some(([{ write }, culprits]) => culprits.length > 0 && dependsOn(write, webhook));
  const dead = webhooks.filter(
    (webhook) =>
      failed.has(webhook) ||
      ((unserved.has(webhook) || failedAddresses.has(webhookHost(webhook)) || mayBeHidden(webhook)) &&
        !answered(webhook)),
  );

  const inTheWay = dead
    .filter(isRemovable)
    .filter((webhook) => writes.some((one) => dependsOn(one, webhook)));
  const staying = dead.filter((webhook) => !isRemovable(webhook) && isUnconditional(webhook));
  return {
    goFirst: new Set(inTheWay.map(({ configuration }) => configuration.uid)),
    trials: [...blamed].flatMap(([trial, culprits]) => {
      if (culprits.length === 0 || !culprits.every(isRemovable)) return trial;
      const next = staying.find((webhook) => dependsOn(trial.write, webhook));
      if (!next) return [];
      return {
        ...trial,
        outcome: outcomeOfError(new ApiError(`failed calling webhook "${next.name}"`, 500)),
      };
    }),
  };
}

/**
 * The webhooks that a failed trial may refer to. Two configurations can use one webhook name, so the address in the
 * error is compared too.
 */
function failedWebhooksOf(
  { write, outcome }: Trial,
  webhooks: readonly ConfiguredWebhook[],
): ConfiguredWebhook[] {
  if (outcome.is !== 'unreachable') return [];
  const named = webhooks.filter((webhook) => webhook.name === outcome.webhook && dependsOn(write, webhook));
  const called = named.filter((webhook) =>
    messageOf(outcome.error).includes(`https://${webhookHost(webhook)}`),
  );
  return called.length > 0 ? called : named;
}

function webhookHost({ spec }: ConfiguredWebhook): string {
  const service = field(spec, 'clientConfig', 'service');
  if (service) return `${textField(service, 'name')}.${textField(service, 'namespace')}.svc`;
  return textField(spec, 'clientConfig', 'url')?.split('/')[2] ?? '';
}

function isMutating({ configuration }: ConfiguredWebhook): boolean {
  return configuration.type.kind === 'MutatingWebhookConfiguration';
}

function isUnconditional({ spec }: ConfiguredWebhook): boolean {
  return listField(spec, 'matchConditions').length === 0;
}
