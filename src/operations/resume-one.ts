// One abandoned teardown under `--resume`. It is an ordinary teardown on a connection of its own, with a narrower plan.
import type { Cluster } from '../cluster/cluster.js';
import { endTeardowns } from '../leases/end.js';
import type { RerunChange } from '../model/caller.js';
import { EXIT, SafeDeleteError } from '../model/error.js';
import type { Result, RunEvent } from '../model/event.js';
import { kubectl } from '../model/kubectl.js';
import { typeName } from '../model/object.js';
import type { DryRun, PlanOptions, RunOptions } from '../model/options.js';
import type { Acceptance, Findings, Hazard, ReviewedPlan } from '../model/plan.js';
import { allowedBy, newHazards } from '../resume/consent.js';
import { idsOf, type Resumable, type Trace } from '../resume/model.js';
import { surveyRest, type Rest } from '../resume/survey.js';
import type { BackupOptions } from '../runs/safeguards.js';
import { isSuccess } from '../ui/remaining.js';
import type { Display, Feed } from '../ui/report.js';
import { stopError } from '../verdict/stops.js';
import { stopsDryRun, verdictOn } from '../verdict/verdict.js';
import { applyOrAbandon, type Change, type Host } from './operation.js';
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
const AS_A_TEARDOWN = {
  operation: 'teardown',
  targets: { words: [], files: [], recursive: false, all: false, allNamespaces: false },
  ignoreNotFound: true,
  skipRefused: false,
  tracesRules: false,
  checksWorkloadCluster: false,
} as const;

/** It does not throw for a failure that the user can act on, since the other teardowns go on. */
export async function preparePart(
  request: ResumeRequest,
  host: Host,
  shared: Cluster,
  traces: readonly Trace[],
): Promise<Part> {
  const busy = (['alive', 'unknown', 'recent'] as const).find((one) => traces.some(({ run }) => run === one));
  if (busy) return { found: { traces, state: busy === 'alive' ? 'running' : busy, left: [] } };
  const survey = (cluster: Cluster): Promise<Rest> =>
    surveyRest(cluster, { ...host, note() {} }, traces, request.planning);
  const isIdle = (rest: Rest): boolean => rest.survey.plan.members.length + rest.lifts.length === 0;
  let cluster: Cluster | undefined;
  let part: Part | undefined;
  try {
    // What has been read already shows whether it needs a connection and a scan of its own.
    const outline = await survey(shared);
    const rest = isIdle(outline) ? outline : await survey((cluster = await host.connectAgain()));
    if (!cluster || isIdle(rest)) return withNothingToDo(shared, host, rest);
    return (part = await prepareRun(request, host, cluster, rest));
  } catch (error) {
    return { found: { traces, state: 'refused', left: [], why: linesOf(error) } };
  } finally {
    if (!part?.run) cluster?.client.close();
  }
}

async function prepareRun(request: ResumeRequest, host: Host, cluster: Cluster, rest: Rest): Promise<Part> {
  const { traces } = rest;
  const leases = traces.flatMap((trace) => trace.leases);
  const allow = [...new Set([...request.acceptance.allow, ...allowedBy(leases)])];
  let follow: Follow;
  const own: Host = {
    ...host,
    connect: () => Promise.resolve(cluster),
    ui: { ...host.ui, follow: (feed) => (follow as Host['ui']['follow'])(feed) },
    rerun: (change) => host.rerun(forThisOne(rest, change)),
  };
  const prepared = await prepareTeardown(
    { ...request, ...AS_A_TEARDOWN, acceptance: { ...request.acceptance, allow } },
    own,
    () => Promise.resolve(rest),
  );
  const plan = prepared.report.value as ReviewedPlan;
  const known = { traces, left: rest.left() };
  if (plan.refusals.some(({ code }) => code === 'running')) return { found: { ...known, state: 'running' } };

  const hazards = newHazards(plan, leases, rest.resumed.whole).filter(({ type }) => !allow.includes(type));
  const why = whyNot(request, host, { ...plan, hazards });
  if (why) return { found: { ...known, state: 'refused', plan, why } };
  if (!('apply' in prepared)) return { found: { ...known, state: 'planned', plan } };

  const shown = (await prepared.announce(!request.acceptance.yes))?.value as ReviewedPlan;
  const found: Resumable = { ...known, state: 'planned', plan: shown };
  return {
    found,
    hazards,
    async run(stop, hasWaited, show) {
      follow = show;
      try {
        await prepared.recheck(hasWaited);
        if (!(await reserves(prepared))) return { ...known, state: 'running' };
        const value = undoneById((await applyOrAbandon(prepared, stop, own)).report.value as Result);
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

/** A Lease is refused only if another run has come first, which is no failure. */
async function reserves(change: Change): Promise<boolean> {
  try {
    await change.reserve?.();
    return true;
  } catch (error) {
    if (error instanceof SafeDeleteError && error.exitCode === EXIT.refused) return false;
    throw error;
  }
}

/** `--undo` would take only the last of several. */
function undoneById(result: Result): Result {
  const { plan, backup, record } = result;
  if (!backup || !record) return result;
  const command = kubectl(plan.cluster, undefined, 'safe-delete', '--restore', record.id);
  return { ...result, backup: { ...backup, command } };
}

/** The verdict on this teardown alone. Whether anybody can be asked is a matter for all of them together. */
function whyNot({ acceptance, dryRun }: ResumeRequest, host: Host, findings: Findings): string[] | undefined {
  const verdict = verdictOn(findings, acceptance, { interactive: host.ui.interactive, hasWork: true });
  if (verdict.action !== 'stop' || verdict.cause === 'nobody-to-ask') return undefined;
  if (dryRun && !stopsDryRun(verdict, acceptance)) return undefined;
  return linesOf(stopError({ findings, acceptance, hasWork: true, verb: 'resumed' }, verdict, host));
}

/** A run that was killed after its last delete leaves its Lease, and the labels of what it kept. */
function withNothingToDo(cluster: Cluster, host: Host, rest: Rest): Part {
  const { traces } = rest;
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

/** A command that gives up the order must not do so for the other teardowns. It names roots, and so has to ask again. */
function forThisOne({ survey, lifts }: Rest, change: RerunChange = {}): RerunChange {
  const { add = [], drop = [] } = change;
  if (!add.some((flag) => /^--(release|hand-over-after)/.test(flag))) return change;
  const roots = [...survey.plan.roots, ...(add.includes('--release') ? lifts : [])].slice(0, MOST_NAMED);
  const namespace = roots.find((root) => root.namespace)?.namespace;
  return {
    words: roots
      .filter((root) => (root.namespace ?? namespace) === namespace)
      .map(({ type, name }) => `${typeName(type)}/${name}`),
    add: [...add, ...(namespace ? [`--namespace=${namespace}`] : [])],
    drop: [...drop, 'resume', 'all-namespaces', 'older-than', 'yes'],
  };
}

function linesOf(error: unknown): string[] {
  if (!(error instanceof SafeDeleteError)) throw error;
  return [error.message, ...error.suggestions];
}
