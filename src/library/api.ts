// The library's four functions. Each runs the operation that the command runs, and gives the document that it would print.
import { identifyCluster } from '../cluster/identity.js';
import { explainRoots, planTeardown } from '../operations/explain.js';
import { planRestore, restoreBackup } from '../operations/restore.js';
import { commandsAfter, tearDown } from '../operations/teardown.js';
import { checkCluster, toSavedPlan, type SavedPlan } from '../runs/saved-plan.js';
import type {
  ExplanationDocument,
  PlanDocument,
  RestorePlanDocument,
  RestoreResultDocument,
  ResultDocument,
} from '../model/documents.js';
import { usageError } from '../model/error.js';
import { explanationDocument, planDocument, resultDocument } from '../ui/document.js';
import { restorePlanDocument, restoreResultDocument } from '../ui/restore-document.js';
import {
  flagsOf,
  PLAN_OPTIONS,
  RESTORE_OPTIONS,
  ROOT_OPTIONS,
  rootArguments,
  TEARDOWN_OPTIONS,
} from './arguments.js';
import type { PlanInput, RestoreInput, RootOptions, TeardownOptions } from './options.js';
import { inSession, STOP, type Invocation } from './session.js';

/** What `teardown` needs besides the document. It is kept apart, so that a plan can be logged without credentials. */
const origins = new WeakMap<
  PlanDocument,
  { readonly invocation: Invocation; readonly approved: SavedPlan }
>();

/** Finds what goes with the roots, and in what order. It changes nothing, and a plan with refusals is no error. */
export async function plan(input: PlanInput): Promise<PlanDocument> {
  const invocation = invocationOf(input, flagsOf(input, PLAN_OPTIONS));
  const flags = [...invocation.flags, `--dry-run=${input.serverDryRun ? 'server' : 'client'}`];
  const { document, approved } = await inSession({ ...invocation, flags }, async (stages) => {
    const [{ choice, shown }, { clusterUid }] = await Promise.all([
      planTeardown(stages),
      identifyCluster(stages),
    ]);
    return {
      document: planDocument(shown.plan),
      approved: toSavedPlan(shown.plan, choice.planning, clusterUid),
    };
  });
  origins.set(document, { invocation, approved });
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
  const { invocation, approved } = origin;
  const flags = [...invocation.flags, ...flagsOf(options, TEARDOWN_OPTIONS), '--yes'];
  return inSession(
    { ...invocation, flags, signal: options.signal, onEvent: options.onEvent },
    async (stages) => {
      checkCluster(approved, await identifyCluster(stages));
      const result = await tearDown(stages, await planTeardown(stages, approved));
      return asStopped(resultDocument(result, commandsAfter(stages, result)));
    },
  );
}

/** Says why the roots, or what goes with them, are stuck. It changes nothing. */
export async function explain(input: RootOptions): Promise<ExplanationDocument> {
  const invocation = invocationOf(input, [...flagsOf(input, ROOT_OPTIONS), '--explain']);
  if (invocation.words?.length === 0 && !input.files?.length && input.helm === undefined)
    throw usageError('Say what to explain');
  return inSession(invocation, async (stages) => {
    const { plan: found, explanation } = await explainRoots(stages);
    return explanationDocument(found, explanation);
  });
}

/** Restores a backup, as `--restore DIR --yes` does. A restore that does not finish is no error: check its `ending`. */
export function restore(input: RestoreInput & { readonly dryRun: true }): Promise<RestorePlanDocument>;
export function restore(input: RestoreInput & { readonly dryRun?: false }): Promise<RestoreResultDocument>;
export function restore(input: RestoreInput): Promise<RestorePlanDocument | RestoreResultDocument>;
export async function restore(input: RestoreInput): Promise<RestorePlanDocument | RestoreResultDocument> {
  const flags = [...flagsOf(input, RESTORE_OPTIONS), '--yes'];
  const { backup, dryRun, kubeConfig, signal, onEvent } = input;
  if (backup === undefined) throw usageError('Give the directory to restore, as the option backup');
  return inSession({ flags, kubeConfig, signal, onEvent }, async (stages) => {
    const planned = await planRestore(stages);
    if (dryRun) return restorePlanDocument(planned.plan);
    return asStopped(restoreResultDocument(await restoreBackup(stages, planned), stages.rerun()));
  });
}

function invocationOf(input: RootOptions, given: readonly string[]): Invocation {
  const { flags, words } = rootArguments(input);
  const { kubeConfig, roots, namespace, signal, onEvent } = input;
  return {
    flags: [...given, ...flags],
    words,
    kubeConfig,
    environment: { ...process.env },
    roots: structuredClone(roots),
    namespace,
    signal,
    onEvent,
  };
}

function asStopped<T extends { readonly ending: string }>(document: T): T {
  return document.ending === STOP ? { ...document, ending: 'stopped' } : document;
}
