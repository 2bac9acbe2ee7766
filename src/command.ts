import { BaseCommand } from './cli/base-command.js';
import { checkDryRun } from './verdict/stops.js';
import { explainRoots, planTeardown, surveyRoots } from './operations/explain.js';
import { releaseHolds } from './operations/lift-holds.js';
import { trapSignals } from './cli/signals.js';
import { wireStages, type Stages } from './operations/stages.js';
import { proposalOf, reportResult, tearDown } from './operations/teardown.js';
import { EXIT } from './model/error.js';
import { printError } from './ui/error.js';
import { createUi } from './ui/ui.js';

export default class SafeDelete extends BaseCommand {
  async run(): Promise<void> {
    let stages: Stages | undefined;
    try {
      const { argv, config } = this;
      const { options, connection } = await this.parseOptions();
      if (options.mode === 'check-rules') {
        const { checkRules } = await import('./operations/check-rules.js');
        process.exitCode = await checkRules(options, connection, config);
        return;
      }
      const caller = { argv, config, ui: createUi(options.output), signals: trapSignals() };
      stages = await wireStages(options, connection, caller);
      process.exitCode = await safeDelete(stages);
    } catch (error) {
      process.exitCode = printError(error);
    } finally {
      stages?.client.close();
    }
  }
}

/** The whole story: make a plan, and show it, explain it or carry it out. Gives the exit code. */
export async function safeDelete(stages: Stages): Promise<number> {
  const { options, ui } = stages;
  if (options.restore) return (await import('./operations/restore.js')).restoreCommand(stages);
  if (options.mode === 'overview') return (await import('./operations/overview.js')).showOverview(stages);
  if (options.mode === 'release') {
    const { choice, survey } = await surveyRoots(stages);
    return releaseHolds(stages, choice, survey);
  }
  if (options.mode === 'explain') {
    const { plan, explanation } = await explainRoots(stages);
    await ui.printExplanation(plan, explanation);
    return options.exitCode && explanation.diagnoses.length > 0 ? EXIT.incomplete : EXIT.ok;
  }

  const planned = await planTeardown(stages);
  if (options.mode === 'run' && options.savePlanTo === undefined)
    return reportResult(stages, await tearDown(stages, planned));
  const { plan } = planned.shown;
  await ui.printPlan(plan);
  if (options.mode !== 'run') checkDryRun(stages, proposalOf(plan));
  if (plan.refusals.length > 0) return EXIT.refused;
  if (options.savePlanTo !== undefined) {
    const { saveForLater } = await import('./runs/saved.js');
    await saveForLater(stages, options.savePlanTo, plan, planned.choice);
  }
  return plan.skipped?.length ? EXIT.incomplete : EXIT.ok;
}
