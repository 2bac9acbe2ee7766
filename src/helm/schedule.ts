// Which hooks a run has to run, and what stands in their way.
import { hasStatus } from '../kube/api-error.js';
import type { KubeClient, WholeObject } from '../kube/client.js';
import type { HookEvent } from './model.js';
import { CRD, isKind, objectName, type KubeObject } from '../model/object.js';
import type { Hook } from './contents.js';
import { lastRunRef } from './hook-name.js';
import { isAwaited, outcomeOf } from './hook-status.js';
import type { ReleaseName } from './keeps.js';
import { eventReached, hookState, predatesLastRun, type HookState } from './progress.js';
import { namespaceOf, type ReleaseRecord } from './record.js';

export interface HookStep {
  readonly release: ReleaseName;
  readonly hook: Hook;
  readonly event: HookEvent;
  state: HookState;
  /** The object that has the hook's name now. For a generated name, that of the last run, while it matters. */
  readonly existing?: KubeObject;
  /** `existing` is from an earlier try, which stopped before it could apply the delete policy. */
  readonly overdue?: boolean;
}

export function hookName({ event, hook }: HookStep): string {
  return `${event} hook ${objectName(hook.ref)}`;
}

/** The hooks of one event. */
export interface HookPhase {
  readonly event: HookEvent;
  readonly steps: readonly HookStep[];
  /** The hooks carry on from the states in the record. If this is false, they all start again. */
  readonly resumed: boolean;
  /** An earlier run has gone past them. */
  readonly over: boolean;
}

/**
 * After an interruption, what has succeeded is not run again. After a failure all of the event's hooks are, as in
 * Helm: the earlier ones may have been deleted by their policies, and the failed one may need them.
 */
export async function schedule(
  client: KubeClient,
  record: ReleaseRecord,
  hooks: readonly Hook[],
  event: HookEvent,
): Promise<HookPhase> {
  const own = hooks.filter(({ events }) => events.includes(event));
  const wholes = await Promise.all(own.map((hook) => readHook(client, record, hook, event)));
  const states = own.map((hook, index): HookState => {
    const state = hookState(record, hook, event);
    const whole = wholes[index];
    if (state !== 'running') return state;
    // Helm writes "Running" before it creates the object, and does not record a pre-delete hook's failure: neither
    // that the name was taken, nor that the Job failed.
    if (!whole || predatesLastRun(record, hook, whole.object)) return 'pending';
    return outcomeOf(whole) === 'failed' ? 'failed' : state;
  });
  // An earlier hook may have been a ServiceAccount or a Secret that a pending hook needs. If that object has
  // gone, all hooks start again.
  const hasLostSupport =
    states.includes('pending') &&
    own.some(({ ref }, index) => states[index] === 'succeeded' && !isAwaited(ref) && !wholes[index]);
  const reached = eventReached(record);
  const over = reached === 'post-delete' && event === 'pre-delete';
  const resumed = over || (reached === event && !states.includes('failed') && !hasLostSupport);
  // The pre-delete run of the same hook has the object, and will have deleted it by then.
  const isGoneByThen = (hook: Hook): boolean =>
    event === 'post-delete' &&
    reached !== event &&
    hook.events.includes('pre-delete') &&
    deletes(hook, 'hook-succeeded');
  const release = { name: record.object.labels.name!, namespace: namespaceOf(record) };
  const steps = own.map((hook, index): HookStep => {
    const state = resumed ? states[index]! : 'pending';
    const overdue = !resumed && deletes(hook, `hook-${states[index]}`);
    const getsNewName = hook.generated && state === 'pending' && !overdue;
    const existing = getsNewName || isGoneByThen(hook) ? undefined : wholes[index]?.object;
    return { release, hook, event, state, existing, overdue };
  });
  return { event, steps, resumed, over };
}

/** A missing right is left to the review, which reports them all at once. */
async function readHook(
  client: KubeClient,
  record: ReleaseRecord,
  hook: Hook,
  event: HookEvent,
): Promise<WholeObject | undefined> {
  const hasNoName = hook.generated && hookState(record, hook, event) === 'pending';
  if (hasNoName || hook.ref.type.verbs.length === 0) return undefined;
  return client.getWhole(lastRunRef(record, hook, event)).catch((error: unknown) => {
    if (!hasStatus(error, 403)) throw error;
    return undefined;
  });
}

/** Helm deletes no CRD by a policy, since its instances would go with it. */
export function deletes({ ref, deletePolicies }: Hook, policy: string): boolean {
  return deletePolicies.includes(policy) && !isKind(ref, CRD);
}

export function replaces({ hook, state, existing, overdue = false }: HookStep): boolean {
  return state === 'pending' && existing !== undefined && (overdue || deletes(hook, 'before-hook-creation'));
}

/**
 * Whether the hook cannot run while an older object has its name. That object would be mistaken for this run's
 * Job or Pod, or be deleted as if this run had made it.
 */
export function needsFreeName(hook: Hook): boolean {
  return isAwaited(hook.ref) || deletes(hook, 'hook-succeeded');
}

export function isInTheWay(step: HookStep): boolean {
  return (
    step.state === 'pending' && step.existing !== undefined && needsFreeName(step.hook) && !replaces(step)
  );
}
