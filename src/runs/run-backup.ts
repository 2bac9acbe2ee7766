// The backup of one teardown: foreseen before the prompt, written before the first delete, and added to on the way.
import { join } from 'node:path';
import pLimit from 'p-limit';
import { ApiError } from '../kube/api-error.js';
import type { WholeObject } from '../kube/client.js';
import { BACKUP_FILES, type Backup, type BackupManifest, type OpenBackup } from './manifest.js';
import { hasOwnFinalizer } from '../model/body.js';
import { allOnceSettled } from '../model/collections.js';
import { messageOf, SafeDeleteError } from '../model/error.js';
import type { Result } from '../model/event.js';
import { kubectl } from '../model/kubectl.js';
import { isMarked, nameKey, scopeKey, type KubeObject, type OwnerReference } from '../model/object.js';
import type { CopyOutlook } from '../model/plan.js';
import { count } from '../model/words.js';
import { identifyCluster } from '../cluster/identity.js';
import { batched } from './batch.js';
import { EditFollower } from './edit-follower.js';
import { isGoing, isWorthSaving } from './edits.js';
import type { Stores } from './history.js';
import { keptAtRisk, withDetached } from './kept-objects.js';
import { isMadeByFinalizer } from './made-by-finalizer.js';
import {
  describeOutdated,
  describeRestless,
  describeTooLate,
  describeUnlisted,
  describeUnread,
} from './missing-text.js';
import { objectsOf, titleOf, withProtections, type SavablePlan } from './savable.js';
import { sample, SavedObjects, type Unread } from './saved-objects.js';
import type { Cluster } from '../cluster/cluster.js';
import type { Caller } from '../model/caller.js';

interface Written {
  readonly files: OpenBackup;
  readonly saved: SavedObjects;
  readonly edits: EditFollower;
  manifest: BackupManifest;
}

export class RunBackup {
  /** The UIDs of what is saved, or known to be missing. */
  private readonly handled = new Set<string>();
  /** The `nameKey`s of those. */
  private readonly names = new Set<string>();
  /** The `scopeKey`s of what the prompt said would be missing. */
  private announced = new Set<string>();
  /** What `foresee` has read, until there is a file for it. */
  private samples: WholeObject[] = [];
  private readonly tooLate: KubeObject[] = [];
  private readonly unpinned = new Set<string>();
  private readonly inTurn = pLimit(1);
  private written?: Written;

  private readonly saveAgain = batched<string, Unread[]>(this.inTurn, async (uids) => {
    const { saved, edits } = this.written!;
    const unread = await saved.save(uids.flatMap((uid) => this.cluster.inventory.get(uid) ?? []));
    if (saved.uncommitted.size + edits.outdated().length > 0) await this.commit();
    return unread;
  });

  /** Without a `place` it is the default copy. */
  constructor(
    private readonly cluster: Cluster,
    private readonly host: Caller & Stores,
    private readonly tag: string,
    private readonly place?: string,
  ) {}

  get directory(): string | undefined {
    return this.written?.files.directory;
  }

  async foresee(plan: SavablePlan): Promise<CopyOutlook> {
    const impossible = await this.host.backups.whyNoCopy();
    if (impossible !== undefined) return { impossible, hasSecrets: false, missing: [] };
    const { wholes, unread } = await sample(this.cluster, objectsOf(plan));
    this.samples = wholes;
    this.announced = new Set(unread.map(({ objects }) => scopeKey(objects[0]!)));
    const hasSecrets = [...wholes.map(({ object }) => object), ...keptAtRisk(plan)].some(
      ({ type }) => type.kind === 'Secret',
    );
    return { hasSecrets, missing: [...unread.map(describeUnread), ...describeUnlisted(plan)] };
  }

