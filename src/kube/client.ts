import type { Cluster, Context, KubeConfig } from '@kubernetes/client-node';
import type { Json, JsonObject, KubeObject, ObjectRef, ResourceType } from '../model/object.js';
import type { ClusterInfo } from '../model/plan.js';
import type { BlindSpot } from '../model/snapshot.js';

/** What is used of a KubeConfig of @kubernetes/client-node. */
export interface ClientNodeConfig extends Pick<KubeConfig, 'getCurrentContext' | 'applyToHTTPSOptions'> {
  getContextObject(name: string): Partial<Context> | null;
  getCurrentCluster(): Partial<Cluster> | null;
}

/** kubectl's connection flags, and the limits on concurrent requests. */
export interface ConnectionOptions {
  /** It takes the place of the kubeconfig files, and of the flags that change them. */
  readonly kubeConfig?: ClientNodeConfig;
  /** Closes the client. */
  readonly signal?: AbortSignal;
  readonly kubeconfig?: string;
  readonly context?: string;
  readonly cluster?: string;
  readonly user?: string;
  readonly namespace?: string;
  readonly server?: string;
  readonly token?: string;
  readonly as?: string;
  readonly asGroups?: readonly string[];
  readonly asUid?: string;
  readonly certificateAuthority?: string;
  readonly clientCertificate?: string;
  readonly clientKey?: string;
  readonly tlsServerName?: string;
  readonly insecureSkipTlsVerify?: boolean;
  readonly requestTimeoutMs?: number;
  readonly cacheDir?: string;
  /** The most requests in flight at once, watches aside. The rest queue. */
  readonly concurrency: number;
  /** Where given, this many lists of metadata may be in flight besides, until the first 429. Over HTTP/1.1 it is fewer. */
  readonly scanConcurrency?: number;
  /** Gets one line, without credentials, for each request. */
  readonly log?: (line: string) => void;
  /** Gets every warning, as often as it comes. */
  readonly warn?: (warning: ClientWarning) => void;
}

/** A Warning header, or a note on the user's own settings. */
export interface ClientWarning {
  /** Not yet safe to print. */
  readonly text: string;
  /** The request that brought it, if that was about one type. */
  readonly request?: { readonly method: string; readonly type: ResourceType };
}

export interface Discovery {
  /** In kubectl's order of priority, without subresources. */
  readonly types: readonly ResourceType[];
  /** The group versions that did not answer, each as `group/version`. */
  readonly failed: readonly BlindSpot[];
  /** Every version of every kind, each as `apiVersion/Kind`. */
  readonly served: ReadonlySet<string>;
}

export interface User {
  readonly name: string;
  readonly groups: readonly string[];
  /** The UIDs of the objects without which the user's token is not valid. */
  readonly boundTo?: readonly string[];
}

/** One type, in one namespace or everywhere. */
export interface Scope {
  readonly type: ResourceType;
  readonly namespace?: string;
}

export interface Query extends Scope {
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
  /** Only one page is read, of at most this many objects. */
  readonly most?: number;
}

export interface Listing {
  readonly objects: KubeObject[];
  readonly resourceVersion: string;
}

export interface WholeObject {
  readonly object: KubeObject;
  /** As the server sent it, with `apiVersion` and `kind`. It may hold a Secret's data. */
  readonly body: JsonObject;
}

export interface Follower {
  changed(object: KubeObject): void;
  deleted(object: KubeObject): void;
  /** Where present, it gets the whole object of each event, a deletion's included. A list gives it nothing. */
  whole?(whole: WholeObject): void;
  /** Events may have been missed, so the scope was listed again. A type that is no longer served is empty. */
  relisted(listing: Listing): void;
  /** The scope can be neither watched nor listed for now. The client keeps trying. */
  blind(error: Error): void;
  /** The server has accepted a watch, and that watch has ended. No event comes from a `closed` to the next `opened`. */
  opened?(): void;
  closed?(): void;
}

export interface BodyReadOptions {
  /** Keeps every digit of a large integer, for a body that is to be saved. A list's pages are kept small in bytes. */
  readonly exact?: boolean;
}

export type Watcher = Pick<Follower, 'changed' | 'deleted' | 'whole' | 'opened'>;

export interface WatchEnd {
  /** `ended` can be resumed, `expired` needs a new list, and `unwatchable` will not work next time either. */
  readonly how: 'ended' | 'failed' | 'expired' | 'unwatchable';
  readonly resourceVersion: string;
  readonly retryAfterMs?: number;
}

export interface WriteOptions {
  /** Runs admission and validation, and stores nothing. */
  readonly dryRun?: boolean;
  /** Gets the cause each time that the write is about to be sent again. If it throws, the write throws that. */
  readonly beforeRetry?: (cause: Error) => void;
}

