// The record of one teardown on this machine. It is only ever added to, and holds no object's contents.
import type { Caller } from '../model/caller.js';
import type { Ending } from '../model/event.js';
import type { Hazard } from '../model/plan.js';
import type { LeaseName } from '../model/run.js';
import type { ClusterIdentity, SavedName } from './manifest.js';

/** The roots and the hazards beyond this many are only counted, so that a listing reads little. */
export const MOST_NAMED = 20;

/** A command is about to write to the cluster. */
export interface Began {
  readonly type: 'began';
  readonly at: string;
  readonly operation: 'teardown' | 'release' | 'restore' | 'protect' | 'unprotect';
  /** As the server knows them. Absent where it does not tell. */
  readonly user?: string;
  readonly cluster: ClusterIdentity;
  readonly reason?: string;
  readonly consent: 'prompt' | 'yes';
  /** What is deleted or restored, in a few words. */
  readonly title: string;
  readonly roots: readonly SavedName[];
  readonly rootCount: number;
  /** How many objects its plan has. */
  readonly objectCount: number;
  /** Those that were accepted. */
  readonly hazards: readonly Pick<Hazard, 'type' | 'message'>[];
  readonly hazardCount: number;
  /** For a teardown: see `RunIdentity`. */
  readonly number?: number;
  readonly lease?: LeaseName;
  /** The directory that it saves the objects to, or restores them from. Absent where a run saves only names. */
  readonly backup?: string;
}

export interface Stripped {
  readonly type: 'stripped';
  readonly at: string;
  readonly object: SavedName;
  readonly finalizer: string;
}

/** A command that was killed has none. */
export interface Ended {
  readonly type: 'ended';
  readonly at: string;
  readonly ending: Ending;
  readonly exitCode: number;
  /** How many objects went, lost their hold, or came back. */
  readonly doneCount: number;
  /** For a restore: it left nothing to do, so `--undo` goes on to the teardown before. */
  readonly isUndone?: boolean;
}

export type Entry = Began | Stripped | Ended;

/** The oldest first. */
export function beginnings(journal: Journal | undefined): Began[] {
  return journal?.entries.filter((entry) => entry.type === 'began') ?? [];
}

export interface NamedObject extends SavedName {
  readonly uid: string;
  /** It may go without a delete by this tool, and that is no sign of another run. */
  readonly isLeftToCluster?: boolean;
  /** The UIDs of the members that it goes with. */
  readonly goesWith?: readonly string[];
  /** Once it is marked, its finalizer or the collector may delete what goes with it. */
  readonly takesOthers?: boolean;
  readonly isHeld?: boolean;
}

/** These may be many, so they are kept apart from the entries. All but the first have UIDs. */
export type NamesEntry =
  | { readonly members: readonly NamedObject[] }
  /** A run that saves objects notes each delete, and each lifting of a hold, before it sends it. */
  | { readonly deleting: readonly string[] }
  | { readonly lifting: readonly string[] }
  /** When a run ended: what was marked or gone, and what had no hold. */
  | { readonly deleted: readonly string[]; readonly lifted: readonly string[] };

export interface Names {
  readonly entries: readonly NamesEntry[];
  /** A line could not be read, and is left out. */
  readonly isDamaged?: boolean;
}

export interface Journal {
  readonly id: string;
  /** The oldest first. A `Stripped` or an `Ended` belongs to the latest `Began` that has not ended. */
  readonly entries: readonly Entry[];
  /** A line could not be read, and is left out. */
  readonly isDamaged?: boolean;
}

export interface JournalStore {
  newId(): string;
  /** The time on this machine, which orders its entries, as `toISOString` writes it. */
  now(): string;
  /** It is on disk when this returns. */
  add(id: string, entry: Entry): Promise<void>;
  /** It survives a kill when this returns, though not a loss of power. */
  addNames(id: string, entry: NamesEntry): Promise<void>;
  remove(id: string): Promise<void>;
  read(id: string): Promise<Journal | undefined>;
  readNames(id: string): Promise<Names>;
  /** Of every cluster, in no order. */
  list(): Promise<Journal[]>;
}

export interface JournalledCaller extends Caller {
  readonly journals: JournalStore;
}
