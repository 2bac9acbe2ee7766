import { groupBy } from '../model/collections.js';
import { CLAIM } from '../model/kinds.js';
import {
  isKind,
  listField,
  objectName,
  textField,
  type GroupKind,
  type JsonObject,
  type KubeObject,
} from '../model/object.js';
import type { Hazard, Kept } from '../model/plan.js';
import type { Snapshot } from '../model/snapshot.js';
import { compareObjects } from './links.js';

const VOLUME: GroupKind = { group: '', kind: 'PersistentVolume' };
const STATEFUL_SET: GroupKind = { group: 'apps', kind: 'StatefulSet' };

/** The claims and volumes whose data goes with them, or may. */
export function dataLoss(snapshot: Snapshot, members: readonly KubeObject[]): Hazard[] {
  const hazards: Hazard[] = [];
  const claimed = new Set<string>();
  const report = (object: KubeObject, what: string): void => {
    hazards.push({ type: 'data-loss', message: `${objectName(object)}: ${what}`, uid: object.uid });
  };

  const type = snapshot.type(VOLUME);
  for (const claim of members.filter((object) => isKind(object, CLAIM))) {
    const body = snapshot.body(claim);
    const name = textField(body, 'spec', 'volumeName');
    if (!body) report(claim, 'it cannot be read, so its data may be deleted too');
    if (!name || !type) continue;
    claimed.add(name);
    const volume = snapshot.find({ type, name });
    if (!volume && snapshot.canList(type)) continue;
    const volumeBody = volume && snapshot.body(volume);
    const size = sizeOf(volumeBody) ?? sizeOf(body) ?? 'size unknown';
    if (!volumeBody) report(claim, `its volume ${name} (${size}) cannot be read, and may be deleted too`);
    else if (isErased(volumeBody)) report(claim, `its volume ${name} (${size}) is deleted too`);
  }

  for (const volume of members.filter((object) => isKind(object, VOLUME) && !claimed.has(object.name))) {
    const body = snapshot.body(volume);
    if (isErased(body))
      report(volume, `its data (${sizeOf(body) ?? 'size unknown'}) ${body ? 'is' : 'may be'} deleted too`);
  }
  return hazards;
}

function isErased(volume: JsonObject | undefined): boolean {
  return textField(volume, 'spec', 'persistentVolumeReclaimPolicy') !== 'Retain';
}

function sizeOf(body: JsonObject | undefined): string | undefined {
  return (
    textField(body, 'spec', 'capacity', 'storage') ??
    textField(body, 'status', 'capacity', 'storage') ??
    textField(body, 'spec', 'resources', 'requests', 'storage')
  );
}

/** A StatefulSet's claims outlive it by default. Nothing links them to it but their names. */
export function claimsLeftBehind(
  snapshot: Snapshot,
  members: readonly KubeObject[],
  isInPlan: (uid: string) => boolean,
): Kept[] {
  const type = snapshot.type(CLAIM);
  const sets = groupBy(
    members.filter((object) => isKind(object, STATEFUL_SET)),
    ({ namespace }) => namespace,
  );
  return [...sets].flatMap(([namespace, owners]) => {
    const others = type ? snapshot.list(type, namespace).filter(({ uid }) => !isInPlan(uid)) : [];
    if (others.length === 0) return [];
    const byStem = groupBy(others.sort(compareObjects), ({ name }) => /^(.*)-\d+$/.exec(name)?.[1]);
    return owners.flatMap((owner) => {
      const reasons = [{ text: `left behind by ${objectName(owner)}, with its data` }];
      return listField(snapshot.body(owner), 'spec', 'volumeClaimTemplates')
        .flatMap((template) => byStem.get(`${textField(template, 'metadata', 'name')}-${owner.name}`) ?? [])
        .map((object) => ({ object, parent: owner.uid, reasons, detachFrom: [] }));
    });
  });
}
