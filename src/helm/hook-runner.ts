// Runs the hooks of one event, in the order and with the delete policies that Helm has for them.
import type { Discovery, KubeClient, WholeObject } from '../kube/client.js';
import { messageOf, SafeDeleteError } from '../model/error.js';
import type { KubeObject } from '../model/object.js';
import { manifestNamed, type Hook } from './contents.js';
import { helmCommand, withDriver } from './environment.js';
import type { HelmEnvironment } from './model.js';
import type { History } from './history.js';
import { lastRunRef } from './hook-name.js';
import { hookTrouble, isAwaited, outcomeOf } from './hook-status.js';
import { hookChange } from './progress.js';
import { withoutValues } from './rejection.js';
import { deletes, hookName, needsFreeName, type HookStep, type HookPhase } from './schedule.js';
import { remove, untilEnded, type Waiter } from './waiting.js';

/** A failure that `--no-hooks` would avoid. */
export class HookFailure extends SafeDeleteError {}

/** Is asked about each object that a delete policy would take, as it is at that moment. */
export interface DeleteGuard {
  isKept(object: KubeObject): boolean;
  /** For an object that the uninstall did not make. It throws if the object has to stay, and otherwise saves it. */
  beforeReplacing(step: HookStep, object: KubeObject): Promise<void>;
}

export class HookRunner {
  /** What this run has created or waited for. */
  readonly objects = new Map<Hook, KubeObject>();
  /** The UIDs of what this run has created. */
  private readonly created = new Set<string>();
  /** The Job or Pod that is being waited for, as it was last read. */
  private awaited?: { readonly step: HookStep; readonly whole: WholeObject };

  constructor(
    private readonly client: KubeClient,
    private readonly discovery: Discovery,
    private readonly history: History,
    private readonly environment: HelmEnvironment,
    private readonly guard: DeleteGuard,
  ) {}

  /** Throws if a hook fails. Delete policies apply at the end, since a later hook may need an earlier one. */
  async run({ steps, over }: HookPhase, waiter: Waiter): Promise<void> {
    if (over) return;
    for (const step of steps)
      if (step.existing && step.overdue) await this.replace(step, step.existing, waiter);
    for (const step of steps.filter(({ state }) => state !== 'succeeded')) {
      const failure = await this.runOne(step, waiter);
      await this.record(step, failure ? 'failed' : 'succeeded');
      waiter.progress(step);
      if (!failure) continue;
      await this.cleanUp(steps, waiter).catch((error: unknown) =>
        waiter.caller.warn(`Warning: ${messageOf(error)}`),
      );
      throw failure;
    }
    await this.cleanUp(steps, waiter);
  }

  /** After a timeout: the hook that was being waited for. */
  async unfinished(): Promise<HookFailure | undefined> {
    if (!this.awaited) return undefined;
    const { step, whole } = this.awaited;
    return new HookFailure(`The ${hookName(step)} has not finished`, await this.troubleLines(whole));
  }

  private async runOne(step: HookStep, waiter: Waiter): Promise<HookFailure | undefined> {
    const { caller, clock, stallAfterMs } = waiter;
    const title = hookName(step);
    const begun = step.state === 'running' ? step.existing : undefined;
    caller.note(begun ? `Waiting for the ${title}, which an earlier run started.` : `Running the ${title}.`);
    const object = begun ?? (await this.start(step, waiter));
    if (object instanceof HookFailure) return object;
    this.objects.set(step.hook, object);
    if (!isAwaited(object)) return undefined;

    let stallAt = clock.now() + stallAfterMs;
    const ended = await untilEnded(waiter, object, async (whole) => {
      this.awaited = { step, whole };
      if (clock.now() < stallAt) return;
      stallAt = Infinity;
      caller.note(`The ${title} has not finished yet.`);
      for (const line of await this.troubleLines(whole)) caller.note(`  ${line}`);
    });
    this.awaited = undefined;
    if (!ended) return new HookFailure(`The ${title} was deleted before it was seen to finish`);
    if (outcomeOf(ended) === 'succeeded') return undefined;
    const lines = await this.troubleLines(ended, !deletes(step.hook, 'hook-failed'));
    return new HookFailure(`The ${title} failed`, lines);
  }

  private async troubleLines(whole: WholeObject, stays = true): Promise<string[]> {
    const { facts, command } = await hookTrouble(this.client, this.discovery, whole);
    return stays ? [...facts, `See: ${command}`] : facts;
  }

  /** The old object goes before the record says "Running", so whatever a later run finds then is the new one. */
  private async start(step: HookStep, waiter: Waiter): Promise<KubeObject | HookFailure> {
    const { client, history } = this;
    const { hook } = step;
    const title = hookName(step);
    const old = hook.generated ? undefined : await client.get(hook.ref);
    if (old && deletes(hook, 'before-hook-creation')) await this.replace(step, old, waiter);
    else if (old && needsFreeName(hook)) return new HookFailure(`The ${title} exists already`);

    waiter.signal.throwIfAborted();
    await this.record(step, 'running');
    waiter.signal.throwIfAborted();
    try {
      const ref = lastRunRef(history.newest, hook, step.event);
      const created = await client.create(ref, manifestNamed(hook, ref.name));
      // The name is also taken if the answer to an earlier try of this request was lost.
      const object = created === 'taken' ? await client.get(ref) : created;
      if (object && object.uid !== old?.uid) this.created.add(object.uid);
      return object ?? new HookFailure(`The ${title} could not be created: its name was in use`);
    } catch (error) {
      const failure = withoutValues(`The ${title} could not be created`, error);
      if (!(failure instanceof SafeDeleteError)) throw failure;
      const command = withDriver(helmCommand(client.cluster, 'get', 'hooks', history.name), this.environment);
      const hint = `Its manifest is among these: ${command}`;
      return new HookFailure(failure.message, [...failure.suggestions, hint]);
    }
  }

  private replace(step: HookStep, old: KubeObject, waiter: Waiter): Promise<void> {
    const { guard, created } = this;
    return remove(waiter, old, async (current) => {
      if (!created.has(current.uid) || guard.isKept(current)) await guard.beforeReplacing(step, current);
      return true;
    });
  }

  private async record(step: HookStep, state: 'running' | 'succeeded' | 'failed'): Promise<void> {
    const { history, client } = this;
    await history.update(hookChange(history.newest, step.hook, state, client.now()));
    step.state = state;
  }

  private async cleanUp(steps: readonly HookStep[], waiter: Waiter): Promise<void> {
    for (const { hook, state, existing } of steps.toReversed()) {
      const object = this.objects.get(hook) ?? (state === 'succeeded' ? existing : undefined);
      if (object && deletes(hook, `hook-${state}`))
        await remove(waiter, object, (current) => !this.guard.isKept(current));
    }
  }
}
