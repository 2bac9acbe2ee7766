// When the cluster is read, and when a new plan is made.
import {
  CRD,
  isCleared,
  isContainer,
  isHeld,
  isKind,
  isMarked,
  NAMESPACE,
  scopeKey,
} from '../../model/object.js';
import type { Body } from '../../model/snapshot.js';
import {
  descendantsOf,
  emit,
  endRun,
  hasCome,
  liveRecord,
  parentsOf,
  addReachable,
  warn,
} from './actions.js';
import { checkBody } from './changes.js';
import { failForGood } from './failures.js';
import type { FullRead, ReadFailure, Write } from './messages.js';
import type { ReadCounter, State, Tracked } from './state.js';

/** For how long a read of every type may be relied on. */
export const FRESH_MS = 1000;
/** A full read waits up to this long after the last step of any member, so that more members can share it. */
const READ_DELAY_MS = 5000;
/** On a busy and distant cluster, every read is outdated by the time it ends. */
const MOST_OUTDATED_READS = 2;
/** The limit for one command, counting the first scan and the closing one. After that, watches find new objects. */
const MOST_SCANS = 4;
/** Each Namespace costs a list of every type, and a longer read would leave its first lists out of date. */
const MOST_NAMESPACES_IN_A_READ = 10;
const POLL_MS = 1000;
const FIRST_RETRY_MS = 1000;

/**
 * Whether enough has been read for a write to go out. If not, the object is queued to wait for the read.
 *
 * Two steps are likely to follow straight on a new object, which a watch may not have delivered yet: marking a
 * Namespace or CRD, and releasing an owner whose finalizer may have made dependents. Both need a full read first, and for
 * a Namespace that read has to list its contents. Deletes, strips and releases also wait while a body that the plan read may have
 * changed, and while a new object may be using a member.
 */
export function isReadEnough(state: State, record: Tracked, write: Write): boolean {
  const { object } = record;
  const isLast =
    state.gates.isOpen(object.uid, 'gone') && (write.type === 'release' || write.type === 'detach');
  const letsGo = record.member !== undefined && isMarked(object) && isLast;
  if (write.type !== 'mark' && write.type !== 'strip' && !letsGo) return true;

  const { scans, bodies } = state;
  const needsScan = letsGo
    ? state.history.finalizers.has(object.uid) && isCleared(object)
    : write.type === 'mark' && isContainer(object);
  const completed = needsListing(record) ? Math.max(scans.lastScan, record.lastListed ?? 0) : scans.completed;
  if (needsScan && completed <= (record.scanAfter ??= scans.begun)) {
    scans.waiters.add(record);
    addReachable(state.planning.aboveWaiters, parentsOf(state, object.uid), (uid) => parentsOf(state, uid));
    return false;
  }
  const isCurrent = bodies.stale.size + bodies.newcomers.size === 0;
  if (isCurrent) return true;
  if (bodies.completed > (record.bodiesAfter ??= bodies.begun)) {
    // A delete that meets conflicts takes several tries, and a user of the object may arrive in between.
    const mayHaveUser = bodies.newcomers.size > 0 && state.now > bodies.readAt + FRESH_MS;
    const isOutdated = mayHaveUser || mayLoseEdited(state, record);
    if (!isOutdated || record.outdatedReads === MOST_OUTDATED_READS) return true;
    record.outdatedReads = (record.outdatedReads ?? 0) + 1;
    record.bodiesAfter = bodies.completed;
  }
  bodies.waiters.add(record);
  return false;
}

/** Without a hold, its delete costs a dependent that was edited during the read, and may be kept by now. */
function mayLoseEdited(state: State, { object }: Tracked): boolean {
  const { stale } = state.bodies;
  if (stale.size === 0 || isHeld(object)) return false;
  return descendantsOf(state, object.uid).some((uid) => stale.has(state.tracked.get(uid)!));
}

