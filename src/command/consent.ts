import { EXIT, SafeDeleteError } from '../model/error.js';
import { isAccepted, type Hazard, type Plan } from '../model/plan.js';
import type { Consent } from '../ui/prompts.js';
import type { Stages } from './stages.js';

/** Why a plan may not be run, or even asked about. */
export function consentRefusal(
  stages: Stages,
  plan: Plan,
  unaccepted: readonly Hazard[],
): SafeDeleteError | undefined {
  const { options, ui } = stages;
  if (plan.refusals.length > 0) return refused('Refused, for the reasons above.');
  // Leftovers may be in a blind spot, so that finding none proves nothing.
  const atStake = plan.members.length > 0 || options.planning.leftovers;
  const asking = !options.yes && ui.interactive && plan.members.length > 0;
  if (!atStake || asking) return undefined;

  const needAllow = unaccepted.filter((hazard) => !isAccepted(hazard, { ...options, yes: true }));
  const types = [...new Set(needAllow.map(({ type }) => type))];
  if (types.length > 0) {
    const command = stages.rerun({
      add: ['--yes', `--allow=${[...options.allow, ...types].join(',')}`],
      drop: ['allow'],
    });
    return refused(
      `Refused, for hazards that --allow does not name: ${types.join(', ')}.`,
      'To accept them:',
      command,
    );
  }
  return options.yes || plan.members.length === 0 ? undefined : nobodyToAsk(stages);
}

export function nobodyToAsk(stages: Stages): SafeDeleteError {
  return refused(
    'Refused: there is no terminal to ask at.',
    'To go ahead unasked:',
    stages.rerun({ add: ['--yes'] }),
  );
}

export function checkConsent(answer: Consent): void {
  if (answer === 'no') throw refused('Declined.');
  if (answer === 'interrupted')
    throw new SafeDeleteError('Interrupted. Nothing was changed.', [], EXIT.SIGINT);
}

function refused(message: string, ...suggestions: string[]): SafeDeleteError {
  return new SafeDeleteError(`${message} Nothing was changed.`, suggestions, EXIT.refused);
}
