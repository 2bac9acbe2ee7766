import { objectName, type KubeObject } from '../model/object.js';
import type { Targets } from '../model/target.js';

/** Leaves out what was created less than `ms` ago, or does not say when. `now` is the server's time. */
export function olderThan(targets: Targets, ms: number, now: number): Targets {
  // A creation time is rounded down to a second.
  const isOld = ({ creationTimestamp = '' }: KubeObject): boolean =>
    Date.parse(creationTimestamp) + (ms > 0 ? 1000 : 0) + ms <= now;
  const [young, ...others] = targets.found.filter((object) => !isOld(object));
  const which = young && objectName(young) + (others.length > 0 ? ` and ${others.length} more` : '');
  return {
    ...targets,
    found: targets.found.filter(isOld),
    selections: targets.selections.map((one) => ({
      ...one,
      olderThanMs: ms,
      objects: one.objects.filter(isOld),
    })),
    notes: [...targets.notes, ...(which ? [`Left out by --older-than: ${which}.`] : [])],
  };
}
