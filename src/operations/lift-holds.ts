// `--release`. It needs consent like a delete: a marked owner goes the moment that its hold comes off.
import type { Cluster } from '../cluster/cluster.js';
import { heldOrLabelled, liftAll } from '../execute/lift-holds.js';
import { resultOf, withWarnings } from '../execute/result.js';
import type { Survey } from '../execute/survey.js';
import { Writer } from '../execute/writer.js';
import { endReleased, stopRuns } from '../leases/release.js';
import { whenAborted } from '../model/clock.js';
import { allOnceSettled } from '../model/collections.js';
import type { Result, StopSignal } from '../model/event.js';
import { lineageOf } from '../model/plan.js';
import { isHeld, isMarked, type KubeObject } from '../model/object.js';
import type { RootOptions } from '../model/options.js';
import { unreviewed, type Acceptance, type Hazard, type Plan } from '../model/plan.js';
import type { PlanRequest } from '../plan/request.js';
import { impactsOf } from '../review/impacts.js';
import { titleOf } from '../runs/savable.js';
import { RunJournal } from '../runs/run-journal.js';
import { commandTag } from '../runs/tags.js';
import { notFoundError } from '../targets/not-found.js';
import { liftingReport, resultReport } from '../ui/teardown-reports.js';
import { NO_FINDINGS } from '../verdict/verdict.js';
import { retain, sparedVolumes, volumesToRetain } from '../volumes/keep-data.js';
import { keptMark } from '../volumes/kept-mark.js';
import { exitCodeOf, type Change, type Host, type Outcome } from './operation.js';
import { surveyRoots } from './roots.js';
import { commandsAfter } from './teardown.js';

export interface LiftHoldsRequest extends RootOptions {
  readonly operation: 'lift-holds';
  readonly reason?: string;
  readonly acceptance: Acceptance;
}

export async function prepareLifting(request: LiftHoldsRequest, host: Host): Promise<Change> {
  const { acceptance, ignoreNotFound } = request;
  const cluster = await host.connect();
  const { client, inventory, clock, diagnoser } = cluster;
  const overridesKeeps = acceptance.allow.includes('kept');
  const { choice, survey, unfinished } = await surveyRoots(cluster, host, {
    ...request,
    purpose: 'lift',
    overridesKeeps,
  });
  const { plan } = survey;
  const { found, missing } = choice.targets;
  const nothingFound = found.length === 0 && missing.length > 0 && plan.members.length === 0;
  if (nothingFound && !choice.manager && !ignoreNotFound) throw await notFoundError(missing, client);

  const touched = heldOrLabelled(plan, inventory);
  const held = touched.filter(isHeld);
  const collected = collectedAfter(plan, held);
  const hazards = await hazardsOf(cluster, choice.request, survey, collected);
  // A `--keep-data` can only be that of the teardown.
  const volumes = plan.keptVolumes?.filter(({ member }) => collected.has(member.uid));
  const mark = keptMark(commandTag(choice.request), choice.request.roots, plan);
  const refusals = plan.refusals.filter(
    ({ code, uids = [] }) => code === 'cannot-keep-data' && uids.some((uid) => collected.has(uid)),
  );
  const findings = { ...NO_FINDINGS, hazards, refusals };
  const usual = commandsAfter(host);
  const commands = { ...usual, carryOn: usual.release };
  let startedAt = clock.now();
  const lifted = (): KubeObject[] =>
    held.filter(({ uid }) => !isHeld(inventory.get(uid) ?? { finalizers: [] }));
  const journal = new RunJournal(cluster, host, request);
  const outcomeOf = async (
    given: Pick<Result, 'ending'> & Partial<Result>,
    why: readonly string[],
  ): Promise<Outcome> => {
    const { ending } = given;
    const facts = { ...given, released: lifted(), elapsedMs: clock.now() - startedAt };
    const exitCode = exitCodeOf(ending, ending === 'released');
    const record = await journal.end({ ending, exitCode, doneCount: facts.released.length });
    const result = withWarnings(resultOf(unreviewed(plan), inventory, { ...facts, record }), why);
    return { report: resultReport(result, commands), exitCode };
  };
  return {
    report: liftingReport(plan.cluster, held, findings, false),
    proposal: {
      findings,
      acceptance,
      hasWork: held.length > 0,
      verb: 'released',
    },
    announce: (isAsked) => liftingReport(plan.cluster, held, findings, isAsked),
    recheck() {},
    async apply(stop) {
      startedAt = clock.now();
      const writer = new Writer({
        ...cluster,
        saveCopy: (object, body) => host.backups.saveStripped(client.cluster, object, body),
        explainRejection: (error, object) => diagnoser.rejection(error, object),
      });
      whenAborted(stop, () => writer.abort());
      const token = host.journals.newId();
      // The holds and labels of an earlier version have no ID.
      const id = unfinished[0]?.id ?? (touched.length > 0 ? token : undefined);
      if (id !== undefined) {
        client.actFor(id);
        const { roots } = plan;
        await journal.begin({
          id,
          operation: 'release',
          title: titleOf(plan),
          roots,
          objectCount: held.length,
          hazards,
        });
      }
      await stopRuns(cluster, unfinished);
      const unretained = volumesToRetain({ ...plan, keptVolumes: volumes }, mark);
      await allOnceSettled(unretained.map((volume) => retain(cluster, volume, mark)));
      const failures = await liftAll(plan, { ...cluster, writer, stop });
      if (lifted().length < held.length)
        return outcomeOf({ ending: stop.aborted ? (stop.reason as StopSignal) : 'failed', failures }, []);
      const subject = id === undefined ? undefined : { id, token, plan, reason: request.reason };
      const warnings = await endReleased(cluster, host, plan, unfinished, subject);
      const spared = volumes && (await sparedVolumes(cluster, choice.request, volumes, mark));
      return outcomeOf({ ending: 'released', failures, spared }, warnings);
    },
    abandon: (ending, why) => outcomeOf({ ending }, why),
  };
}

/** The UIDs of the members that the garbage collector takes once their marked owners have lost the hold. */
function collectedAfter(plan: Plan, held: readonly KubeObject[]): Set<string> {
  const below = lineageOf(plan).below(held.filter(isMarked).map(({ uid }) => uid));
  return new Set(
    plan.members
      .filter(({ object }) => !isMarked(object) && object.owners.some(({ uid }) => below.has(uid)))
      .map(({ object }) => object.uid),
  );
}

async function hazardsOf(
  cluster: Cluster,
  request: PlanRequest,
  survey: Survey,
  collected: ReadonlySet<string>,
): Promise<Hazard[]> {
  if (collected.size === 0) return [];
  const { hazards } = await impactsOf(cluster, request, survey);
  return [...survey.plan.hazards, ...hazards].filter(({ uid = '' }) => collected.has(uid));
}
