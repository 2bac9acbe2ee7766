// The library's functions. Each builds the request that the command would, and gives the document that it would print.
import type { GivenFlag } from '../cli/command-line.js';
import { checkConflicts } from '../cli/conflicts.js';
import { CASCADES, type FlagName } from '../cli/flags.js';
import { listFlag, oneOf } from '../cli/options.js';
import { identifyCluster } from '../cluster/identity.js';
import { readHelmEnvironment } from '../helm/environment.js';
import type { ConnectionOptions } from '../kube/client.js';
import type {
  ExplanationDocument,
  HistoryDocument,
  PlanDocument,
  RestorePlanDocument,
  RestoreResultDocument,
  ResultDocument,
} from '../model/documents.js';
import { usageError } from '../model/error.js';
import {
  checkedReason,
  DEFAULT_LIMITS,
  LONGEST_TIMER_MS,
  runOptions,
  type RootOptions,
} from '../model/options.js';
import { ALLOW_NAMES, type Acceptance, type Plan } from '../model/plan.js';
import type { TeardownRequest } from '../operations/teardown.js';
import { toSavedPlan } from '../runs/saved-plan.js';
import { splitKeep } from '../targets/keep.js';
import { checkNamespace, checkTargets } from '../targets/words.js';
import {
  checkOptions,
  checkRoots,
  HISTORY_OPTIONS,
  PLAN_OPTIONS,
  RESTORE_OPTIONS,
  ROOT_OPTIONS,
  TEARDOWN_OPTIONS,
} from './arguments.js';
import type {
  ClusterOptions,
  HistoryInput,
  PlanInput,
  RestoreInput,
  RootOptions as RootInput,
  TeardownOptions,
} from './options.js';
import { carryOut, type Call } from './session.js';

const YES: GivenFlag = { name: 'yes', value: true };

/** What `teardown` needs besides the document. It is kept apart, so that a plan can be logged without credentials. */
const origins = new WeakMap<PlanDocument, Call<TeardownRequest>>();

/** Finds what goes with the roots, and in what order. It changes nothing, and a plan with refusals is no error. */
export async function plan(input: PlanInput): Promise<PlanDocument> {
  const { roots, ...setting } = readRoots(input, checkOptions(input, PLAN_OPTIONS));
  const request: TeardownRequest = {
    operation: 'teardown',
    ...roots,
    acceptance: { yes: false, strict: input.strict ?? false, allow: [] },
    dryRun: input.serverDryRun ? 'server' : 'client',
    skipRefused: input.skipRefused ?? false,
    run: runOptions({}),
    backup: {},
    tracesRules: false,
    checksWorkloadCluster: false,
  };
  let clusterUid: string | undefined;
  const { document, value } = await carryOut<PlanDocument>({ ...setting, request }, input, async (host) => {
    ({ clusterUid } = await identifyCluster(await host.connect()));
  });
  const approved = toSavedPlan(value as Plan, roots.planning, clusterUid);
  origins.set(document, { ...setting, request: { ...request, approved, dryRun: undefined } });
  return document;
}

/**
 * Carries out a plan, as `--yes` does. It plans afresh first, and refuses what the given plan did not show. A run that
 * does not finish is no error: check the result's `ending`.
 */
export async function teardown(
  planned: PlanDocument,
  options: TeardownOptions = {},
): Promise<ResultDocument> {
  const origin = origins.get(planned);
  if (!origin)
    throw usageError('This is not a plan that plan() returned', 'Pass that very object, and not a copy.');
  const flags = checkOptions(options, TEARDOWN_OPTIONS);
  const { planning } = origin.request;
  checkConflicts(new Set([...flags.map(({ name }) => name), ...(planning.noWait ? ['wait'] : [])]));
  const request = {
    ...origin.request,
    acceptance: accepting(options.allow, origin.request.acceptance.strict),
    run: runOptions(
      { ...options, stripFinalizers: namesIn('strip-finalizer', options.stripFinalizers) },
      planning,
    ),
    reason: checkedReason(options.reason),
    backup: { directory: options.backup },
  };
  const line = origin.line && { ...origin.line, flags: [...origin.line.flags, ...flags, YES] };
  return (await carryOut<ResultDocument>({ ...origin, request, line }, options)).document;
}

/** Says why the roots, or what goes with them, are stuck. It changes nothing. */
export async function explain(input: RootInput): Promise<ExplanationDocument> {
  if (input?.roots?.length === 0) throw usageError('Say what to explain');
  const { roots, ...setting } = readRoots(input, [
    ...checkOptions(input, ROOT_OPTIONS),
    { name: 'explain', value: true },
  ]);
  const request = { operation: 'explain', ...roots, tracesRules: false, exitCode: false } as const;
  return (await carryOut<ExplanationDocument>({ ...setting, request }, input)).document;
}

