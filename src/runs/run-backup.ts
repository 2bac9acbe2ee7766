// The backup of one teardown: foreseen before the prompt, written before the first delete, and added to on the way.
import { ApiError } from '../kube/api-error.js';
import type { Backup, BackupManifest, BackupStore, ClusterIdentity, OpenBackup } from './manifest.js';
import { backupTitle, isHelmRecord, objectsToSave } from '../helm/saving.js';
import { hasOwnFinalizer, metadataText } from '../model/body.js';
import { uniqueBy } from '../model/collections.js';
import { messageOf, SafeDeleteError } from '../model/error.js';
import type { Result } from '../model/event.js';
import { kubectl } from '../model/kubectl.js';
import {
  field,
  isContainer,
  isMarked,
  objectName,
  type JsonObject,
  type KubeObject,
} from '../model/object.js';
import type { CopyOutlook, Plan, ReviewedPlan } from '../model/plan.js';
import { isUnread } from '../verdict/verdict.js';
import { count, number, someOf } from '../model/words.js';
import { placeText } from '../ui/words.js';
import { identifyCluster } from '../cluster/identity.js';
import { keptAtRisk, withDetached } from './kept-objects.js';
import { isMadeByFinalizer } from './made-by-finalizer.js';
import { MemberBodies, type Unread } from './member-bodies.js';
import { readBody } from './stored-object.js';
import type { Cluster } from '../cluster/cluster.js';
import type { Caller } from '../model/caller.js';

/** A plan that is made during a run has no review, and so nothing of a release. */
export type SavablePlan = Plan & Pick<ReviewedPlan, 'helm'>;

export class RunBackup {
  private readonly bodies: MemberBodies;
  /** The UIDs of what is saved, or known to be missing. */
  private readonly handled = new Set<string>();
  /** The types that the prompt said would be missing. */
  private readonly announced = new Set<string>();
  private written?: { readonly files: OpenBackup; manifest: BackupManifest };

  /** Without a directory it is the default copy. */
  constructor(
    private readonly cluster: Cluster,
    private readonly caller: Caller,
    private readonly backups: BackupStore,
    private readonly tag: string,
    private readonly directory?: string,
  ) {
    this.bodies = new MemberBodies(cluster.client);
  }

  /** Reads every member into memory, which is the only way to know that it can be read. */
  async foresee(plan: SavablePlan): Promise<CopyOutlook> {
    const impossible = await this.backups.whyNoCopy();
    if (impossible !== undefined) return { impossible, hasSecrets: false, missing: [] };
    const objects = objectsOf(plan);
    const unread = await this.bodies.update(objects);
    for (const { objects: alike } of unread) this.announced.add(kindAndPlace(alike[0]!));
    const hasSecrets =
      objects.some((object) => isSecret(object) && this.bodies.get(object.uid)) ||
      keptAtRisk(plan).some(isSecret);
    return { hasSecrets, missing: [...unread.map(describe), ...unlisted(plan)] };
  }

  async write(plan: SavablePlan): Promise<void> {
    const { backups, caller } = this;
    const [objects, kept] = [objectsOf(plan), keptAtRisk(plan)];
    try {
      const [unread, cluster] = await Promise.all([
        this.bodies.update(objects),
        identifyCluster(this.cluster),
        // This tool does not delete these, so one that cannot be read is no reason to stop.
        this.bodies.update(kept),
      ]);
      const unexpected = this.unannounced(unread);
      if (unexpected) throw new Error(describe(unexpected));
      const earlier = await this.earlierBackup(plan, this.directory ?? cluster);
      const before = earlier?.manifest;
      const bodies = combined(earlier?.bodies ?? [], this.bodies.of([...objects, ...kept]), plan);
      const manifest: BackupManifest = {
        ...cluster,
        savedAt: new Date().toISOString(),
        title: before?.title ?? titleOf(plan),
        tag: this.tag,
        unfinished: true,
        missing: [...new Set([...(before?.missing ?? []), ...unread.map(describe), ...unlisted(plan)])],
        detached: withDetached(before?.detached ?? [], plan),
        keptVolumes: before?.keptVolumes ?? [],
        madeByFinalizers: [
          ...(before?.madeByFinalizers ?? []),
          ...(earlier ? await this.arrivalsSince(earlier, plan) : []),
        ],
      };
      this.written = { files: await backups.write(manifest, bodies, this.directory), manifest };
      for (const { uid } of [...objects, ...kept]) this.handled.add(uid);
      if (this.directory === undefined) return earlier && (await backups.removeCopy(earlier.directory));
      caller.note(`Backed up ${count(bodies.length, 'object')} to ${this.written.files.directory}.`);
      caller.note('The data in volumes, and cloud resources, are not in the backup.');
    } catch (error) {
      throw this.failure(error);
    }
  }

