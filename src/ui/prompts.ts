import type { StallAnswer, StallQuestion } from '../model/event.js';
import type { Consent } from '../verdict/stops.js';
import { printable } from '../model/safe-text.js';
import { type Keyboard, withKeyboard } from './keyboard.js';
import type { Question } from './report.js';
import { notePromptLine, say, withTerminal } from './streams.js';
import { type Style, type Tone, paint, paragraph, styleOf, widthOf } from './style.js';
import { count } from '../model/words.js';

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

/** With `typed` it takes a word, so that a hazard is not accepted out of habit. */
export async function confirm(
  keyboard: Keyboard,
  lead: readonly string[],
  { text, word, caveat = '' }: Question,
  typed: boolean,
): Promise<Consent> {
  if (!typed || word === undefined)
    return consent(
      await showPrompt(keyboard, lead, { type: 'confirm', message: printable(text), default: false }),
      true,
    );
  const name = printable(word);
  const reply = await showPrompt(keyboard, lead, {
    type: 'input',
    message: `Type "${name}" to go on${caveat}:`,
  });
  const answer = consent(reply, name.trim());
  if (answer === 'no' && typeof reply !== 'string') say([`That is not "${name}".`]);
  return answer;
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