/** Restores a backup or a teardown, as `--restore` with `--yes` does. A restore that does not finish is no error: check its `ending`. */
export function restore(input: RestoreInput & { readonly dryRun: true }): Promise<RestorePlanDocument>;
export function restore(input: RestoreInput & { readonly dryRun?: false }): Promise<RestoreResultDocument>;
export function restore(input: RestoreInput): Promise<RestorePlanDocument | RestoreResultDocument>;
export async function restore(input: RestoreInput): Promise<RestorePlanDocument | RestoreResultDocument> {
  const line = { words: [], flags: [...checkOptions(input, RESTORE_OPTIONS), YES] };
  const { backup, dryRun, otherCluster = false, skipRefused = false, strict = false } = input;
  if (backup === undefined)
    throw usageError("Give the directory or the teardown's ID to restore, as the option backup");
  const request = {
    operation: 'restore',
    directory: backup,
    otherCluster,
    acceptance: accepting(input.allow, strict),
    reason: checkedReason(input.reason),
    dryRun: dryRun ? 'client' : undefined,
    skipRefused,
    run: runOptions(input),
  } as const;
  const call = { request, line, connection: connectionOf(input), packs: [] };
  return (await carryOut<RestorePlanDocument | RestoreResultDocument>(call, input)).document;
}

/** Lists this machine's teardowns with their restores, or gives one with its members. It needs no cluster. */
export async function history(input: HistoryInput = {}): Promise<HistoryDocument> {
  checkOptions(input, HISTORY_OPTIONS);
  const request = { operation: 'history', id: input.id, context: input.context } as const;
  return (await carryOut<HistoryDocument>({ request, connection: DEFAULT_LIMITS, packs: [] }, input))
    .document;
}

/** It copies what it keeps, and reads the environment now, so that a plan's teardown acts in the same place. */
function readRoots(
  input: PlanInput,
  given: readonly GivenFlag[],
): Omit<Call, 'request'> & { roots: RootOptions } {
  const { words, flags: choosing } = checkRoots(input);
  const flags = [...given, ...choosing];
  const names = flags.map(({ name }) => name);
  const orphan = oneOf('cascade', input.cascade ?? 'background', CASCADES) === 'orphan';
  checkConflicts(new Set(names.filter((name) => name !== 'cascade' || orphan)));
  const {
    select,
    helm,
    noHooks = false,
    keepHistory = false,
    childrenFirst = false,
    noHold = false,
    leftovers = false,
  } = input;
  const namespaces = input.roots?.map((root) => root.namespace ?? input.namespace);
  const isInOnePlace = new Set(namespaces).size <= 1;
  const namespace = (isInOnePlace ? namespaces?.[0] : undefined) ?? input.namespace;
  const connection = { ...connectionOf(input), namespace };
  const targets = {
    words,
    namespaces,
    namespace,
    files: [...new Set(input.files)],
    recursive: false,
    helm:
      helm === undefined
        ? undefined
        : {
            releases: namesIn('helm', [helm].flat()),
            noHooks,
            keepHistory,
            description: input.description,
            environment: readHelmEnvironment(process.env, names, connection),
          },
    olderThanMs: input.olderThanMs && Math.round(input.olderThanMs),
    labelSelector: select?.labels,
    fieldSelector: select?.fields,
    all: select?.all ?? false,
    allNamespaces: select?.allNamespaces ?? false,
  };
  checkTargets(targets);
  for (const each of namespaces ?? []) checkNamespace({ ...targets, namespace: each });
  const keep = namesIn('keep', input.keep);
  keep.forEach(splitKeep);
  const planning = {
    keep,
    childrenFirst,
    noHold,
    leftovers,
    ...(input.keepData && { keepData: true }),
    ...(input.withUnused && { withUnused: true }),
    ...(orphan && { orphan }),
    ...(input.force && { force: true }),
    ...(input.wait === false && { noWait: true }),
  };
  return {
    roots: { targets, planning, ignoreNotFound: input.ignoreNotFound ?? false },
    connection,
    packs: [...(input.rules ?? [])],
    line: isInOnePlace ? { words, flags } : undefined,
  };
}

function connectionOf({
  kubeConfig,
  context,
  concurrency,
  requestTimeoutMs = 0,
}: ClusterOptions): ConnectionOptions {
  if (kubeConfig && context !== undefined)
    throw usageError('context cannot be used with a kubeConfig', 'Call its setCurrentContext().');
  const limits = concurrency === undefined ? DEFAULT_LIMITS : { concurrency };
  return {
    kubeConfig,
    context,
    requestTimeoutMs: Math.min(requestTimeoutMs, LONGEST_TIMER_MS) || undefined,
    ...limits,
  };
}

function accepting(allow: readonly string[] = [], strict: boolean): Acceptance {
  return {
    yes: true,
    strict,
    allow: namesIn('allow', allow).map((name) => oneOf('allow', name, ALLOW_NAMES)),
  };
}

/** As in the flag, a comma separates names. A path may have one, and does not come here. */
function namesIn(flag: FlagName, values: readonly string[] = []): string[] {
  return listFlag(
    flag,
    values.flatMap((value) => value.split(',').map((name) => name.trim())),
  );
}
