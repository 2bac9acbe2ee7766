// The server names only the first webhook that fails, so one that is dead can hide others behind it.
import { ApiError } from '../kube/api-error.js';
import { messageOf } from '../model/error.js';
import type { Webhook } from './configuration.js';
import { outcomeOfError, type Trial } from './dry-run.js';
import { dependsOn } from './matching.js';
import type { TrialWrite } from './writes.js';

export interface WebhookFacts {
  readonly webhooks: readonly Webhook[];
  /** The UIDs of the members that this tool can delete at once. */
  readonly removable: ReadonlySet<string>;
  /** The webhooks whose Service is missing, or has no ready endpoint. */
  readonly unserved: ReadonlySet<Webhook>;
}

/** Gives the UIDs of the configurations that have to go first, and the trials that still count after that. */
export function findDeadWebhooks(
  { webhooks, removable, unserved }: WebhookFacts,
  writes: readonly TrialWrite[],
  trials: readonly Trial[],
): { goFirst: Set<string>; trials: Trial[] } {
  const isRemovable = ({ configuration }: Webhook): boolean => removable.has(configuration.uid);
  const blamed = new Map(trials.map((trial) => [trial, failedWebhooksOf(trial, webhooks)]));
  const failed = new Set([...blamed.values()].flat());
  const failedAddresses = new Set([...failed].map(({ host }) => host));

  const answered = (webhook: Webhook): boolean =>
    !webhook.isConditional &&
    [...blamed].some(([{ write, outcome }, [culprit]]) => {
      // Validating webhooks are called only once all the mutating ones have answered.
      const passed = outcome.is === 'admitted' || (culprit && webhook.isMutating && !culprit.isMutating);
      return passed && dependsOn(write, webhook);
    });
  // Nothing in the cluster shows whether a webhook's URL answers. Assuming that it is dead costs little, since its
  // configuration is deleted anyway.
  const mayBeHidden = (webhook: Webhook): boolean =>
    isRemovable(webhook) &&
    !webhook.service &&
    [...blamed].some(([{ write }, culprits]) => culprits.length > 0 && dependsOn(write, webhook));
  const dead = webhooks.filter(
    (webhook) =>
      failed.has(webhook) ||
      ((unserved.has(webhook) || failedAddresses.has(webhook.host) || mayBeHidden(webhook)) &&
        !answered(webhook)),
  );

  const inTheWay = dead
    .filter(isRemovable)
    .filter((webhook) => writes.some((one) => dependsOn(one, webhook)));
  const staying = dead.filter((webhook) => !isRemovable(webhook) && !webhook.isConditional);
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
function failedWebhooksOf({ write, outcome }: Trial, webhooks: readonly Webhook[]): Webhook[] {
  if (outcome.is !== 'unreachable') return [];
  const named = webhooks.filter((webhook) => webhook.name === outcome.webhook && dependsOn(write, webhook));
  const called = named.filter((webhook) => messageOf(outcome.error).includes(`https://${webhook.host}`));
  return called.length > 0 ? called : named;
}
