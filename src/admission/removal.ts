import type { KubeClient } from '../kube/client.js';
import type { Removal, RemovalTrial } from '../model/diagnosis.js';
import type { Inventory } from '../cluster/inventory.js';
import { finalizerPatch } from '../execute/patches.js';
import { mayBeAggregated } from './aggregated.js';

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
    removals.map(async (removal, index) => (safe[index] ? tryOne(client, removal) : UNTRIED)),
  );
}

async function tryOne(client: KubeClient, { object, finalizer }: Removal): Promise<RemovalTrial> {
  if (!object.type.verbs.includes('patch')) return UNTRIED;
  try {
    const result = await client.patch(object, finalizerPatch(object, finalizer), { dryRun: true });
    if (typeof result === 'string') return UNTRIED;
    return { is: result.finalizers.includes(finalizer) ? 'undone' : 'admitted' };
  } catch (error) {
    return { is: 'failed', error };
  }
}
