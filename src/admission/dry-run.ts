// Sends writes as dry runs, and says what admission made of them.
import { hasStatus } from '../kube/api-error.js';
import type { KubeClient, PatchOperation } from '../kube/client.js';
import { groupBy } from '../model/collections.js';
import type { Removal, RemovalTrial } from '../model/diagnosis.js';
import { messageOf } from '../model/error.js';
import { isHeld, isMarked, scopeKey, type KubeObject } from '../model/object.js';
import type { Inventory } from '../cluster/inventory.js';
import { detachPatch, finalizerPatch, holdPatch, labelPatch, sendPatch } from '../execute/patches.js';
import { mayBeAggregated } from './aggregated.js';
import { denialIn, uncalledWebhookIn } from './denial.js';
import type { Denial } from './foreseen.js';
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

/** How many writes of each kind are tried, besides the required ones. */
export const SAMPLE_SIZE = 200;
const MOST_CONFLICTS = 3;
const LONGEST_MESSAGE = 200;

/**
 * Tries every write of a small plan, and a sample of a large one. A denial can depend on an object's name or
 * labels, so where the sample meets one, the rest of that type in that namespace are tried too.
 */
export async function trySample(
  writes: readonly TrialWrite[],
  attempt: (write: TrialWrite) => Promise<TrialOutcome>,
): Promise<Trial[]> {
  const tryAll = (some: readonly TrialWrite[]): Promise<Trial[]> =>
    Promise.all(some.map(async (write) => ({ write, outcome: await attempt(write) })));
  const optional = writes.filter(({ required }) => !required);
  const sample = new Set([...groupBy(optional, ({ kind }) => kind).values()].flatMap(sampleOf));
  const trials = await tryAll(writes.filter((write) => write.required || sample.has(write)));

  const tried = groupBy(trials, ({ write }) => sampleKey(write));
  const untried = groupBy(
    optional.filter((write) => !sample.has(write)),
    sampleKey,
  );
  const rest = [...untried].map(async ([group, others]) => {
    const outcomes = (tried.get(group) ?? []).map(({ outcome }) => outcome);
    const [outcome] = outcomes;
    // Each call to a dead webhook can take its whole timeout, and would tell nothing new.
    if (outcome && outcomes.every(({ is }) => is === 'unreachable'))
      return others.map((write) => ({ write, outcome }));
    return outcomes.some(({ is }) => is === 'denied' || is === 'unreachable') ? tryAll(others) : [];
  });
  return [...trials, ...(await Promise.all(rest)).flat()];
}

function sampleKey({ kind, object }: TrialWrite): string {
  return `${kind} ${scopeKey(object)}`;
}

/** At least one of each type and namespace, and within those, objects with different labels first. */
function sampleOf(writes: readonly TrialWrite[]): TrialWrite[] {
  const groups = [...groupBy(writes, sampleKey).values()].map((group) =>
    interleave([...groupBy(group, ({ object }) => JSON.stringify(object.labels)).values()]),
  );
  return interleave(groups).slice(0, Math.max(SAMPLE_SIZE, groups.length));
}

/** The first of each list, then the second of each, and so on. */
function interleave<T>(lists: readonly (readonly T[])[]): T[] {
  return lists
    .flatMap((list) => list.map((item, turn) => ({ item, turn })))
    .sort((a, b) => a.turn - b.turn)
    .map(({ item }) => item);
}

export async function dryRun(setup: DryRunSetup, write: TrialWrite): Promise<TrialOutcome> {
  try {
    if (write.kind !== 'delete') return await tryPatch(setup, write);
    await setup.client.delete(write.object, { dryRun: true, orphan: write.orphan });
    return { is: 'admitted' };
  } catch (error) {
    const outcome = outcomeOfError(error);
    if (write.required && outcome.is === 'unknown' && hasStatus(error, 0, 401, 429)) throw error;
    return outcome;
  }
}

async function tryPatch({ client, inventory }: DryRunSetup, write: TrialWrite): Promise<TrialOutcome> {
  let object: KubeObject | undefined = write.object;
  for (let attempt = 0; attempt < MOST_CONFLICTS && object; attempt++) {
    if (write.kind === 'hold' && isMarked(object)) break;
    const result = await sendPatch(client, object, patchOf(write, object), { dryRun: true });
    if (result === 'gone') break;
    if (result !== 'conflict') {
      if (tookEffect(write, result)) return { is: 'admitted' };
      return { is: 'denied', denial: { by: 'admission', message: 'the change is undone' } };
    }
    object = await inventory.reread(object, object.uid);
  }
  return { is: 'unknown' };
}

function patchOf(write: TrialWrite, object: KubeObject): PatchOperation[] {
  if (write.kind === 'label') return labelPatch(object, write.labels);
  if (write.kind === 'detach') return detachPatch(object, write.owners);
  return write.kind === 'hold' ? holdPatch(object) : [];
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

const UNTRIED: RemovalTrial = { is: 'untried' };

/** Sends the patch of each strip as a dry run, where that is sure to change nothing. It never throws. */
export async function tryRemovals(
  client: KubeClient,
  inventory: Inventory,
  removals: readonly Removal[],
): Promise<RemovalTrial[]> {
  const safe = await inventory
    .answer((snapshot) => removals.map(({ object }) => !mayBeAggregated(snapshot, object.type)))
    .catch((): boolean[] => []);
  return Promise.all(
    removals.map(async (removal, index) => (safe[index] ? tryRemoval(client, removal) : UNTRIED)),
  );
}

async function tryRemoval(client: KubeClient, { object, finalizer }: Removal): Promise<RemovalTrial> {
  if (!object.type.verbs.includes('patch')) return UNTRIED;
  try {
    const result = await client.patch(object, finalizerPatch(object, finalizer), { dryRun: true });
    if (typeof result === 'string') return UNTRIED;
    return { is: result.finalizers.includes(finalizer) ? 'undone' : 'admitted' };
  } catch (error) {
    return { is: 'failed', error };
  }
}