export interface CreateOptions extends WriteOptions {
  readonly fieldManager?: string;
  /** Gets the whole object as the write has left it, read as with `exact`. */
  readonly whole?: (whole: WholeObject) => void;
}

export interface PatchOptions extends CreateOptions {
  readonly subresource?: 'status';
}

export interface DeleteOptions extends WriteOptions {
  /** Pins it to the UID alone, as a dry run always is. */
  readonly anyVersion?: boolean;
  readonly gracePeriodSeconds?: number;
  /** The garbage collector is to detach its dependents. */
  readonly orphan?: boolean;
}

/** One step of a JSON Patch. A `test` for null passes where the key is absent. */
export type PatchOperation =
  | { readonly op: 'test' | 'add'; readonly path: string; readonly value: Json }
  | { readonly op: 'remove'; readonly path: string };

/**
 * The API server. Every method retries passing faults a bounded number of times, then throws an `ApiError`.
 * Every write is pinned to the UID of the object that it is given, and to its resourceVersion or to `test`
 * operations, so sending one twice is harmless. `conflict` means that a pin failed: read the object again.
 */
export interface KubeClient {
  readonly cluster: ClusterInfo;
  /** The time on the server's clock, in milliseconds, as its responses tell it. Never ahead of it. */
  now(): number;
  /** Whether the server speaks HTTP/2, as far as is known. */
  multiplexes(): boolean;
  /**
   * Resolves once a request has opened a connection, and never rejects. If the server is not expected to multiplex, it
   * opens as many as a scan uses.
   */
  connected(expected: { readonly multiplexes: boolean }): Promise<void>;
  discover(): Promise<Discovery>;
  /** The type at the version that its objects are stored in, where that is served. It costs a request only if several are. */
  storedType(type: ResourceType): Promise<ResourceType>;
  /** Metadata only, every page, consistent. */
  list(query: Query, onPage?: (count: number) => void): Promise<Listing>;
  listWhole(query: Query): Promise<WholeObject[]>;
  /** Like `listWhole`, but it keeps only what `take` gives, so that no more than a page is in memory. */
  listParts<T>(query: Query, take: (whole: WholeObject) => T, options?: BodyReadOptions): Promise<T[]>;
  get(ref: ObjectRef): Promise<KubeObject | undefined>;
  getWhole(ref: ObjectRef, options?: BodyReadOptions): Promise<WholeObject | undefined>;
  /** Reports every change after `resourceVersion` (without one: lists first) until the signal aborts. */
  follow(scope: Scope, resourceVersion: string | undefined, follower: Follower, signal: AbortSignal): void;
  /** How many watches may be opening at a time: as many as a scan may have lists in flight. */
  watchConcurrency(): number;
  /** One long watch from `resourceVersion`. Unlike `follow`, it is not renewed and never lists. It does not throw. */
  watchOnce(scope: Scope, resourceVersion: string, watcher: Watcher, signal: AbortSignal): Promise<WatchEnd>;
  /**
   * The only write without a precondition. The server parses a YAML body as YAML 1.1, where `0755` is octal and `yes`
   * is true. `taken` means that the name is in use, perhaps by an earlier try of this same request.
   */
  create(scope: Scope, body: JsonObject | string, options?: CreateOptions): Promise<KubeObject | 'taken'>;
  /**
   * Uses Background propagation, unless `orphan` is set. Returns the object if the server did, as it does while
   * finalizers keep it.
   */
  delete(object: KubeObject, options?: DeleteOptions): Promise<KubeObject | 'gone' | 'conflict'>;
  /** A JSON Patch, led by a test of the UID. One that touches only metadata is sent at the stored version. */
  patch(
    object: KubeObject,
    operations: readonly PatchOperation[],
    options?: PatchOptions,
  ): Promise<KubeObject | 'gone' | 'conflict'>;
  /** Replaces a Namespace's `spec.finalizers`. */
  finalizeNamespace(
    namespace: WholeObject,
    finalizers: readonly string[],
  ): Promise<'done' | 'gone' | 'conflict'>;
  /** Asks the server whether the user may. Without a scope: whether on everything, everywhere. */
  may(verb: string, scope?: Scope & { readonly name?: string }): Promise<boolean>;
  /** The user's name and groups, if the server tells them. It is asked only once, and this never throws. */
  whoAmI(): Promise<User | undefined>;
  /** From now on the teardown's ID is in each request's User-Agent, and in each patch's `managerOf`. */
  actFor(id: string, keeps?: readonly string[]): void;
  /** Makes every request that is queued, in flight or waiting to retry throw now. Later ones work as usual. */
  abortPending(): void;
  /** Aborts what is pending and closes every connection. */
  close(): void;
}
