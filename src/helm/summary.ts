// Reads a Helm record for the rules.
import type { Discovery, KubeClient } from '../kube/client.js';
import { unlessCutOff } from '../kube/api-error.js';
import { SafeDeleteError } from '../model/error.js';
import type { KubeObject, ObjectRef } from '../model/object.js';
import { crdsOf, entriesOf, hooksOf, originOf, type Hook } from './contents.js';
import { decodeRecord, type ReleaseRecord } from './record.js';
import type { Named, ReleaseSummary } from './revisions.js';

/** Gives nothing for a record that has gone, may not be read or is damaged. */
export async function readSummary(
  client: KubeClient,
  discovery: Discovery,
  record: KubeObject,
): Promise<ReleaseSummary | undefined> {
  try {
    const whole = await client.getWhole(record);
    return whole && summaryOf(decodeRecord(whole), discovery);
  } catch (error) {
    if (!(unlessCutOff(error) instanceof SafeDeleteError)) throw error;
    return undefined;
  }
}

function summaryOf(record: ReleaseRecord, discovery: Discovery): ReleaseSummary {
  const hooks = hooksOf(record, discovery, false);
  const isForDelete = ({ events }: Hook): boolean => events.some((event) => event.endsWith('-delete'));
  return {
    name: record.release.name,
    ...originOf(record),
    objects: entriesOf(record, discovery).map(({ ref, kept, labels }) => ({ ...named(ref), kept, labels })),
    crds: crdsOf(record, discovery).map(named),
    hooks: hooks.map((hook) => ({ ...named(hook.ref), onDelete: isForDelete(hook) })),
  };
}

function named({ type: { group, kind }, namespace, name }: ObjectRef): Named {
  return { group, kind, namespace, name };
}
