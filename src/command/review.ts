import { askAdmission } from '../execute/preflight.js';
import { objectName, typeName } from '../model/object.js';
import type { Plan, Refusal } from '../model/plan.js';
import type { Selection } from '../model/target.js';
import { notFoundError } from '../targets/not-found.js';
import type { Choice } from './roots.js';
import type { Stages } from './stages.js';

/** Adds to a plan every refusal and warning that takes more than the snapshot to foresee. */
export async function review(stages: Stages, choice: Choice, plan: Plan): Promise<Plan> {
  const { options, client, inventory, diagnoser } = stages;
  const { saved } = choice;
  const preflight = { client, inventory, explainRejection: diagnoser.rejection.bind(diagnoser) };
  const [rejected, warnings] = await Promise.all([
    options.mode === 'dry-run'
      ? []
      : askAdmission(plan, options.mode === 'run' ? 'roots' : 'members', preflight),
    diagnoser.warnings(plan),
  ]);
  const uncovered = saved ? (await import('../files/saved-plan.js')).uncovered(saved, plan) : [];
  const nothing = plan.members.length === 0 ? await whyNothing(stages, choice, plan) : undefined;
  return {
    ...plan,
    refusals: [...plan.refusals, ...uncovered, ...rejected, ...(nothing?.refusals ?? [])],
    warnings: [...plan.warnings, ...warnings, ...(nothing?.warnings ?? [])],
  };
}

/** Success with nothing deleted must never hide a mistake. */
async function whyNothing(
  stages: Stages,
  { targets, planning, saved }: Choice,
  plan: Plan,
): Promise<{ refusals?: Refusal[]; warnings?: readonly string[] }> {
  const { found, missing, selections } = targets;
  if (planning.leftovers && found[0]) {
    const message = `${objectName(found[0])} still exists, and no earlier object of that name has left anything behind`;
    return { refusals: [{ message, fix: `To delete it: ${stages.rerun({ drop: ['leftovers'] })}` }] };
  }
  if (plan.kept.length > 0 && !planning.leftovers) {
    return {
      refusals: [
        { message: '--keep covers every root, so there is nothing to delete', fix: 'Narrow --keep.' },
      ],
    };
  }
  if (selections.length > 0 && missing.length === 0) return { warnings: selections.map(noMatch) };
  if (missing.length === 0 || stages.options.ignoreNotFound) return {};
  const error = await notFoundError(missing, stages.client);
  if (saved && !planning.leftovers) throw error;
  return { warnings: [[`${error.message}, and has left nothing behind.`, ...error.suggestions].join(' ')] };
}

function noMatch({ type, namespace, labelSelector, fieldSelector }: Selection): string {
  const selector = [labelSelector, fieldSelector].filter(Boolean).join(',');
  return `No ${typeName(type)} ${selector ? `match ${selector}` : 'were found'}${namespace ? ` in namespace ${namespace}` : ''}`;
}
