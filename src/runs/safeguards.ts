// What makes a teardown reversible: the backup, and the volumes that `--keep-data` spares.
import { SafeDeleteError } from '../model/error.js';
import type { Result } from '../model/event.js';
import type { KeptVolume } from '../volumes/model.js';
import type { Plan } from '../model/plan.js';
import type { PlanRequest } from '../plan/request.js';
import { retain, sparedVolumes, volumesToRetain } from '../volumes/keep-data.js';
import { keptMark, type KeptMark } from '../volumes/kept-mark.js';
import { RunBackup } from './run-backup.js';
import type { Stages } from '../operations/stages.js';
import { commandTag } from './tags.js';

export class Safeguards {
  private readonly tag: string;
  private mark?: KeptMark;
  private backup?: RunBackup;
  /** By the volume's UID. */
  private readonly retained = new Map<string, KeptVolume>();
  private latest?: { readonly plan: Plan; work?: Promise<void> };

  constructor(
    private readonly stages: Stages,
    private readonly request: PlanRequest,
  ) {
    this.tag = commandTag(request);
  }

  /** Gives the plan to show. A run that will be confirmed at a terminal saves a copy, and its plan says so. */
  async announce(plan: Plan): Promise<Plan> {
    const { backupDirectory, noBackup, yes } = this.stages.options;
    if (backupDirectory === undefined && (yes || noBackup)) return plan;
    this.backup = new RunBackup(this.stages, this.tag, backupDirectory);
    if (backupDirectory !== undefined) return plan;
    const copy = await this.backup.foresee(plan);
    if (copy.impossible !== undefined) this.backup = undefined;
    return { ...plan, copy };
  }

  async save(plan: Plan): Promise<void> {
    await this.backup?.write(plan);
  }

  /** For the plan that a run starts with. */
  async protectFirst(plan: Plan): Promise<void> {
    await this.protect(plan)?.catch((error: unknown) => {
      if (!(error instanceof SafeDeleteError)) throw error;
      throw new SafeDeleteError(
        error.message,
        ['Nothing was deleted. Mend that, and run the command again.'],
        error.code,
      );
    });
  }

  /** Gives a promise until all that the plan deletes is saved, and its volumes are retained. A failure is tried again. */
  protect(plan: Plan): Promise<void> | undefined {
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
      (await sparedVolumes(this.stages, this.request, [...this.retained.values()], this.markOf(result.plan)));
    return { ...result, spared, backup: await this.backup?.close(result) };
  }

  /** The first plan decides it. */
  private markOf(plan: Plan): KeptMark {
    return (this.mark ??= keptMark(this.tag, this.request.roots, plan));
  }

  private unretained(plan: Plan): KeptVolume[] {
    return plan.keptVolumes ? volumesToRetain(plan, this.markOf(plan)) : [];
  }

  private async catchUp(plan: Plan): Promise<void> {
    const volumes = this.unretained(plan);
    // The backup comes first, so that it has a volume's own policy.
    if (this.backup?.lacks(plan)) await this.backup.add(plan, []);
    await Promise.all(volumes.map((kept) => retain(this.stages, kept, this.markOf(plan))));
    for (const kept of volumes) this.retained.set(kept.volume.uid, kept);
    if (volumes.length > 0)
      await this.backup?.add(
        plan,
        volumes.map(({ volume }) => volume.name),
      );
  }
}
