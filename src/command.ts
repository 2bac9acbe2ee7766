import { BaseCommand } from './cli/base-command.js';
import { releaseHolds } from './command/release.js';
import { review } from './command/review.js';
import { chooseRoots } from './command/roots.js';
import { openSession, type Session } from './command/session.js';
import { tearDown } from './command/teardown.js';
import { EXIT } from './model/error.js';
import { printError } from './ui/error.js';

export default class SafeDelete extends BaseCommand {
  async run(): Promise<void> {
    let session: Session | undefined;
    try {
      const { options, connection } = await this.parseOptions();
      session = await openSession(options, connection, this.argv, this.config);
      process.exitCode = await safeDelete(session);
    } catch (error) {
      process.exitCode = printError(error);
    } finally {
      session?.client.close();
    }
  }
}

/** The whole story: find the roots, make a plan, and show it, explain it or carry it out. Gives the exit code. */
async function safeDelete(session: Session): Promise<number> {
  const { options, ui, diagnoser } = session;
  const choice = await chooseRoots(session);
  const { plan, blocks } = await session.survey(choice.request);

  if (options.mode === 'release') return releaseHolds(session, choice, plan);
  if (options.mode === 'explain') {
    await ui.printExplanation(plan, await diagnoser.explain(plan, blocks));
    return EXIT.ok;
  }

  const reviewed = await review(session, choice, plan);
  if (options.mode === 'run' && options.savePlanTo === undefined) {
    return tearDown(session, choice.request, { plan: reviewed, blocks });
  }
  await ui.printPlan(reviewed);
  if (reviewed.refusals.length > 0) return EXIT.refused;
  if (options.savePlanTo !== undefined) {
    const { saveForLater } = await import('./command/saved.js');
    await saveForLater(session, options.savePlanTo, reviewed, choice.planning);
  }
  return EXIT.ok;
}
