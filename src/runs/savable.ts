// What of a plan goes into its backup, and under which title.
import { backupTitle, objectsToSave } from '../helm/saving.js';
import { uniqueBy } from '../model/collections.js';
import { objectName, type KubeObject } from '../model/object.js';
import type { Plan, ReviewedPlan } from '../model/plan.js';
import { number } from '../model/words.js';
import type { SavedProtection } from '../protection/model.js';
import { savedProtection } from '../protection/planned.js';
import { placeText } from '../ui/words.js';

/** A plan that is made during a run has no review, and so nothing of a release. */
export type SavablePlan = Plan & Pick<ReviewedPlan, 'helm'>;

export function objectsOf({ members, helm }: SavablePlan): KubeObject[] {
  return uniqueBy(
    [...members.map(({ object }) => object), ...(helm ? objectsToSave(helm) : [])],
    ({ uid }) => uid,
  );
}

/** Adds the plan's to those that are known. Gives the same list where there is nothing to add. */
export function withProtections(
  known: readonly SavedProtection[] | undefined,
  { protections = [] }: Plan,
): readonly SavedProtection[] | undefined {
  const isRecorded = new Map(known?.map(({ uid, places }) => [uid, places.length > 0]));
  const added = protections
    .filter(({ fate, protects }) => fate !== 'gone' && !isRecorded.get(protects.uid))
    .map(savedProtection)
    .filter(({ uid, places }) => places.length > 0 || !isRecorded.has(uid));
  return added.length > 0 ? uniqueBy([...added, ...(known ?? [])], ({ uid }) => uid) : known;
}

export function titleOf({ helm, roots, members }: SavablePlan): string {
  if (helm) return backupTitle(helm);
  const [first, ...rest] = roots.length > 0 ? roots : members.map(({ object }) => object);
  return first
    ? `${objectName(first)}${placeText(first, undefined)}${rest.length > 0 ? ` and ${number(rest.length)} more` : ''}`
    : '';
}
