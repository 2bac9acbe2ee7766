import type { Diagnosis } from '../model/diagnosis.js';
import type { KubeObject } from '../model/object.js';
import type { RuleBlock, RuleSet } from '../model/rules.js';
import type { Evidence } from './evidence.js';
import type { Tree } from './tree.js';

/** All that a cause may look at. */
export interface Scene {
  readonly evidence: Evidence;
  readonly tree: Tree;
  readonly rules: Pick<RuleSet, 'finalizer' | 'scan'>;
  /** The kubeconfig context that commands are pinned to. */
  readonly context: string;
  /** By UID: the blocks that hang a finalizer. */
  readonly pauses: ReadonlyMap<string, readonly RuleBlock[]>;
  /** What the plan could not see, in its words. */
  readonly blindSpots: readonly string[];
}

/** One reason why one object does not go. */
export interface Finding extends Omit<Diagnosis, 'objects' | 'finalizer'> {
  /** The summary for several objects, where each one's own names something that only it has. */
  readonly shared?: string;
  /** It says no more than that the object waits, so anything that is stuck below is the better answer. */
  readonly defers?: boolean;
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
