import { releaseAll, heldOrLabelled } from '../execute/lift-holds.js';
import { resultOf } from '../execute/result.js';
import type { Survey } from '../execute/survey.js';
import { Writer } from '../execute/writer.js';
import { lineageOf, type Hazard } from '../model/plan.js';
import { isHeld, isMarked, type KubeObject } from '../model/object.js';
import { NO_FINDINGS } from '../verdict/verdict.js';
import type { PlanRequest } from '../plan/request.js';
import { notFoundError } from '../targets/not-found.js';
import { checkConsent, stopError, verdictFor } from '../verdict/stops.js';
import type { RootChoice } from '../targets/choice.js';
import { impactsOf } from '../review/impacts.js';
import type { Stages } from './stages.js';
import { reportResult } from './teardown.js';

/** `--release`. It needs consent like a delete: a marked owner goes the moment that its hold comes off. */
export async function releaseHolds(
  stages: Stages,
  { targets, release, request }: RootChoice,
  survey: Survey,
): Promise<number> {
  const { plan } = survey;
  const { options, ui, client, inventory, clock, diagnoser } = stages;
  const touched = heldOrLabelled(plan, inventory);
  const nothingFound = targets.found.length === 0 && targets.missing.length > 0 && plan.members.length === 0;
  if (nothingFound && !release && !options.ignoreNotFound) throw await notFoundError(targets.missing, client);

  const held = touched.filter(isHeld);
  const hazards = await hazardsOfLifting(stages, request, survey, held);
  const proposal = { findings: { ...NO_FINDINGS, hazards }, hasWork: held.length > 0, verb: 'released' };
  const verdict = verdictFor(stages, proposal);
  if (verdict.action !== 'ask') ui.presentHazards(hazards);
  if (verdict.action === 'stop') throw stopError(stages, proposal, verdict);
  if (verdict.action === 'ask')
    checkConsent(await ui.confirmRelease(plan.cluster, { held, hazards, typed: verdict.typed }));

  const started = clock.now();
  const writer = new Writer({
    ...stages,
    explainRejection: (error, object) => diagnoser.rejection(error, object),
  });
  const failures = await releaseAll(plan, { ...stages, writer });
  const isFree = ({ uid }: KubeObject): boolean => !isHeld(inventory.get(uid) ?? { finalizers: [] });
  const released = held.filter(isFree);
  const ending = released.length === held.length ? 'released' : 'failed';
  return reportResult(
    stages,
    resultOf(plan, inventory, { ending, failures, released, elapsedMs: clock.now() - started }),
  );
}

/** The hazards of the members that the garbage collector takes once their marked owners have lost the hold. */
async function hazardsOfLifting(
  stages: Stages,
  request: PlanRequest,
  survey: Survey,
  held: readonly KubeObject[],
): Promise<Hazard[]> {
  const { plan } = survey;
  const below = lineageOf(plan).below(held.filter(isMarked).map(({ uid }) => uid));
  const collected = new Set(
    plan.members
      .filter(({ object }) => !isMarked(object) && object.owners.some(({ uid }) => below.has(uid)))
      .map(({ object }) => object.uid),
  );
  if (collected.size === 0) return [];
  const { hazards } = await impactsOf(stages, request, survey);
  return [...plan.hazards, ...hazards].filter(({ uid = '' }) => collected.has(uid));
}
