// What an owner's finalizer made is part of the teardown. A clean-up Job must not run against what is restored.
import { hasOwnFinalizer } from '../model/body.js';
import { secondsAfterMark, type JsonObject, type Lifetime } from '../model/object.js';

export interface Parent {
  /** Its body in the backup. */
  readonly saved: JsonObject | undefined;
  /** Absent once it has gone. */
  readonly seen: Lifetime | undefined;
}

/**
 * Timestamps are whole seconds. An object from the very second of the mark counts only if it `isLate`: the backup,
 * which came before the mark, does not have it.
 */
export function isMadeByFinalizer(object: Lifetime, { saved, seen }: Parent, isLate: boolean): boolean {
  const seconds = seen ? secondsAfterMark(object, seen) : Infinity;
  return isLate ? seconds >= 0 && hasOwnFinalizer(saved) : seconds > 0;
}
