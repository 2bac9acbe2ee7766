import { BaseCommand } from './cli/base-command.js';
import { releaseHolds } from './command/release.js';
import { review } from './command/review.js';
import { chooseRoots } from './command/roots.js';
import { wireStages, type Stages } from './command/stages.js';
import { tearDown } from './command/teardown.js';
import { EXIT } from './model/error.js';
import type { Plan } from './model/plan.js';
import type { PlanRequest } from './plan/request.js';
import { printError } from './ui/error.js';

export default class SafeDelete extends BaseCommand {
  async run(): Promise<void> {
    let stages: Stages | undefined;
    try {
      const { options, connection } = await this.parseOptions();
      if (options.mode === 'check-rules') {
        const { checkRules } = await import('./command/check-rules.js');
        process.exitCode = await checkRules(options, connection, this.config);
        return;
      }
      stages = await wireStages(options, connection, this.argv, this.config);
      process.exitCode = await safeDelete(stages);
    } catch (error) {
      process.exitCode = printError(error);
    } finally {
      stages?.client.close();
    }
  }
}

/** The whole story: find the roots, make a plan, and show it, explain it or carry it out. Gives the exit code. */
export async function safeDelete(stages: Stages): Promise<number> {
  const { options, ui, diagnoser } = stages;
  if (options.restore) return (await import('./command/restore.js')).restoreBackup(stages, options.restore);
  if (options.mode === 'overview') return (await import('./command/overview.js')).lookOver(stages);
  // The review needs the answer, which arrives while the cluster is scanned.
  if (options.mode !== 'explain') void stages.client.whoAmI();
  const { helmRelease } = options.targets;
  const choice = await (helmRelease === undefined
    ? chooseRoots(stages)
    : (await import('./command/helm.js')).chooseRelease(stages, helmRelease));
  const survey = await stages.survey(choice.request);
  const { plan, blocks } = survey;

  if (options.mode === 'release') return releaseHolds(stages, choice, plan);
  if (options.mode === 'explain') {
    await traceIfAsked(stages, choice.request, plan);
    const explanation = await diagnoser.explain(plan, blocks);
    const diagnoses = [...((await choice.release?.diagnose()) ?? []), ...explanation.diagnoses];
    await ui.printExplanation(plan, { ...explanation, diagnoses });
    return options.exitCode && diagnoses.length > 0 ? EXIT.incomplete : EXIT.ok;
  }

  const { request, shown } = await review(stages, choice, survey);
  await traceIfAsked(stages, request, shown.plan);
  if (options.mode === 'run' && options.savePlanTo === undefined)
    return tearDown(stages, request, shown, choice.release?.uninstall);
  await ui.printPlan(shown.plan);
  if (shown.plan.refusals.length > 0) return EXIT.refused;
  if (options.savePlanTo !== undefined) {
    const { saveForLater } = await import('./command/saved.js');
    await saveForLater(stages, options.savePlanTo, shown.plan, choice);
  }
  return shown.plan.skipped?.length ? EXIT.incomplete : EXIT.ok;
}

async function traceIfAsked(stages: Stages, request: PlanRequest, plan: Plan): Promise<void> {
  if (!stages.options.traceRules) return;
  const { showTrace } = await import('./command/trace-rules.js');
  await showTrace(stages, request, plan);
}
