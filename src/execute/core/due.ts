// Which write an object needs next, from the latest plan and its latest state.
import { isCleared, isContainer, isHeld, isMarked, orphansDependents } from '../../model/object.js';
import type { Kept, Member } from '../../model/plan.js';
import { liveRecord } from './actions.js';
import type { Detachment, Write } from './messages.js';
import { isProbing } from './probes.js';
import type { State, Tracked, WriteFailure } from './state.js';

/**
 * A busy object's version may change before every delete arrives. After this many conflicts that changed nothing the
 * plan read, the delete is pinned to the UID alone.
 */
const CONFLICTS_BEFORE_UID_ALONE = 2;

export function dueWrite(state: State, record: Tracked): Write | undefined {
  const { object, member, kept, cleanup, strip } = record;
  if (cleanup === 'detach' && kept) return { type: 'detach', object, kept: [detachment(state, kept)] };
  const { all, above, below } = state.blocked;
  if (cleanup === 'release')
    return below.has(object.uid) ? undefined : { type: 'release', object, unlabel: true };
  if (!member) return undefined;
  // An owner without a hold goes with its last finalizer, so a new dependent is judged first.
  if (strip?.plan === state.plans)
    return above.has(object.uid)
      ? undefined
      : { type: 'strip', object, finalizers: strip.finalizers, copy: strip.copy };

  if (all || above.has(object.uid) || below.has(object.uid)) return undefined;
  if (state.beforeAll.size > 0) {
    if (!member.beforeAll) return undefined;
  } else if (state.preparing.size > 0)
    return awaitsLeads(state, record, member) ? undefined : preparation(state, record, member);
  if (!needsDelete(state, record, member) && isMarked(object))
    return detachFirst(state, record) ?? afterMark(state, record) ?? lateLabels(state, record, member);
  const marking = mark(state, record, member);
  return marking ? (detachFirst(state, record) ?? marking) : lateLabels(state, record, member);
}

/** Where a hold comes without a label, the workloads' labels lead a later run to it. So they are written first. */
function awaitsLeads(state: State, record: Tracked, { root, labelsAfter = [] }: Member): boolean {
  const isPreparing = (workload?: Tracked): boolean =>
    workload?.member?.hold === true && state.preparing.has(workload);
  // The workloads' holds may be waiting for this one's probe.
  return !root && !isProbing(state, record) && labelsAfter.some((uid) => isPreparing(liveRecord(state, uid)));
}

/** It comes straight before the mark, which leaves a controller the least time to adopt the objects again. */
function detachFirst(state: State, { object, detachedFirst }: Tracked): Write | undefined {
  const exposed = state.exposedBy.get(object.uid)?.filter((kept) => !detachedFirst?.has(kept.object.uid));
  if (!exposed?.length) return undefined;
  const kept = exposed.map((entry) => ({ object: entry.object, owners: entry.detachFirst ?? [] }));
  return { type: 'detach', object, kept, isFirst: true };
}

export function needsPreparing(state: State, record: Tracked): boolean {
  const { member, cleanup } = record;
  return member ? preparation(state, record, member) !== undefined : cleanup === 'detach';
}

/**
 * Whether a write that has failed has anything left to do. Only its answer may have been lost, somebody else may have
 * marked the object, or it may be kept by now.
 */
export function isStillNeeded(state: State, record: Tracked, type: WriteFailure['type']): boolean {
  const { member } = record;
  if (type === 'prepare')
    return (
      member !== undefined &&
      (needsPreparing(state, record) || lateLabels(state, record, member) !== undefined)
    );
  return (
    type !== 'mark' ||
    (member !== undefined && (!isMarked(record.object) || needsDelete(state, record, member)))
  );
}

/** A second delete of a terminating object can still shorten a Pod's time, or have the collector leave the dependents. */
export function needsDelete(state: State, { object, deleted }: Tracked, member: Member): boolean {
  if (member.deletedBy !== 'tool' || deleted) return false;
  if (!isMarked(object)) return true;
  const grace = member.root || member.forced ? gracePeriodOf(state, member) : undefined;
  if (grace !== undefined && grace < (object.deletionGracePeriodSeconds ?? 0)) return true;
  return member.orphans === true && !isContainer(object) && !object.finalizers.includes('orphan');
}

function gracePeriodOf({ settings }: State, { forced }: Member): number | undefined {
  return forced ? 0 : settings.options.gracePeriodSeconds;
}

function preparation(state: State, record: Tracked, member: Member): Write | undefined {
  const { object } = record;
  const labels = member.labelsAfter ? {} : member.labels;
  if (member.hold && isHeld(object) && isProbing(state, record)) return { type: 'probe', object };
  const hold = member.hold && !isHeld(object) && !isMarked(object);
  if (hold || isUnlabelled(record, labels)) return { type: 'prepare', object, hold, labels };
  const surplus = state.history.handedOver && !member.hold && isHeld(object) && !isMarked(object);
  return surplus ? { type: 'release', object, unlabel: false } : undefined;
}

/** Some controllers overwrite labels, so they are set only once. They only serve a later run that carries on. */
function isUnlabelled({ object, labelled }: Tracked, labels: Member['labels']): boolean {
  return (
    Object.entries(labels).some(([key, value]) => object.labels[key] !== value) &&
    labelled !== JSON.stringify(labels)
  );
}

/** No other write waits for these. */
function lateLabels(state: State, record: Tracked, { labels, labelsAfter }: Member): Write | undefined {
  const { object } = record;
  if (!labelsAfter || record.released || !isUnlabelled(record, labels)) return undefined;
  const isRunning = (uid: string): boolean => {
    const workload = liveRecord(state, uid)?.object;
    return (
      workload !== undefined && !isMarked(workload) && workload.owners.some(({ controller }) => controller)
    );
  };
  return labelsAfter.some(isRunning) ? undefined : { type: 'prepare', object, hold: false, labels };
}

function mark(state: State, record: Tracked, member: Member): Write | undefined {
  const { object, judged, conflicts = 0 } = record;
  if (!needsDelete(state, record, member) || !state.gates.isOpen(object.uid, 'marked')) return undefined;
  const uidAlone = conflicts >= CONFLICTS_BEFORE_UID_ALONE && record.rereadFor === state.dispatches;
  const version = uidAlone ? undefined : (judged?.version ?? object.resourceVersion);
  return {
    type: 'mark',
    object,
    version,
    whole: judged !== undefined,
    orphan: member.orphans ?? orphansDependents(object, member.root),
    gracePeriodSeconds: gracePeriodOf(state, member),
  };
}

function afterMark(state: State, record: Tracked): Write | undefined {
  const { object } = record;
  const releasable = isHeld(object) && !record.released && state.gates.isOpen(object.uid, 'gone');
  const kept = state.keptUnder.get(object.uid);
  // Detach kept objects as soon as the owner is marked, because its controller may remove the hold along with its own
  // finalizer. A controller may also adopt them again, so release the hold only straight after a read that finds them
  // detached.
  const early = !isCleared(object) && record.detachments === undefined;
  if (kept && (early || (releasable && record.detachedFor !== state.dispatches)))
    return { type: 'detach', object, kept: kept.map((item) => detachment(state, item, object.uid)) };
  return releasable ? { type: 'release', object, unlabel: false } : undefined;
}

/**
 * Also removes references to owners that have gone: with only those left, the garbage collector would delete the
 * object.
 */
function detachment(state: State, { object, detachFrom }: Kept, ownerUid?: string): Detachment {
  return { object, owners: detachFrom.filter((uid) => uid === ownerUid || !liveRecord(state, uid)?.member) };
}
