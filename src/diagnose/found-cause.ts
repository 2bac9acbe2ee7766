import type { Diagnosis } from '../model/diagnosis.js';
import type { KubeObject } from '../model/object.js';
import type { DiagnosisContext } from './context.js';

/** One reason why one object does not go. */
export interface FoundCause extends Omit<Diagnosis, 'objects' | 'finalizer'> {
  /** The summary to use for a group of objects whose own summaries differ. */
  readonly shared?: string;
  /**
   * This cause only says that the object is waiting. If something below the object is stuck, that is reported
   * instead.
   */
  readonly defers?: boolean;
  /**
   * Set when no fault was found. If a controller has reported an error, the summary becomes this text followed by
   * that error.
   */
  readonly beforeComplaint?: string;
  /** Nothing else may help, so the command that strips the finalizer is the last of the fixes. */
  readonly lastResort?: boolean;
}

export interface Blocker {
  readonly object: KubeObject;
  readonly finalizer?: string;
  readonly finding: FoundCause;
}

/** Checks for one cause, and gives `undefined` if it does not apply. */
export type CauseCheck = (
  context: DiagnosisContext,
  object: KubeObject,
  finalizer: string,
) => FoundCause | undefined;
