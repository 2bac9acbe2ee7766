// A plan that is one delete and nothing else. docs/architecture.md says what such a run goes without.
import { isContainer, isMarked, type KubeObject } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import type { RuleSet } from '../model/rules.js';

/** A controller that has made nothing for an object in this time is not about to. */
const SETTLING_MS = 60_000;

/** The object, if the plan is the delete of one root that needs no other write and waits for no finalizer. */
export function loneDelete({ roots, members, kept, keptVolumes, protections }: Plan): KubeObject | undefined {
  const [member] = members;
  if (
    !member ||
    members.length > 1 ||
    roots.length > 1 ||
    kept.length > 0 ||
    keptVolumes?.length ||
    protections
  )
    return undefined;
  const { object, root, hold, labels, deletedBy, orphans } = member;
  const isOneWrite = root && deletedBy === 'tool' && !hold && Object.keys(labels).length === 0;
  const isInert = !orphans && object.finalizers.length === 0 && !isMarked(object) && !isContainer(object);
  return isOneWrite && isInert ? object : undefined;
}

/** Whether a controller may be making the object's first dependents right now. */
export function isSettling(rules: RuleSet, object: KubeObject, serverTime: number): boolean {
  return (
    !rules.isPassive(object) && !(serverTime - Date.parse(object.creationTimestamp ?? '') >= SETTLING_MS)
  );
}
