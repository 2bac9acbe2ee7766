// Small queries and updates of the state that every part of the core uses.
import { reachable } from '../../model/collections.js';
import type { Ending, RunEvent } from '../../model/event.js';
import { typeName, type KubeObject } from '../../model/object.js';
import type { Hazard } from '../../model/plan.js';
import { describeHazard } from '../../verdict/consent.js';
import type { State, Tracked } from './state.js';

/** How long a stop waits for an answer before it cuts the request off. */
export const STOP_GRACE_MS = 10_000;

export function emit(state: State, event: RunEvent): void {
  state.effects.push({ type: 'emit', event });
}

export function warn(state: State, message: string): void {
  if (state.warnings.has(message)) return;
  state.warnings.add(message);
  emit(state, { type: 'warning', message });
}

/** Whether that time has come. If not, the core is woken then. */
export function hasCome(state: State, time: number): boolean {
  if (time > state.now) state.wakeAt = Math.min(state.wakeAt, time);
  return time <= state.now;
}

export function track(state: State, object: KubeObject): Tracked {
  let record = state.tracked.get(object.uid);
  if (!record) state.tracked.set(object.uid, (record = { object, gone: false }));
  return record;
}

/** The record of an object that still exists. */
export function liveRecord(state: State, uid: string): Tracked | undefined {
  const record = state.tracked.get(uid);
  return record?.gone ? undefined : record;
}

export function hasLostOwners(state: State, { owners }: KubeObject): boolean {
  return owners.length > 0 && owners.every(({ uid }) => !liveRecord(state, uid));
}

/** This and `parentsOf` include members that have gone. The parents also include a root that went before the run. */
export function dependentsOf(state: State, uid: string): readonly string[] {
  return state.dependents.get(uid) ?? [];
}

export function parentsOf(state: State, uid: string): readonly string[] {
  return state.history.planned.get(uid)?.goesWith ?? [];
}

/** The member Namespace and CRD that an object is in. */
export function containersOf({ containers }: State, { namespace, type }: KubeObject): string[] {
  if (containers.size === 0) return [];
  const names = [`Namespace/${namespace}`, `CustomResourceDefinition/${typeName(type)}`];
  return names.flatMap((name) => containers.get(name) ?? []);
}

export function ancestorsOf(state: State, uids: Iterable<string>): Set<string> {
  const up = (uid: string): readonly string[] => parentsOf(state, uid);
  return reachable([...uids].flatMap(up), up);
}

export function descendantsOf(state: State, uid: string): string[] {
  const down = (owner: string): readonly string[] => dependentsOf(state, owner);
  return [...reachable(down(uid), down)];
}

/** Adds `from` to the set, and all that `next` leads to. It does not search beyond what the set already has. */
export function addReachable(
  set: Set<string>,
  from: readonly string[],
  next: (uid: string) => readonly string[],
): void {
  for (const uid of reachable(from, (other) => (set.has(other) ? [] : next(other)))) set.add(uid);
}

/** Whether a held member still has dependents, kept objects to detach, or other members to wait for. */
export function isHoldNeeded(state: State, uid: string): boolean {
  return (
    dependentsOf(state, uid).some((dependent) => liveRecord(state, dependent)) ||
    state.keptUnder.has(uid) ||
    state.gates.waitsForOthers(uid)
  );
}

export function requestPlan(state: State, afterMs = 0): void {
  state.planning.wantedAt = Math.min(state.planning.wantedAt, state.now + afterMs);
}

export function requestReview(state: State): void {
  state.stalls.reviewAt = Math.min(state.stalls.reviewAt, state.now);
}

/** Pauses writes to an object, its dependents and its ancestors until the next plan. */
export function blockUntilReplan(state: State, object: KubeObject): void {
  const { above, below } = state.blocked;
  // If the object replaces a member of the same name, that member's dependents may now belong to it.
  const namesake = state.history.memberNamed(object) ?? object.uid;
  addReachable(below, [object.uid, namesake], (uid) => dependentsOf(state, uid));
  const parents = [...parentsOf(state, object.uid), ...object.owners.map(({ uid }) => uid)];
  addReachable(above, parents, (uid) => parentsOf(state, uid));
  requestPlan(state);
}

export function blockAllUntilReplan(state: State): void {
  state.blocked.all = true;
  requestPlan(state);
}

/** For what the user's consent does not cover. */
export function stopForChanges(
  state: State,
  hazards: readonly Hazard[],
  refusals: readonly string[] = [],
): void {
  const changes = [...refusals, ...hazards.map(describeHazard)];
  if (changes.length === 0) return;
  for (const change of changes) warn(state, `Stopped, since this is new after the plan was shown: ${change}`);
  // The next plan may lack the hazard again, as when it comes from a hold that will not stay on.
  const names = [...new Set(hazards.map(({ type }) => type))];
  if (refusals.length === 0) warn(state, `To accept that, add --allow=${names.join(',')}`);
  endRun(state, 'failed');
}

/** Nothing is deleted or stripped after this. The first reason to end is the one that counts. */
export function endRun(state: State, ending: Ending, leavesHolds = false): void {
  if (state.stop) return;
  state.phase = 'stopping';
  state.stop = {
    ending,
    leavesHolds,
    stage: 'draining',
    abortAt: state.now + STOP_GRACE_MS,
    reading: false,
    uncertain: new Set(),
    settled: new Set(),
    rounds: 0,
  };
  if (state.questions.open) state.effects.push({ type: 'withdraw' });
  // A delete or a strip that is queued or waiting to retry must not go out. Holds in flight are otherwise left to
  // finish, so that the clean-up can remove them.
  const destroys = ({ writing }: Tracked): boolean =>
    writing?.write.type === 'mark' || writing?.write.type === 'strip';
  if ([...state.writing].some(destroys)) state.effects.push({ type: 'abort' });
}
