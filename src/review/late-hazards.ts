// During a run: the hazards that new or edited objects bring. Few of those bear on the plan, so that is asked first.
import { memberWorkloads } from '../diagnose/workloads.js';
import type { Survey } from '../execute/survey.js';
import { isBuiltIn } from '../model/kinds.js';
import { userOf } from '../model/impact.js';
import { isMarked, type KubeObject } from '../model/object.js';
import type { Findings, Hazard, ReviewedPlan } from '../model/plan.js';
import { NO_FINDINGS } from '../verdict/verdict.js';
import { unknownFinalizers } from '../plan/clean-ups.js';
import { holdersIn } from '../plan/holders.js';
import type { PlanRequest } from '../plan/request.js';
import { targetFinder } from '../plan/uses.js';
import { impactsOf } from './impacts.js';
import type { Cluster } from '../cluster/cluster.js';

export async function lateHazards(
  cluster: Cluster,
  { request, shown }: { readonly request: PlanRequest; readonly shown: ReviewedPlan },
  newcomers: readonly KubeObject[],
  latest: Survey,
): Promise<Findings> {
  const { inventory, rules } = cluster;
  const members = new Map(latest.plan.members.map(({ object }) => [object.uid, object]));
  const isIntact = ({ uid }: KubeObject): boolean => {
    const current = inventory.get(uid);
    return current !== undefined && !isMarked(current);
  };
  const intact = [...members.values()].filter(isIntact);
  if (intact.length === 0) return NO_FINDINGS;

  const joined = newcomers.filter(({ uid }) => members.has(uid));
  const others = newcomers.filter(({ uid }) => !members.has(uid) && inventory.get(uid));
  // The next plan keeps an unused object that has gained a user, so that is no hazard.
  const unused = new Set(
    latest.plan.members.flatMap(({ object, unusedWith }) =>
      unusedWith !== undefined && isIntact(object) ? object.uid : [],
    ),
  );
  if (unused.size > 0) inventory.forgetExtracts(others);
  // A Service or an account that the plan showed passes the harm on to its own users.
  const users = await usersAmong(cluster, others, [
    ...intact,
    ...shown.impacts.flatMap((one) => userOf(one) ?? []),
  ]);
  const seeksOperators =
    others.some(({ type }) => !isBuiltIn(type)) &&
    memberWorkloads(rules, members).some(({ object }) => isIntact(object));
  if (joined.length + users.length === 0 && !seeksOperators) return NO_FINDINGS;

  inventory.forgetExtracts([
    ...users,
    ...joined.filter((object) => unknownFinalizers(rules, object).length > 0),
  ]);
  const { hazards } = await impactsOf(cluster, request, latest, { underWay: { shown, seeksOperators } });
  const isSpared = ({ type, uid = '' }: Hazard): boolean => type === 'in-use' && unused.has(uid);
  return { ...NO_FINDINGS, hazards: hazards.filter((hazard) => !isSpared(hazard)) };
}

/** Those that refer to one of the targets, or that may do so and cannot be read one by one. */
async function usersAmong(
  { inventory, rules }: Cluster,
  objects: readonly KubeObject[],
  targets: readonly KubeObject[],
): Promise<KubeObject[]> {
  if (objects.length === 0) return [];
  const { able, types } = await inventory.answer((snapshot) => ({
    able: holdersIn(snapshot, rules).ableToName(objects, targets),
    types: snapshot.types,
  }));
  const { bodies, failure } = await inventory.rereadBodies(able);
  if (failure) return able;
  const meant = targetFinder(targets);
  const reader = rules.references(types);
  return bodies
    .filter(({ object, body }) => reader.referencesOf(object, body).some((one) => meant(one).length > 0))
    .map(({ object }) => object);
}
