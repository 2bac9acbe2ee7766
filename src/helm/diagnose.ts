// For `--explain`: an uninstall that stands at a hook.
import type { Discovery, KubeClient } from '../kube/client.js';
import type { Diagnosis } from '../model/diagnosis.js';
import { objectName } from '../model/object.js';
import { hookTrouble, isAwaited, outcomeOf } from './hook-status.js';
import { hookState } from './progress.js';
import type { Release } from './release.js';

export async function diagnoseHooks(
  client: KubeClient,
  discovery: Discovery,
  { history, preDelete, postDelete }: Release,
): Promise<Diagnosis[]> {
  const diagnoses: Diagnosis[] = [];
  for (const { hook, event, existing } of [...preDelete.steps, ...postDelete.steps]) {
    const state = hookState(history.newest, hook, event);
    if (state !== 'running' && state !== 'failed') continue;
    const whole = existing && isAwaited(existing) ? await client.getWhole(existing) : undefined;
    const outcome = (whole && outcomeOf(whole)) ?? state;
    if (outcome === 'succeeded' || (outcome === 'running' && !whole)) continue;
    const trouble = whole && (await hookTrouble(client, discovery, whole));
    diagnoses.push({
      cause: 'helm-hook',
      objects: [whole?.object ?? history.newest.object],
      summary: `The ${event} hook ${objectName(hook.ref)} ${outcome === 'failed' ? 'has failed' : 'has not finished'}`,
      controller: { name: 'unknown', confidence: 'unknown', health: 'unknown', workloads: [] },
      evidence: trouble?.facts ?? [],
      fixes: trouble ? [trouble.command] : [],
      offerStrip: false,
    });
  }
  return diagnoses;
}
