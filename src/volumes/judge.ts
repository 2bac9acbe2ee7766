import { reclaimPolicy, FORMER_POLICY, type KeptVolume } from './model.js';
import { CLAIM, VOLUME } from '../model/kinds.js';
import { isKind, objectName, textField, type JsonObject, type KubeObject } from '../model/object.js';
import type { Hazard, Refusal } from '../model/plan.js';
import type { Snapshot } from '../model/snapshot.js';

export interface VolumeFindings {
  readonly hazards: Hazard[];
  /** The volumes of those hazards, where they could be read. */
  readonly lost: { readonly member: KubeObject; readonly volume: KubeObject }[];
  /** These two are for `--keep-data`. */
  readonly kept: KeptVolume[];
  readonly refusals: Refusal[];
}

/** A member whose data may go with it. */
interface Stored {
  readonly member: KubeObject;
  /** What would happen, after the member's name. */
  readonly loss: string;
  readonly name?: string;
  readonly volume?: KubeObject;
  readonly size?: string;
  /** Absent where the volume cannot be read. */
  readonly policy?: string;
}

export function judgeVolumes(
  snapshot: Snapshot,
  members: readonly KubeObject[],
  keepData = false,
): VolumeFindings {
  const uids = new Set(members.map(({ uid }) => uid));
  // The claim of a generic ephemeral volume is meant to last only as long as its Pod.
  const isScratch = ({ owners }: KubeObject): boolean =>
    owners.some(
      ({ kind, uid, controller }) => controller && kind === 'Pod' && (uids.has(uid) || snapshot.hasGone(uid)),
    );
  const facts: VolumeFindings = { hazards: [], lost: [], kept: [], refusals: [] };
  for (const { member, loss, name, volume, size, policy } of storedBy(snapshot, members)) {
    const refuse = (why: string): void => {
      facts.refusals.push({
        code: 'cannot-keep-data',
        message: `${objectName(member)}: --keep-data cannot spare ${name ? `volume ${name}` : 'its volume'}: ${why}`,
        fix: 'Ask for the rights to list, get and patch PersistentVolumes, or keep the claims with --keep pvc.',
        uids: [member.uid],
      });
    };
    if (policy === 'Retain') {
      const former = volume?.annotations[FORMER_POLICY];
      if (keepData && volume && former)
        facts.kept.push({ member, volume, size, policy: former, isRetained: true });
    } else if (!keepData) {
      if (isScratch(member)) continue;
      // A volume that cannot be read cannot be set to Retain.
      const flag = policy ? '--keep-data' : `--keep ${isKind(member, CLAIM) ? 'pvc' : 'pv'}`;
      const message = `${objectName(member)}: ${loss}. ${flag} spares it`;
      const named = name === undefined ? undefined : { name, uid: volume?.uid };
      facts.hazards.push({ type: 'data-loss', message, uid: member.uid, volume: named });
      if (volume && policy) facts.lost.push({ member, volume });
    } else if (!volume || !policy) refuse('it cannot be read');
    else if (!snapshot.may('patch', volume)) refuse('you may not patch it');
    else facts.kept.push({ member, volume, size, policy, isRetained: false });
  }
  return facts;
}

function storedBy(snapshot: Snapshot, members: readonly KubeObject[]): Stored[] {
  const stored: Stored[] = [];
  const claimed = new Set<string>();
  const type = snapshot.type(VOLUME);
  for (const member of members.filter((object) => isKind(object, CLAIM))) {
    const body = snapshot.body(member);
    const name = textField(body, 'spec', 'volumeName');
    if (!body) stored.push({ member, loss: 'it cannot be read, so its data may be deleted too' });
    if (!name || !type) continue;
    claimed.add(name);
    const volume = snapshot.confirm({ type, name });
    if (!volume && snapshot.canList(type)) continue;
    const volumeBody = volume && snapshot.body(volume);
    const size = sizeOf(volumeBody) ?? sizeOf(body);
    const fate = volumeBody ? 'is deleted too' : 'cannot be read, and may be deleted too';
    const loss = `its volume ${name} (${size ?? 'size unknown'}) ${fate}`;
    stored.push({ member, loss, name, volume, size, policy: policyOf(volumeBody) });
  }

  for (const volume of members.filter((object) => isKind(object, VOLUME) && !claimed.has(object.name))) {
    const body = snapshot.body(volume);
    const size = sizeOf(body);
    const loss = `its data (${size ?? 'size unknown'}) ${body ? 'is' : 'may be'} deleted too`;
    stored.push({ member: volume, loss, name: volume.name, volume, size, policy: policyOf(body) });
  }
  return stored;
}

function policyOf(volume: JsonObject | undefined): string | undefined {
  return volume && reclaimPolicy(volume);
}

function sizeOf(body: JsonObject | undefined): string | undefined {
  return (
    textField(body, 'spec', 'capacity', 'storage') ??
    textField(body, 'status', 'capacity', 'storage') ??
    textField(body, 'spec', 'resources', 'requests', 'storage')
  );
}
