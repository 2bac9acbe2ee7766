// Carries out a restore in rounds: read the cluster, and write what can be written. It is verified by the first read
// that leaves nothing to do, and then compared with the backup. Nothing but the cluster holds its progress, so the same
// command carries on after a kill.
import { pause, type Clock } from '../../model/clock.js';
import type { Discovery, KubeClient } from '../../kube/client.js';
import { SafeDeleteError } from '../../model/error.js';
import type { StopSignal } from '../../model/event.js';
import { nameKey, objectName, type ObjectRef } from '../../model/object.js';
import type { RunOptions } from '../../model/options.js';
import type { Difference, RestoredEntry, RestoreEvent, RestoreOutcome, RestoreResult } from './model.js';
import { startTimeout, type Timeout } from '../../model/timeout.js';
import { someOf } from '../../model/words.js';
import { Assessment } from './assessment.js';
import type { Saved } from './contents.js';
import { RestoreHistory } from './history.js';
import { droppedOwners } from './losses.js';
import { Observation } from './observe.js';
import { CreationOrder } from './order.js';
import type { PlannedRestore } from './plan.js';
import { Round, type RoundSetup } from './round.js';

const PAUSE_MS = { first: 100, most: 2000 };
/** How long the control plane gets to make an owner again. */
const PATIENCE_MS = 10_000;
/** An object that has needed a write in this many rounds has somebody who undoes them. */
const MOST_ROUNDS = 6;

export interface RestoreSetup {
  readonly client: KubeClient;
  readonly discovery: Discovery;
  readonly clock: Clock;
  readonly options: Pick<RunOptions, 'timeoutMs' | 'idleTimeoutMs' | 'stallAfterMs'>;
  readonly emit: (event: RestoreEvent) => void;
}

export class RestoreRun {
  private readonly history: RestoreHistory;
  private readonly roundSetup: RoundSetup;
  private discovery: Discovery;
  private now: Assessment;
  /** The last that has written. It knows why an object is not restored yet. */
  private round?: Round;
  private differences: readonly Difference[];
  private isOutOfPatience = false;
  private lastWait?: string;
  private stopped?: StopSignal | 'timeout';
  private readonly stopping = new AbortController();
  private startedAt?: number;
  private timeout?: Timeout;

  constructor(
    private readonly setup: RestoreSetup,
    private readonly prepared: PlannedRestore,
  ) {
    const { plan, contents, refused } = prepared;
    const failures = new Map([...refused].map(([saved, { message }]) => [saved, message]));
    this.history = new RestoreHistory(setup.emit, failures, new Set(plan.warnings));
    this.roundSetup = {
      client: setup.client,
      order: new CreationOrder(contents),
      history: this.history,
      shownLosses: plan.losses,
      isStopped: () => this.stopped !== undefined,
      onWritten: (saved) => this.timeout?.progress(saved),
    };
    this.discovery = setup.discovery;
    this.differences = plan.differences;
    this.now = this.assess(prepared.seen);
  }

  stop(cause: StopSignal | 'timeout'): void {
    this.stopped ??= cause;
    this.prepared.contents.close();
    this.setup.client.abortPending();
    this.stopping.abort();
  }

  /** `isStale` says that the plan has been on show for a while. */
  async finish(isStale: boolean): Promise<RestoreResult> {
    const { clock, options } = this.setup;
    this.startedAt = clock.now();
    this.timeout = startTimeout(clock, options, (warning) => {
      if (warning) this.history.warn(warning);
      this.stop('timeout');
    });
    let ending: RestoreResult['ending'];
    try {
      if (isStale) await this.read();
      do ending = await this.rounds();
      while (!this.stopped && !(await this.compare()));
    } catch (error) {
      if (!(error instanceof SafeDeleteError)) throw error;
      ending = this.stopped ?? 'failed';
      if (!this.stopped) this.history.warn(`The cluster could not be read: ${error.message}`);
    } finally {
      this.timeout.cancel();
    }
    return this.result(ending);
  }

  /** By the last read. */
  result(ending: RestoreResult['ending'], warnings: readonly string[] = []): RestoreResult {
    const { plan, contents } = this.prepared;
    const now = this.setup.clock.now();
    const entries = contents.all.map((saved, index) => ({
      ...plan.entries[index]!,
      ...this.outcomeOf(saved),
    }));
    return {
      ...plan,
      entries,
      differences: this.differences,
      warnings: [...this.history.warnings, ...warnings],
      ending,
      terminating: new Round(this.roundSetup, this.now).terminating(),
      elapsedMs: now - (this.startedAt ?? now),
    };
  }

