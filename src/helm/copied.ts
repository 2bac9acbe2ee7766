// A record names the release's namespace. Flux stores records elsewhere on purpose, but a tool that clones a
// namespace copies them too, and such a copy would lead to the objects and hooks of the original.
import { hasStatus } from '../kube/api-error.js';
import type { KubeClient } from '../kube/client.js';
import { SafeDeleteError } from '../model/error.js';
import { kubectl } from '../model/kubectl.js';
import { nameKey, objectName, typeName } from '../model/object.js';
import { createLookup } from '../cluster/lookup.js';
import { listRecords } from './history.js';
import { belongsTo } from './keeps.js';
import type { Release } from './release.js';

export async function checkNotCopied(client: KubeClient, release: Release): Promise<void> {
  const { name, namespace, history } = release;
  const { type, namespace: storage } = history.newest.object;
  if (storage === namespace) return;
  const sign = await signOfCopy(client, release);
  if (!sign) return;
  const selector = `owner=helm,name=${name}`;
  throw new SafeDeleteError(
    `The records of release ${name} in namespace ${storage} are a copy from namespace ${namespace}: ${sign}`,
    [
      `They lead to the objects in ${namespace}, so name those in ${storage} yourself. To remove only the records:`,
      kubectl(client.cluster, storage, 'safe-delete', typeName(type), '-l', selector),
    ],
    'invalid-roots',
  );
}

async function signOfCopy(client: KubeClient, release: Release): Promise<string | undefined> {
  const { name, namespace, history, entries } = release;
  const { type, namespace: storage } = history.newest.object;
  const unlessForbidden = (error: unknown): undefined => {
    if (!hasStatus(error, 403)) throw error;
  };
  const originals = await listRecords(client, { type, namespace }, name).catch(unlessForbidden);
  if (originals?.length) return 'that has records of the release too';

  const listed = new Set(entries.map(({ ref }) => nameKey(ref)));
  const places = entries
    .filter(({ ref }) => ref.namespace === namespace)
    .map(({ ref }) => ({ ...ref, namespace: storage }))
    .filter((ref) => !listed.has(nameKey(ref)));
  const lookup = createLookup(places, client);
  const namesakes = await Promise.all(places.map((ref) => lookup(ref).catch(unlessForbidden)));
  const clone = namesakes.find((object) => object && belongsTo(object, release));
  return clone && `${objectName(clone)} was copied with them`;
}
