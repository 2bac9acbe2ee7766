// A teardown takes one run, or several if it is stopped and carried on. They share its ID.

export const TEARDOWN_ID = /^[\da-f]{12}$/;

/** With the ID, it is the field manager of a teardown's patches. No controller copies that to another object. */
export const MANAGER_PREFIX = 'safe-delete/';

/** The server refuses a longer field manager. */
const LONGEST_MANAGER = 128;

/**
 * `keeps` are the fingerprints of the run's `--keep` patterns. As many as fit follow the ID, so that each hold and label
 * records them, even if a controller overwrites the labels of what is kept.
 */
export function managerOf(id: string, keeps: readonly string[] = []): string {
  const append = (name: string, keep: string): string =>
    name.length + 1 + keep.length <= LONGEST_MANAGER ? `${name}.${keep}` : name;
  return keeps.reduce(append, MANAGER_PREFIX + id);
}

export function parseManager(manager: string): { by: string; keeps?: string[] } {
  const [by = '', ...keeps] = manager.slice(MANAGER_PREFIX.length).split('.');
  return keeps.length > 0 ? { by, keeps } : { by };
}

/** It is also the field manager of a write that names none. */
export const USER_AGENT = 'kubectl-safe-delete';

export interface LeaseName {
  readonly namespace: string;
  readonly name: string;
}

export interface RunIdentity {
  readonly id: string;
  /** 1 for the run that begins the teardown. Only a Lease counts further: without one, every later run has 2. */
  readonly number: number;
  /** Absent where the run has none. */
  readonly lease?: LeaseName;
}

/** What a result says of its run's place in the history. */
export interface RunRecord {
  readonly id: string;
  /** As the server knows them. Absent where it does not tell. */
  readonly user?: string;
  /** These two are as `toISOString` writes them. */
  readonly startedAt: string;
  readonly endedAt: string;
}
