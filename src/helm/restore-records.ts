// A release's records come back as a whole, or not at all.
import type { PatchOperation, WholeObject } from '../kube/client.js';
import { isHelmRecord } from './saving.js';
import { groupBy } from '../model/collections.js';
import { field, scopeKey, textField, type JsonObject, type KubeObject } from '../model/object.js';
import { restorable } from '../runs/restorable.js';
import type { Contents, Saved } from '../runs/restore/contents.js';
import type { Observation } from '../runs/restore/observe.js';

export interface RecordFindings {
  /** The release has been installed again. Older records among its new ones would pass for its latest revision. */
  readonly superseded: Set<Saved>;
  /** For the records that the uninstall changed and did not delete: the version that was read. */
  readonly reverts: Map<Saved, KubeObject>;
}

const label = (body: JsonObject, key: string): string => textField(body, 'metadata', 'labels', key) ?? '';
const release = (body: JsonObject): string => textField(body, 'data', 'release') ?? '';

export function judgeRecords({ all }: Contents, seen: Observation): RecordFindings {
  const findings: RecordFindings = { superseded: new Set(), reverts: new Map() };
  const records = all.filter(({ outline }) => isHelmRecord(outline));
  for (const saved of groupBy(records, (one) => `${scopeKey(one)} ${label(one.outline, 'name')}`).values()) {
    const byName = new Map(saved.map((one) => [one.name, one]));
    const live = seen
      .helmRecords(saved[0]!)
      .filter((one) => label(one.body, 'name') === label(saved[0]!.outline, 'name'));
    const isKnown = (one: WholeObject): boolean => {
      const original = byName.get(one.object.name);
      return (
        original !== undefined &&
        (original.uid === one.object.uid || release(original.outline) === release(one.body))
      );
    };
    if (!live.every(isKnown)) {
      for (const one of saved) findings.superseded.add(one);
      continue;
    }
    const changed = live.filter((one) => release(byName.get(one.object.name)!.outline) !== release(one.body));
    const isUninstalled = (one: WholeObject): boolean => label(one.body, 'status').startsWith('uninstall');
    if (!changed.some(isUninstalled)) continue;
    // The newest record shows that there is something to take back, so it is the last.
    const earlier = changed.filter((one) => !isUninstalled(one));
    for (const { object } of earlier.length > 0 ? earlier : changed)
      findings.reverts.set(byName.get(object.name)!, object);
  }
  return findings;
}

/** Takes back what the uninstall changed in a record. */
export function revertPatch(live: KubeObject, original: JsonObject): PatchOperation[] {
  return [
    { op: 'test', path: '/metadata/resourceVersion', value: live.resourceVersion },
    { op: 'add', path: '/data/release', value: release(original) },
    { op: 'add', path: '/metadata/labels', value: field(restorable(original), 'metadata', 'labels') ?? {} },
  ];
}
