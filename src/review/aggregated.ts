// Warnings about members that an aggregated API serves.
import { mayBeAggregated } from '../admission/aggregated.js';
import { uniqueBy } from '../model/collections.js';
import { isKind, NAMESPACE, objectName, typeName } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import type { Cluster } from '../cluster/cluster.js';
import type { DryRun } from '../model/options.js';

export async function aggregatedWarnings(cluster: Cluster, plan: Plan, dryRun?: DryRun): Promise<string[]> {
  return [
    ...(dryRun === 'server' ? await untried(cluster, plan) : []),
    ...(await seenThroughViews(cluster, plan)),
  ];
}

async function untried({ inventory }: Cluster, { members }: Plan): Promise<string[]> {
  const types = uniqueBy(
    members.map(({ object }) => object.type),
    typeName,
  );
  const aggregated = await inventory.answer((snapshot) =>
    types.filter((type) => mayBeAggregated(snapshot, type)),
  );
  return aggregated.map(
    (type) =>
      `No delete of ${typeName(type)} was tried: an aggregated API may ignore a dry run, and really delete`,
  );
}

/**
 * A view lists only the Namespaces in which the user has rights, and those rights are deleted a moment before the
 * Namespace is.
 */
async function seenThroughViews({ client }: Cluster, { members }: Plan): Promise<string[]> {
  const warnings: string[] = [];
  for (const { object } of members) {
    const [view] = isKind(object, NAMESPACE) ? (object.type.views ?? []) : [];
    if (!view || (await client.may('list', { type: object.type }).catch(() => true))) continue;
    warnings.push(
      `You may not list Namespaces, so ${objectName(object)} counts as gone once it is no longer listed as a ${view.kind}`,
    );
  }
  return warnings;
}
