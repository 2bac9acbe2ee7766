// The labels by which a user with no rights on Leases learns of a teardown and its keeps.
import type { Cluster } from '../cluster/cluster.js';
import { labelPatch, removeEntries, sendPatch } from '../execute/patches.js';
import { ApiError } from '../kube/api-error.js';
import type { PatchOperation } from '../kube/client.js';
import type { KubeObject } from '../model/object.js';

const MOST_TRIES = 4;

export function setLabel(cluster: Cluster, object: KubeObject, key: string, value: string): Promise<void> {
  return patchLatest(cluster, object, (latest) => labelPatch(latest, { [key]: value }));
}

export function removeLabel(cluster: Cluster, object: KubeObject, key: string): Promise<void> {
  return patchLatest(cluster, object, (latest) => removeEntries(latest, 'labels', [key]));
}

async function patchLatest(
  { client, inventory }: Cluster,
  given: KubeObject,
  patchOf: (latest: KubeObject) => PatchOperation[],
): Promise<void> {
  let object: KubeObject | undefined = inventory.get(given.uid) ?? given;
  for (let tries = 0; object; tries++) {
    if (tries === MOST_TRIES) throw new ApiError('the server says each time that it has changed', 409);
    const patch = patchOf(object);
    const response = patch.length > 0 ? await sendPatch(client, object, patch) : object;
    if (response === 'gone') return;
    if (response !== 'conflict') return inventory.observe(response);
    object = await inventory.reread(object, object.uid);
  }
}
