// `--keep-data`: sets volumes to Retain before their claims go, and says afterwards how to free them.
import { annotationPatch, labelPatch, sendPatch } from '../execute/patches.js';
import { ApiError } from '../kube/api-error.js';
import type { PatchOperation } from '../kube/client.js';
import { groupBy, uniqueBy } from '../model/collections.js';
import { messageOf } from '../model/error.js';
import {
  reclaimPolicy,
  FORMER_POLICY,
  KEPT_DATA_LABEL,
  POLICY_PATH,
  type KeptVolume,
  type SparedVolumes,
} from '../model/kept-data.js';
import { VOLUME } from '../model/kinds.js';
import { kubectl } from '../model/kubectl.js';
import { objectName, type KubeObject } from '../model/object.js';
import type { Plan, Refusal } from '../model/plan.js';
import type { Stages } from './stages.js';

const MOST_TRIES = 3;

export function volumesToRetain({ keptVolumes = [] }: Plan): KeptVolume[] {
  return keptVolumes.filter(({ isRetained }) => !isRetained);
}

/** Asks admission about each patch, so that a denial comes before the first write. */
export async function retentionRefusals(stages: Stages, plan: Plan, tag: string): Promise<Refusal[]> {
  const refusals = await Promise.all(
    volumesToRetain(plan).map(async ({ member, volume, policy }): Promise<Refusal[]> => {
      try {
        await sendPatch(stages.client, volume, retainPatch(volume, policy, tag), { dryRun: true });
        return [];
      } catch (error) {
        const { message, fix } = await stages.diagnoser.rejection(error, volume);
        const what = `${objectName(member)}: --keep-data cannot spare volume ${volume.name}`;
        return [{ code: 'cannot-keep-data', message: `${what}: ${message}`, fix, uids: [member.uid] }];
      }
    }),
  );
  return refusals.flat();
}

/** It ends only on a read that finds the volume retained or gone, since a webhook can undo a change and admit it. */
export async function retain({ client }: Stages, { volume }: KeptVolume, tag: string): Promise<void> {
  try {
    for (let tries = 0; ; tries++) {
      const whole = await client.getWhole(volume);
      const policy = reclaimPolicy(whole?.body);
      if (whole?.object.uid !== volume.uid || policy === 'Retain') return;
      if (tries === MOST_TRIES) throw new ApiError(`its policy is ${policy} again each time`, 409);
      await sendPatch(client, whole.object, retainPatch(whole.object, policy, tag));
    }
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    throw new ApiError(`Volume ${volume.name} could not be set to Retain: ${messageOf(error)}`, error.status);
  }
}

function retainPatch(volume: KubeObject, policy: string, tag: string): PatchOperation[] {
  return [
    { op: 'test', path: POLICY_PATH, value: policy },
    { op: 'add', path: POLICY_PATH, value: 'Retain' },
    ...labelPatch(volume, { [KEPT_DATA_LABEL]: tag }),
    ...annotationPatch(volume, { [FORMER_POLICY]: policy }),
  ];
}

/** The label finds those whose claims went in an earlier run. */
export async function sparedVolumes(
  { inventory, client }: Stages,
  kept: readonly KeptVolume[],
  tag: string,
): Promise<SparedVolumes | undefined> {
  const labelled = await inventory
    .answer((snapshot) => {
      const type = snapshot.type(VOLUME);
      return type ? snapshot.list(type).filter(({ labels }) => labels[KEPT_DATA_LABEL] === tag) : [];
    })
    .catch(() => []);
  const volumes = uniqueBy(
    [
      ...kept,
      ...labelled.map((volume) => ({ volume, policy: volume.annotations[FORMER_POLICY] ?? 'Delete' })),
    ],
    ({ volume }) => volume.uid,
  ).map(({ volume, policy }) => ({
    name: volume.name,
    policy,
    exists: inventory.get(volume.uid) !== undefined,
  }));
  const byPolicy = groupBy(
    volumes.filter(({ exists }) => exists),
    ({ policy }) => policy,
  );
  const freeCommands = [...byPolicy].map(([policy, group]) => {
    const patch = JSON.stringify({ spec: { persistentVolumeReclaimPolicy: policy } });
    return kubectl(client.cluster, undefined, 'patch', 'pv', ...group.map(({ name }) => name), '-p', patch);
  });
  return volumes.length > 0 ? { volumes, freeCommands } : undefined;
}
