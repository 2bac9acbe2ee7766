// `--explain` with roots: says why they, or what goes with them, are stuck.
import type { Cluster } from '../cluster/cluster.js';
import type { Surveyed } from '../leases/carry-on.js';
import { readHolds } from '../leases/holds.js';
import { EXIT } from '../model/error.js';
import { isHeld } from '../model/object.js';
import { unreviewed } from '../model/plan.js';
import { readsNoFile, type RootOptions } from '../model/options.js';
import { explanationReport } from '../ui/teardown-reports.js';
import type { Host, Inspection } from './operation.js';
import { surveyRoots, traceRules } from './roots.js';

export interface ExplainRequest extends RootOptions {
  readonly operation: 'explain';
  readonly tracesRules: boolean;
  /** Whether a diagnosis gives exit 4. */
  readonly exitCode: boolean;
}

export async function prepareExplanation(request: ExplainRequest, host: Host): Promise<Inspection> {
  const begin = (cluster: Cluster): Promise<Surveyed> =>
    surveyRoots(cluster, host, { ...request, purpose: 'explain' });
  const cluster = await host.connect(readsNoFile(request) ? begin : undefined);
  const { choice, survey, leases } = await begin(cluster);
  const { plan, blocks } = survey;
  if (request.tracesRules) await traceRules(cluster, choice.request, plan);
  const holds = await readHolds(cluster, leases, plan.members.map(({ object }) => object).filter(isHeld));
  const explanation = await cluster.diagnoser.explain(plan, blocks, holds);
  const diagnoses = [...((await choice.manager?.diagnose()) ?? []), ...explanation.diagnoses];
  return {
    report: explanationReport(unreviewed(plan), { ...explanation, diagnoses }),
    finish: () => (request.exitCode && diagnoses.length > 0 ? EXIT.incomplete : EXIT.ok),
  };
}
