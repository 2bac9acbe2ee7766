// What makes a teardown reversible: the journal, the backup, and the volumes that `--keep-data` spares.
import { resolve } from 'node:path';
import type { PatchOptions } from '../kube/client.js';
import type { KubeObject } from '../model/object.js';
import type { RunIdentity } from '../model/run.js';
import { findEarlierBackup } from './earlier-backup.js';
import type { Stores } from './history.js';
import type { RunJournal } from './run-journal.js';
import { unsavedBefore, unsavedSince } from './unsaved.js';
import type { Result } from '../model/event.js';
import type { KeptVolume } from '../volumes/model.js';
import type { ReviewedPlan } from '../model/plan.js';
import type { PlanRequest } from '../plan/request.js';
import { retain, sparedVolumes, volumesToRetain } from '../volumes/keep-data.js';
import { keptMark, type KeptMark } from '../volumes/kept-mark.js';
import { RunBackup } from './run-backup.js';
import { titleOf, type SavablePlan } from './savable.js';
import type { Cluster } from '../cluster/cluster.js';
import type { Caller } from '../model/caller.js';
import type { Backup } from './manifest.js';
import { oncePerPlan } from './per-plan.js';
import { commandTag, idFor } from './tags.js';

export interface BackupOptions {
  readonly directory?: string;
  /** Not even the default copy. */
  readonly none?: boolean;
}

export class Safeguards {
  private readonly tag: string;
  private mark?: KeptMark;
  private backup?: RunBackup;
  private options: BackupOptions = {};
  private earlier?: Backup;
  /** By the volume's UID. */
  private readonly retained = new Map<string, KeptVolume>();

  constructor(
    private readonly cluster: Cluster,
    private readonly host: Caller & Stores,
    private readonly journal: RunJournal,
    private readonly request: PlanRequest,
  ) {
    this.tag = commandTag(request);
  }

  /** Settles which backup there will be. A run at a terminal saves a copy, and its plan says so. */
  async foresee(
    plan: SavablePlan,
    options: BackupOptions,
    isAtTerminal: boolean,
  ): Promise<Pick<ReviewedPlan, 'copy' | 'unrestorable'>> {
    const { directory, none } = (this.options = options);
    if (directory === undefined && (none || !isAtTerminal)) return {};
    this.backup = new RunBackup(this.cluster, this.host, this.tag, directory);
    const [copy, unrestorable] = await Promise.all([
      directory === undefined ? this.backup.foresee(plan) : undefined,
      import('../review/unrestorable.js').then(({ findUnrestorable }) =>
        findUnrestorable(this.cluster, plan),
      ),
    ]);
    if (copy?.impossible === undefined) return { copy, unrestorable };
    this.backup = undefined;
    return { copy };
  }

  /**
   * Writes the backup, if there is to be one, and gives the teardown's ID. `found` is the ID that the cluster has.
   * Without one, it is that of the stopped run whose backup this one builds on, or else a new one.
   */
  async save(plan: SavablePlan, found: string | undefined): Promise<string> {
    const { cluster, host, tag, backup } = this;
    const query = { plan, id: found, tag, directory: this.options.directory };
    this.earlier = backup && (await findEarlierBackup(cluster, host, query));
    const id = found ?? this.earlier?.manifest?.teardown ?? idFor(this.request.runTag, host.journals.newId());
    await backup?.write(plan, id, this.earlier);
    return id;
  }

  /** How many runs the backup that `save` found has counted. One of release 0.1.0 has counted none. */
  get runsBefore(): number | undefined {
    return this.earlier && (this.earlier.manifest?.run?.number ?? 0);
  }

  /** For a run that has saved, and then does not begin. */
  async withdraw(): Promise<void> {
    await this.backup?.withdraw();
  }

  /** Comes before the first write to a member. */
  async begin(identity: RunIdentity, plan: ReviewedPlan): Promise<void> {
    const { cluster, host, journal, backup, earlier } = this;
    const { id, number, lease } = identity;
    const isCopy = backup !== undefined && this.options.directory === undefined;
    const missing = !backup
      ? []
      : earlier?.manifest
        ? await unsavedSince(cluster, host.journals, earlier, lease && number - 1)
        : await unsavedBefore(host.journals, id, number);
    const roots =
      plan.roots.length > 0
        ? plan.roots
        : plan.members.filter(({ root }) => root).map(({ object }) => object);
    const beganAt = await journal.begin(
      {
        ...identity,
        operation: 'teardown',
        title: titleOf(plan),
        roots,
        objectCount: plan.members.length,
        hazards: plan.hazards,
        backup: backup?.directory && resolve(backup.directory),
      },
      isCopy,
    );
    journal.name(plan.members);
    await backup?.begin({ number, beganAt, lease }, missing);
    if (isCopy && earlier) await host.backups.removeCopy(earlier.directory).catch(() => {});
  }

  noteUnpinned(object: KubeObject): Promise<void> | undefined {
    return this.backup?.noteUnpinned(object);
  }

  saveLatest(object: KubeObject): Promise<void> | undefined {
    return this.backup?.saveLatest(object);
  }

  /** A user without rights on Leases leaves no other sign, so the journal has to tell this run's work from theirs. */
  noteAhead(step: 'deleting' | 'lifting', { uid }: KubeObject): Promise<void> | undefined {
    return this.backup && this.journal.noteAhead(step, uid);
  }

  afterPatch(object: KubeObject): PatchOptions['whole'] {
    return this.backup?.afterPatch(object);
  }

  /** Gives a promise until all that the plan deletes is saved, and its volumes are retained. A failure is tried again. */
  readonly protect = oncePerPlan(
    (plan: SavablePlan) => {
      for (const kept of plan.keptVolumes ?? [])
        if (kept.isRetained) this.retained.set(kept.volume.uid, kept);
      return this.unretained(plan).length > 0 || this.backup?.lacks(plan) === true;
    },
    (plan) => this.catchUp(plan),
  );

  /** `isOver` says that the teardown ends with this run. */
  async conclude(result: Result, isOver: boolean): Promise<Result> {
    await this.protect()?.catch(() => {});
    const spared =
      result.plan.keptVolumes &&
      (await sparedVolumes(
        this.cluster,
        this.request,
        [...this.retained.values()],
        this.markOf(result.plan),
      ));
    return { ...result, spared, backup: await this.backup?.close(result, isOver) };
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
