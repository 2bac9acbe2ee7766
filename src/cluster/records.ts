import type { ReleaseSummary } from '../helm/revisions.js';
import { hasStatus } from '../kube/api-error.js';
import type { Discovery, Scope } from '../kube/client.js';
import { messageOf } from '../model/error.js';
import { scopeKey, type JsonObject, type KubeObject, type ObjectRef } from '../model/object.js';
import type { Extractor } from '../model/snapshot.js';

export type Scan =
  | { readonly scope: Scope; readonly resourceVersion: string }
  | {
      readonly scope: Scope;
      readonly failure: string;
      readonly forbidden: boolean;
      readonly wasReadable?: boolean;
    };

export type Verb = 'delete' | 'patch';

export interface BodyRecord {
  readonly body?: JsonObject;
  readonly version?: string;
  readonly failure?: string;
  readonly forbidden?: boolean;
  stale?: boolean;
}

/** What an extractor took from a scope, by namespace. */
export type Extract =
  | { readonly taken: ReadonlyMap<string | undefined, readonly unknown[]> }
  | { readonly failure: string; readonly forbidden: boolean };

/** All that has been read from the cluster so far. */
export interface Records {
  discovery: Discovery;
  readonly objects: Map<string, KubeObject>;
  /** By `scopeKey`. */
  readonly scans: Map<string, Scan>;
  /** By UID. A body outlasts its object, since rules still read the fields of a member that has gone. */
  readonly bodies: Map<string, BodyRecord>;
  /** By `nameKey`: what was asked for by name, since its type cannot be listed. */
  readonly named: Map<string, { readonly object?: KubeObject; readonly failure?: string }>;
  /** By the UID of a Helm record. What a revision installed never changes, so it is read once. */
  readonly summaries: Map<string, ReleaseSummary | undefined>;
  /** By `extractKey`. */
  readonly extracts: Map<string, Extract>;
  readonly extractsUnderWay: Map<string, Promise<unknown>>;
  /**
   * Whether an earlier inventory found a scope empty. That may be out of date, so only a diagnosis uses it, and never a
   * plan.
   */
  wasEmpty?: (scope: Scope) => boolean;
  /** The UIDs that a read or a watch proved gone, each with a sequence number. */
  readonly gone: Map<string, number>;
  /** The UIDs of owners that could not be looked up. */
  readonly unreadable: Set<string>;
  /** By `rightKey`; `*` is everything, everywhere. */
  readonly rights: Map<string, boolean>;
}

export interface MissingExtract {
  readonly scope: Scope;
  readonly extractor: Extractor<unknown>;
  /** The number of objects, where a scan has shown it. */
  readonly size?: number;
}

/** What a snapshot can be asked for. */
export interface Questions {
  scopes: Scope;
  bodies: KubeObject;
  named: ObjectRef;
  summaries: KubeObject;
  extracts: MissingExtract;
  owners: ObjectRef & { readonly uid: string };
  rights: { readonly verb: Verb; readonly scope: Scope & { name?: string } };
}

export function emptyRecords(discovery: Discovery): Records {
  return {
    discovery,
    objects: new Map(),
    scans: new Map(),
    bodies: new Map(),
    named: new Map(),
    summaries: new Map(),
    extracts: new Map(),
    extractsUnderWay: new Map(),
    gone: new Map(),
    unreadable: new Set(),
    rights: new Map(),
  };
}

export function rightKey(verb: Verb, scope: Scope & { name?: string }): string {
  return `${verb} ${scopeKey(scope)}/${scope.name ?? ''}`;
}

export function extractKey({ name }: Extractor<unknown>, scope: Scope): string {
  return `${name} ${scopeKey(scope)}`;
}

/** The read that covers a scope: a cluster-wide one that worked, or else its own. */
export function scanOf(records: Records, scope: Scope): Scan | undefined {
  const everywhere = records.scans.get(scopeKey({ type: scope.type }));
  return everywhere && 'resourceVersion' in everywhere ? everywhere : records.scans.get(scopeKey(scope));
}

export function failureOf(error: unknown): { failure: string; forbidden: boolean } {
  return { failure: messageOf(error), forbidden: hasStatus(error, 403) };
}
