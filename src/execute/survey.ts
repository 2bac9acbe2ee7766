import type { Plan, ReviewedPlan } from '../model/plan.js';
import type { RuleBlock, RuleBreakage, RuleSet } from '../model/rules.js';
import type { JudgedBody, Snapshot } from '../model/snapshot.js';
import { examine, type Facts } from '../plan/facts.js';
import { makePlan } from '../plan/plan.js';
import type { PlanRequest } from '../plan/request.js';
import type { Inventory } from '../cluster/inventory.js';

export interface Survey {
  readonly plan: Plan;
  /** What the rules say blocks a delete, such as a paused operator. A diagnosis reports it as a cause. */
  readonly blocks: readonly RuleBlock[];
  /** What the rules say a delete breaks. The review turns these into impacts. */
  readonly breakages: readonly RuleBreakage[];
  /** The UIDs of the members of which a rule says what their deletion destroys. */
  readonly destroying: ReadonlySet<string>;
  /** By UID: the bodies that the plan rests on. */
  readonly judged: ReadonlyMap<string, JudgedBody>;
}

export interface ReviewedSurvey extends Survey {
  readonly plan: ReviewedPlan;
}

/**
 * Reads whatever the plan still needs, and makes the plan. `take` is called synchronously, before a watch event can
 * outdate it.
 */
export function survey(
  inventory: Inventory,
  rules: RuleSet,
  request: PlanRequest,
  take?: (survey: Survey) => void,
): Promise<Survey> {
  const finish = (facts: Facts, snapshot: Snapshot): Survey => {
    const { effects, breakages } = facts;
    const hanging = breakages
      .filter(({ hangs }) => hangs)
      .map((one) => ({ ...one, severity: 'warn' as const }));
    const blocks = [...effects.blocks, ...hanging];
    const destroying = new Set(facts.losses.map(({ object }) => object.uid));
    const made = { plan: makePlan(facts), blocks, breakages, destroying, judged: snapshot.judged };
    take?.(made);
    return made;
  };
  return inventory.answerThen((snapshot) => examine(snapshot, rules, request), finish);
}
