// Where a restore may not give the user the data that they expect.
import { dirname, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { KubeClient } from '../../kube/client.js';
import type { Backup, ListedBackup } from '../manifest.js';
import { readBody } from '../stored-object.js';
import { FORMER_POLICY } from '../../volumes/model.js';
import { objectName, type JsonObject } from '../../model/object.js';
import type { Assessment } from './assessment.js';
import type { Saved } from './contents.js';
import { droppedOwners, volumeProblem } from './losses.js';
import { isUnread } from './observe.js';

export async function findWarnings(
  client: KubeClient,
  now: Assessment,
  others: readonly ListedBackup[],
): Promise<string[]> {
  const { all, backup } = now.contents;
  const each = all.map(async (saved) => [
    ...(now.isMissing(saved) ? [...droppedOwners(saved, now), ...(await otherVersions(saved, now))] : []),
    ...unclaimedVolume(saved, now),
    ...[volumeProblem(saved, now, client.cluster) ?? []].flat(),
  ]);
  return [...newerBackup(backup, others), ...(await Promise.all(each)).flat()];
}

function contentsOf(body: JsonObject): JsonObject {
  return { ...body, metadata: undefined, status: undefined };
}

async function otherVersions(saved: Saved, { contents }: Assessment): Promise<string[]> {
  const areAlike = async (body: JsonObject): Promise<boolean> => {
    for (const other of saved.namesakes)
      if (!isDeepStrictEqual(contentsOf(await readBody(other)), contentsOf(body))) return false;
    return true;
  };
  if (saved.namesakes.length === 0 || (await contents.withBody(saved, areAlike))) return [];
  return [
    `The backup has several versions of ${objectName(saved)}, since it was made again. The first in originals.jsonl is restored`,
  ];
}

function unclaimedVolume(saved: Saved, now: Assessment): string[] {
  const volume = now.leftOut.has(saved) ? now.seen.whole(now.seen.volumeOf(saved)) : undefined;
  if (!volume || isUnread(volume) || now.staying(saved) || !(FORMER_POLICY in volume.object.annotations))
    return [];
  return [
    `Volume ${volume.object.name} was kept for ${objectName(saved)}, which is not restored. It stays until you erase it`,
  ];
}

/** `--backup DIR` puts each later backup in a subdirectory. */
function newerBackup({ manifest, directory }: Backup, others: readonly ListedBackup[]): string[] {
  const newest = others.find((other) => resolve(dirname(other.directory)) === resolve(directory));
  if (!newest?.manifest || newest.manifest.savedAt <= (manifest?.savedAt ?? '')) return [];
  return [`There is a newer backup, of ${newest.manifest.title}, in ${newest.directory}`];
}
