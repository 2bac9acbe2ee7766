// Puts objects into a backup, and knows which version of each it has. No body stays in memory.
import { backupForm, readAlike } from '../cluster/bodies.js';
import type { Cluster } from '../cluster/cluster.js';
import { isHelmRecord } from '../helm/saving.js';
import type { WholeObject } from '../kube/client.js';
import { ownersOf } from '../model/body.js';
import { groupBy, uniqueBy } from '../model/collections.js';
import { isMarked, scopeKey, type JsonObject, type KubeObject } from '../model/object.js';
import { contentDigest, mayDiffer, isGoing } from './edits.js';
import type { OpenBackup } from './manifest.js';
import { outlineOf } from './outline.js';
import { readBody, type StoredObject } from './stored-object.js';

export interface Unread {
  /** All of one type and namespace. */
  readonly objects: readonly KubeObject[];
  readonly error: unknown;
}

interface Version {
  readonly resourceVersion: string;
  readonly outline: JsonObject;
  /** These two are absent for what an earlier run saved. */
  readonly object?: KubeObject;
  readonly digest?: string;
  /** An uninstall changes a Helm record before it deletes it, and an undo needs it as it was. */
  readonly isFinal: boolean;
}

/** Reads whole objects, Secrets' data included, and gives those that could not be read. A failure of `take` is thrown. */
async function readWhole(
  { client }: Pick<Cluster, 'client'>,
  objects: readonly KubeObject[],
  take: (whole: WholeObject) => void,
): Promise<Unread[]> {
  const uids = new Set(objects.map(({ uid }) => uid));
  const failures: unknown[] = [];
  const found = (whole: WholeObject): void => {
    try {
      if (uids.has(whole.object.uid)) take(whole);
    } catch (error) {
      failures.push(error);
      throw error;
    }
  };
  const unread = await Promise.all(
    [...groupBy(objects, scopeKey).values()].map((alike) =>
      readAlike(backupForm(client), alike, found, { eitherVerb: true }).then(
        () => [],
        (error: unknown) => [{ objects: alike, error }],
      ),
    ),
  );
  if (failures.length > 0) throw failures[0];
  return unread.flat();
}

/** Reads one object of each type and namespace, which is the only way to know that they can be read. */
export async function sample(
  cluster: Cluster,
  objects: readonly KubeObject[],
): Promise<{ wholes: WholeObject[]; unread: Unread[] }> {
  const alike = groupBy(objects, scopeKey);
  const wholes: WholeObject[] = [];
  const failed = await readWhole(cluster, uniqueBy(objects, scopeKey), (whole) => wholes.push(whole));
  const unread = failed.map(({ objects: tried, error }) => ({
    objects: alike.get(scopeKey(tried[0]!))!,
    error,
  }));
  return { wholes, unread };
}

export class SavedObjects {
  /** By UID: the lines that no commit has covered yet. */
  readonly uncommitted = new Map<string, object>();
  private readonly versions = new Map<string, Version>();

  constructor(
    private readonly cluster: Cluster,
    private readonly files: OpenBackup,
  ) {}

  get size(): number {
    return this.versions.size;
  }

  /** Absent for an object that is not saved. */
  outline(uid: string): JsonObject | undefined {
    return this.versions.get(uid)?.outline;
  }

  /** Whether it has the object at this version, or at a later one. */
  has({ uid, resourceVersion }: KubeObject): boolean {
    const version = this.versions.get(uid);
    if (!version) return false;
    const { isFinal, resourceVersion: saved } = version;
    return isFinal || saved === resourceVersion || Number(saved) > Number(resourceVersion);
  }

  /** Whether it has the object in a version that a restore would not tell from this one. */
  hasContentOf(object: KubeObject): boolean {
    const saved = this.versions.get(object.uid)?.object;
    return this.has(object) || (saved !== undefined && !mayDiffer(saved, object));
  }

  /** Takes over an object from an earlier run's backup, unless this run has saved it. */
  async carry(stored: StoredObject): Promise<void> {
    const { uid, resourceVersion, outline } = stored;
    const isKnown = this.versions.has(uid);
    if (isKnown && this.outline(uid)!.kind === outline.kind) return;
    this.files.add(await readBody(stored));
    if (!isKnown) this.versions.set(uid, { resourceVersion, outline, isFinal: isHelmRecord(outline) });
  }

  /** Reads and saves those that it lacks. One that is marked stays as it was before that. */
  save(objects: readonly KubeObject[]): Promise<Unread[]> {
    const lacking = objects.filter((one) => !this.has(one) && !(isGoing(one) && this.versions.has(one.uid)));
    return readWhole(this.cluster, lacking, (whole) => this.take(whole));
  }

  take({ object, body: read }: WholeObject): void {
    const { uid, resourceVersion } = object;
    const before = this.versions.get(uid);
    if (before && (isGoing(object) || this.has(object))) return;
    const body = before ? this.withLostOwners(read, before.outline) : read;
    const digest = contentDigest(body);
    if (digest !== before?.digest) {
      this.files.add(body);
      this.uncommitted.set(uid, {});
    }
    const outline = outlineOf(body);
    this.versions.set(uid, { resourceVersion, outline, object, digest, isFinal: isHelmRecord(body) });
  }

  /** Waits for a commit that has just begun. It does not cover what is added meanwhile. */
  async committing(commit: Promise<void>): Promise<void> {
    const covered = [...this.uncommitted];
    await commit;
    for (const [uid, line] of covered) if (this.uncommitted.get(uid) === line) this.uncommitted.delete(uid);
  }

  /** The teardown itself costs an object its references to owners that have begun to go. Those are to come back. */
  private withLostOwners(body: JsonObject, before: JsonObject): JsonObject {
    const owners = ownersOf(body);
    const lost = ownersOf(before).filter(({ uid }) => {
      const owner = this.cluster.inventory.get(uid);
      return this.versions.has(uid) && (!owner || isMarked(owner)) && !owners.some((one) => one.uid === uid);
    });
    if (lost.length === 0) return body;
    const hasController = owners.some(({ controller }) => controller);
    const added = lost.map((owner) => (hasController ? { ...owner, controller: undefined } : owner));
    const ownerReferences = [...owners, ...added] as unknown as JsonObject[];
    return { ...body, metadata: { ...(body.metadata as JsonObject), ownerReferences } };
  }
}
