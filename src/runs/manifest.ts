import {
  apiVersionOf,
  type JsonObject,
  type KubeObject,
  type ObjectRef,
  type OwnerReference,
} from '../model/object.js';
import type { ClusterInfo } from '../model/plan.js';
import type { LeaseName } from '../model/run.js';
import type { SavedProtection } from '../protection/model.js';
import type { StoredObject } from './stored-object.js';

export const COPY_DAYS = 7;

export function isExpired(savedAt: number): boolean {
  return Date.now() - savedAt > COPY_DAYS * 86_400_000;
}

/** An object's identity as a file holds it. */
export interface SavedName {
  readonly apiVersion: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

/** A kept object below a member, with the owner references that it had. */
export interface DetachedObject extends SavedName {
  readonly uid: string;
  readonly ownerReferences: readonly OwnerReference[];
}

export function savedName({ type, namespace, name }: ObjectRef): SavedName {
  return { apiVersion: apiVersionOf(type), kind: type.kind, namespace, name };
}

export function asDetached(object: KubeObject): DetachedObject {
  return { ...savedName(object), uid: object.uid, ownerReferences: object.owners };
}

export interface ClusterIdentity extends Pick<ClusterInfo, 'context' | 'server'> {
  /** The UID of the Namespace kube-system, where the user could read it. */
  readonly clusterUid?: string;
}

/** What a backup says besides its objects. */
export interface BackupManifest extends ClusterIdentity {
  /** For a copy, the time of its oldest object, from which it expires. */
  readonly savedAt: string;
  /** The ID. Release 0.1.0 wrote none. */
  readonly teardown?: string;
  /** The latest run that it has. */
  readonly run?: { readonly number: number; readonly beganAt: string; readonly lease?: LeaseName };
  /** What was deleted, in a few words. */
  readonly title: string;
  /** The same for every run of one command. */
  readonly tag: string;
  /** The teardown has not finished, so a run that carries on builds on this backup. */
  readonly unfinished: boolean;
  /** What could not be saved, a sentence each. */
  readonly missing: readonly string[];
  readonly detached: readonly DetachedObject[];
  /** The names of the volumes that `--keep-data` set to Retain. */
  readonly keptVolumes: readonly string[];
  /** The UIDs of the late arrivals that an owner's finalizer made. */
  readonly madeByFinalizers: readonly string[];
  /** Those that guarded a member. */
  readonly protections?: readonly SavedProtection[];
}

export interface Backup {
  readonly directory: string;
  /** Backups by release 0.1.0 have none. */
  readonly manifest?: BackupManifest;
  /** Each object once, as it was last saved. Of two with one name, the first is the original. */
  readonly objects: readonly StoredObject[];
}

/** A backup that has been found, and not read. Its manifest is absent where that is damaged, or was never written. */
export interface ListedBackup extends Pick<Backup, 'directory' | 'manifest'> {
  /** Present where this machine's history has it. */
  readonly id?: string;
}

export interface OpenBackup {
  /** A copy has this name only after its first commit. */
  readonly directory: string;
  /** Writes the object out at once, so that none waits in memory. */
  add(body: JsonObject): void;
  /** All that was added is on disk, and part of the backup, when this returns. One at a time. */
  commit(manifest: BackupManifest): Promise<void>;
  /** Removes what it has written. */
  discard(): Promise<void>;
}

/** For `--backup DIR`. */
export interface BackupPlace {
  readonly directory: string;
  /** By UID: a member's depth in the order of deletion. */
  readonly waves: ReadonlyMap<string, number>;
}

/** Where backups are kept. A "copy" is the backup that a run saves by default, in the state directory. */
export interface BackupStore {
  /** Why no copy can be written, if that is so. */
  whyNoCopy(): Promise<string | undefined>;
  /** Without a place, it starts a copy. */
  open(of: ClusterIdentity & { readonly title: string }, place?: BackupPlace): Promise<OpenBackup>;
  read(directory: string): Promise<Backup>;
  /** The backup that a path stands for: the newest whole one in a directory, or that of a manifest. Absent if nothing is there. */
  locate(path: string): Promise<string | undefined>;
  /** The newest first: this cluster's copies, or the backups in and directly below a directory. */
  list(where: ClusterIdentity | string): Promise<ListedBackup[]>;
  /** The copies of every cluster, but for those in these directories. */
  listCopies(except: ReadonlySet<string>): Promise<ListedBackup[]>;
  /** Why a directory that was written holds no backup any more, if that is so. */
  whyAbsent(directory: string): Promise<'expired' | 'gone' | undefined>;
  /** Nothing more can happen to its teardown, so what it lacks is settled. */
  markFinished(directory: string, missing: readonly string[]): Promise<void>;
  /** It leaves a backup that the user asked for. */
  removeCopy(directory: string): Promise<void>;
  /** Saves an object before a finalizer is stripped from it, and gives the path. */
  saveStripped(cluster: ClusterInfo, object: KubeObject, body: JsonObject): Promise<string>;
  /** What cannot be removed now is left to a later run. */
  removeExpired(): Promise<void>;
}

/** A cluster can have several addresses, and an address can pass to another cluster, so the UID decides where it is known. */
export function isSameCluster(a: ClusterIdentity, b: ClusterIdentity): boolean {
  return a.clusterUid && b.clusterUid ? a.clusterUid === b.clusterUid : a.server === b.server;
}

/** The names in a backup's directory. The manifest has no `.json`, or `kubectl create -f` would read it. */
export const BACKUP_FILES = {
  originals: 'originals.jsonl',
  manifest: 'backup.info',
  readme: 'README.txt',
  remade: 'remade',
} as const;
