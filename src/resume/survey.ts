// Plans the rest of abandoned teardowns.
import type { Cluster } from '../cluster/cluster.js';
import { meetUnfinished, type Resumed, type Surveyed } from '../leases/carry-on.js';
import { LeaseReader } from '../leases/reader.js';
import type { Caller } from '../model/caller.js';
import type { KubeObject } from '../model/object.js';
import type { PlanOptions } from '../model/options.js';
import { resolveKeep } from '../targets/keep.js';
import type { Trace } from './model.js';
import { findRemains, leftOver, narrowToGoing, otherHolds } from './remains.js';
import { liftingFirst } from './steps.js';

/** Its `survey` has the part of the teardown that is going. */
export interface Rest extends Surveyed {
  readonly traces: readonly Trace[];
  readonly resumed: Resumed;
  readonly lifts: readonly KubeObject[];
  /** What only the original command can delete, as it is now. */
  left(): KubeObject[];
}

export async function surveyRest(
  cluster: Cluster,
  caller: Caller,
  traces: readonly Trace[],
  given: PlanOptions,
): Promise<Rest> {
  const flags = traces.flatMap(({ leases }) => leases).flatMap((lease) => lease.flags);
  const planning = { ...given, noHold: flags.includes('no-hold'), orphan: flags.includes('cascade=orphan') };
  const remains = await findRemains(cluster, traces, planning);
  const request = { ...remains.request, keep: resolveKeep(planning.keep, cluster.discovery) };
  const choice = { request, planning, targets: { found: [], missing: [], selections: [], notes: [] } };
  const met = await meetUnfinished(cluster, caller, { choice, leases: new LeaseReader(cluster) }, 'resume');
  const whole = met.survey.plan;
  const going = await narrowToGoing(cluster, met.choice.request, whole);
  const survey = await cluster.survey(going);
  const lifts = otherHolds(traces, whole, survey.plan);
  const left = (): KubeObject[] => leftOver(cluster, remains, whole, survey.plan);
  const isAll = (): boolean => !remains.isPartial && left().length === 0;
  const ids = traces.map(({ id }) => id);
  return {
    ...met,
    choice: { ...met.choice, request: going, manager: liftingFirst(cluster, whole, lifts) },
    survey,
    unfinished: met.unfinished.map((one) => ({ ...one, isSame: ids.includes(one.id) })),
    resumed: { whole, isAll },
    traces,
    lifts,
    left,
  };
}

/** Joins the traces whose plans share a member. One that joins a teardown which is not abandoned is left alone too. */
export async function groupTraces(
  cluster: Cluster,
  traces: readonly Trace[],
  options: PlanOptions,
): Promise<Trace[][]> {
  let groups: { traces: Trace[]; uids: Set<string> }[] = [];
  for (const trace of traces) {
    const held = trace.holds.map(({ object }) => object.uid);
    const plan =
      trace.run === 'abandoned' &&
      (await cluster.survey((await findRemains(cluster, [trace], options)).request)).plan;
    const uids = [...held, ...(plan ? plan.members.map(({ object }) => object.uid) : [])];
    const met = groups.filter((group) => uids.some((uid) => group.uids.has(uid)));
    groups = [
      ...groups.filter((group) => !met.includes(group)),
      {
        traces: [...met.flatMap((group) => group.traces), trace],
        uids: new Set([...met.flatMap((group) => [...group.uids]), ...uids]),
      },
    ];
  }
  return groups.map((group) => group.traces);
}
