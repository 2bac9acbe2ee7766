// Notices that someone else deleted a member before its turn.
import { reachable } from '../../model/collections.js';
import {
  isCleared,
  isContainer,
  isHeld,
  isMarked,
  objectName,
  ownFinalizers,
  type KubeObject,
} from '../../model/object.js';
import { blockUntilReplan, dependentsOf, liveRecord, parentsOf, warn } from './actions.js';
import type { State, Tracked } from './state.js';

/** It warns, unless an owner's controller or the control plane may have done that. */
export function checkMarkOrder(state: State, record: Tracked): void {
  const { uid } = record.object;
  if (isDeleteSent(state, record) || state.survey.plan.noWait || state.gates.isOpen(uid, 'marked')) return;
  const dependents = dependentsOf(state, uid);
  const parents = parentsOf(state, uid);
  const overtaken = parents.filter((parent) => !mayHaveDeleted(liveRecord(state, parent)?.object));
  if (overtaken.length === parents.length && dependents.some((below) => liveRecord(state, below))) {
    // What is undisturbed and has no hold is left to a controller and the collector, whose order no watch can tell.
    const isLeft = record.member?.undisturbed !== undefined && !record.member.hold;
    if (!isLeft && !mayHaveLostOwner(state, parents))
      warn(
        state,
        `Something else deleted ${objectName(record.object)} before its turn. What is below it still waits for that turn`,
      );
  } else if (overtaken.length === 0) return;
  // Its finalizer may yet make dependents, and those that have gone may have left some.
  state.history.markedEarly.set(uid, overtaken);
  if (dependents.length > 0) blockUntilReplan(state, record.object);
}

function isDeleteSent({ stop }: State, record: Tracked): boolean {
  return record.deleted === true || isUnanswered(record, 'mark') || stop?.uncertain.has(record) === true;
}

/** A write that was cut off, or failed without a refusal, may have lost only its answer. */
function isUnanswered({ writing, failure }: Tracked, type: 'mark' | 'release'): boolean {
  return writing?.write.type === type || (failure?.type === type && failure.refusedSince === undefined);
}

function mayHaveDeleted(parent: KubeObject | undefined): boolean {
  return !parent || (isMarked(parent) && (isContainer(parent) || !isCleared(parent)));
}

/** Each type has its own watch, so an owner that has no hold, or has been let go, may go before the run hears of that. */
function mayHaveLostOwner(state: State, owners: readonly string[]): boolean {
  const aboveUnheld = (uid: string): readonly string[] => {
    const record = liveRecord(state, uid);
    return record && !isSurelyHeld(record) ? parentsOf(state, uid) : [];
  };
  return [...reachable(owners, aboveUnheld)].some((uid) => {
    const record = liveRecord(state, uid);
    if (!record || mayHaveDeleted(record.object)) return true;
    const { object, released } = record;
    const isFree = !isSurelyHeld(record) || released === true || isUnanswered(record, 'release');
    // Its finalizer may be at work before the answer to its delete has come.
    if (!isMarked(object) && ownFinalizers(object).length > 0 && isDeleteSent(state, record)) return true;
    return isFree && (isMarked(object) || isDeleteSent(state, record));
  });
}

/** A hold that had to be put back may have been taken off again since the last news of it. */
function isSurelyHeld({ object, holdsPlaced = 0 }: Tracked): boolean {
  return isHeld(object) && holdsPlaced <= 1;
}
