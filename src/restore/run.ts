// Carries out a restore in rounds: read the cluster, and write what can be written. It is verified by the first read
// that leaves nothing to do. Nothing but the cluster holds its progress, so the same command carries on after a kill.
import type { Clock } from '../execute/clock.js';
import { ApiError } from '../kube/api-error.js';
import type { Discovery, KubeClient } from '../kube/client.js';
import { SafeDeleteError } from '../model/error.js';
import type { StopSignal } from '../model/event.js';
import { isMarked, objectName, ownFinalizers, type ObjectRef, type OwnerReference } from '../model/object.js';
import type { RunOptions } from '../model/options.js';
import type { RestoredEntry, RestoreEvent, RestoreOutcome, RestoreResult } from '../model/restore.js';
import { someOf } from '../model/words.js';
import { Assessment } from './assessment.js';
import type { Saved } from './contents.js';
import { causeOf, mayPass } from './failures.js';
import { droppedOwners, lostData, volumeProblem } from './losses.js';
import { Observation } from './observe.js';
import { CreationOrder } from './order.js';
import type { PreparedRestore } from './plan.js';
import { complete, create, liftHold, mendContents, rescue, type WriteSetup } from './writes.js';

const PAUSE_MS = { first: 100, most: 2000 };
/** How long the control plane gets to make an owner again. */
const PATIENCE_MS = 10_000;
/** An object that has needed a write in this many rounds has somebody who undoes them. */
const MOST_ROUNDS = 6;

export interface RestoreSetup {
  readonly client: KubeClient;
  readonly discovery: Discovery;
  readonly clock: Clock;
  readonly options: Pick<RunOptions, 'timeoutMs' | 'stallAfterMs'>;
  readonly emit: (event: RestoreEvent) => void;
}

/** What a round has left undone. */
interface Round {
  hasChanged: boolean;
  readonly written: Set<Saved>;
  /** These may succeed by themselves, and get `--stall-after` to do so. */
  readonly troubled: Map<Saved, string>;
  /** These wait for another object. */
  readonly blocked: Map<Saved, string>;
}

export class RestoreRun {
  private readonly order: CreationOrder;
  private readonly failures: Map<Saved, string>;
  private readonly created = new Set<string>();
  private readonly restored = new Set<Saved>();
  private readonly roundsWritten = new Map<Saved, number>();
  private readonly warnings: Set<string>;
  private discovery: Discovery;
  private now: Assessment;
  private round = newRound();
  private isOutOfPatience = false;
  private lastWait?: string;
  private stopped?: StopSignal | 'timeout';
  private wake?: () => void;

  constructor(
    private readonly setup: RestoreSetup,
    private readonly prepared: PreparedRestore,
  ) {
    this.order = new CreationOrder(prepared.contents);
    this.failures = new Map([...prepared.refused].map(([saved, { message }]) => [saved, message]));
    this.warnings = new Set(prepared.plan.warnings);
    this.discovery = setup.discovery;
    this.now = this.assess(prepared.seen);
  }

  stop(cause: StopSignal | 'timeout'): void {
    this.stopped ??= cause;
    this.setup.client.abortPending();
    this.wake?.();
  }

  /** `isStale` says that the plan has been on show for a while. */
  async finish(isStale: boolean): Promise<RestoreResult> {
    const { clock, options } = this.setup;
    const startedAt = clock.now();
    const cancel =
      options.timeoutMs > 0 ? clock.at(startedAt + options.timeoutMs, () => this.stop('timeout')) : undefined;
    let ending: RestoreResult['ending'] = 'failed';
    try {
      if (isStale) await this.read();
      ending = await this.rounds();
    } catch (error) {
      if (!(error instanceof SafeDeleteError)) throw error;
      if (this.stopped) ending = this.stopped;
      else this.warn(`The cluster could not be read: ${error.message}`);
    } finally {
      cancel?.();
    }
    const { plan, contents } = this.prepared;
    const entries = contents.all.map((saved, index) => ({
      ...plan.entries[index]!,
      ...this.outcomeOf(saved),
    }));
    return {
      ...plan,
      entries,
      warnings: [...this.warnings],
      ending,
      terminating: this.terminating(),
      elapsedMs: clock.now() - startedAt,
    };
  }

