import { hasStatus } from '../kube/api-error.js';
import type { KubeClient, PatchOperation } from '../kube/client.js';
import { denialIn, uncalledWebhookIn } from './denial.js';
import { messageOf } from '../model/error.js';
import { isHeld, isMarked, type KubeObject } from '../model/object.js';
import type { Denial } from './foreseen.js';
import type { Inventory } from '../cluster/inventory.js';
import { detachPatch, holdPatch, labelPatch, sendPatch } from '../execute/patches.js';
import type { TrialWrite } from './writes.js';

/** `unreachable`: a webhook could not be called. `unknown`: the server failed, or the object has changed. */
export type TrialOutcome =
  | { readonly is: 'admitted' }
  | { readonly is: 'unknown'; readonly error?: unknown }
  | { readonly is: 'denied'; readonly error?: unknown; readonly denial: Denial }
  | {
      readonly is: 'unreachable';
      readonly error: unknown;
      readonly denial: Denial;
      readonly webhook: string;
    };

export interface Trial {
  readonly write: TrialWrite;
  readonly outcome: TrialOutcome;
}

interface DryRunSetup {
  readonly client: KubeClient;
  readonly inventory: Inventory;
}

const MOST_CONFLICTS = 3;
const LONGEST_MESSAGE = 200;

export async function dryRun(setup: DryRunSetup, write: TrialWrite, note: string): Promise<TrialOutcome> {
  try {
    if (write.kind !== 'delete') return await tryPatch(setup, write, note);
    await setup.client.delete(write.object, { dryRun: true });
    return { is: 'admitted' };
  } catch (error) {
    const outcome = outcomeOfError(error);
    if (write.required && outcome.is === 'unknown' && hasStatus(error, 0, 401, 429)) throw error;
    return outcome;
  }
}

async function tryPatch(
  { client, inventory }: DryRunSetup,
  write: TrialWrite,
  note: string,
): Promise<TrialOutcome> {
  let object: KubeObject | undefined = write.object;
  for (let attempt = 0; attempt < MOST_CONFLICTS && object; attempt++) {
    if (write.kind === 'hold' && isMarked(object)) break;
    const result = await sendPatch(client, object, patchOf(write, object, note), { dryRun: true });
    if (result === 'gone') break;
    if (result !== 'conflict') {
      if (tookEffect(write, result)) return { is: 'admitted' };
      return { is: 'denied', denial: { by: 'admission', message: 'the change is undone' } };
    }
    object = await inventory.reread(object, object.uid);
  }
  return { is: 'unknown' };
}

function patchOf(write: TrialWrite, object: KubeObject, note: string): PatchOperation[] {
  if (write.kind === 'label') return labelPatch(object, write.labels);
  if (write.kind === 'detach') return detachPatch(object, write.owners);
  return write.kind === 'hold' ? holdPatch(object, note) : [];
}

/** A mutating webhook or policy can undo a change, and the request still succeeds. */
function tookEffect(write: TrialWrite, result: KubeObject): boolean {
  if (write.kind === 'label') return Object.keys(write.labels).every((key) => key in result.labels);
  if (write.kind === 'detach') return !result.owners.some(({ uid }) => write.owners.includes(uid));
  return write.kind !== 'hold' || isHeld(result);
}

/** A webhook may deny with any HTTP status, so the message is checked before the status. */
export function outcomeOfError(error: unknown): TrialOutcome {
  const text = messageOf(error).replace(/\s+/g, ' ');
  const denied = (by: string, words: string): TrialOutcome => {
    const message = words.length > LONGEST_MESSAGE ? `${words.slice(0, LONGEST_MESSAGE - 1)}…` : words;
    return { is: 'denied', error, denial: { by, message } };
  };

  const said = denialIn(text);
  if (said) return denied(`${said.by} ${said.name}`, said.reason);
  const webhook = uncalledWebhookIn(text);
  if (webhook) {
    const denial = { by: `webhook ${webhook}`, message: 'it cannot be called' };
    return { is: 'unreachable', error, denial, webhook };
  }
  const rejected = hasStatus(error, 400, 403, 422) && !text.includes('does not support dry run');
  return rejected ? denied('the API server', text) : { is: 'unknown', error };
}
