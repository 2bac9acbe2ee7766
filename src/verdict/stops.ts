// Puts a verdict into words, and asks where it says to.
import { SafeDeleteError } from '../model/error.js';
import type { AllowName, Findings } from '../model/plan.js';
import { verdictOn, type Verdict } from './verdict.js';
import { listText } from '../model/words.js';
import type { Consent } from '../ui/prompts.js';
import type { Stages } from '../operations/stages.js';

/** Each follows "this would". */
const RISKS: Record<AllowName, string> = {
  'data-loss': 'destroy data',
  'in-use': 'remove what is still in use',
  protected: 'remove what is protected',
  disruption: 'disrupt what stays',
  'comes-back': 'remove what will be applied again',
  'blind-spots': 'go ahead without a full check',
  kept: 'remove what is marked to be kept',
};

/** A plan of any sort, as far as consent goes. */
export interface Proposal {
  readonly findings: Findings;
  readonly hasWork: boolean;
  /** What the run would do: `deleted`, `restored`. */
  readonly verb: string;
  /** Further advice for a plan that is refused. */
  readonly otherwise?: readonly string[];
}

export function verdictFor({ options, ui }: Stages, { findings, hasWork }: Proposal): Verdict {
  return verdictOn(findings, options, { interactive: ui.interactive, hasWork });
}

/** With `--yes` a dry run ends as the run would. Without it, the hazards are there to be read. */
export function checkDryRun(stages: Stages, proposal: Proposal): void {
  const verdict = verdictFor(stages, proposal);
  if (stages.options.yes && verdict.action === 'stop') throw stopError(stages, proposal, verdict);
}

export function stopError(
  stages: Stages,
  { verb, otherwise = [] }: Proposal,
  { cause, needs }: Verdict & { action: 'stop' },
): SafeDeleteError {
  const allow = `--allow=${[...stages.options.allow, ...needs].join(',')}`;
  const risks = `would ${listText(needs.map((name) => RISKS[name]))}. To accept that, add ${allow}`;
  if (cause === 'nobody-to-ask')
    return refused(
      'declined',
      'There is no terminal to ask at.',
      'To go ahead unasked:',
      stages.rerun({ add: ['--yes'] }),
    );
  if (cause === 'hazard') {
    const command = stages.rerun({ add: ['--yes', allow], drop: ['allow'] });
    return new SafeDeleteError(`Not ${verb}: this ${risks}`, [command], 'hazard');
  }
  const also = needs.length > 0 ? [`It also ${risks}`] : [];
  return refused('refused', `Not ${verb}, for the reasons under "Refused".`, ...also, ...otherwise);
}

export function checkConsent(answer: Consent): void {
  if (answer === 'no') throw refused('declined', 'Declined.');
  if (answer === 'interrupted') throw new SafeDeleteError('Interrupted. Nothing was changed.', [], 'aborted');
}

function refused(code: 'refused' | 'declined', message: string, ...suggestions: string[]): SafeDeleteError {
  return new SafeDeleteError(`${message} Nothing was changed.`, suggestions, code);
}
