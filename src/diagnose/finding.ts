import type { Diagnosis } from '../model/diagnosis.js';
import type { KubeObject } from '../model/object.js';
import type { Scene } from './scene.js';

/** One reason why one object does not go. */
export interface Finding extends Omit<Diagnosis, 'objects' | 'finalizer'> {
  /** The summary for several objects, where each one's own names something that only it has. */
  readonly shared?: string;
  /** It says no more than that the object waits, so anything that is stuck below is the better answer. */
  readonly defers?: boolean;
  /** It names no fault. If a controller has complained, the summary is this followed by the complaint. */
  readonly beforeComplaint?: string;
  /** Nothing else may help, so the command that strips the finalizer is the last of the fixes. */
  readonly lastResort?: boolean;
}

export interface Blocker {
  readonly object: KubeObject;
  readonly finalizer?: string;
  readonly finding: Finding;
}

/** Recognises one cause, or passes. */
export type Judge = (scene: Scene, object: KubeObject, finalizer: string) => Finding | undefined;
