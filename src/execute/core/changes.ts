// Separates changes that may affect the plan from the constant updates of a busy object.
import { HOLD, HOLD_NOTE, isMarked, OWN_LABELS, type KubeObject } from '../../model/object.js';
import type { Body } from '../../model/snapshot.js';
import { blockAllUntilReplan, blockUntilReplan, requestPlan } from './actions.js';
import type { State, Tracked } from './state.js';

/**
 * A label, annotation or field that has changed during more plans than this is probably a heartbeat. Further changes to
 * it still cause a new plan, after `CHURN_PLAN_MS`, but writes do not wait for that plan.
 */
const MOST_CHANGES = 3;
const CHURN_PLAN_MS = 1000;

const OWN_KEYS: readonly string[] = [...OWN_LABELS, HOLD_NOTE];

export function checkMetadata(state: State, record: Tracked, before: KubeObject): void {
  const { object } = record;
  const owners = ({ owners }: KubeObject): Record<string, string> =>
    Object.fromEntries(owners.map(({ uid, controller }) => [uid, String(controller ?? false)]));
  const finalizers = ({ finalizers }: KubeObject): Record<string, string> =>
    Object.fromEntries(finalizers.filter((name) => name !== HOLD).map((name) => [name, '']));
  const changed = [
    ...changedKeys('label', before.labels, object.labels),
    ...changedKeys('annotation', before.annotations, object.annotations),
    ...changedKeys('owner', owners(before), owners(object)),
    ...changedKeys('finalizer', finalizers(before), finalizers(object)),
  ];
  if (needsReplanFirst(state, record, changed)) blockUntilReplan(state, object);
}

/** A rule or a hazard may have read this body to decide about any member, so a change pauses all of them. */
export function checkBody(state: State, record: Tracked, { version, body }: Body): void {
  const { judged } = record;
  if (!judged || Number(version) < Number(judged.version)) return;
  const changed = [...judged.parts]
    .filter(([, { read }]) => JSON.stringify(read(body)) !== JSON.stringify(read(judged.body)))
    .map(([name]) => `field ${name}`);
  record.judged = { ...judged, version, body };
  noteStaleness(state, record);
  if (!isMarked(record.object) && needsReplanFirst(state, record, changed)) blockAllUntilReplan(state);
}

/** A watch shows only metadata, so any new version may have another body. */
export function noteStaleness(state: State, record: Tracked): void {
  const { object, judged, gone } = record;
  const stale = judged && !gone && !isMarked(object) && judged.version !== object.resourceVersion;
  if (stale) state.bodies.stale.add(record);
  else state.bodies.stale.delete(record);
}

function changedKeys(
  sort: string,
  before: Readonly<Record<string, string>>,
  after: Readonly<Record<string, string>>,
): string[] {
  return Object.keys({ ...before, ...after })
    .filter((key) => before[key] !== after[key] && !OWN_KEYS.includes(key))
    .map((key) => `${sort} ${key}`);
}

function needsReplanFirst(state: State, record: Tracked, changed: readonly string[]): boolean {
  if (changed.length === 0) return false;
  const changes = (record.changes ??= new Map<string, { count: number; plan: number }>());
  let news = false;
  for (const key of changed) {
    const last = changes.get(key);
    const count = (last?.count ?? 0) + Number(last?.plan !== state.plans);
    changes.set(key, { count, plan: state.plans });
    news ||= count <= MOST_CHANGES;
  }
  if (news) record.conflicts = 0;
  else requestPlan(state, CHURN_PLAN_MS);
  return news;
}
