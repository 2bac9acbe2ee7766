import { releaseAll, traces } from '../execute/release.js';
import { resultOf } from '../execute/result.js';
import { Writer } from '../execute/writer.js';
import { isHeld, type KubeObject } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import { notFoundError } from '../targets/not-found.js';
import { checkConsent, nobodyToAsk } from './consent.js';
import type { Choice } from './roots.js';
import type { Stages } from './stages.js';
import { report } from './teardown.js';

/** `--release`. It needs consent like a delete: a marked owner goes the moment that its hold comes off. */
export async function releaseHolds(stages: Stages, { targets }: Choice, plan: Plan): Promise<number> {
  const { options, ui, client, inventory } = stages;
  const traced = traces(plan, inventory);
  const nothingFound = targets.found.length === 0 && targets.missing.length > 0 && plan.members.length === 0;
  if (nothingFound && !options.ignoreNotFound) throw await notFoundError(targets.missing, client);

  const held = traced.filter(isHeld);
  if (held.length > 0 && !options.yes) {
    if (!ui.interactive) throw nobodyToAsk(stages);
    checkConsent(await ui.confirmRelease(plan.cluster, held));
  }

  const started = performance.now();
  const failures = await releaseAll(plan, inventory, new Writer(client, inventory, () => undefined));
  // No watch is open, and the response to the last write does not show that the object went with it.
  await Promise.allSettled(held.map((object) => inventory.reread(object, object.uid)));
  const isFree = ({ uid }: KubeObject): boolean => !isHeld(inventory.get(uid) ?? { finalizers: [] });
  const released = held.filter(isFree);
  const ending = released.length === held.length ? 'released' : 'failed';
  return report(
    stages,
    resultOf(plan, inventory, { ending, failures, released, elapsedMs: performance.now() - started }),
  );
}
