// What the library's functions take. Each option has the meaning and the default of the flag with its name.
import type { EventDocument, HazardName } from '../model/documents.js';

/**
 * A `KubeConfig` of @kubernetes/client-node. Only what is used of it is named here, so that these types compile
 * without that package.
 */
export interface KubeConfigLike {
  getCurrentContext(): string;
  getContextObject(name: string): { readonly namespace?: string } | null;
  getCurrentCluster(): {
    readonly server: string;
    readonly caData?: string;
    readonly caFile?: string;
    readonly skipTLSVerify?: boolean;
    readonly tlsServerName?: string;
    readonly proxyUrl?: string;
  } | null;
  applyToHTTPSOptions(options: object): Promise<void>;
}

export interface Root {
  /** As on the command line: `cluster`, `deploy`, `deployments.apps`. */
  readonly type: string;
  readonly name: string;
  readonly namespace?: string;
}

export interface CallOptions {
  /** Stops the call. Once writes have begun, it ends in good order and gives a result whose ending is `stopped`. */
  readonly signal?: AbortSignal;
  /** If it throws, the call stops as for `signal`, and then throws that. */
  readonly onEvent?: (event: EventDocument) => void;
}

export interface ClusterOptions {
  /** Without one, kubectl's rules apply. */
  readonly kubeConfig?: KubeConfigLike;
  /** Only without a `kubeConfig`. */
  readonly context?: string;
  readonly concurrency?: number;
  readonly requestTimeoutMs?: number;
}

/** Exactly one of `roots`, `select`, `files` and `helm`. */
export interface RootOptions extends ClusterOptions, CallOptions {
  readonly roots?: readonly Root[];
  /** The objects of these types that match. To take them all, say `all: true`. */
  readonly select?: {
    readonly types: readonly string[];
    readonly labels?: string;
    readonly fields?: string;
    readonly all?: boolean;
    readonly allNamespaces?: boolean;
  };
  /** Manifests: files, directories or URLs. */
  readonly files?: readonly string[];
  /** The name of a release, or of several. */
  readonly helm?: string | readonly string[];
  /** For the roots that name none. */
  readonly namespace?: string;
  readonly ignoreNotFound?: boolean;
  readonly leftovers?: boolean;
  /** The paths of rule packs. */
  readonly rules?: readonly string[];
  /** Each as `TYPE` or `TYPE/NAME`. */
  readonly keep?: readonly string[];
}

export interface PlanInput extends RootOptions {
  readonly olderThanMs?: number;
  readonly withUnused?: boolean;
  readonly keepData?: boolean;
  readonly childrenFirst?: boolean;
  readonly noHold?: boolean;
  /** Only `orphan` changes anything. */
  readonly cascade?: 'background' | 'foreground' | 'orphan';
  readonly force?: boolean;
  /** With `false`, a teardown ends as `accepted`, once its deletes are. */
  readonly wait?: boolean;
  readonly noHooks?: boolean;
  readonly keepHistory?: boolean;
  readonly description?: string;
  readonly skipRefused?: boolean;
  readonly strict?: boolean;
  /** Asks admission about every delete, as `--dry-run=server` does. */
  readonly serverDryRun?: boolean;
}

export interface WaitOptions extends CallOptions {
  /** In all, and 0 is never. Without it, a run gives up after 30 minutes without progress. */
  readonly timeoutMs?: number;
  readonly stallAfterMs?: number;
}

export interface TeardownOptions extends WaitOptions {
  readonly allow?: readonly HazardName[];
  /** Why, for the history. Up to 500 characters. */
  readonly reason?: string;
  /** A directory to save every member to first, for `restore`. */
  readonly backup?: string;
  readonly handOverAfterMs?: number;
  readonly stripFinalizers?: readonly string[];
  readonly stripAfterMs?: number;
  readonly gracePeriodSeconds?: number;
}

export interface RestoreInput extends ClusterOptions, WaitOptions {
  /** The directory of a backup or a copy, or the ID of a teardown. */
  readonly backup: string;
  /** Changes nothing, and gives the plan. */
  readonly dryRun?: boolean;
  /** Restores a claim whose volume the caller may not read. */
  readonly allow?: readonly 'data-loss'[];
  /** Why, for the history. Up to 500 characters. */
  readonly reason?: string;
  readonly otherCluster?: boolean;
  readonly skipRefused?: boolean;
  readonly strict?: boolean;
}

export interface HistoryInput extends CallOptions {
  /** A teardown's ID, or a start of it that no other shares. */
  readonly id?: string;
  /** Lists only what had a run in the context of this name. */
  readonly context?: string;
}
