// What the rules say of the members, as hazards and notes.
import { isMarked } from '../model/object.js';
import type { ClusterInfo, Findings, Hazard, Member } from '../model/plan.js';
import type { RuleBlock } from '../model/rules.js';
import type { PlanRequest } from './request.js';
import { describeWithFix } from './rule-text.js';
import type { Loss } from './sparing.js';
import { onlyWithDefinitions } from './unnamed.js';

/**
 * A machine or a load balancer is what a delete is for, unless it goes only because its CRD does, or another order would
 * have left it.
 */
export function judgeLosses(
  all: readonly Loss[],
  members: readonly Member[],
  request: PlanRequest,
): Pick<Findings, 'hazards' | 'warnings'> {
  const { cluster } = request;
  const losses = all.filter(({ object }) => !isMarked(object));
  const unnamed = losses.length > 0 ? onlyWithDefinitions(members, request) : [];
  const unasked = new Set(unnamed.map(({ uid }) => uid));
  const isHazard = ({ data, byOrder, object }: Loss): boolean =>
    data || byOrder === true || unasked.has(object.uid);
  return {
    hazards: losses
      .filter(isHazard)
      .map((loss) => ({ type: 'data-loss', message: describeWithFix(loss, cluster), uid: loss.object.uid })),
    warnings: losses.filter((loss) => !isHazard(loss)).map((loss) => describeWithFix(loss, cluster)),
  };
}

/** It is too late to stop for an object that is marked already. */
export function blockHazard(block: RuleBlock, cluster: ClusterInfo): Hazard | undefined {
  const { severity: type, object, elsewhere } = block;
  if (type === 'refuse' || type === 'warn' || object.gone || isMarked(object)) return undefined;
  return { type, message: describeWithFix(block, cluster), uid: object.uid, ...(elsewhere && { elsewhere }) };
}
