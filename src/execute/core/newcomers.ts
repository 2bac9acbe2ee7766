// Notes the objects that are new or edited since the plan's hazards were found. One of them may use a member.
import { POD } from '../../model/kinds.js';
import {
  isAnnotated,
  isKind,
  isMarked,
  isProtected,
  KEEP,
  NAMESPACE,
  ownFinalizers,
  type KubeObject,
} from '../../model/object.js';
import type { Findings } from '../../model/plan.js';
import { recordIn } from '../../protection/record.js';
import { beyondConsent } from '../../verdict/consent.js';
import { blockAllUntilReplan, blockUntilReplan, stopForChanges } from './actions.js';
import type { State } from './state.js';

export function noteIfNew(state: State, object: KubeObject, before: KubeObject | undefined): void {
  if (!before || isEdited(state, object, before)) noteNewcomer(state, object);
  if (before && isKind(object, NAMESPACE) && isProtected(object) && !isProtected(before))
    blockAllUntilReplan(state);
  const guarded = before && recordIn(before)?.guards;
  if (recordIn(object)?.guards.some((uid) => state.history.planned.has(uid) && !guarded?.includes(uid)))
    blockAllUntilReplan(state);
  // It is in no plan, but a controller may delete it along with a member.
  const isNewlyKept = before && isAnnotated(object, KEEP) && !isAnnotated(before, KEEP);
  if (isNewlyKept && !state.tracked.has(object.uid)) blockAllUntilReplan(state);
}

export function noteNewcomer({ bodies }: State, object: KubeObject): void {
  if (!isMarked(object)) bodies.newcomers.set(object.uid, object);
}

/**
 * Without a generation any write may be an edit. But what a Pod uses is fixed, and what a member uses does not matter,
 * since it goes.
 */
function isEdited(state: State, object: KubeObject, before: KubeObject): boolean {
  if (ownFinalizers(object).some((name) => !before.finalizers.includes(name))) return true;
  if (object.generation !== undefined) return object.generation !== before.generation;
  return !isKind(object, POD) && !state.tracked.get(object.uid)?.member;
}

export function onNewcomersChecked(state: State, checked: readonly KubeObject[], found: Findings): void {
  const { bodies, settings } = state;
  for (const object of checked)
    if (bodies.newcomers.get(object.uid) === object) bodies.newcomers.delete(object.uid);
  // Whether an object is unused depends on all that stays, and no consent covers one that has gained a user.
  if (checked.some(({ uid }) => !state.tracked.get(uid)?.member))
    for (const { object, member } of state.members)
      if (member?.unusedWith !== undefined && !isMarked(object)) blockUntilReplan(state, object);
  const { hazards } = beyondConsent(settings.shown.plan, found, settings.acceptance);
  stopForChanges(state, hazards);
}
