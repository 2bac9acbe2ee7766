import type { SavedPlan } from '../runs/saved-plan.js';
import type { Diagnosis } from '../model/diagnosis.js';
import type { PlanOptions } from '../model/options.js';
import type { Plan } from '../model/plan.js';
import type { Targets } from '../model/target.js';
import type { PlanRequest } from '../plan/request.js';
import type { Uninstall } from '../helm/uninstall.js';

/** What the user asked for, as the planner needs it. */
export interface RootChoice {
  readonly request: PlanRequest;
  readonly planning: PlanOptions;
  readonly targets: Targets;
  readonly saved?: SavedPlan;
  readonly release?: ChosenRelease;
}

/** What a release adds to each stage. */
export interface ChosenRelease {
  review(plan: Plan): Promise<Plan>;
  diagnose(): Promise<Diagnosis[]>;
  readonly uninstall: Uninstall;
}
