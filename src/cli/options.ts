// Flags → a request.
import { readHelmEnvironment } from '../helm/environment.js';
import type { HelmEnvironment } from '../helm/model.js';
import type { ConnectionOptions } from '../kube/client.js';
import { usageError } from '../model/error.js';
import {
  checkedReason,
  DEFAULT_LIMITS,
  LONGEST_TIMER_MS,
  OUTPUT_FORMATS,
  runOptions,
  type DryRun,
  type OutputFormat,
  type PlanOptions,
  type RootOptions,
  type RunOptions,
  type TargetOptions,
} from '../model/options.js';
import { ALLOW_NAMES, type Acceptance } from '../model/plan.js';
import type { Setting } from '../operations/operation.js';
import type { Request } from '../operations/perform.js';
import { splitKeep } from '../targets/keep.js';
import { checkNamespace, checkTargets } from '../targets/words.js';
import { booleanIn, type CommandLine } from './command-line.js';
import { checkConflicts } from './conflicts.js';
import { parseDuration } from './duration.js';
import { BARE_VALUES, CASCADES, type FlagName } from './flags.js';
import type { ParsedFlags } from './parse-flags.js';

const LIST_FORMATS = ['tree', 'wide', 'json', 'yaml', 'name'] as const;
/** The flags that choose each operation, and the formats that its reports have. */
const OPERATIONS: Record<Request['operation'], { flags: FlagName[]; formats: readonly OutputFormat[] }> = {
  teardown: { flags: [], formats: OUTPUT_FORMATS },
  'lift-holds': { flags: ['release'], formats: OUTPUT_FORMATS },
  resume: { flags: ['resume'], formats: LIST_FORMATS },
  restore: { flags: ['undo', 'restore'], formats: [...LIST_FORMATS, 'jsonl'] },
  protect: { flags: ['protect'], formats: LIST_FORMATS },
  unprotect: { flags: ['unprotect'], formats: LIST_FORMATS },
  explain: { flags: ['explain'], formats: OUTPUT_FORMATS },
  overview: { flags: [], formats: LIST_FORMATS },
  history: { flags: ['history'], formats: ['tree', 'wide', 'json', 'yaml'] },
  'check-rules': { flags: ['check-rules'], formats: ['tree', 'json', 'yaml'] },
};

export function toRequest(
  { words, flags: written }: CommandLine,
  flags: ParsedFlags,
  setting: Setting,
  environment = process.env,
): Request {
  const dryRun = dryRunOf(flags['dry-run']);
  const planning = planningOf(flags);
  const meant = {
    'dry-run': dryRun,
    cascade: planning.orphan,
    wait: planning.noWait,
    'grace-period': flags['grace-period'] === '-1' ? undefined : flags['grace-period'],
  };
  const given = Object.entries({ ...flags, ...meant }).flatMap(([name, value]) =>
    value === undefined ? [] : name,
  );
  checkConflicts(new Set(given));
  const [chosen, other] = Object.values(OPERATIONS).flatMap((one) => one.flags.filter((name) => flags[name]));
  if (other) throw usageError(`--${chosen} cannot be used with --${other}`, 'Choose one of the two.');
  const [run, acceptance] = [runOf(flags), acceptanceOf(flags)];
  const reason = checkedReason(flags.reason);
  const {
    'skip-refused': skipRefused = false,
    'exit-code': exitCode = false,
    'trace-rules': tracesRules = false,
  } = flags;

  if (flags['check-rules']) {
    takeNoWords(
      words,
      '--check-rules takes no type, name or file',
      'Give a pack with --rules PATH. To see what the rules do for an object, use --dry-run --trace-rules.',
    );
    return { operation: 'check-rules', ...setting };
  }
  if (flags.history !== undefined) {
    const [id, ...more] = flags.history === BARE_VALUES.history ? words : [flags.history, ...words];
    takeNoWords(more, '--history takes one ID, and no type or name', 'To list the IDs, use --history alone.');
    if (id?.trim() === '') throw usageError('The ID is empty', 'Check for an unset shell variable.');
    return { operation: 'history', id, context: flags.context };
  }
  if (flags.undo === true || flags.restore !== undefined) {
    takeNoWords(
      words,
      `--${flags.undo ? 'undo' : 'restore'} takes no type or name`,
      'To list the teardowns, use --history. To restore one of them, use --restore ID.',
    );
    const otherCluster = flags['other-cluster'] ?? false;
    return {
      operation: 'restore',
      directory: flags.restore,
      otherCluster,
      acceptance,
      reason,
      dryRun,
      skipRefused,
      run,
    };
  }

  // A switch that is turned off overrides its variable too.
  const overriding = written.map(({ name }) => name);
  const targets = targetsOf(words, flags, () =>
    readHelmEnvironment(environment, overriding, setting.connection),
  );
  if (isOverview(words, flags)) {
    checkNamespace(targets);
    const { allNamespaces } = targets;
    return { operation: 'overview', allNamespaces, stallAfterMs: run.stallAfterMs, planning, exitCode };
  }
  // Some CI systems give a job a terminal, and a shared runner must not be left with Secrets.
  const backup = {
    directory: flags.backup,
    none: flags['no-backup'] || (acceptance.yes && Boolean(environment.CI)),
  };
  if (flags.resume) {
    takeNoWords(
      words,
      '--resume takes no type or name',
      'To carry on with one teardown, name its root without --resume.',
    );
    checkNamespace(targets);
    const { allNamespaces, olderThanMs } = targets;
    return {
      operation: 'resume',
      allNamespaces,
      olderThanMs,
      planning,
      acceptance,
      reason,
      dryRun,
      run,
      backup,
    };
  }
  if (flags.plan === undefined) checkTargets(targets, chosen);
  else takeNoWords(words, '--plan cannot be used with a type or a name', 'A saved plan has its own roots.');
  const roots: RootOptions = {
    targets,
    planning,
    planFile: flags.plan,
    ignoreNotFound: flags['ignore-not-found'] ?? false,
  };
  if (flags.explain) return { operation: 'explain', ...roots, tracesRules, exitCode };
  if (flags.protect === true || flags.unprotect === true)
    return { operation: flags.protect ? 'protect' : 'unprotect', ...roots, acceptance, reason, dryRun };
  if (flags.release) return { operation: 'lift-holds', ...roots, acceptance, reason };
  return {
    operation: 'teardown',
    ...roots,
    acceptance,
    reason,
    dryRun,
    skipRefused,
    run,
    tracesRules,
    checksWorkloadCluster: flags['check-workload-cluster'] ?? false,
    backup,
    savePlanTo: flags['save-plan'],
  };
}