/** Marking a Namespace destroys whatever is in it, so a watch that may be lagging is not proof enough. */
function needsListing({ object }: Tracked): boolean {
  return isKind(object, NAMESPACE) && !isMarked(object);
}

export function isFinished({ members, writing, cleanups }: State): boolean {
  return members.size + writing.size + cleanups.size === 0;
}

/** Whether a read or a plan is under way, or is wanted by a write. */
export function isReading({ planning, scans, bodies, freshness }: State): boolean {
  return (
    planning.running !== undefined || scans.waiters.size + bodies.waiters.size + freshness.waiters.size > 0
  );
}

export function startReads(state: State): void {
  startPlan(state);
  startBodies(state);
  startPoll(state);
}

function startPlan(state: State): void {
  const { planning, scans } = state;
  if (planning.running) return;
  const closing = isFinished(state);
  if (!closing && !planning.readWanted && scans.waiters.size === 0 && planning.wantedAt === Infinity) return;
  if (!closing && !hasCome(state, planning.notBefore)) return;
  const wanted = closing ? 'scan' : wantedRead(state);
  const read = wanted && hasCome(state, scans.failing?.retryAt ?? 0) ? wanted : undefined;
  if (!read && !hasCome(state, planning.wantedAt)) return;

  const { lone } = state;
  const alone = lone && state.now < lone.until && planning.wantedAt === Infinity ? lone.object : undefined;
  state.lone = undefined;
  const namespaces = read === 'watches' ? namespacesToList(state) : [];
  planning.running = { read, namespaces, closing: read !== undefined && closing, since: state.now };
  if (read) {
    scans.begun++;
    planning.readWanted = undefined;
  }
  if (read === 'scan') scans.made++;
  if (read === 'watches') {
    const listed = {
      types: waitingDefinitions(state),
      namespaces: namespaces.map(({ object }) => object.name),
    };
    return void state.effects.push({ type: 'plan', read, listed });
  }
  if (!planning.running.closing) return void state.effects.push({ type: 'plan', read });
  if (!scans.failing) emit(state, { type: 'verifying' });
  const verify = [...state.history.planned.values()].map(({ object }) => object);
  state.effects.push({ type: 'plan', read, verify, alone });
}

/** The full read to begin now, if any. One scan is kept for the end, and one for the Namespaces that are yet to be marked. */
function wantedRead(state: State): FullRead | undefined {
  const { planning, scans } = state;
  const { stallAfterMs } = state.settings.options;
  const isDue =
    planning.readWanted ||
    (scans.waiters.size > 0 && isReadDelayOver(state, Math.min(READ_DELAY_MS, stallAfterMs / 2)));
  if (!isDue) return undefined;
  const kept = containers(state).some(needsListing) ? 2 : 1;
  if (scans.made + kept < MOST_SCANS || planning.readWanted === 'scan') return 'scan';
  if (!hasScanBeforeClosing(state)) return 'watches';
  // One scan is left for all the Namespaces, so it waits until the other members are ready or have stalled.
  const waiters = [...scans.waiters];
  if (waiters.length === 0 || !waiters.every(needsListing)) return 'watches';
  if (isReadDelayOver(state, stallAfterMs)) return 'scan';
  return planning.readWanted ? 'watches' : undefined;
}

function hasScanBeforeClosing({ scans }: State): boolean {
  return scans.made + 1 < MOST_SCANS;
}

/** Once no scan is left for them, the Namespaces that wait to be marked have only their own contents listed. */
function namespacesToList(state: State): Tracked[] {
  if (hasScanBeforeClosing(state)) return [];
  return [...state.scans.waiters].filter(needsListing).slice(0, MOST_NAMESPACES_IN_A_READ);
}

/** The member Namespaces and CRDs that still exist. */
function containers(state: State): Tracked[] {
  return [...state.containers.values()].flatMap((uid) => liveRecord(state, uid) ?? []);
}