  /** It has all that is in the `earlier` backup of the same teardown too. */
  async write(plan: SavablePlan, id: string, earlier: Backup | undefined): Promise<void> {
    const { host, cluster, place } = this;
    const [objects, kept] = [objectsOf(plan), keptAtRisk(plan)];
    const before = earlier?.manifest;
    let files: OpenBackup | undefined;
    try {
      const of = { ...(await identifyCluster(cluster)), title: before?.title ?? titleOf(plan) };
      const waves = new Map(plan.members.map(({ object, wave }) => [object.uid, wave]));
      files = await host.backups.open(of, place === undefined ? undefined : { directory: place, waves });
      const saved = new SavedObjects(cluster, files);
      if (earlier) await carryOver(saved, earlier, plan);
      const arrivals = earlier ? objects.filter(({ uid }) => !saved.outline(uid)) : [];
      const uids = new Set(objects.map(({ uid }) => uid));
      for (const whole of this.samples.splice(0)) if (uids.has(whole.object.uid)) saved.take(whole);
      // This tool does not delete the kept, so one that cannot be read is no reason to stop.
      const [unread] = await allOnceSettled([saved.save(objects), saved.save(kept)]);
      const unexpected = this.unannounced(unread!);
      if (unexpected) throw new Error(describeUnread(unexpected));
      const manifest: BackupManifest = {
        ...of,
        savedAt: (place === undefined && before?.savedAt) || host.journals.now(),
        teardown: id,
        tag: this.tag,
        unfinished: true,
        missing: [
          ...new Set([...(before?.missing ?? []), ...unread!.map(describeUnread), ...describeUnlisted(plan)]),
        ],
        detached: withDetached(before?.detached ?? [], plan),
        keptVolumes: before?.keptVolumes ?? [],
        protections: withProtections(before?.protections, plan),
        madeByFinalizers: [
          ...(before?.madeByFinalizers ?? []),
          ...(await this.madeByFinalizers(arrivals, plan, saved)),
        ],
      };
      const edits = new EditFollower(
        cluster.clock,
        saved,
        async (uid) => void (await this.saveAgain(uid)),
        (object) => this.noteUnsavedGone(object),
      );
      this.written = { files, saved, edits, manifest };
      await this.commit();
      this.noteHandled([...objects, ...kept]);
      this.follow([...objects, ...kept]);
      if (place === undefined) return;
      host.note(`Backed up ${count(saved.size, 'object')} to ${files.directory}.`);
      host.note('The data in volumes, and cloud resources, are not in the backup.');
    } catch (error) {
      this.written = undefined;
      await files?.discard().catch(() => {});
      throw this.failure(error);
    }
  }

  /** For a run that does not begin after all. A backup that the user asked for stays. */
  async withdraw(): Promise<void> {
    await this.stopFollowing();
    if (this.place === undefined) await this.written?.files.discard().catch(() => {});
    this.written = undefined;
  }

  /** `missing` is what earlier runs deleted and did not save here. */
  begin(run: BackupManifest['run'], missing: readonly string[]): Promise<void> {
    return this.inTurn(() => this.commit((before) => ({ run, missing: [...before.missing, ...missing] })));
  }

  /** Whether a later plan deletes or detaches an object that is not in the backup. */
  lacks(plan: SavablePlan): boolean {
    const { detached = [], protections } = this.written?.manifest ?? {};
    return (
      objectsOf(plan).some(({ uid }) => !this.handled.has(uid)) ||
      withDetached(detached, plan) !== detached ||
      withProtections(protections, plan) !== protections
    );
  }

  async add(plan: SavablePlan, keptVolumes: readonly string[]): Promise<void> {
    if (!this.written) return;
    await this.inTurn(() => this.addLate(plan, keptVolumes)).catch((error: unknown) => {
      throw notAdded('What is new', error);
    });
  }

  /** Gives a promise until the backup has the object as it is about to be deleted. */
  saveLatest(object: KubeObject): Promise<void> | undefined {
    const { saved } = this.written ?? {};
    const { uid } = object;
    if (!saved?.outline(uid) || isGoing(object)) return undefined;
    if (saved.hasContentOf(object) && !saved.uncommitted.has(uid)) return undefined;
    return this.saveAgain(uid)
      .then((unread) => {
        const failure = unread.find(({ objects }) => objects.some((one) => one.uid === uid));
        if (failure) throw failure.error;
      })
      .catch((error: unknown) => Promise.reject(notAdded('Its latest version', error)));
  }

