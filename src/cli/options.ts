import type { ConnectionOptions } from '../kube/client.js';
import { usageError } from '../model/error.js';
import {
  DEFAULT_LIMITS,
  LONGEST_TIMER_MS,
  OUTPUT_FORMATS,
  type Options,
  type OutputFormat,
  type RunOptions,
  type TargetOptions,
} from '../model/options.js';
import { ALLOW_NAMES } from '../model/plan.js';
import { splitKeep } from '../targets/keep.js';
import { checkNamespace, checkTargets } from '../targets/words.js';
import { checkConflicts } from './conflicts.js';
import { parseDuration } from './duration.js';
import type { FlagName } from './flags.js';
import type { ParsedFlags } from './parse-flags.js';

const CHECK_FORMATS = ['tree', 'json', 'yaml'] as const;
const OVERVIEW_FORMATS = ['tree', 'wide', 'json', 'yaml', 'name'] as const;

export function toOptions(words: readonly string[], flags: ParsedFlags): Options {
  const dryRun = dryRunMode(flags['dry-run']);
  const given = Object.entries({ ...flags, 'dry-run': dryRun }).filter(([, value]) => value !== undefined);
  checkConflicts(new Set(given.map(([name]) => name)));

  const keep = listFlag('keep', flags.keep);
  keep.forEach(splitKeep);
  const mode =
    dryRun ?? (['explain', 'release', 'check-rules'] as const).find((name) => flags[name]) ?? 'run';
  return {
    mode: isOverview(words, flags) ? 'overview' : mode,
    targets: targetOptions(words, flags),
    planning: {
      keep,
      childrenFirst: flags['children-first'] ?? false,
      noHold: flags['no-hold'] ?? false,
      leftovers: flags.leftovers ?? false,
      ...(flags['keep-data'] && { keepData: true }),
    },
    run: runOptions(flags),
    output: oneOf('output', flags.output, formatsFor(words, flags)),
    yes: flags.yes ?? false,
    strict: flags.strict ?? false,
    allow: listFlag('allow', flags.allow).map((hazard) => oneOf('allow', hazard, ALLOW_NAMES)),
    ignoreNotFound: flags['ignore-not-found'] ?? false,
    skipRefused: flags['skip-refused'] ?? false,
    exitCode: flags['exit-code'] ?? false,
    noHooks: flags['no-hooks'] ?? false,
    keepHistory: flags['keep-history'] ?? false,
    rules: flags.rules ?? [],
    traceRules: flags['trace-rules'] ?? false,
    checkWorkloadCluster: flags['check-workload-cluster'] ?? false,
    backupDirectory: flags.backup,
    noBackup: flags['no-backup'] ?? false,
    restore: isRestore(flags)
      ? { directory: flags.restore, otherCluster: flags['other-cluster'] ?? false }
      : undefined,
    savePlanTo: flags['save-plan'],
    planFile: flags.plan,
    verbosity: integerFlag('v', flags.v ?? '0', 0),
  };
}

export function toConnection(flags: ParsedFlags): ConnectionOptions {
  // kubectl reads a bare number as seconds here, and nowhere else.
  const requestTimeout = flags['request-timeout']?.replace(/^\d+$/, '$&s') ?? '0';
  return {
    kubeconfig: flags.kubeconfig,
    context: flags.context,
    cluster: flags.cluster,
    user: flags.user,
    namespace: flags.namespace,
    server: flags.server,
    token: flags.token,
    as: flags.as,
    asGroups: flags['as-group'],
    asUid: flags['as-uid'],
    certificateAuthority: flags['certificate-authority'],
    clientCertificate: flags['client-certificate'],
    clientKey: flags['client-key'],
    tlsServerName: flags['tls-server-name'],
    insecureSkipTlsVerify: flags['insecure-skip-tls-verify'],
    requestTimeoutMs: timerFlag('request-timeout', requestTimeout) || undefined,
    ...(flags.concurrency === undefined
      ? DEFAULT_LIMITS
      : { concurrency: integerFlag('concurrency', flags.concurrency, 1) }),
  };
}

/** `--explain` with nothing that chooses a root. */
function isOverview(words: readonly string[], flags: ParsedFlags): boolean {
  const choosing = [
    'filename',
    'kustomize',
    'helm',
    'plan',
    'selector',
    'field-selector',
    'all',
    'older-than',
    'leftovers',
  ] as const;
  return flags.explain === true && words.length === 0 && choosing.every((name) => flags[name] === undefined);
}

function isRestore(flags: ParsedFlags): boolean {
  return flags.undo === true || flags.restore !== undefined;
}

