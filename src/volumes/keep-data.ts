// `--keep-data`: sets volumes to Retain before their claims go, and says afterwards how to free them.
import { annotationPatch, labelPatch, sendPatch } from '../execute/patches.js';
import { ApiError } from '../kube/api-error.js';
import type { PatchOperation } from '../kube/client.js';
import { groupBy } from '../model/collections.js';
import { messageOf } from '../model/error.js';
import {
  reclaimPolicy,
  FORMER_POLICY,
  KEPT_DATA_LABEL,
  KEPT_WITH,
  type KeptVolume,
  type SparedVolume,
  type SparedVolumes,
} from './model.js';
import { CLAIM, VOLUME } from '../model/kinds.js';
import { kubectl } from '../model/kubectl.js';
import { isKind, objectName, textField, type Json, type KubeObject } from '../model/object.js';
import type { Plan, Refusal } from '../model/plan.js';
import type { PlanRequest } from '../plan/request.js';
import { keptWithOf, type KeptMark } from './kept-mark.js';
import { retainPatch } from './retain-patch.js';
import type { Cluster } from '../cluster/cluster.js';

const MOST_TRIES = 3;

/** One that another teardown retained, and that has a claim again, is marked as this one's. */
export function volumesToRetain({ keptVolumes = [] }: Plan, mark: KeptMark): KeptVolume[] {
  return keptVolumes.filter(({ isRetained, volume }) => !isRetained || !mark.isOn(volume));
}

/** Asks admission about each patch, so that a denial comes before the first write. */
export async function retentionRefusals(cluster: Cluster, plan: Plan, tag: string): Promise<Refusal[]> {
  const endangered = plan.keptVolumes?.filter(({ isRetained }) => !isRetained) ?? [];
  if (endangered.length === 0) return [];
  const mark = { tag, keptWith: keptWithOf(plan) };
  const refusals = await Promise.all(
    endangered.map(async ({ member, volume, policy }): Promise<Refusal[]> => {
      try {
        await sendPatch(cluster.client, volume, keepPatch(volume, policy, mark), { dryRun: true });
        return [];
      } catch (error) {
        const { message, fix } = await cluster.diagnoser.rejection(error, volume);
        const what = `${objectName(member)}: --keep-data cannot spare volume ${volume.name}`;
        return [{ code: 'cannot-keep-data', message: `${what}: ${message}`, fix, uids: [member.uid] }];
      }
    }),
  );
  return refusals.flat();
}

/** It ends only on a read that finds the volume retained or gone, since a webhook can undo a change and admit it. */
export async function retain({ client }: Cluster, { volume }: KeptVolume, mark: KeptMark): Promise<void> {
  try {
    for (let tries = 0; ; tries++) {
      const whole = await client.getWhole(volume);
      const policy = reclaimPolicy(whole?.body);
      if (whole?.object.uid !== volume.uid) return;
      if (policy === 'Retain') {
        // The data is safe. Without the mark, a later run only leaves the volume out of its command.
        if (FORMER_POLICY in whole.object.annotations && !mark.isOn(whole.object))
          await sendPatch(client, whole.object, markPatch(whole.object, mark)).catch(() => {});
        return;
      }
      if (tries === MOST_TRIES) throw new ApiError(`its policy is ${policy} again each time`, 409);
      await sendPatch(client, whole.object, keepPatch(whole.object, policy, mark));
    }
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    throw new ApiError(`Volume ${volume.name} could not be set to Retain: ${messageOf(error)}`, error.status);
  }
}

type MarkValues = Pick<KeptMark, 'tag' | 'keptWith'>;

function keepPatch(volume: KubeObject, policy: string, { tag, keptWith }: MarkValues): PatchOperation[] {
  return [
    ...retainPatch(volume, policy, { [KEPT_WITH]: keptWith }),
    ...labelPatch(volume, { [KEPT_DATA_LABEL]: tag }),
  ];
}

function markPatch(volume: KubeObject, { tag, keptWith }: MarkValues): PatchOperation[] {
  return [
    ...labelPatch(volume, { [KEPT_DATA_LABEL]: tag }),
    ...annotationPatch(volume, { [KEPT_WITH]: keptWith }),
  ];
}

/** The mark finds those whose claims went in an earlier part of this teardown. */
export async function sparedVolumes(
  { inventory, client }: Cluster,
  { roots, runTag }: PlanRequest,
  kept: readonly KeptVolume[],
  mark: KeptMark,
): Promise<SparedVolumes | undefined> {
  const known = new Set(kept.map(({ volume }) => volume.uid));
  const labelled = await inventory
    .answer((snapshot) => {
      const type = snapshot.type(VOLUME);
      return (type ? snapshot.list(type) : [])
        .filter(({ uid, labels }) => labels[KEPT_DATA_LABEL] === mark.tag && !known.has(uid))
        .map((volume) => ({ isOurs: mark.isOn(volume), spared: fromCluster(volume, snapshot.body(volume)) }));
    })
    .catch(() => []);
  const volumes = [
    ...kept.map(({ member, volume, policy }): SparedVolume => ({
      name: volume.name,
      policy,
      exists: inventory.get(volume.uid) !== undefined,
      claim: isKind(member, CLAIM) ? { namespace: member.namespace, name: member.name } : undefined,
    })),
    ...labelled.flatMap(({ isOurs, spared }) => (isOurs ? spared : [])),
  ];

  // The tag of several roots leaves out their namespaces. Another namespace's volumes are not worth a mention.
  const homes =
    roots.length > 0 ? roots.flatMap(({ object }) => object.namespace ?? []) : [client.cluster.namespace];
  const isNear = ({ claim }: SparedVolume): boolean =>
    !runTag || homes.length === 0 || homes.includes(claim?.namespace ?? '');
  const earlier = labelled.flatMap(({ isOurs, spared }) => (!isOurs && isNear(spared) ? spared : []));

  const byPolicy = groupBy(
    volumes.filter(({ exists }) => exists),
    ({ policy }) => policy,
  );
  const freeCommands = [...byPolicy].map(([policy, group]) => {
    const patch = JSON.stringify({ spec: { persistentVolumeReclaimPolicy: policy } });
    return kubectl(client.cluster, undefined, 'patch', 'pv', ...group.map(({ name }) => name), '-p', patch);
  });
  if (earlier.length > 0) return { volumes, freeCommands, earlier };
  return volumes.length > 0 ? { volumes, freeCommands } : undefined;
}

function fromCluster(volume: KubeObject, body: Json | undefined): SparedVolume {
  const [namespace, name] = ['namespace', 'name'].map((key) => textField(body, 'spec', 'claimRef', key));
  return {
    name: volume.name,
    policy: volume.annotations[FORMER_POLICY] ?? 'Delete',
    exists: true,
    claim: name === undefined ? undefined : { namespace, name },
  };
}