  /**
   * For a delete that is pinned to the UID alone. Without a generation, nothing tells whether the object's last changes
   * were edits. Gives a promise until the backup says so.
   */
  noteUnpinned(object: KubeObject): Promise<void> | undefined {
    const isSure = object.generation !== undefined || isGoing(object) || !isWorthSaving(object);
    if (!this.written || isSure || this.unpinned.has(object.uid)) return undefined;
    this.unpinned.add(object.uid);
    return this.inTurn(() =>
      this.commit(({ missing }) => ({ missing: [...missing, describeRestless(object)] })),
    );
  }

  /** Gives a function for the answer to a patch, which spares a read of the version that the patch makes. */
  afterPatch(object: KubeObject): ((whole: WholeObject) => void) | undefined {
    const { saved } = this.written ?? {};
    if (!saved?.outline(object.uid) || isGoing(object)) return undefined;
    return (whole) => {
      try {
        saved.take(whole);
      } catch {
        // The patch has worked all the same. The delete finds the version missing, and reports why.
      }
      if (saved.uncommitted.has(object.uid)) this.saveAgain(object.uid).catch(() => {});
    };
  }

  async close({ plan }: Result, isOver: boolean): Promise<Result['backup']> {
    if (!this.written) return undefined;
    await this.stopFollowing();
    await this.commit(() => ({ unfinished: !isOver })).catch((error: unknown) =>
      this.host.warn(`Warning: the end of the run could not be added to the backup: ${messageOf(error)}`),
    );
    const { directory } = this.written.files;
    // The directory itself stands for the newest backup in it, which may be another one by then.
    const path = directory === this.place ? join(directory, BACKUP_FILES.manifest) : directory;
    const flag = this.place === undefined ? '--undo' : `--restore=${path}`;
    return { directory, command: kubectl(plan.cluster, undefined, 'safe-delete', flag) };
  }

  private async addLate(plan: SavablePlan, keptVolumes: readonly string[]): Promise<void> {
    const { saved } = this.written!;
    const late = objectsOf(plan).filter(({ uid }) => !this.handled.has(uid));
    const kept = keptAtRisk(plan).filter(({ uid }) => !this.handled.has(uid));
    const [unread] = await allOnceSettled([saved.save(late), saved.save(kept)]);
    const unexpected = this.unannounced(unread!);
    if (unexpected)
      throw new ApiError(describeUnread(unexpected), (unexpected.error as Partial<ApiError>).status ?? 0);
    const made = await this.madeByFinalizers([...late, ...kept], plan, saved);
    const excused = new Set([...made, ...unread!.flatMap(({ objects }) => objects.map(({ uid }) => uid))]);
    const tooLate = late.filter(
      (one) =>
        !saved.outline(one.uid) &&
        !excused.has(one.uid) &&
        !this.names.has(nameKey(one)) &&
        isWorthSaving(one),
    );
    await this.commit((before) => ({
      missing: [...before.missing, ...unread!.map(describeUnread), ...tooLate.map(describeTooLate)],
      detached: withDetached(before.detached, plan),
      protections: withProtections(before.protections, plan),
      keptVolumes: [...new Set([...before.keptVolumes, ...keptVolumes])],
      madeByFinalizers: [...before.madeByFinalizers, ...made],
    }));
    this.noteHandled([...late, ...kept]);
    this.follow([...late, ...kept]);
  }

  /** The collector may take a late dependent before any plan has it. */
  private noteUnsavedGone(object: KubeObject): void {
    const { saved } = this.written!;
    const isGoing = ({ uid }: OwnerReference): boolean => {
      const owner = this.cluster.inventory.get(uid);
      return saved.outline(uid) !== undefined && (!owner || isMarked(owner));
    };
    // Otherwise its owner's finalizer may have made it, and deleted it again.
    const isCollected = ({ uid }: OwnerReference): boolean => !hasOwnFinalizer(saved.outline(uid));
    const { owners } = object;
    const isNews = !this.handled.has(object.uid) && !this.names.has(nameKey(object)) && isWorthSaving(object);
    if (isNews && owners.length > 0 && owners.every((one) => isGoing(one) && isCollected(one)))
      this.tooLate.push(object);
  }