  private async rounds(): Promise<RestoreResult['ending']> {
    const { clock, options } = this.setup;
    let movedAt = clock.now();
    for (let idle = 0; !this.stopped; await this.read()) {
      if (this.toDo().length === 0)
        return this.failures.size > this.prepared.refused.size ? 'failed' : 'verified';
      await this.write();
      if (this.stopped) break;
      const { hasChanged, troubled } = this.round;
      if (hasChanged) {
        [movedAt, idle] = [clock.now(), 0];
        if (this.toDo().length === 0) this.setup.emit({ type: 'verifying' });
        continue;
      }
      const terminating = this.terminating();
      if (terminating.length > 0) {
        await this.awaitEnd(terminating, troubled.size > 0);
        movedAt = clock.now();
      } else if (troubled.size === 0) return 'failed';
      else if (clock.now() - movedAt >= options.stallAfterMs && this.isOutOfPatience) {
        for (const [saved, problem] of troubled) this.fail(saved, problem);
      } else {
        this.isOutOfPatience ||= clock.now() - movedAt >= Math.min(PATIENCE_MS, options.stallAfterMs);
        const first = this.toDo().find((saved) => troubled.has(saved));
        if (first && idle >= 3) this.sayWaiting(`${objectName(first)}, since ${troubled.get(first)}`);
        await this.pause(idle++);
      }
    }
    return this.stopped;
  }

  private async write(): Promise<void> {
    const { now } = this;
    const { contents } = now;
    const round = (this.round = newRound());
    const each = (
      objects: readonly Saved[],
      write: (setup: WriteSetup, saved: Saved) => Promise<boolean>,
    ): Promise<unknown> => Promise.all(objects.map((saved) => this.attempt(saved, write)));
    const existing = (objects: Iterable<Saved>): Saved[] => [...objects].filter((saved) => now.needs(saved));

    await each(
      contents.all.filter((saved) => now.fatalOwners(saved).length > 0 || now.hasTraces(saved)),
      rescue,
    );
    await each(
      contents.all.filter((saved) => now.binding(saved)?.state === 'retain'),
      mendContents,
    );
    await each(this.liftable(), liftHold);
    await each(
      existing(contents.all).filter((saved) => now.staying(saved)),
      mendContents,
    );
    for (const rank of this.order.ranks) {
      const isMoreToCome =
        round.troubled.size > 0 ||
        this.terminating().length > 0 ||
        this.toDo().some((saved) => now.isUnfinished(saved) && !this.awaitedOwner(saved));
      const obstacleTo = this.order.obstacles(now, rank, (saved) => this.failures.has(saved), isMoreToCome);
      for (const batch of rank) {
        const ready = batch.filter((saved) => {
          if (!now.isMissing(saved) || this.failures.has(saved)) return false;
          const obstacle = obstacleTo(saved);
          if (obstacle) (obstacle.passes ? round.troubled : round.blocked).set(saved, obstacle.text);
          return !obstacle;
        });
        await each(ready, (setup, saved) => this.create(setup, saved));
        await each(existing(new Set(ready.flatMap((saved) => contents.dependentsOf(saved)))), complete);
      }
      await each(existing(contents.all), complete);
    }

    for (const saved of this.toDo()) {
      if (round.troubled.has(saved) || round.blocked.has(saved)) continue;
      const owner = this.awaitedOwner(saved);
      if (owner) round.blocked.set(saved, `its owner ${owner.kind}/${owner.name} comes first`);
      else if (now.doomed.has(saved)) round.blocked.set(saved, 'it is still terminating');
      else
        round.troubled.set(
          saved,
          volumeProblem(saved, now, this.setup.client.cluster) ??
            (now.binding(saved)
              ? 'it is not bound to its volume yet'
              : 'the server has not taken its change yet'),
        );
    }
  }

  /** An owner that this restore has yet to create. */
  private awaitedOwner(saved: Saved): OwnerReference | undefined {
    const { now } = this;
    return now.ownership(saved).awaited.find((reference) => now.isWanted(now.contents.ownerOf(reference)!));
  }

  private async create(setup: WriteSetup, saved: Saved): Promise<boolean> {
    const loss = lostData(saved, this.now);
    const object = await create(setup, saved);
    if (!object) return this.now.staying(saved) !== undefined;
    this.created.add(object.uid);
    this.setup.emit({ type: 'created', object: saved });
    this.restored.add(saved);
    if (loss && !this.prepared.plan.losses.includes(loss)) this.warn(loss);
    return true;
  }

  private async attempt(
    saved: Saved,
    write: (setup: WriteSetup, saved: Saved) => Promise<boolean>,
  ): Promise<void> {
    if (this.stopped || this.failures.has(saved)) return;
    const { round, now } = this;
    const isMending = now.staying(saved) !== undefined;
    try {
      if (!(await write({ client: this.setup.client, now, warn: (text) => this.warn(text) }, saved))) return;
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      if (this.stopped) return;
      return mayPass(error)
        ? void round.troubled.set(saved, causeOf(error, saved))
        : this.fail(saved, causeOf(error, saved));
    }
    round.hasChanged = true;
    if (isMending && !this.restored.has(saved)) {
      this.restored.add(saved);
      this.setup.emit({ type: 'mended', object: saved });
    }
    if (round.written.has(saved)) return;
    round.written.add(saved);
    this.roundsWritten.set(saved, (this.roundsWritten.get(saved) ?? 0) + 1);
  }

