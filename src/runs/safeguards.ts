// What makes a teardown reversible: the backup, and the volumes that `--keep-data` spares.
import type { Result } from '../model/event.js';
import type { KeptVolume } from '../volumes/model.js';
import type { CopyOutlook } from '../model/plan.js';
import type { PlanRequest } from '../plan/request.js';
import { retain, sparedVolumes, volumesToRetain } from '../volumes/keep-data.js';
import { keptMark, type KeptMark } from '../volumes/kept-mark.js';
import { RunBackup, type SavablePlan } from './run-backup.js';
import type { Cluster } from '../cluster/cluster.js';
import type { Caller } from '../model/caller.js';
import type { BackupStore } from './manifest.js';
import { commandTag } from './tags.js';

export interface BackupOptions {
  readonly directory?: string;
  /** Not even the default copy. */
  readonly none?: boolean;
}

export class Safeguards {
  private readonly tag: string;
  private mark?: KeptMark;
  private backup?: RunBackup;
  /** By the volume's UID. */
  private readonly retained = new Map<string, KeptVolume>();
  private latest?: { readonly plan: SavablePlan; work?: Promise<void> };

  constructor(
    private readonly cluster: Cluster,
    private readonly caller: Caller,
    private readonly backups: BackupStore,
    private readonly request: PlanRequest,
  ) {
    this.tag = commandTag(request);
  }

  /** Settles which backup there will be. A run that is confirmed at a terminal saves a copy, and its plan says so. */
  async foresee(
    plan: SavablePlan,
    { directory, none }: BackupOptions,
    isAsked: boolean,
  ): Promise<CopyOutlook | undefined> {
    if (directory === undefined && (none || !isAsked)) return undefined;
    this.backup = new RunBackup(this.cluster, this.caller, this.backups, this.tag, directory);
    if (directory !== undefined) return undefined;
    const copy = await this.backup.foresee(plan);
    if (copy.impossible !== undefined) this.backup = undefined;
    return copy;
  }

  async save(plan: SavablePlan): Promise<void> {
    await this.backup?.write(plan);
  }

  /** Gives a promise until all that the plan deletes is saved, and its volumes are retained. A failure is tried again. */
  protect(plan: SavablePlan): Promise<void> | undefined {
    const earlier = this.latest;
    if (earlier?.plan === plan) return earlier.work;
    const latest: NonNullable<typeof earlier> = { plan };
    this.latest = latest;
    for (const kept of plan.keptVolumes ?? []) if (kept.isRetained) this.retained.set(kept.volume.uid, kept);
    if (!earlier?.work && this.unretained(plan).length === 0 && !this.backup?.lacks(plan)) return undefined;
    const work = async (): Promise<void> => {
      // If that fails, so does this. Otherwise each plan would queue up its own series of retries.
      await earlier?.work;
      await this.catchUp(plan);
    };
    return (latest.work = work().then(
      () => (latest.work = undefined),
      (error: unknown) => {
        if (this.latest === latest) this.latest = undefined;
        throw error;
      },
    ));
  }

  async conclude(result: Result): Promise<Result> {
    await this.latest?.work?.catch(() => {});
    const spared =
      result.plan.keptVolumes &&
      (await sparedVolumes(
        this.cluster,
        this.request,
        [...this.retained.values()],
        this.markOf(result.plan),
      ));
    return { ...result, spared, backup: await this.backup?.close(result) };
  }

  /** The first plan decides it. */
  private markOf(plan: SavablePlan): KeptMark {
    return (this.mark ??= keptMark(this.tag, this.request.roots, plan));
  }

  private unretained(plan: SavablePlan): KeptVolume[] {
    return plan.keptVolumes ? volumesToRetain(plan, this.markOf(plan)) : [];
  }

  private async catchUp(plan: SavablePlan): Promise<void> {
    const volumes = this.unretained(plan);
    // The backup comes first, so that it has a volume's own policy.
    if (this.backup?.lacks(plan)) await this.backup.add(plan, []);
    const outcomes = await Promise.allSettled(
      volumes.map((kept) => retain(this.cluster, kept, this.markOf(plan))),
    );
    const done = volumes.filter((_, index) => outcomes[index]!.status === 'fulfilled');
    for (const kept of done) this.retained.set(kept.volume.uid, kept);
    const names = done.map(({ volume }) => volume.name);
    if (names.length > 0) await this.backup?.add(plan, names);
    for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
  }
}