/** The CRDs that wait to be marked. Each has the name of its type. */
function waitingDefinitions(state: State): string[] {
  return containers(state)
    .filter(({ object, scanAfter }) => isKind(object, CRD) && !isMarked(object) && scanAfter !== undefined)
    .map(({ object }) => object.name);
}

/**
 * Whether a full read should start now: no other member is about to need one, or none has moved for `delayMs`. A
 * waiter's ancestors do not count, since they may be waiting for that waiter.
 */
function isReadDelayOver(state: State, delayMs: number): boolean {
  const isUnderWay = (): boolean => {
    for (const { object } of state.stalls.waiting)
      if (!state.planning.aboveWaiters.has(object.uid)) return true;
    return state.writing.size > 0 || state.deadlines.next <= state.now + 100;
  };
  return !isUnderWay() || hasCome(state, state.movedAt + delayMs);
}

/** Counts a read, unless part of it failed. Then it is tried again, at growing intervals, until `--stall-after`. */
export function finishRead(state: State, reads: ReadCounter, failure: string | undefined): void {
  const { now } = state;
  if (failure === undefined) {
    reads.completed = reads.begun;
    reads.failing = undefined;
    for (const waiter of reads.waiters) state.dirty.push(waiter);
    reads.waiters.clear();
    return;
  }
  const since = reads.failing?.since ?? now;
  const giveUpAt = since + state.settings.options.stallAfterMs;
  reads.failing = { since, retryAt: Math.min(now + Math.max(now - since, FIRST_RETRY_MS), giveUpAt) };
  if (now < giveUpAt) return warn(state, `${failure}. Trying again`);
  warn(state, `Stopped, since what cannot be read cannot be proved gone, or safe to delete: ${failure}`);
  endRun(state, 'failed');
}

function startBodies(state: State): void {
  const { bodies } = state;
  if (bodies.running || bodies.waiters.size === 0 || !hasCome(state, bodies.failing?.retryAt ?? 0)) return;
  bodies.running = true;
  bodies.begun++;
  // Until the watches have caught up, what is new since the last list may be missing from the newcomers.
  bodies.begunAt = state.freshness.isWatched ? state.now : state.freshness.readAt;
  state.effects.push({
    type: 'readBodies',
    objects: [...bodies.stale].map(({ object }) => object),
    newcomers: [...bodies.newcomers.values()],
    survey: state.survey,
  });
}

export function onBodiesRead(state: State, bodies: readonly Body[], failure: string | undefined): void {
  state.bodies.running = false;
  if (state.phase !== 'running') return;
  for (const body of bodies) {
    const record = liveRecord(state, body.object.uid);
    if (record) checkBody(state, record, body);
  }
  if (failure === undefined) state.bodies.readAt = state.bodies.begunAt;
  finishRead(state, state.bodies, failure);
}

/** Where a type can be neither listed nor watched, only a read of each object shows a change. */
function startPoll(state: State): void {
  const { polls } = state;
  if (polls.scopes.size === 0 || !hasCome(state, polls.at)) return;
  polls.at = Infinity;
  const objects = [...state.members]
    .map(({ object }) => object)
    .filter((object) => [object, { type: object.type }].some((scope) => polls.scopes.has(scopeKey(scope))));
  state.effects.push({ type: 'poll', objects });
}

export function onPolled(state: State, failures: readonly ReadFailure[]): void {
  state.polls.at = state.now + POLL_MS;
  for (const { object, message, denied } of failures) {
    const record = liveRecord(state, object.uid);
    // Deleting a Namespace deletes the RoleBindings in it, so a denial is expected. Once the Namespace has gone, so
    // have its contents.
    const contained = !isKind(object, NAMESPACE) && state.containers.has(`Namespace/${object.namespace}`);
    if (!record || !denied || contained) continue;
    failForGood(state, record, 'poll', message);
    endRun(state, 'failed');
  }
}
