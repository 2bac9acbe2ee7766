// Takes in a new plan, within the consent that the run has.
import { append, reachable } from '../../model/collections.js';
import { finishOf } from '../../model/event.js';
import { isContainer, isMarked, nameKey, objectName } from '../../model/object.js';
import type { Kept, Plan } from '../../model/plan.js';
import { UNPLANNED } from '../../plan/keep-decider.js';
import { UNRELATED } from '../../plan/members.js';
import { hasMarksLeft } from '../../plan/root-label.js';
import { beyondConsent } from '../../verdict/consent.js';
import { keptByOwner } from '../kept.js';
import type { Survey } from '../survey.js';
import { objectsToWatch } from '../watches.js';
import {
  emit,
  endRun,
  liveRecord,
  parentsOf,
  requestReview,
  stopForChanges,
  track,
  warn,
} from './actions.js';
import { forgetReads } from './dispatch.js';
import { forgetFailure } from './failures.js';
import { Gates } from './gates.js';
import { noteNewcomer } from './newcomers.js';
import { noteProgress } from './progress.js';
import { finishRead, isFinished } from './reads.js';
import type { State, Tracked } from './state.js';

/** After a plan, the next one waits as long as that one took, up to this, so that planning does not starve the run. */
const LONGEST_PLAN_GAP_MS = 10_000;

export function onPlanned(state: State, survey: Survey): void {
  const { planning, settings, now } = state;
  const { read, namespaces = [], closing = false, since = now } = planning.running ?? {};
  planning.running = undefined;
  if (state.stop) return;
  planning.notBefore = now + Math.min(now - since, LONGEST_PLAN_GAP_MS);
  takePlan(state, survey);
  if (state.phase !== 'running') return;

  const { hazards, refusals } = beyondConsent(settings.shown.plan, survey.plan, settings.acceptance);
  const blind = hazards.filter(({ spot }) => spot);
  state.freshness.isBlind = blind.length > 0;
  stopForChanges(
    state,
    hazards.filter(({ spot }) => !spot),
    refusals,
  );
  if (!read || state.stop) return;
  finishRead(state, state.scans, blind[0]?.message);
  if (blind.length > 0) return;
  state.freshness.readAt = Math.max(state.freshness.readAt, since);
  if (read === 'scan') state.scans.lastScan = state.scans.completed;
  for (const namespace of namespaces) namespace.lastListed = state.scans.completed;
  planning.aboveWaiters.clear();
  if (closing && isFinished(state)) endRun(state, finishOf(survey.plan));
}

export function onPlanFailed(state: State, message: string): void {
  state.planning.running = undefined;
  if (!state.stop) warn(state, `The cluster could not be read: ${message}`);
  endRun(state, 'failed');
}

export function watchPlan(state: State): void {
  state.effects.push({ type: 'watch', objects: objectsToWatch(state.survey) });
}

function takePlan(state: State, survey: Survey): void {
  const { plan, judged } = survey;
  const { blocked } = state;
  takeMembers(state, plan);
  const kept = takeKept(state, plan);
  for (const warning of plan.warnings) warn(state, warning);
  for (const { object } of state.survey.judged.values()) track(state, object).judged = undefined;
  state.bodies.stale.clear();
  const read = [...judged.values()].map((body) => Object.assign(track(state, body.object), { judged: body }));

  state.survey = survey;
  state.plans++;
  state.planning.wantedAt = Infinity;
  blocked.all = false;
  for (const set of [blocked.above, blocked.below]) set.clear();
  indexPlan(state, plan);
  for (const records of [state.members, state.cleanups, kept, read.filter(({ member }) => !member)])
    for (const record of records) noteProgress(state, record);
  for (const record of state.members) {
    const step = isMarked(record.object) ? 'gone' : 'marked';
    if (!state.gates.isOpen(record.object.uid, step)) forgetReads(record);
  }
  requestReview(state);
  // The first plan may be as old as a prompt, and too old to watch from.
  if (state.plans > 1) watchPlan(state);
}

function takeMembers(state: State, plan: Plan): void {
  const { history } = state;
  const before = new Set(state.members);
  for (const member of plan.members) {
    const { object } = member;
    const record = track(state, object);
    if (!record.member) {
      if (state.plans > 0) {
        emit(state, { type: 'joined', member });
        noteNewcomer(state, object);
      }
      Object.assign(record, { shown: member, kept: undefined, cleanup: undefined });
      state.names.set(nameKey(object), object.uid);
      state.cleanups.delete(record);
      history.kept.delete(object.uid);
    }
    record.member = member;
    history.planned.set(object.uid, member);
    state.members.add(record);
    before.delete(record);
  }

  const kept = new Map(before.size > 0 ? plan.kept.map((item) => [item.object.uid, item]) : []);
  for (const record of before) {
    const { object, member } = record;
    const staying = kept.get(object.uid) ?? {
      object,
      parent: member?.parent,
      reasons: [UNRELATED],
      detachFrom: [],
    };
    Object.assign(record, { member: undefined, strip: undefined, marks: 'left' });
    history.planned.delete(object.uid);
    state.members.delete(record);
    forgetFailure(state, record);
    showKept(state, record, staying);
    emit(state, { type: 'kept', kept: staying });
    noteNewcomer(state, object);
    setCleanup(state, record, 'release');
    noteProgress(state, record);
  }
}

function takeKept(state: State, plan: Plan): Tracked[] {
  return plan.kept.map((kept) => {
    const { object, detachFrom, reasons } = kept;
    const record = track(state, object);
    if (!record.kept && reasons.includes(UNPLANNED))
      warn(state, `${objectName(object)} ${UNPLANNED.text}, and is left`);
    if (record.kept) record.kept = kept;
    else showKept(state, record, kept);
    if (hasMarksLeft(kept)) record.marks ??= 'left';
    const isStranded = detachFrom.length > 0 && !detachFrom.some((uid) => liveRecord(state, uid)?.member);
    if (isStranded && !isMarked(object)) setCleanup(state, record, 'detach');
    else if (record.marks === 'left') setCleanup(state, record, 'release');
    return record;
  });
}

function showKept(state: State, record: Tracked, kept: Kept): void {
  Object.assign(record, { kept, shown: kept });
  state.history.kept.set(kept.object.uid, kept.reasons);
}

function setCleanup(state: State, record: Tracked, cleanup: Tracked['cleanup']): void {
  record.cleanup = cleanup;
  state.cleanups.add(record);
}

function indexPlan(state: State, plan: Plan): void {
  state.gates = new Gates(plan.order, (uid) => {
    const record = liveRecord(state, uid);
    if (record) state.dirty.push(record);
  });
  state.keptUnder = keptByOwner(plan);
  state.dependents = new Map();
  state.containers = new Map();
  for (const [uid, { goesWith, object }] of state.history.planned) {
    for (const parent of goesWith) append(state.dependents, parent, uid);
    if (isContainer(object)) state.containers.set(objectName(object), uid);
  }
  state.exposedBy = new Map();
  for (const kept of plan.kept) {
    const { detachFirst = [] } = kept;
    for (const uid of reachable(detachFirst, (below) => parentsOf(state, below)))
      append(state.exposedBy, uid, kept);
  }
}
