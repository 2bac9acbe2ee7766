import type { StallAnswer, StallQuestion } from '../model/event.js';
import { releaseNames } from '../helm/model.js';
import { type KubeObject, objectName } from '../model/object.js';
import type { ClusterInfo, Hazard, Plan } from '../model/plan.js';
import { printable } from '../model/safe-text.js';
import { hazardLines } from './cautions.js';
import { type Keyboard, withKeyboard } from './keyboard.js';
import { copyCaveat } from './safeguard-text.js';
import { notePromptLine, say, withTerminal } from './streams.js';
import { type Style, type Tone, paint, paragraph, styleOf, widthOf } from './style.js';
import { count } from '../model/words.js';
import { capped, clusterText, sharedNamespace } from './words.js';

export type Consent = 'yes' | 'no' | 'interrupted';

type Prompt =
  | { type: 'confirm'; message: string; default: false }
  | { type: 'input'; message: string }
  | { type: 'select'; message: string; choices: { name: string; short: string; value: StallAnswer }[] };

/** `closed` is Ctrl-D, or a terminal that has gone. */
type PromptReply = { readonly value: unknown } | 'interrupted' | 'withdrawn' | 'closed';

function themeFor(style: Style): object {
  const painted = (tone: Tone) => (text: string) => paint(style, tone, text);
  return {
    prefix: paint(style, 'cyan', '?'),
    icon: { cursor: '›' },
    // These keys turn off selection by first letter, with which "s" for Stop would select Strip.
    keybindings: ['vim'],
    style: {
      message: painted('bold'),
      answer: painted('cyan'),
      highlight: painted('cyan'),
      error: painted('red'),
      defaultAnswer: (text: string) => `(${text})`,
      keysHelpTip: () => paint(style, 'dim', '↑↓ to choose, Enter to answer'),
    },
  };
}

async function showPrompt(
  keyboard: Keyboard,
  lead: readonly string[],
  prompt: Prompt,
  signal?: AbortSignal,
): Promise<PromptReply> {
  const { createPromptModule } = await import('inquirer');
  if (signal?.aborted) return 'withdrawn';
  say(lead);
  if (prompt.type !== 'select') notePromptLine();
  try {
    return await withTerminal(() =>
      withKeyboard(keyboard, async (input): Promise<PromptReply> => {
        const context = {
          input,
          output: process.stderr,
          signal,
          clearPromptOnDone: prompt.type === 'select',
        };
        const theme = themeFor(styleOf(process.stderr));
        return createPromptModule(context)<{ value: unknown }>([{ ...prompt, name: 'value', theme }]);
      }),
    );
  } catch (error) {
    if (signal?.aborted) return 'withdrawn';
    if (!(error instanceof Error)) throw error;
    if (error.name === 'ExitPromptError' && error.message.includes('SIG')) return 'interrupted';
    if (error.name === 'ExitPromptError' || 'syscall' in error) return 'closed';
    throw error;
  }
}

function consent(reply: PromptReply, expected: unknown): Consent {
  if (typeof reply === 'string') return reply === 'interrupted' ? reply : 'no';
  return (typeof reply.value === 'string' ? reply.value.trim() : reply.value) === expected ? 'yes' : 'no';
}

function whereLines(cluster: ClusterInfo, objects: readonly KubeObject[]): string[] {
  return paragraph(styleOf(process.stderr), '', clusterText(cluster, sharedNamespace(objects)), 'bold');
}

/** `typed` asks for the name of the first root. After a plan that has `scrolled`, it says again where it acts. */
export async function confirmPlan(
  keyboard: Keyboard,
  plan: Plan,
  { typed, scrolled }: { typed: boolean; scrolled: boolean },
): Promise<Consent> {
  const lead = scrolled ? whereLines(plan.cluster, plan.helm?.records ?? plan.roots) : [];
  const root = plan.helm?.releases[0] ?? plan.roots[0];
  const caveat = copyCaveat(plan);
  if (!typed || !root) {
    const objects = count(plan.members.length, 'object');
    const message = plan.helm
      ? `Uninstall ${printable(releaseNames(plan.helm))}, with ${objects}${caveat}?`
      : `Delete ${objects}${caveat}?`;
    return confirm(keyboard, lead, message);
  }
  return confirmByTyping(keyboard, lead, printable(root.name), caveat);
}

