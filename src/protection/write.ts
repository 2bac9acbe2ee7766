// Sends the writes of changes.ts. Each says what should be so, and so can be sent again after any stop.
import type { Cluster } from '../cluster/cluster.js';
import { annotationPatch, labelPatch, removeEntries, sendPatch } from '../execute/patches.js';
import type { PatchOperation } from '../kube/client.js';
import { SafeDeleteError } from '../model/error.js';
import {
  isAnnotated,
  LIFTED,
  objectName,
  PROTECT,
  PROTECT_REASON,
  type KubeObject,
} from '../model/object.js';
import type { ProtectionWrite } from './changes.js';
import { annotationsOf, labelsOf, manifestOf, RECORD_KEYS, recordIn } from './record.js';

const MOST_CONFLICTS = 5;

/** It throws if the write fails, or if the object to annotate has gone. */
export async function sendWrite(
  { client, inventory }: Pick<Cluster, 'client' | 'inventory'>,
  write: ProtectionWrite,
  { dryRun = false } = {},
): Promise<void> {
  let current = 'uid' in write.object ? write.object : undefined;
  for (let attempt = 0; attempt < MOST_CONFLICTS; attempt++) {
    let response: KubeObject | 'gone' | 'conflict' | 'taken';
    if (current && write.kind === 'clear')
      response = await client.delete(current, { dryRun, anyVersion: true });
    else if (current) response = await sendPatch(client, current, patchFor(write, current), { dryRun });
    else if (write.kind === 'record')
      response = await client.create(write.object, manifestOf(write.tag, write.content), { dryRun });
    else if (write.kind === 'annotate') throw new SafeDeleteError(`${objectName(write.object)} has gone`);
    else return;

    if (typeof response === 'object') {
      if (write.kind === 'annotate' && !isAnnotated(response, PROTECT))
        throw new SafeDeleteError('admission takes the annotation off again');
      return dryRun ? undefined : inventory.observe(response);
    }
    if (response === 'gone' && current) {
      if (!dryRun) inventory.remove(current.uid);
      current = undefined;
    } else {
      const found = await client.get(write.object);
      // A record is known by its name. Anything else that has taken the name is another object.
      current = write.kind === 'record' || found?.uid === current?.uid ? found : undefined;
    }
  }
  throw new SafeDeleteError(`${objectName(write.object)} keeps changing`);
}

function patchFor(write: ProtectionWrite, current: KubeObject): PatchOperation[] {
  const set = (keys: readonly string[], wanted: Record<string, string>): PatchOperation[] => [
    ...annotationPatch(current, wanted),
    ...removeEntries(
      current,
      'annotations',
      keys.filter((key) => !(key in wanted)),
    ),
  ];
  const marks = [PROTECT, PROTECT_REASON];
  switch (write.kind) {
    case 'annotate':
      return set(marks, { [PROTECT]: 'true', ...(write.reason && { [PROTECT_REASON]: write.reason }) });
    case 'lift':
      return isAnnotated(current, PROTECT) ? annotationPatch(current, { [PROTECT]: LIFTED }) : [];
    case 'record':
      return [...labelPatch(current, labelsOf(write.tag)), ...set(RECORD_KEYS, annotationsOf(write.content))];
    case 'narrow': {
      const record = recordIn(current);
      if (!record) return [];
      const rest = (uids: readonly string[]): string[] => uids.filter((uid) => !write.uids.includes(uid));
      return [
        { op: 'test', path: '/metadata/resourceVersion', value: current.resourceVersion },
        ...set(
          RECORD_KEYS,
          annotationsOf({ ...record, guards: rest(record.guards), owners: rest(record.owners) }),
        ),
      ];
    }
    default:
      return set(marks, {});
  }
}