  /** Whether a later plan deletes or detaches an object that is not in the backup. */
  lacks(plan: SavablePlan): boolean {
    const { detached = [] } = this.written?.manifest ?? {};
    return (
      objectsOf(plan).some(({ uid }) => !this.handled.has(uid)) || withDetached(detached, plan) !== detached
    );
  }

  async add(plan: SavablePlan, keptVolumes: readonly string[]): Promise<void> {
    if (!this.written) return;
    const { files, manifest: before } = this.written;
    const late = objectsOf(plan).filter(({ uid }) => !this.handled.has(uid));
    const kept = keptAtRisk(plan).filter(({ uid }) => !this.handled.has(uid));
    try {
      const [unread, madeByFinalizers] = await Promise.all([
        this.bodies.update(late),
        this.madeByFinalizers([...late, ...kept], (uid) => this.bodies.get(uid)),
        this.bodies.update(kept),
      ]);
      const unexpected = this.unannounced(unread);
      if (unexpected)
        throw new ApiError(describe(unexpected), (unexpected.error as Partial<ApiError>).status ?? 0);
      const manifest = {
        ...before,
        missing: [...before.missing, ...unread.map(describe)],
        detached: withDetached(before.detached, plan),
        keptVolumes: [...new Set([...before.keptVolumes, ...keptVolumes])],
        madeByFinalizers: [...before.madeByFinalizers, ...madeByFinalizers],
      };
      await files.add(manifest, this.bodies.of([...late, ...kept]));
      this.written.manifest = manifest;
    } catch (error) {
      const message = `What is new since the backup could not be added to it: ${messageOf(error)}`;
      throw new ApiError(message, error instanceof ApiError ? error.status : 400);
    }
    for (const { uid } of [...late, ...kept]) this.handled.add(uid);
  }

  async close({ ending, plan }: Result): Promise<Result['backup']> {
    if (!this.written) return undefined;
    const { files, manifest } = this.written;
    // The backup is whole without this, which only keeps a later run from building on it.
    await files.add({ ...manifest, unfinished: ending !== 'verified' }, []).catch(() => {});
    const flag = this.directory === undefined ? '--undo' : `--restore=${files.directory}`;
    return { directory: files.directory, command: kubectl(plan.cluster, undefined, 'safe-delete', flag) };
  }

  private unannounced(unread: readonly Unread[]): Unread | undefined {
    return unread.find(({ objects }) => !this.announced.has(kindAndPlace(objects[0]!)));
  }

  /** A run that carries on has only the members that are left, and an undo has to bring back all of them. */
  private async earlierBackup(
    { roots }: SavablePlan,
    where: ClusterIdentity | string,
  ): Promise<(Backup & { bodies: JsonObject[] }) | undefined> {
    const { backups } = this;
    const last = (await backups.list(where)).find(({ manifest }) => manifest?.tag === this.tag);
    const earlier = last?.manifest?.unfinished
      ? await backups.read(last.directory).catch(() => undefined)
      : undefined;
    const uids = new Set(earlier?.objects.map(({ uid }) => uid));
    const areNew = roots.length > 0 && roots.every(({ gone, uid }) => !gone && !uids.has(uid));
    if (areNew || !earlier) return undefined;
    const bodies = [];
    for (const object of earlier.objects) bodies.push(await readBody(object));
    return { ...earlier, bodies };
  }

  private arrivalsSince(earlier: Backup, { members }: SavablePlan): Promise<string[]> {
    const saved = new Map(earlier.objects.map(({ uid, outline }) => [uid, outline]));
    const arrivals = members.map(({ object }) => object).filter(({ uid }) => !saved.has(uid));
    return this.madeByFinalizers(arrivals, (uid) => saved.get(uid));
  }

