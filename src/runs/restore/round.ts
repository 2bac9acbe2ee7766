// One round of a restore: every write that one read of the cluster allows.
import { ApiError } from '../../kube/api-error.js';
import type { KubeClient } from '../../kube/client.js';
import { SafeDeleteError } from '../../model/error.js';
import { isMarked, ownFinalizers, type ObjectRef, type OwnerReference } from '../../model/object.js';
import type { Assessment } from './assessment.js';
import type { Saved } from './contents.js';
import { awaitsWebhook, causeOf, mayPass } from './failures.js';
import type { RestoreHistory } from './history.js';
import { lostData, volumeProblem } from './losses.js';
import type { CreationOrder } from './order.js';
import { complete, create, liftHold, mendContents, rescue, type WriteSetup } from './writes.js';

type RestoreWrite = (setup: WriteSetup, saved: Saved) => Promise<boolean>;

export interface RoundSetup {
  readonly client: KubeClient;
  readonly order: CreationOrder;
  readonly history: RestoreHistory;
  /** The losses that the plan has shown. */
  readonly shownLosses: readonly string[];
  readonly isStopped: () => boolean;
  readonly onWritten: (saved: Saved) => void;
}

export class Round {
  readonly written = new Set<Saved>();
  /** These may succeed by themselves, and get `--stall-after` to do so. */
  readonly troubled = new Map<Saved, string>();
  /** Then they get until the run times out. */
  isAwaitingWebhook = false;
  /** These wait for another object. */
  readonly blocked = new Map<Saved, string>();

  constructor(
    private readonly setup: RoundSetup,
    readonly now: Assessment,
  ) {}

  async write(): Promise<void> {
    const { now } = this;
    const where = (fits: (saved: Saved) => unknown): Saved[] => now.contents.all.filter(fits);
    // What is still there is made safe before any hold comes off.
    await this.each(
      where((saved) => now.fatalOwners(saved).length > 0 || now.hasTraces(saved)),
      rescue,
    );
    await this.each(
      where((saved) => now.binding(saved)?.state === 'retain'),
      mendContents,
    );
    await this.each(this.liftable(), liftHold);
    await this.each(
      where((saved) => now.staying(saved) && now.needs(saved)),
      mendContents,
    );
    for (const rank of this.setup.order.ranks) await this.createRank(rank);
    for (const saved of this.setup.history.toDo(now))
      if (!this.troubled.has(saved) && !this.blocked.has(saved)) this.explainUndone(saved);
  }

  /** What has to be gone before anything more can be done. */
  terminating(): ObjectRef[] {
    const { seen, doomed, contents } = this.now;
    const toDo = this.setup.history.toDo(this.now);
    const own = toDo.filter((saved) => doomed.has(saved));
    const namespaces = toDo.flatMap((saved) => seen.live(seen.namespaceOf(saved)) ?? []).filter(isMarked);
    const below = [...contents.below(own)].filter((saved) => doomed.has(saved));
    return [...new Map([...own, ...namespaces, ...below].map((ref) => [seen.live(ref)?.uid, ref])).values()];
  }

  private async createRank(rank: readonly Saved[][]): Promise<void> {
    const { now } = this;
    const { order, history } = this.setup;
    const hasFailed = (saved: Saved): boolean => history.failures.has(saved);
    const completeAll = (objects: Iterable<Saved>): Promise<unknown> =>
      this.each(
        [...objects].filter((saved) => now.needs(saved)),
        complete,
      );
    const isMoreToCome =
      this.troubled.size > 0 ||
      this.terminating().length > 0 ||
      history.toDo(now).some((saved) => now.isUnfinished(saved) && !this.awaitedOwner(saved));
    const obstacleTo = order.obstacles(now, rank, hasFailed, isMoreToCome);
    for (const batch of rank) {
      const ready = batch.filter((saved) => {
        if (!now.isMissing(saved) || hasFailed(saved)) return false;
        const obstacle = obstacleTo(saved);
        if (obstacle) (obstacle.passes ? this.troubled : this.blocked).set(saved, obstacle.text);
        return !obstacle;
      });
      await this.each(ready, (setup, saved) => this.create(setup, saved));
      await completeAll(new Set(ready.flatMap((saved) => now.contents.dependentsOf(saved))));
    }
    await completeAll(now.contents.all);
  }

