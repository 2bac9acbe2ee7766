import type { HelmOptions } from '../helm/model.js';
import { usageError } from './error.js';
import { duration } from './words.js';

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
  readonly helm?: HelmOptions;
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
export function isFromManifests({ files, kustomization, helm }: TargetOptions): boolean {
  return files.length > 0 || kustomization !== undefined || helm !== undefined;
}

/** Whether the search for the roots can be begun twice. A file may be stdin, or a download. */
export function readsNoFile({ targets, planFile }: RootOptions): boolean {
  return targets.files.length === 0 && targets.kustomization === undefined && planFile === undefined;
}

/** What shapes a plan. A saved plan carries these. */
export interface PlanOptions {
  /** Each as `TYPE` or `TYPE/NAME`. */
  readonly keep: readonly string[];
  readonly childrenFirst: boolean;
  readonly noHold: boolean;
  readonly leftovers: boolean;
  readonly keepData?: boolean;
  /** What the members would leave unused goes too. */
  readonly withUnused?: boolean;
  /** `--cascade=orphan`: only the roots go. */
  readonly orphan?: boolean;
  /** Pods get no time to stop. */
  readonly force?: boolean;
  /** `--wait=false`. */
  readonly noWait?: boolean;
}

/** How a run waits, and what it may do unasked. */
export interface RunOptions {
  /** In all. 0: never. */
  readonly timeoutMs: number;
  /** Without progress. It is set only where the user gave no timeout. */
  readonly idleTimeoutMs?: number;
  readonly stallAfterMs: number;
  /** Absent: never. */
  readonly handOverAfterMs?: number;
  readonly stripAfterMs: number;
  readonly stripFinalizers: readonly string[];
  readonly gracePeriodSeconds?: number;
}

export const DEFAULT_WAITS = { idleTimeoutMs: 30 * 60_000, stallAfterMs: 30_000, stripAfterMs: 10 * 60_000 };

/** Fills in the defaults, and checks what was given. */
export function runOptions(
  given: Partial<RunOptions>,
  { force }: Pick<PlanOptions, 'force'> = {},
): RunOptions {
  const { handOverAfterMs, stripFinalizers = [], gracePeriodSeconds: grace = -1 } = given;
  const timeoutMs = Math.min(given.timeoutMs ?? 0, LONGEST_TIMER_MS);
  const idleTimeoutMs = given.timeoutMs === undefined ? DEFAULT_WAITS.idleTimeoutMs : undefined;
  const limitMs = idleTimeoutMs ?? timeoutMs;
  if (limitMs > 0 && handOverAfterMs !== undefined && handOverAfterMs >= limitMs) {
    const exact = (ms: number): string => duration(ms).replace(/(?<=\D)0\D$/, '');
    const limit = idleTimeoutMs
      ? `a run gives up after ${exact(limitMs)} without progress`
      : `--timeout is ${exact(limitMs)}`;
    throw usageError(
      `--hand-over-after ${exact(handOverAfterMs)} would never be reached: ${limit}`,
      'Give a longer --timeout, or 0 for none.',
    );
  }
  if (force && grace > 0) {
    throw usageError(
      '--force cannot be used with --now, or a --grace-period above 0',
      '--force gives Pods no time to stop. Leave one of the two out.',
    );
  }
  return {
    timeoutMs,
    idleTimeoutMs,
    stallAfterMs: Math.min(given.stallAfterMs ?? DEFAULT_WAITS.stallAfterMs, LONGEST_TIMER_MS),
    handOverAfterMs,
    stripAfterMs: given.stripAfterMs ?? DEFAULT_WAITS.stripAfterMs,
    stripFinalizers,
    // 0 would drop a Pod from the API while it still runs. kubectl sends 1 for it too. The plan says what is forced.
    gracePeriodSeconds: grace < 0 || force ? undefined : Math.max(grace, 1),
  };
}

/** In characters. */
export const LONGEST_REASON = 500;

export function checkedReason(reason: string | undefined): string | undefined {
  const length = [...(reason ?? '')].length;
  if (length <= LONGEST_REASON) return reason;
  throw usageError(
    `--reason has ${length} characters, and the limit is ${LONGEST_REASON}`,
    'Shorten it, or give the number of a ticket.',
  );
}

/** What every request with roots has. */
export interface RootOptions {
  readonly targets: TargetOptions;
  readonly planning: PlanOptions;
  /** A saved plan, whose roots and choices take the place of those two. */
  readonly planFile?: string;
  readonly ignoreNotFound: boolean;
}

export type DryRun = 'client' | 'server';

/** How many requests are in flight where the user sets no limit. See `ConnectionOptions`. */
export const DEFAULT_LIMITS = { concurrency: 32, scanConcurrency: 256 } as const;
