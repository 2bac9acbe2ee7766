import type { Acceptance } from './plan.js';

/** The longest delay that Node's timers support. A longer one fires at once. */
export const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const OUTPUT_FORMATS = ['tree', 'wide', 'json', 'yaml', 'name', 'dot', 'mermaid', 'jsonl'] as const;
export type OutputFormat = (typeof OUTPUT_FORMATS)[number];

/** How the user chose the roots. */
export interface TargetOptions {
  /** The positional words: `TYPE NAME...`, `TYPE/NAME...` or `TYPE1,TYPE2`. */
  readonly words: readonly string[];
  /** The library gives each `TYPE/NAME` a namespace of its own, in place of `namespace`. */
  readonly namespaces?: readonly (string | undefined)[];
  readonly files: readonly string[];
  readonly recursive: boolean;
  readonly kustomization?: string;
  /** At least one, where present. */
  readonly helmReleases?: readonly string[];
  readonly olderThanMs?: number;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
  readonly all: boolean;
  readonly allNamespaces: boolean;
  /** Only where `-n` was given. */
  readonly namespace?: string;
}

/**
 * Roots from manifests are treated specially: they are likely to need each other, and the user has not named them
 * one by one.
 */
export function isFromManifests({ files, kustomization, helmReleases }: TargetOptions): boolean {
  return files.length > 0 || kustomization !== undefined || helmReleases !== undefined;
}

/** What shapes a plan. A saved plan carries these. */
export interface PlanOptions {
  /** Each as `TYPE` or `TYPE/NAME`. */
  readonly keep: readonly string[];
  readonly childrenFirst: boolean;
  readonly noHold: boolean;
  readonly leftovers: boolean;
  readonly keepData?: boolean;
}

/** How a run waits, and what it may do unasked. */
export interface RunOptions {
  /** 0: never. */
  readonly timeoutMs: number;
  readonly stallAfterMs: number;
  /** Absent: never. */
  readonly handOverAfterMs?: number;
  readonly stripAfterMs: number;
  readonly stripFinalizers: readonly string[];
  readonly gracePeriodSeconds?: number;
}

/** The command line, checked. */
export interface Options extends Acceptance {
  readonly mode: 'run' | 'dry-run' | 'server-dry-run' | 'explain' | 'overview' | 'release' | 'check-rules';
  readonly targets: TargetOptions;
  readonly planning: PlanOptions;
  readonly run: RunOptions;
  readonly output: OutputFormat;
  readonly ignoreNotFound: boolean;
  readonly skipRefused: boolean;
  readonly exitCode: boolean;
  readonly noHooks: boolean;
  readonly keepHistory: boolean;
  readonly rules: readonly string[];
  readonly traceRules: boolean;
  readonly checkWorkloadCluster: boolean;
  readonly backupDirectory?: string;
  readonly noBackup: boolean;
  /** Present for `--undo`, and with a directory for `--restore`. */
  readonly restore?: { readonly directory?: string; readonly otherCluster: boolean };
  readonly savePlanTo?: string;
  readonly planFile?: string;
  readonly verbosity: number;
}

/** How many requests are in flight where the user sets no limit. See `ConnectionOptions`. */
export const DEFAULT_LIMITS = { concurrency: 32, scanConcurrency: 256 } as const;