  private async create(setup: WriteSetup, saved: Saved): Promise<boolean> {
    const { history, shownLosses } = this.setup;
    const loss = lostData(saved, this.now);
    const object = await this.now.contents.withBody(saved, (original) => create(setup, saved, original));
    if (!object) return this.now.staying(saved) !== undefined;
    history.noteCreated(saved, object);
    if (loss && !shownLosses.includes(loss)) history.warn(loss);
    return true;
  }

  private each(objects: readonly Saved[], write: RestoreWrite): Promise<unknown> {
    return Promise.all(objects.map((saved) => this.attempt(saved, write)));
  }

  private async attempt(saved: Saved, write: RestoreWrite): Promise<void> {
    const { client, history, isStopped } = this.setup;
    if (isStopped() || history.failures.has(saved)) return;
    const before = this.now.staying(saved);
    try {
      if (!(await write({ client, now: this.now, warn: (text) => history.warn(text) }, saved))) return;
    } catch (error) {
      if (!(error instanceof SafeDeleteError)) throw error;
      if (isStopped()) return;
      if (!(error instanceof ApiError)) history.fail(saved, error.message);
      else if (mayPass(error)) this.troubled.set(saved, causeOf(error, saved));
      else history.fail(saved, causeOf(error, saved));
      this.isAwaitingWebhook ||=
        this.troubled.has(saved) && awaitsWebhook(error.message, saved, this.now.contents);
      return;
    }
    if (before) history.noteMended(saved, before, this.now.staying(saved));
    if (!this.written.has(saved))
      history.roundsWritten.set(saved, (history.roundsWritten.get(saved) ?? 0) + 1);
    this.written.add(saved);
    this.setup.onWritten(saved);
  }

  /** An owner's hold stays while a dependent has a finalizer at work, or would be collected and should not be. */
  private liftable(): Saved[] {
    const { now } = this;
    const { all } = now.contents;
    const held = all.filter((saved) => now.isHeldBack(saved));
    // A hold may be all that still keeps a claim, and with it a volume that is not retained yet.
    const isEndangered = (saved: Saved): boolean =>
      now.binding(saved)?.state === 'retain' && !this.setup.history.failures.has(saved);
    if (held.length === 0 || all.some(isEndangered)) return [];
    const needsItsOwner = (saved: Saved): boolean => {
      const live = now.seen.live(saved);
      // `foregroundDeletion` only waits for the object's own dependents.
      const isFinalizing =
        live !== undefined &&
        isMarked(live) &&
        ownFinalizers(live).some((name) => name !== 'foregroundDeletion');
      return isFinalizing || now.fatalOwners(saved).length > 0;
    };
    const needed = now.contents.above(all.filter(needsItsOwner));
    return held.filter((saved) => !needed.has(saved));
  }

  /** An owner that this restore has yet to create. */
  private awaitedOwner(saved: Saved): OwnerReference | undefined {
    const { now } = this;
    return now.ownership(saved).awaited.find((reference) => now.isWanted(now.contents.ownerOf(reference)!));
  }

  private explainUndone(saved: Saved): void {
    const { now } = this;
    const owner = this.awaitedOwner(saved);
    const usual = now.binding(saved)
      ? 'it is not bound to its volume yet'
      : 'the server has not taken its change yet';
    if (owner) this.blocked.set(saved, `its owner ${owner.kind}/${owner.name} comes first`);
    else if (now.doomed.has(saved)) this.blocked.set(saved, 'it is still terminating');
    else this.troubled.set(saved, volumeProblem(saved, now, this.setup.client.cluster) ?? usual);
  }
}
