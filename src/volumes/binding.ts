// What it takes to give a restored claim the volume that it had.
import type { PatchOperation, WholeObject } from '../kube/client.js';
import { removeEntries } from '../execute/patches.js';
import { restorable } from '../runs/restorable.js';
import {
  isRetained,
  reclaimPolicy,
  FORMER_POLICY,
  KEPT_DATA_LABEL,
  KEPT_WITH,
  POLICY_PATH,
} from './model.js';
import { field, isMarked, textField, type KubeObject } from '../model/object.js';
import type { Saved } from '../runs/restore/contents.js';
import { isUnread, type Observation } from '../runs/restore/observe.js';
import { retainPatch } from './retain-patch.js';

const IS_BOUND: PatchOperation = { op: 'test', path: '/status/phase', value: 'Bound' };

export type Binding = { readonly volumeName: string } & (
  | { readonly state: 'bound' }
  /** The claim cannot have it: its data is `lost`, or the name has a `taken` claim with another volume. */
  | { readonly state: 'lost' | 'taken'; readonly why: string }
  /** The user may not read it. A claim that does not name it gets it if it was freed, and otherwise a new one. */
  | { readonly state: 'unseen' }
  /** The claim names it, and only someone else can see or free it. */
  | { readonly state: 'unknown'; readonly why: string }
  /** It is bound once the claim is there. */
  | { readonly state: 'waiting' }
  /** It has to be retained before the former claim goes, freed of that claim's UID, or given its policy back. */
  | {
      readonly state: 'retain' | 'free' | 'policy';
      readonly volume: KubeObject;
      readonly patch: readonly PatchOperation[];
    }
);

interface Circumstances {
  /** The claim's name has an object that is going to stay. */
  readonly claimExists: boolean;
  /** The former claim is still there. */
  readonly isTerminating: boolean;
  /** The volume is in the backup, and will be created. */
  readonly volumeReturns: boolean;
  readonly mayPatch: boolean;
}

/** Nothing, for what is no claim or was not bound. */
export function bindingOf(
  saved: Saved,
  seen: Observation,
  circumstances: Circumstances,
): Binding | undefined {
  const ref = seen.volumeOf(saved);
  if (!ref) return undefined;
  const volumeName = ref.name;
  const { claimExists, isTerminating, volumeReturns, mayPatch } = circumstances;
  const [volume, found] = [seen.whole(ref), seen.whole(saved)];
  const claim = claimExists && !isUnread(found) ? found : undefined;
  const isBound = textField(claim?.body, 'status', 'phase') === 'Bound';
  const wantsOther = claim !== undefined && textField(claim.body, 'spec', 'volumeName') !== volumeName;

  if (isUnread(volume) && !claim && !namesItsVolume(saved)) return { volumeName, state: 'unseen' };
  if (isUnread(volume))
    return wantsOther || isBound ? undefined : { volumeName, state: 'unknown', why: 'you may not read it' };
  if (volumeReturns) return wantsOther ? undefined : { volumeName, state: 'waiting' };
  const lost = (why: string): Binding | undefined => (claim ? undefined : { volumeName, state: 'lost', why });
  if (!volume || isMarked(volume.object)) return lost('was deleted');

  const [namespace, name, uid] = ['namespace', 'name', 'uid'].map((key) =>
    textField(volume.body, 'spec', 'claimRef', key),
  );
  if (name !== undefined && (name !== saved.name || namespace !== saved.namespace))
    return lost('now belongs to another claim');
  if (claim && uid === claim.object.uid) {
    if (!isBound || textField(volume.body, 'status', 'phase') !== 'Bound')
      return { volumeName, state: 'waiting' };
    const patch = mayPatch ? policyPatch(volume, uid) : [];
    return patch.length > 0
      ? { volumeName, state: 'policy', volume: volume.object, patch }
      : { volumeName, state: 'bound' };
  }
  const policy = reclaimPolicy(volume.body);
  if (uid !== undefined && policy !== 'Retain') {
    if (!isTerminating || uid !== seen.live(saved)?.uid) return lost('is being erased');
    if (!mayPatch)
      return lost('is erased once the old claim has gone, unless an administrator sets it to Retain');
    // Once a volume is released, its provisioner may have begun to erase it.
    const patch = [IS_BOUND, ...retainPatch(volume.object, policy)];
    return { volumeName, state: 'retain', volume: volume.object, patch };
  }
  if (wantsOther)
    return { volumeName, state: 'taken', why: 'a claim of that name exists, and does not ask for it' };
  if (uid === undefined) return { volumeName, state: 'waiting' };
  if (!mayPatch) return { volumeName, state: 'unknown', why: 'you may not patch it' };
  // The name stays in the reference, so that no other claim can take the volume meanwhile.
  const patch: PatchOperation[] = [
    { op: 'test', path: '/spec/claimRef/uid', value: uid },
    { op: 'test', path: POLICY_PATH, value: 'Retain' },
    { op: 'remove', path: '/spec/claimRef/uid' },
  ];
  return { volumeName, state: 'free', volume: volume.object, patch };
}

/** Whether the user chose the volume, and not the cluster. */
export function namesItsVolume({ outline }: Saved): boolean {
  return field(restorable(outline), 'spec', 'volumeName') !== undefined;
}

/** Only for a volume that is bound: on a released one, the former policy would erase the data. */
function policyPatch({ object, body }: WholeObject, claimUid: string): PatchOperation[] {
  const policy = object.annotations[FORMER_POLICY];
  if (policy === undefined) return [];
  return [
    { op: 'test', path: '/spec/claimRef/uid', value: claimUid },
    IS_BOUND,
    ...(isRetained(body) ? [{ op: 'add', path: POLICY_PATH, value: policy } as const] : []),
    ...removeEntries(object, 'annotations', [FORMER_POLICY, KEPT_WITH]),
    ...removeEntries(object, 'labels', [KEPT_DATA_LABEL]),
  ];
}
