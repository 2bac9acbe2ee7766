import { reachable } from '../model/collections.js';
import { HOLD, isHeld, isMarked, ROOT_LABEL, type KubeObject } from '../model/object.js';
import type { Kept } from '../model/plan.js';

/** Why the object was a member. The label's value is `TAG.WHY`, and stays in clusters, so it never changes. */
type Why = 'owned' | 'ruled' | 'selected' | 'unused';

export function rootLabel(tag: string, why: Why): string {
  return `${tag}.${why}`;
}

/** The tag of the root that an earlier run tied this object to, unless what tied them has been undone since. */
export function labelledTag(object: KubeObject): string | undefined {
  const [tag, why] = object.labels[ROOT_LABEL]?.split('.') ?? [];
  if (object.hasCopiedLabel && !isMarked(object) && !isHeld(object)) return undefined;
  const holds = isMarked(object) || why === 'ruled' || (why === 'owned' && object.owners.length > 0);
  return holds ? tag : undefined;
}

/** Whether nothing but its owners made it a member of an earlier run. */
export function isLabelledAsOwned({ labels }: KubeObject): boolean {
  return labels[ROOT_LABEL]?.endsWith('.owned') === true;
}

/** The tag of the root with which an earlier run found this unused. It may have gained a user since. */
export function unusedTag({ labels, hasCopiedLabel }: KubeObject): string | undefined {
  const [tag, why] = labels[ROOT_LABEL]?.split('.') ?? [];
  return why === 'unused' && !hasCopiedLabel ? tag : undefined;
}

/** Whether an earlier run has left a hold or a label that has to come off, now that the object stays. */
export function hasMarksLeft({ object, isLabelled }: Kept): boolean {
  return isHeld(object) || unusedTag(object) !== undefined || isLabelled === true;
}

/** Whether one teardown has held the first and labelled the second. */
export function isHeldByLabeller(held: KubeObject, labelled: KubeObject): boolean {
  const writerOf = ({ ownFields }: KubeObject, wanted: string): string | undefined =>
    ownFields?.find(({ key }) => key === wanted)?.by;
  const holder = writerOf(held, HOLD);
  return holder !== undefined && holder === writerOf(labelled, ROOT_LABEL);
}

/** Its controller, that one's, and so on, as far as `find` gives them. */
export function controllersOf(
  object: KubeObject,
  find: (uid: string) => KubeObject | undefined,
): KubeObject[] {
  const next = ({ owners }: KubeObject): KubeObject[] =>
    owners.flatMap(({ uid, controller }) => (controller ? (find(uid) ?? []) : []));
  return [...reachable(next(object), next)];
}
