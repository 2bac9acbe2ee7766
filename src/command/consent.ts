import { SafeDeleteError } from '../model/error.js';
import { isContainer } from '../model/object.js';
import { hasWork, isAccepted, type Hazard, type HazardType, type Plan } from '../model/plan.js';
import type { Consent } from '../ui/prompts.js';
import { listText } from '../model/words.js';
import type { Stages } from './stages.js';

/** Each follows "this would". */
const RISKS: Record<HazardType, string> = {
  'data-loss': 'destroy data',
  'in-use': 'remove what is still in use',
  'comes-back': 'remove what will be applied again',
  disruption: 'disrupt what stays',
  protected: 'remove what is protected',
  'blind-spots': 'go ahead without a full check',
};

/** Why a plan may not be run, or even asked about. */
export function consentRefusal(
  stages: Stages,
  plan: Plan,
  unaccepted: readonly Hazard[],
): SafeDeleteError | undefined {
  const { options, ui } = stages;
  // With --leftovers, even an empty plan needs its hazards accepted: the leftovers may be in a blind spot.
  const atStake = hasWork(plan) || options.planning.leftovers;
  const asking = !options.yes && ui.interactive && hasWork(plan);
  const unasked = atStake && !asking;
  const needAllow = unasked ? unaccepted.filter((one) => !isAccepted(one, { ...options, yes: true })) : [];
  const types = [...new Set(needAllow.map(({ type }) => type))];
  const allow = `--allow=${[...options.allow, ...types].join(',')}`;
  const risks = `would ${listText(types.map((type) => RISKS[type]))}. To accept that, add ${allow}`;

  if (plan.refusals.length > 0) {
    const also = types.length > 0 ? [`It also ${risks}`] : [];
    return refused('refused', 'Not deleted, for the reasons under "Refused".', ...also);
  }
  if (!unasked) return undefined;
  if (types.length > 0) {
    const command = stages.rerun({ add: ['--yes', allow], drop: ['allow'] });
    return new SafeDeleteError(`Not deleted: this ${risks}`, [command], 'hazard');
  }
  return options.yes || !hasWork(plan) ? undefined : nobodyToAsk(stages);
}

/** Asks, unless `--yes` has answered. It throws on anything but a yes. */
export async function obtainConsent(
  { options, ui }: Stages,
  plan: Plan,
  unaccepted: readonly Hazard[],
): Promise<void> {
  if (!options.yes) checkConsent(await ui.confirm(plan, needsTypedName(plan, unaccepted)));
  else if (plan.impacts.length > 0 && !options.allow.includes('in-use')) ui.warnOfImpacts(plan);
}

/**
 * Whether the user has to type the root's name, and not just say yes. Most users may not list every type, and would get
 * used to typing it without reading. So a forbidden list needs only a yes, unless a Namespace or a CRD is deleted,
 * which destroys the unseen objects too.
 */
export function needsTypedName({ members }: Plan, unaccepted: readonly Hazard[]): boolean {
  if (unaccepted.some(({ spot }) => !spot?.forbidden)) return true;
  return unaccepted.length > 0 && members.some(({ object }) => isContainer(object));
}

export function nobodyToAsk(stages: Stages): SafeDeleteError {
  return refused(
    'declined',
    'There is no terminal to ask at.',
    'To go ahead unasked:',
    stages.rerun({ add: ['--yes'] }),
  );
}

export function checkConsent(answer: Consent): void {
  if (answer === 'no') throw refused('declined', 'Declined.');
  if (answer === 'interrupted') throw new SafeDeleteError('Interrupted. Nothing was changed.', [], 'aborted');
}

function refused(code: 'refused' | 'declined', message: string, ...suggestions: string[]): SafeDeleteError {
  return new SafeDeleteError(`${message} Nothing was changed.`, suggestions, code);
}
