// What of a plan goes into its backup, and under which title.
import { backupTitle, objectsToSave } from '../helm/saving.js';
import { uniqueBy } from '../model/collections.js';
import { objectName, type KubeObject } from '../model/object.js';
import type { Plan, ReviewedPlan } from '../model/plan.js';
import { number } from '../model/words.js';
import { placeText } from '../ui/words.js';

/** A plan that is made during a run has no review, and so nothing of a release. */
export type SavablePlan = Plan & Pick<ReviewedPlan, 'helm'>;

export function objectsOf({ members, helm }: SavablePlan): KubeObject[] {
  return uniqueBy(
    [...members.map(({ object }) => object), ...(helm ? objectsToSave(helm) : [])],
    ({ uid }) => uid,
  );
}

export function titleOf({ helm, roots, members }: SavablePlan): string {
  if (helm) return backupTitle(helm);
  const [first, ...rest] = roots.length > 0 ? roots : members.map(({ object }) => object);
  return first
    ? `${objectName(first)}${placeText(first, undefined)}${rest.length > 0 ? ` and ${number(rest.length)} more` : ''}`
    : '';
}