  private async commit(change?: (before: BackupManifest) => Partial<BackupManifest>): Promise<void> {
    const written = this.written!;
    const { files, saved, edits } = written;
    const manifest = { ...written.manifest, ...change?.(written.manifest) };
    // A read that was under way may have brought it after all.
    const tooLate = this.tooLate
      .filter(({ uid }) => !this.handled.has(uid) && !saved.outline(uid))
      .map(describeTooLate);
    const outdated = edits.outdated().map(describeOutdated);
    await saved.committing(
      files.commit({
        ...manifest,
        missing: [...new Set([...manifest.missing, ...outdated, ...tooLate])],
      }),
    );
    written.manifest = manifest;
  }

  /** These may have changed while they were being saved. */
  private follow(objects: readonly KubeObject[]): void {
    const { inventory } = this.cluster;
    const { edits } = this.written!;
    inventory.listeners.add(edits);
    for (const object of objects) {
      const current = inventory.get(object.uid);
      if (current && current !== object) edits.changed(current, object);
    }
  }

  private async stopFollowing(): Promise<void> {
    if (!this.written) return;
    this.cluster.inventory.listeners.delete(this.written.edits);
    this.written.edits.stop();
    await this.inTurn(() => {});
  }

  private noteHandled(objects: readonly KubeObject[]): void {
    for (const object of objects) {
      this.handled.add(object.uid);
      this.names.add(nameKey(object));
    }
  }

  private unannounced(unread: readonly Unread[]): Unread | undefined {
    return unread.find(({ objects }) => !this.announced.has(scopeKey(objects[0]!)));
  }

  /** Gives the UIDs of those that the finalizer of an owner made, or that of a member which leads them. */
  private async madeByFinalizers(
    arrivals: readonly KubeObject[],
    { members }: SavablePlan,
    objects: SavedObjects,
  ): Promise<string[]> {
    const { client, inventory } = this.cluster;
    const leaders = new Map(members.map(({ object, leaders }) => [object.uid, leaders]));
    const makersOf = ({ uid, owners }: KubeObject): string[] => [
      ...owners.map((owner) => owner.uid),
      ...(leaders.get(uid) ?? []),
    ];
    const isAfterMark = async (object: KubeObject, uid: string): Promise<boolean> => {
      const saved = objects.outline(uid);
      if (!hasOwnFinalizer(saved)) return false;
      const known = inventory.get(uid);
      // The news of an arrival can overtake the news of its owner's mark.
      const owner = known && !isMarked(known) ? await client.get(known) : known;
      return isMadeByFinalizer(object, { saved, seen: owner?.uid === uid ? owner : undefined }, true);
    };
    const verdicts = await Promise.all(
      arrivals.map((object) => Promise.all(makersOf(object).map((uid) => isAfterMark(object, uid)))),
    );
    return arrivals.filter((_, index) => verdicts[index]!.includes(true)).map(({ uid }) => uid);
  }

  private failure(error: unknown): SafeDeleteError {
    return this.place === undefined
      ? new SafeDeleteError(
          `No copy could be saved: ${messageOf(error)}`,
          [
            'Nothing was deleted. Run the command again, or go without a copy:',
            this.host.rerun({ add: ['--no-backup'] }),
          ],
          'backup-failed',
        )
      : new SafeDeleteError(
          `The backup to ${this.place} failed: ${messageOf(error)}`,
          [
            'Nothing was deleted. --backup needs a directory that you can write to, and the right to get every member.',
          ],
          'backup-failed',
        );
  }
}

/**
 * Of two objects with one name a restore takes the first. So a root that is new goes before its namesake, since the user
 * has named it, and so does whatever a restore has brought back since.
 */
async function carryOver(saved: SavedObjects, earlier: Backup, { members }: SavablePlan): Promise<void> {
  const known = new Set(earlier.objects.map(({ uid }) => uid));
  const wasRestored = earlier.manifest?.unfinished === false;
  const fresh = members.filter(({ root, object }) => (root || wasRestored) && !known.has(object.uid));
  await saved.save(fresh.map(({ object }) => object));
  for (const stored of earlier.objects) await saved.carry(stored);
}

function notAdded(what: string, error: unknown): ApiError {
  const message = `${what} could not be added to the backup: ${messageOf(error)}`;
  return new ApiError(message, error instanceof ApiError ? error.status : 400);
}
