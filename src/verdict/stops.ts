// Puts a verdict to stop into words.
import { SafeDeleteError } from '../model/error.js';
import type { Acceptance, AllowName, Findings } from '../model/plan.js';
import { isSameCluster, type ClusterIdentity } from '../runs/manifest.js';
import type { Verdict } from './verdict.js';
import { listText } from '../model/words.js';
import type { Caller } from '../model/caller.js';

/** Each follows "this would". */
const RISKS: Record<AllowName, string> = {
  'data-loss': 'destroy data',
  'in-use': 'remove what is still in use',
  protected: 'override a protection',
  disruption: 'disrupt what stays',
  'comes-back': 'remove what will be applied again',
  'blind-spots': 'go ahead without a full check',
  kept: 'remove what is marked to be kept',
};

/** A plan of any sort, as far as consent goes. */
export interface Proposal {
  readonly findings: Findings;
  readonly acceptance: Acceptance;
  readonly hasWork: boolean;
  /** What the run would do: `deleted`, `restored`. */
  readonly verb: string;
  /** Further advice for a plan that is refused. */
  readonly otherwise?: readonly string[];
}

export function stopError(
  { acceptance, verb, otherwise = [] }: Proposal,
  { cause, needs }: Verdict & { action: 'stop' },
  caller: Caller,
): SafeDeleteError {
  const allow = `--allow=${[...acceptance.allow, ...needs].join(',')}`;
  const risks = `would ${listText(needs.map((name) => RISKS[name]))}. To accept that, add ${allow}`;
  if (cause === 'nobody-to-ask')
    return refused(
      'declined',
      'There is no terminal to ask at.',
      'To go ahead unasked:',
      caller.rerun({ add: ['--yes'] }),
    );
  if (cause === 'hazard') {
    const command = caller.rerun({ add: ['--yes', allow], drop: ['allow'] });
    return new SafeDeleteError(`Not ${verb}: this ${risks}`, [command], 'hazard');
  }
  const also = needs.length > 0 ? [`It also ${risks}`] : [];
  return refused('refused', `Not ${verb}, for the reasons under "Refused".`, ...also, ...otherwise);
}

/** `what` starts the message: "The backup is of". */
export function refuseOtherCluster(
  what: string,
  saved: ClusterIdentity,
  here: ClusterIdentity,
  advice: readonly string[],
): void {
  if (isSameCluster(saved, here)) return;
  const describe = ({ context, server, clusterUid }: ClusterIdentity): string =>
    `context ${context || '(none)'} (${server})${saved.clusterUid && here.clusterUid ? `, kube-system UID ${clusterUid}` : ''}`;
  const lines = [`Saved for: ${describe(saved)}`, `This is:   ${describe(here)}`, ...advice];
  throw new SafeDeleteError(`${what} another cluster. Nothing was changed.`, lines, 'other-cluster');
}

/** For a teardown that left nothing to restore it from. */
export function refuseUndo(why: string, advice: readonly string[]): never {
  throw refused('refused', why, ...advice);
}

export type Consent = 'yes' | 'no' | 'interrupted';

export function checkConsent(answer: Consent): void {
  if (answer === 'no') throw refused('declined', 'Declined.');
  if (answer === 'interrupted') throw new SafeDeleteError('Interrupted. Nothing was changed.', [], 'aborted');
}

function refused(code: 'refused' | 'declined', message: string, ...suggestions: string[]): SafeDeleteError {
  return new SafeDeleteError(`${message} Nothing was changed.`, suggestions, code);
}
