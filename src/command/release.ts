import { releaseAll, heldOrLabelled } from '../execute/release.js';
import { resultOf } from '../execute/result.js';
import { Writer } from '../execute/writer.js';
import { isHeld, type KubeObject } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import { NO_FINDINGS } from '../model/verdict.js';
import { notFoundError } from '../targets/not-found.js';
import { checkConsent, stopError, verdictFor } from './consent.js';
import type { RootChoice } from './choice.js';
import type { Stages } from './stages.js';
import { reportResult } from './teardown.js';

/** `--release`. It needs consent like a delete: a marked owner goes the moment that its hold comes off. */
export async function releaseHolds(
  stages: Stages,
  { targets, release }: RootChoice,
  plan: Plan,
): Promise<number> {
  const { options, ui, client, inventory, clock, diagnoser } = stages;
  const touched = heldOrLabelled(plan, inventory);
  const nothingFound = targets.found.length === 0 && targets.missing.length > 0 && plan.members.length === 0;
  if (nothingFound && !release && !options.ignoreNotFound) throw await notFoundError(targets.missing, client);

  const held = touched.filter(isHeld);
  const proposal = { findings: NO_FINDINGS, hasWork: held.length > 0, verb: 'released' };
  const verdict = verdictFor(stages, proposal);
  if (verdict.action === 'stop') throw stopError(stages, proposal, verdict);
  if (verdict.action === 'ask') checkConsent(await ui.confirmRelease(plan.cluster, held));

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
