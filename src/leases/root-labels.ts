// Without a Lease, a later run learns a teardown's ID only from a patch. A root is the member that lasts longest.
import type { Cluster } from '../cluster/cluster.js';
import { isLabelled } from '../execute/patches.js';
import { isHeld, RUN_LABEL } from '../model/object.js';
import type { Member, Plan } from '../model/plan.js';
import type { PlanRequest } from '../plan/request.js';
import { commandTag } from '../runs/tags.js';
import { setLabel } from './labels.js';

/** Labels the roots that would not carry the ID otherwise. A failure costs only the ID, so it is ignored. */
export async function labelRoots(cluster: Cluster, request: PlanRequest, plan: Plan): Promise<void> {
  const roots = plan.members.filter(({ root }) => root);
  if (plan.members.length < 2 || (roots.length === 1 && isHeldThroughout(roots[0]!, plan))) return;
  const bare = roots
    .filter(({ takesNoLabel, labelsAfter }) => !takesNoLabel && !labelsAfter)
    .filter(({ object, labels }) => Object.keys(labels).length === 0 && !isLabelled(object))
    .map(({ object }) => object);
  const objects = await cluster.inventory.answer((snapshot) =>
    bare.filter((one) => snapshot.may('patch', one)),
  );
  await Promise.allSettled(objects.map((root) => setLabel(cluster, root, RUN_LABEL, commandTag(request))));
}

/** A stop lifts the hold of a root that is not marked yet. So the hold is enough only if nothing is deleted before it. */
function isHeldThroughout({ object, hold }: Member, { order }: Plan): boolean {
  const mark = order.nodes.findIndex((node) => node.uid === object.uid && node.step === 'marked');
  return hold && !isHeld(object) && !order.edges.some(([, to]) => to === mark);
}