/** A question that takes a word, so that a hazard is not accepted out of habit. */
export async function confirmByTyping(
  keyboard: Keyboard,
  lead: readonly string[],
  name: string,
  caveat = '',
): Promise<Consent> {
  const message = `Type "${name}" to go on${caveat}:`;
  const reply = await showPrompt(keyboard, lead, { type: 'input', message });
  const answer = consent(reply, name.trim());
  if (answer === 'no' && typeof reply !== 'string') say([`That is not "${name}".`]);
  return answer;
}

/** A question that takes a yes or a no. */
export async function confirm(
  keyboard: Keyboard,
  lead: readonly string[],
  message: string,
): Promise<Consent> {
  return consent(await showPrompt(keyboard, lead, { type: 'confirm', message, default: false }), true);
}

/** The holds that `--release` is to lift, and what is then at risk. */
export interface Lifting {
  readonly held: readonly KubeObject[];
  readonly hazards: readonly Hazard[];
  readonly typed: boolean;
}

export async function confirmRelease(
  keyboard: Keyboard,
  cluster: ClusterInfo,
  { held, hazards, typed }: Lifting,
): Promise<Consent> {
  const style = styleOf(process.stderr);
  const home = sharedNamespace(held);
  const lead = [
    ...whereLines(cluster, held),
    '',
    'Held:',
    ...capped(held, (object) =>
      paragraph(
        style,
        '  ',
        objectName(object) + (object.namespace && !home ? ` in ${object.namespace}` : ''),
      ),
    ),
    '',
    ...(hazards.length > 0 ? [...hazardLines(hazards, style), ''] : []),
    ...paragraph(
      style,
      '',
      'An owner that is terminating then goes before its dependents. That cannot be undone.',
    ),
  ];
  if (typed) return confirmByTyping(keyboard, lead, 'release');
  return confirm(keyboard, lead, `Lift ${count(held.length, 'hold')}?`);
}

/** `lead` is the diagnosis. */
export async function askAboutStall(
  keyboard: Keyboard,
  lead: readonly string[],
  { diagnosis, choices }: StallQuestion,
  signal: AbortSignal,
): Promise<StallAnswer | 'withdrawn' | 'interrupted'> {
  const one = diagnosis.objects.length === 1;
  const these = one ? 'this object' : `these ${count(diagnosis.objects.length, 'object')}`;
  const style = styleOf(process.stderr);
  const strip = (what: string): string =>
    `Strip ${what} from ${these} (${one ? 'a copy is' : 'copies are'} saved)`;
  const inFull = strip(printable(diagnosis.finalizer ?? 'the finalizer'));
  const names: Record<StallAnswer, string> = {
    wait: 'Keep waiting',
    strip: widthOf(inFull) + 2 < style.width ? inFull : strip('that finalizer'),
    lift: `Lift the hold (this tool's own finalizer) from ${these}`,
    'hand-over': 'Hand over: give up the order, and finish as kubectl delete would',
    stop: 'Stop',
  };
  const options = choices.map((value) => ({ value, name: names[value], short: names[value] }));
  const reply = await showPrompt(
    keyboard,
    lead,
    { type: 'select', message: 'What now?', choices: options },
    signal,
  );
  if (reply === 'interrupted') return reply;
  if (reply === 'withdrawn') {
    say(['The question is withdrawn: it no longer needs an answer.', '']);
    return reply;
  }
  const answer = reply === 'closed' ? 'stop' : (reply.value as StallAnswer);
  say([...paragraph(style, 'Answer: ', names[answer]), '']);
  return answer;
}