  private async rounds(): Promise<RestoreResult['ending']> {
    const { clock, options } = this.setup;
    let movedAt = clock.now();
    let terminating: readonly ObjectRef[] = [];
    for (let idle = 0; !this.stopped; await this.read()) {
      this.noteStepsOf(terminating);
      if (this.toDo().length === 0)
        return this.history.failures.size > this.prepared.refused.size ? 'failed' : 'verified';
      const round = (this.round = new Round(this.roundSetup, this.now));
      await round.write();
      if (this.stopped) break;
      const { written, troubled } = round;
      if (written.size > 0) {
        [movedAt, idle] = [clock.now(), 0];
        if (this.toDo().length === 0) this.setup.emit({ type: 'verifying' });
        continue;
      }
      terminating = round.terminating();
      if (terminating.length > 0) {
        await this.awaitEnd(terminating, troubled.size > 0);
        movedAt = clock.now();
      } else if (troubled.size === 0) return 'failed';
      else if (
        clock.now() - movedAt >= options.stallAfterMs &&
        this.isOutOfPatience &&
        !round.isAwaitingWebhook
      ) {
        for (const [saved, problem] of troubled) this.history.fail(saved, problem);
      } else {
        this.isOutOfPatience ||= clock.now() - movedAt >= Math.min(PATIENCE_MS, options.stallAfterMs);
        const first = this.toDo().find((saved) => troubled.has(saved));
        if (first && idle >= 3) this.sayWaiting(`${objectName(first)}, since ${troubled.get(first)}`);
        await this.pause(idle++);
      }
    }
    return this.stopped;
  }

  /** It is progress when what the restore waits for loses a finalizer, or goes. */
  private noteStepsOf(terminating: readonly ObjectRef[]): void {
    for (const ref of terminating) {
      const live = this.now.seen.live(ref);
      this.timeout?.progress(`${nameKey(ref)} ${live ? live.finalizers.length : 'gone'}`);
    }
  }

  /** Says whether the last read still stands. */
  private async compare(): Promise<boolean> {
    const { differences, warnings, isOutdated } = await this.prepared.comparison.compare(
      this.now,
      this.history,
    );
    this.differences = differences;
    for (const warning of warnings) this.history.warn(warning);
    if (isOutdated) this.adopt(this.now.seen);
    return !isOutdated;
  }

  /** Reads only these until one of them changes, since a wait can be long and a backup large. */
  private async awaitEnd(terminating: readonly ObjectRef[], isBrief: boolean): Promise<void> {
    const { seen } = this.now;
    const stateOf = (): string =>
      JSON.stringify(
        terminating
          .map((ref) => seen.live(ref))
          .map((live) => [live?.uid, live?.finalizers, live?.deletionTimestamp]),
      );
    const before = stateOf();
    for (let idle = 0; !this.stopped && stateOf() === before; idle++) {
      if (idle === 2 || isBrief)
        this.sayWaiting(`${someOf(terminating.map(objectName), 60)} to finish terminating`);
      await this.pause(isBrief ? Infinity : idle);
      if (isBrief || this.stopped) return;
      await seen.readNames(terminating);
    }
  }

  private async read(): Promise<void> {
    if (this.stopped) return;
    const { client } = this.setup;
    const { contents } = this.prepared;
    const mayHaveChanged = contents.all.some(({ definition }) => definition);
    if (mayHaveChanged) this.discovery = await client.discover();
    this.adopt(await new Observation(client, this.discovery).read(contents));
  }

  private adopt(seen: Observation): void {
    this.now = this.assess(seen);
    for (const saved of this.toDo()) {
      if ((this.history.roundsWritten.get(saved) ?? 0) >= MOST_ROUNDS)
        this.history.fail(
          saved,
          `something ${this.now.isMissing(saved) ? 'deletes it' : 'changes it back'} each time that it is restored`,
        );
    }
    for (const saved of this.history.restored) {
      const isDone = this.now.staying(saved) && !this.now.needs(saved) && !this.now.isSurvivor(saved);
      if (isDone) for (const warning of droppedOwners(saved, this.now)) this.history.warn(warning);
    }
  }

  private assess(seen: Observation): Assessment {
    const { contents, mayPatchVolumes } = this.prepared;
    return new Assessment(contents, seen, {
      mayPatchVolumes,
      created: this.history.created,
      isOutOfPatience: this.isOutOfPatience,
    });
  }

  private toDo(): Saved[] {
    return this.history.toDo(this.now);
  }

  private outcomeOf(saved: Saved): Pick<RestoredEntry, 'outcome' | 'uid' | 'problem'> {
    const { now, round } = this;
    const uid = now.staying(saved)?.uid;
    const failure = this.history.failures.get(saved);
    if (failure !== undefined) return { outcome: 'failed', uid, problem: failure };
    if (now.isMissing(saved) || now.needs(saved))
      return { outcome: 'pending', uid, problem: round?.troubled.get(saved) ?? round?.blocked.get(saved) };
    const leftOut = now.leftOut.get(saved)?.action;
    const usual: RestoreOutcome = leftOut === 'remade' ? leftOut : leftOut || !uid ? 'skipped' : 'existed';
    return { outcome: this.history.restored.has(saved) ? 'restored' : usual, uid };
  }

  private pause(idle: number): Promise<void> {
    return pause(this.setup.clock, Math.min(PAUSE_MS.first * 2 ** idle, PAUSE_MS.most), this.stopping.signal);
  }

  private sayWaiting(message: string): void {
    if (message !== this.lastWait) this.setup.emit({ type: 'waiting', message });
    this.lastWait = message;
  }
}
