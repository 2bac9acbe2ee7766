// One abandoned teardown under `--resume`. It is an ordinary teardown on a connection of its own, with a narrower plan.
import type { Cluster } from '../cluster/cluster.js';
import { endTeardowns } from '../leases/end.js';
import type { RerunChange } from '../model/caller.js';
import { SafeDeleteError } from '../model/error.js';
import type { Result, RunEvent } from '../model/event.js';
import { typeName } from '../model/object.js';
import type { DryRun, PlanOptions, RunOptions } from '../model/options.js';
import { hasWork, type Acceptance, type Hazard, type ReviewedPlan } from '../model/plan.js';
import { allowedBy, newHazards } from '../resume/consent.js';
import { idsOf, type Resumable, type Trace } from '../resume/model.js';
import { surveyRest, type Rest } from '../resume/survey.js';
import type { BackupOptions } from '../runs/safeguards.js';
import { isSuccess } from '../ui/remaining.js';
import type { Display, Feed } from '../ui/report.js';
import { stopError } from '../verdict/stops.js';
import { stopsDryRun, verdictOn } from '../verdict/verdict.js';
import { applyOrAbandon, type Host } from './operation.js';
import { commandsAfter, prepareTeardown } from './teardown.js';

export interface ResumeRequest {
  readonly operation: 'resume';
  readonly allNamespaces: boolean;
  readonly olderThanMs?: number;
  readonly planning: PlanOptions;
  readonly acceptance: Acceptance;
  readonly reason?: string;
  readonly dryRun?: DryRun;
  readonly run: RunOptions;
  readonly backup: BackupOptions;
}

export interface Part {
  /** As it is before the run. */
  readonly found: Resumable;
  /** Those that nobody has accepted yet. */
  readonly hazards?: readonly Hazard[];
  /** Present if it is `planned`. `hasWaited` says that the plan is old. */
  readonly run?: (stop: AbortSignal, hasWaited: boolean, show: Follow) => Promise<Resumable>;
}

export type Follow = (feed: Feed<RunEvent>) => Promise<Display<RunEvent>>;

const MOST_NAMED = 10;
const NO_TARGETS = { words: [], files: [], recursive: false, all: false, allNamespaces: false };

/** It does not throw for a failure that the user can act on, since the other teardowns go on. */
export function preparePart(
  request: ResumeRequest,
  host: Host,
  shared: Cluster,
  traces: readonly Trace[],
): Promise<Part> {
  return prepare(request, host, shared, traces).catch((error: unknown) => ({
    found: { traces, state: 'refused', left: [], why: linesOf(error) },
  }));
}

async function prepare(
  request: ResumeRequest,
  host: Host,
  shared: Cluster,
  traces: readonly Trace[],
): Promise<Part> {
  const runs = traces.map(({ run }) => run);
  const busy = (['alive', 'unknown', 'recent'] as const).find((run) => runs.includes(run));
  if (busy) return { found: { traces, state: busy === 'alive' ? 'running' : busy, left: [] } };
  const quiet = { ...host, note() {} };
  const leases = traces.flatMap((trace) => trace.leases);
  const outline = await surveyRest(shared, quiet, traces, request.planning);
  if (outline.survey.plan.members.length + outline.lifts.length === 0)
    return withNothingToDo(shared, host, traces, outline);

  const cluster = await host.connectAgain();
  const rest = await surveyRest(cluster, quiet, traces, request.planning);
  let follow: Follow;
  const own: Host = {
    ...host,
    connect: () => Promise.resolve(cluster),
    ui: {
      ...host.ui,
      interactive: host.ui.interactive,
      follow: (feed) => (follow as Host['ui']['follow'])(feed),
    },
    rerun: (change) => host.rerun(change?.add?.includes('--release') ? releasing(rest) : change),
  };
  const acceptance = {
    ...request.acceptance,
    allow: [...new Set([...request.acceptance.allow, ...allowedBy(leases)])],
  };
  const defaults = { targets: NO_TARGETS, ignoreNotFound: true, skipRefused: false, tracesRules: false };
  const prepared = await prepareTeardown(
    { ...request, ...defaults, operation: 'teardown', acceptance, checksWorkloadCluster: false },
    own,
    () => Promise.resolve(rest),
  );
  const plan = prepared.report.value as ReviewedPlan;
  const leftAlone = (found: Omit<Resumable, 'traces' | 'left'>): Part => {
    cluster.client.close();
    return { found: { traces, left: rest.left(), ...found } };
  };
  if (plan.refusals.some(({ code }) => code === 'running')) return leftAlone({ state: 'running' });
  if (!hasWork(plan)) return (cluster.client.close(), withNothingToDo(shared, host, traces, rest));

  const hazards = newHazards(plan.hazards, leases, rest.resumed.whole).filter(
    ({ type }) => !acceptance.allow.includes(type),
  );
  const proposal = {
    findings: { ...plan, hazards },
    acceptance: request.acceptance,
    hasWork: true,
    verb: 'resumed',
  };
  const verdict = verdictOn(proposal.findings, request.acceptance, {
    interactive: host.ui.interactive,
    hasWork: true,
  });
  const isStopped = request.dryRun
    ? stopsDryRun(verdict, acceptance)
    : verdict.action === 'stop' && verdict.cause !== 'nobody-to-ask';
  if (isStopped && verdict.action === 'stop')
    return leftAlone({ state: 'refused', plan, why: linesOf(stopError(proposal, verdict, host)) });
  if (!('apply' in prepared)) return leftAlone({ state: 'planned', plan });

  const shown = ((await prepared.announce(verdict.action === 'ask'))?.value ?? plan) as ReviewedPlan;
  const found: Resumable = { traces, state: 'planned', left: rest.left(), plan: shown };
  return {
    found,
    hazards,
    async run(stop, hasWaited, show) {
      follow = show;
      try {
        await prepared.recheck(hasWaited);
        await prepared.reserve?.();
        const { report } = await applyOrAbandon(prepared, stop, own);
        const value = report.value as Result;
        const state = isSuccess(value) ? 'finished' : 'unfinished';
        return { ...found, state, left: rest.left(), result: { value, commands: commandsAfter(own) } };
      } catch (error) {
        return { ...found, state: 'refused', why: linesOf(error) };
      } finally {
        cluster.client.close();
      }
    },
  };
}

/** A run that was killed after its last delete leaves its Lease, and the labels of what it kept. */
function withNothingToDo(cluster: Cluster, host: Host, traces: readonly Trace[], rest: Rest): Part {
  const leases = traces.flatMap((trace) => trace.leases);
  const found = { traces, left: rest.left() };
  if (!rest.resumed.isAll()) return { found: { ...found, state: 'idle' } };
  return {
    found: { ...found, state: 'planned' },
    async run() {
      for (const warning of await endTeardowns(cluster, idsOf(traces), leases))
        host.warn(`Warning: ${warning}`);
      return { ...found, state: 'finished' };
    },
  };
}

function releasing({ survey }: Rest): RerunChange {
  const roots = survey.plan.roots.slice(0, MOST_NAMED);
  const namespace = roots.find((root) => root.namespace)?.namespace;
  return {
    words: roots
      .filter((root) => (root.namespace ?? namespace) === namespace)
      .map(({ type, name }) => `${typeName(type)}/${name}`),
    add: ['--release', ...(namespace ? [`--namespace=${namespace}`] : [])],
    drop: ['resume', 'all-namespaces', 'older-than'],
  };
}

function linesOf(error: unknown): string[] {
  if (!(error instanceof SafeDeleteError)) throw error;
  return [error.message, ...error.suggestions];
}