function formatsFor(words: readonly string[], flags: ParsedFlags): readonly OutputFormat[] {
  if (flags['check-rules']) return CHECK_FORMATS;
  if (isRestore(flags)) return [...OVERVIEW_FORMATS, 'jsonl'];
  return isOverview(words, flags) ? OVERVIEW_FORMATS : OUTPUT_FORMATS;
}

function targetOptions(words: readonly string[], flags: ParsedFlags): TargetOptions {
  const targets: TargetOptions = {
    words,
    files: listFlag('filename', flags.filename),
    recursive: flags.recursive ?? false,
    kustomization: flags.kustomize,
    helmReleases: flags.helm && listFlag('helm', flags.helm),
    olderThanMs:
      flags['older-than'] === undefined ? undefined : durationFlag('older-than', flags['older-than']),
    labelSelector: flags.selector,
    fieldSelector: flags['field-selector'],
    all: flags.all ?? false,
    allNamespaces: flags['all-namespaces'] ?? false,
    namespace: flags.namespace,
  };
  if (flags['check-rules']) {
    if (words.length > 0) {
      throw usageError(
        '--check-rules takes no type, name or file',
        'Give a pack with --rules PATH. To see what the rules do for an object, use --dry-run --trace-rules.',
      );
    }
  } else if (isRestore(flags)) {
    if (words.length > 0) {
      throw usageError(
        `--${flags.undo ? 'undo' : 'restore'} takes no type or name`,
        'To list the copies, use --undo --dry-run. To restore one of them, use --restore DIR.',
      );
    }
  } else if (isOverview(words, flags)) checkNamespace(targets);
  else if (flags.plan === undefined) checkTargets(targets);
  else if (words.length > 0)
    throw usageError('--plan cannot be used with a type or a name', 'A saved plan has its own roots.');
  return targets;
}

function runOptions(flags: ParsedFlags): RunOptions {
  const handOver = flags['hand-over-after'];
  const grace = flags.now ? 1 : integerFlag('grace-period', flags['grace-period'] ?? '-1');
  const timeoutMs = timerFlag('timeout', flags.timeout);
  const handOverAfterMs = handOver === undefined ? undefined : durationFlag('hand-over-after', handOver);
  if (timeoutMs > 0 && handOverAfterMs !== undefined && handOverAfterMs >= timeoutMs) {
    throw usageError(
      `--hand-over-after ${handOver} would never be reached: --timeout is ${flags.timeout}`,
      'Give a longer --timeout, or 0 for none.',
    );
  }
  return {
    timeoutMs,
    stallAfterMs: timerFlag('stall-after', flags['stall-after']),
    handOverAfterMs,
    stripAfterMs: durationFlag('strip-after', flags['strip-after']),
    stripFinalizers: listFlag('strip-finalizer', flags['strip-finalizer']),
    // 0 would drop a Pod from the API while it still runs. kubectl sends 1 for it too, unless it is forced.
    gracePeriodSeconds: grace < 0 ? undefined : Math.max(grace, 1),
  };
}

function dryRunMode(value = 'none'): 'dry-run' | 'server-dry-run' | undefined {
  // `--dry-run` used to be a boolean, and kubectl still accepts true and false.
  const spelled = value.replace(/^true$/, 'client').replace(/^false$/, 'none');
  const strategy = oneOf('dry-run', spelled, ['client', 'server', 'none'] as const);
  return ({ client: 'dry-run', server: 'server-dry-run', none: undefined } as const)[strategy];
}

function oneOf<T extends string>(flag: FlagName, value: string, choices: readonly T[]): T {
  const choice = choices.find((candidate) => candidate === value);
  if (choice) return choice;
  throw usageError(`--${flag} does not take "${value}"`, `Use one of: ${choices.join(', ')}.`);
}

function listFlag(flag: FlagName, values: readonly string[] = []): string[] {
  if (!values.includes('')) return [...new Set(values)];
  throw usageError(`--${flag} has an empty item`, 'Check for a stray comma, or an unset shell variable.');
}

function integerFlag(flag: FlagName, text: string, least = -Infinity): number {
  if (/^[+-]?\d{1,9}$/.test(text) && Number(text) >= least) return Number(text);
  const bound = least === -Infinity ? '' : ` of ${least} or more`;
  throw usageError(`--${flag} does not take "${text}"`, `Use a whole number${bound}.`);
}

function durationFlag(flag: FlagName, text: string): number {
  const milliseconds = parseDuration(text);
  if (milliseconds !== undefined) return milliseconds;
  throw usageError(
    `--${flag} does not take "${text}"`,
    'Use a duration with its unit, such as 45s, 1h30m or 3d.',
  );
}

function timerFlag(flag: FlagName, text: string): number {
  return Math.min(durationFlag(flag, text), LONGEST_TIMER_MS);
}
