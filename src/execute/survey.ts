import type { Plan } from '../model/plan.js';
import type { RuleBlock, RuleSet } from '../model/rules.js';
import { examine } from '../plan/findings.js';
import { makePlan } from '../plan/plan.js';
import type { PlanRequest } from '../plan/request.js';
import type { Inventory } from '../snapshot/inventory.js';

export interface Survey {
  readonly plan: Plan;
  /** For a diagnosis, which reports a pause as a cause. */
  readonly blocks: readonly RuleBlock[];
}

/** Reads what a plan needs and has not been read, and makes the plan. */
export async function survey(inventory: Inventory, rules: RuleSet, request: PlanRequest): Promise<Survey> {
  const findings = await inventory.answer((snapshot) => examine(snapshot, rules, request));
  return { plan: makePlan(findings), blocks: findings.effects.blocks };
}