export function outputOf({ operation }: Request, flags: ParsedFlags): OutputFormat {
  return oneOf('output', flags.output, OPERATIONS[operation].formats);
}

export function isVerbose(flags: ParsedFlags): boolean {
  return integerFlag('v', flags.v ?? '0', 0) > 0 || flags.debug === true;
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
    cacheDir: flags['cache-dir'],
    requestTimeoutMs:
      Math.min(durationFlag('request-timeout', requestTimeout), LONGEST_TIMER_MS) || undefined,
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

function takeNoWords(words: readonly string[], message: string, advice: string): void {
  if (words.length > 0) throw usageError(message, advice);
}

function targetsOf(
  words: readonly string[],
  flags: ParsedFlags,
  helmEnvironment: () => HelmEnvironment,
): TargetOptions {
  const olderThan = flags['older-than'];
  return {
    words,
    files: listFlag('filename', flags.filename),
    recursive: flags.recursive ?? false,
    kustomization: flags.kustomize,
    helm: flags.helm && {
      releases: listFlag('helm', flags.helm),
      noHooks: flags['no-hooks'] ?? false,
      keepHistory: flags['keep-history'] ?? false,
      description: flags.description,
      environment: helmEnvironment(),
    },
    olderThanMs: olderThan === undefined ? undefined : durationFlag('older-than', olderThan),
    labelSelector: flags.selector,
    fieldSelector: flags['field-selector'],
    all: flags.all ?? false,
    allNamespaces: flags['all-namespaces'] ?? false,
    namespace: flags.namespace,
  };
}

function planningOf(flags: ParsedFlags): PlanOptions {
  const keep = listFlag('keep', flags.keep);
  keep.forEach(splitKeep);
  return {
    keep,
    childrenFirst: flags['children-first'] ?? false,
    noHold: flags['no-hold'] ?? false,
    leftovers: flags.leftovers ?? false,
    ...(flags['keep-data'] && { keepData: true }),
    ...(flags['with-unused'] && { withUnused: true }),
    ...(isOrphaning(flags.cascade) && { orphan: true }),
    ...(flags.force && { force: true }),
    ...(!waits(flags.wait) && { noWait: true }),
  };
}

/** `--cascade` used to be a boolean, and kubectl still accepts true and false. */
function isOrphaning(value = 'background'): boolean {
  return !(booleanIn(value) ?? oneOf('cascade', value, CASCADES) !== 'orphan');
}

/** Helm 4 names its ways of waiting. */
function waits(value = 'true'): boolean {
  return (
    booleanIn(value) ??
    oneOf('wait', value, ['true', 'false', 'watcher', 'legacy', 'hookOnly']) !== 'hookOnly'
  );
}

function acceptanceOf({ yes = false, strict = false, allow }: ParsedFlags): Acceptance {
  return { yes, strict, allow: listFlag('allow', allow).map((name) => oneOf('allow', name, ALLOW_NAMES)) };
}

function runOf(flags: ParsedFlags): RunOptions {
  const handOver = flags['hand-over-after'];
  return runOptions(
    {
      timeoutMs: flags.timeout === undefined ? undefined : durationFlag('timeout', flags.timeout),
      stallAfterMs: durationFlag('stall-after', flags['stall-after']),
      handOverAfterMs: handOver === undefined ? undefined : durationFlag('hand-over-after', handOver),
      stripAfterMs: durationFlag('strip-after', flags['strip-after']),
      stripFinalizers: listFlag('strip-finalizer', flags['strip-finalizer']),
      gracePeriodSeconds: flags.now ? 1 : integerFlag('grace-period', flags['grace-period'] ?? '-1'),
    },
    flags,
  );
}

function dryRunOf(value = 'none'): DryRun | undefined {
  // `--dry-run` used to be a boolean, and kubectl still accepts true and false.
  const isOn = booleanIn(value);
  const spelled = isOn === undefined ? value : isOn ? 'client' : 'none';
  const strategy = oneOf('dry-run', spelled, ['client', 'server', 'none'] as const);
  return strategy === 'none' ? undefined : strategy;
}

export function oneOf<T extends string>(flag: FlagName, value: string, choices: readonly T[]): T {
  const choice = choices.find((candidate) => candidate === value);
  if (choice) return choice;
  throw usageError(`--${flag} does not take "${value}"`, `Use one of: ${choices.join(', ')}.`);
}

export function listFlag(flag: FlagName, values: readonly string[] = []): string[] {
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
