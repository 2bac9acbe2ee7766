// `--keep-data`. The label and the annotation stay in clusters, where a later release has to recognise them.
import { textField, type Json, type KubeObject } from '../model/object.js';

/** On a volume that was set to Retain. Its value is the tag of the command that did so. */
export const KEPT_DATA_LABEL = 'safe-delete.dev/kept-data';

/** The annotation that holds the reclaim policy which such a volume had. */
export const FORMER_POLICY = 'safe-delete.dev/reclaim-policy';

/** The annotation that says which objects were being deleted when such a volume was kept. */
export const KEPT_WITH = 'safe-delete.dev/kept-with';

export const POLICY_PATH = '/spec/persistentVolumeReclaimPolicy';

export function reclaimPolicy(volume: Json | undefined): string {
  return textField(volume, 'spec', 'persistentVolumeReclaimPolicy') ?? 'Delete';
}

export function isRetained(volume: Json): boolean {
  return reclaimPolicy(volume) === 'Retain';
}

export interface KeptVolume {
  /** The claim, or the volume itself. */
  readonly member: KubeObject;
  readonly volume: KubeObject;
  readonly size?: string;
  /** The policy that would erase it. */
  readonly policy: string;
  /** It has been set to Retain already. */
  readonly isRetained: boolean;
}

export interface SparedVolume {
  readonly name: string;
  readonly policy: string;
  /** One that was a member no longer exists, and only its storage stays. */
  readonly exists: boolean;
  readonly claim?: { readonly namespace?: string; readonly name: string };
}

export interface SparedVolumes {
  readonly volumes: readonly SparedVolume[];
  /** They put the policies back, which erases each volume that has no claim. */
  readonly freeCommands: readonly string[];
  /** Kept under the same roots' names, by a run that is not known to be part of this teardown. No command has them. */
  readonly earlier?: readonly SparedVolume[];
}