  /** Gives the UIDs of those that an owner's finalizer made. */
  private async madeByFinalizers(
    arrivals: readonly KubeObject[],
    savedBody: (uid: string) => JsonObject | undefined,
  ): Promise<string[]> {
    const { client, inventory } = this.cluster;
    const isAfterMark = async (object: KubeObject, uid: string): Promise<boolean> => {
      const saved = savedBody(uid);
      if (!hasOwnFinalizer(saved)) return false;
      const known = inventory.get(uid);
      // The news of an arrival can overtake the news of its owner's mark.
      const owner = known && !isMarked(known) ? await client.get(known) : known;
      return isMadeByFinalizer(object, { saved, seen: owner?.uid === uid ? owner : undefined }, true);
    };
    const verdicts = await Promise.all(
      arrivals.map((object) => Promise.all(object.owners.map(({ uid }) => isAfterMark(object, uid)))),
    );
    return arrivals.filter((_, index) => verdicts[index]!.includes(true)).map(({ uid }) => uid);
  }

  private failure(error: unknown): SafeDeleteError {
    return this.directory === undefined
      ? new SafeDeleteError(
          `No copy could be saved: ${messageOf(error)}`,
          [
            'Nothing was deleted. Run the command again, or go without a copy:',
            this.caller.rerun({ add: ['--no-backup'] }),
          ],
          'backup-failed',
        )
      : new SafeDeleteError(
          `The backup to ${this.directory} failed: ${messageOf(error)}`,
          [
            'Nothing was deleted. --backup needs a directory that you can write to, and the right to get every member.',
          ],
          'backup-failed',
        );
  }
}

/** In the order of deletion. */
function objectsOf({ members, helm }: SavablePlan): KubeObject[] {
  const inOrder = members.toSorted((a, b) => a.wave - b.wave).map(({ object }) => object);
  return uniqueBy([...inOrder, ...(helm ? objectsToSave(helm) : [])], ({ uid }) => uid);
}

/**
 * What the earlier run has begun to delete, or has marked as uninstalling, is taken as that run found it. Of two objects
 * with one name a restore takes the first, so a root that is new goes before its namesake: the user has named it.
 */
function combined(
  earlier: readonly JsonObject[],
  present: readonly JsonObject[],
  { roots }: SavablePlan,
): JsonObject[] {
  const byUid = new Map(earlier.map((body, index) => [metadataText(body, 'uid') || index, body]));
  const rootUids = new Set(earlier.length > 0 ? roots.map(({ uid }) => uid) : []);
  const newRoots: JsonObject[] = [];
  const others: JsonObject[] = [];
  for (const body of present) {
    const uid = metadataText(body, 'uid');
    const saved = byUid.get(uid);
    if (!saved || saved.kind !== body.kind) (rootUids.has(uid) ? newRoots : others).push(body);
    else if (!field(body, 'metadata', 'deletionTimestamp') && !isHelmRecord(body)) byUid.set(uid, body);
  }
  return [...newRoots, ...byUid.values(), ...others];
}

function isSecret({ type }: KubeObject): boolean {
  return type.kind === 'Secret';
}

function titleOf({ helm, roots, members }: SavablePlan): string {
  if (helm) return backupTitle(helm);
  const [first, ...rest] = roots.length > 0 ? roots : members.map(({ object }) => object);
  return first
    ? `${objectName(first)}${placeText(first, undefined)}${rest.length > 0 ? ` and ${number(rest.length)} more` : ''}`
    : '';
}

function kindAndPlace(object: KubeObject): string {
  return `${object.type.kind}${placeText(object, undefined)}`;
}

function describe({ objects, error }: Unread): string {
  return `${someOf(objects.map(objectName), 60)}${placeText(objects[0]!, undefined)} could not be read: ${messageOf(error)}`;
}

/**
 * The cluster deletes what cannot be listed along with its Namespace or its owner, and unsaved. Most users may not list
 * every type, so a lack of rights is only worth saying where a Namespace or a CRD goes.
 */
function unlisted({ hazards, gaps, members }: SavablePlan): string[] {
  const takesAll = members.some(({ object }) => isContainer(object));
  const spots = [...hazards, ...gaps.filter(isUnread)].flatMap(({ spot, hides }) =>
    spot && hides === 'dependents' && (takesAll || !spot.forbidden) ? spot : [],
  );
  const subjects = [...new Set(spots.map(({ subject }) => subject))];
  return subjects.length > 0 ? [`any ${someOf(subjects, 60, 'type')}, which could not be listed`] : [];
}
