import { CLAIM, VOLUME } from '../model/kinds.js';
import { isKind, objectName, textField, type JsonObject, type KubeObject } from '../model/object.js';
import type { Hazard } from '../model/plan.js';
import type { Snapshot } from '../model/snapshot.js';

/** The claims and volumes whose data goes with them, or may. */
export function dataLoss(snapshot: Snapshot, members: readonly KubeObject[]): Hazard[] {
  const hazards: Hazard[] = [];
  const claimed = new Set<string>();
  const report = (object: KubeObject, what: string, volume?: Hazard['volume']): void => {
    hazards.push({ type: 'data-loss', message: `${objectName(object)}: ${what}`, uid: object.uid, volume });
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
    const named = { name, uid: volume?.uid };
    if (!volumeBody)
      report(claim, `its volume ${name} (${size}) cannot be read, and may be deleted too`, named);
    else if (isErased(volumeBody)) report(claim, `its volume ${name} (${size}) is deleted too`, named);
  }

  for (const volume of members.filter((object) => isKind(object, VOLUME) && !claimed.has(object.name))) {
    const body = snapshot.body(volume);
    const what = `its data (${sizeOf(body) ?? 'size unknown'}) ${body ? 'is' : 'may be'} deleted too`;
    if (isErased(body)) report(volume, what, { name: volume.name, uid: volume.uid });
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
