// Takes back what admission has changed in an object that this run has just created, where admission lets it.
import { unlessCutOff } from '../../kube/api-error.js';
import type { KubeClient, PatchOperation, WholeObject } from '../../kube/client.js';
import type { Json, JsonObject } from '../../model/object.js';
import { isAddition, pointerTo, withoutRepeat, type Change } from './changes.js';

/** Gives the object if it has patched it. Dry runs come first, since a patch can start a rollout. */
export async function putRight(
  client: KubeClient,
  { object, body }: WholeObject,
  changesIn: (body: JsonObject) => Change[],
): Promise<WholeObject | undefined> {
  const changes = changesIn(body);
  const savedValue = ({ saved }: Change): Json | undefined => saved;
  const send = async (choose: typeof savedValue, dryRun: boolean): Promise<WholeObject | undefined> => {
    // A controller's write to the status raises the version, and not the generation.
    const pin: PatchOperation =
      object.generation === undefined
        ? { op: 'test', path: '/metadata/resourceVersion', value: object.resourceVersion }
        : { op: 'test', path: '/metadata/generation', value: object.generation };
    const operations = changes.map((change): PatchOperation => {
      const path = pointerTo(change);
      return isAddition(change) ? { op: 'remove', path } : { op: 'add', path, value: choose(change)! };
    });
    let patched: WholeObject | undefined;
    await client
      .patch(object, [pin, ...operations], { dryRun, whole: (whole) => (patched = whole) })
      .catch(unlessCutOff);
    return patched;
  };

  // The first serves where the webhook sees only creates, and the second where it sees this patch too.
  const choices = [savedValue, (change: Change) => withoutRepeat(change) ?? change.saved];
  let best: { left: number; choose?: typeof savedValue } = { left: changes.length };
  for (const choose of choices) {
    const trial = best.left > 0 ? await send(choose, true) : undefined;
    const left = trial ? changesIn(trial.body).length : Infinity;
    if (left < best.left) best = { left, choose };
  }
  return best.choose && send(best.choose, false);
}
