import { uniqueBy } from '../../model/collections.js';
import type { Plan } from '../../model/plan.js';
import { examine } from '../../plan/facts.js';
import { holdersIn } from '../../plan/holders.js';
import type { PlanRequest } from '../../plan/request.js';
import { packsOf } from '../provenance.js';
import { traceRules } from './trace.js';
import { printTrace } from '../../ui/trace.js';
import type { Cluster } from '../../cluster/cluster.js';

/** Says on stderr what each rule did for the plan that `request` has just given. */
export async function showTrace(
  { inventory, rules }: Cluster,
  request: PlanRequest,
  plan: Plan,
): Promise<void> {
  const packs = packsOf.get(rules) ?? { builtIn: [], own: [] };
  // What the second function asks of the snapshot is never fetched. So the trace cannot change what a plan knows.
  const trace = await inventory.answerThen(
    () => undefined,
    (_, snapshot) => {
      const members = plan.members.map(({ object }) => object);
      const holders = holdersIn(snapshot, rules);
      const read = uniqueBy(
        [...holders.around(members), ...holders.among(members, members)],
        ({ object }) => object.uid,
      );
      return traceRules(packs, snapshot, (traced) => examine(snapshot, traced, request).membership, read);
    },
  );
  await printTrace(trace, plan);
}