  /** An owner's hold stays while a dependent has a finalizer at work, or would be collected and should not be. */
  private liftable(): Saved[] {
    const { now } = this;
    const held = now.contents.all.filter((saved) => now.isHeldBack(saved));
    const needy = now.contents.all.filter((saved) => {
      const live = now.seen.live(saved);
      return (
        now.fatalOwners(saved).length > 0 || (live && isMarked(live) && ownFinalizers(live).some(isAtWork))
      );
    });
    const needed = held.length > 0 ? now.contents.above(needy) : new Set();
    // A hold may be all that still keeps a claim, and with it a volume that is not retained yet.
    const isEndangered = now.contents.all.some(
      (saved) => now.binding(saved)?.state === 'retain' && !this.failures.has(saved),
    );
    return isEndangered ? [] : held.filter((saved) => !needed.has(saved));
  }

  /** What has to be gone before anything more can be done. */
  private terminating(): ObjectRef[] {
    const { seen, doomed } = this.now;
    const toDo = this.toDo();
    const own = toDo.filter((saved) => doomed.has(saved));
    const namespaces = toDo.flatMap((saved) => seen.live(seen.namespaceOf(saved)) ?? []).filter(isMarked);
    const below = [...this.now.contents.below(own)].filter((saved) => doomed.has(saved));
    return [...new Map([...own, ...namespaces, ...below].map((ref) => [seen.live(ref)?.uid, ref])).values()];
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
    this.now = this.assess(await new Observation(client, this.discovery).read(contents));
    for (const saved of this.toDo()) {
      if ((this.roundsWritten.get(saved) ?? 0) >= MOST_ROUNDS)
        this.fail(
          saved,
          `something ${this.now.isMissing(saved) ? 'deletes it' : 'changes it back'} each time that it is restored`,
        );
    }
    for (const saved of this.restored) {
      const isDone = this.now.staying(saved) && !this.now.needs(saved) && !this.now.isSurvivor(saved);
      if (isDone) for (const warning of droppedOwners(saved, this.now)) this.warn(warning);
    }
  }

  private assess(seen: Observation): Assessment {
    const { contents, mayPatchVolumes } = this.prepared;
    return new Assessment(contents, seen, {
      mayPatchVolumes,
      created: this.created,
      isOutOfPatience: this.isOutOfPatience,
    });
  }

  private toDo(): Saved[] {
    const { now } = this;
    return now.contents.all.filter(
      (saved) => !this.failures.has(saved) && (now.isMissing(saved) || now.needs(saved)),
    );
  }

  private outcomeOf(saved: Saved): Pick<RestoredEntry, 'outcome' | 'uid' | 'problem'> {
    const { now, round } = this;
    const uid = now.staying(saved)?.uid;
    const failure = this.failures.get(saved);
    if (failure !== undefined) return { outcome: 'failed', uid, problem: failure };
    if (now.isMissing(saved) || now.needs(saved))
      return { outcome: 'pending', uid, problem: round.troubled.get(saved) ?? round.blocked.get(saved) };
    const leftOut = now.leftOut.get(saved)?.action;
    const usual: RestoreOutcome = leftOut === 'remade' ? leftOut : leftOut || !uid ? 'skipped' : 'existed';
    return { outcome: this.restored.has(saved) ? 'restored' : usual, uid };
  }

  private pause(idle: number): Promise<void> {
    const { clock } = this.setup;
    return new Promise((resolve) => {
      const cancel = clock.at(clock.now() + Math.min(PAUSE_MS.first * 2 ** idle, PAUSE_MS.most), resolve);
      this.wake = () => (cancel(), resolve());
    });
  }

  private fail(saved: Saved, message: string): void {
    this.failures.set(saved, message);
    this.setup.emit({ type: 'failed', object: saved, message });
  }

  private warn(message: string): void {
    if (!this.warnings.has(message)) this.setup.emit({ type: 'warning', message });
    this.warnings.add(message);
  }

  private sayWaiting(message: string): void {
    if (message !== this.lastWait) this.setup.emit({ type: 'waiting', message });
    this.lastWait = message;
  }
}

function newRound(): Round {
  return { hasChanged: false, written: new Set(), troubled: new Map(), blocked: new Map() };
}

/** `foregroundDeletion` only waits for the dependents. */
function isAtWork(finalizer: string): boolean {
  return finalizer !== 'foregroundDeletion';
}
