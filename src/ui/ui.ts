import type { SafeDeleteError } from '../model/error.js';
import type { OutputFormat } from '../model/options.js';
import { printable } from '../model/safe-text.js';
import type { ScanProgress } from '../model/snapshot.js';
import type { Consent } from '../verdict/stops.js';
import { printError } from './error.js';
import { type Keyboard, isAvailable } from './keyboard.js';
import { confirm } from './prompts.js';
import { type Display, type Feed, type Question, type Report, formatReport } from './report.js';
import { scanReporter } from './scan-progress.js';
import { flush, say, streamsAreJoined, writeOutput } from './streams.js';
import { PROMPT_ROWS, type Style, heightOf, paragraph, styleOf } from './style.js';

/** Everything that the user sees. It knows no operation. Data goes to stdout, and all else to stderr. */
export interface Ui {
  /** Whether there is a terminal to ask at. */
  readonly interactive: boolean;
  note(message: string): void;
  warn(message: string): void;
  /** What ended an operation that has a report all the same. */
  error(error: unknown): void;
  scanning(progress: ScanProgress | undefined): void;
  /** The output of an operation that changes nothing. */
  print(report: Report): Promise<void>;
  /** What is about to be done. */
  present(report: Report): Promise<void>;
  /** What would have been done. No result follows it. */
  presentRefused(report: Report): Promise<void>;
  confirm(question: Question, typed: boolean): Promise<Consent>;
  follow<Event extends { readonly type: string }>(feed: Feed<Event>): Promise<Display<Event>>;
  /** What was done. */
  conclude(report: Report): Promise<void>;
}

/** What the error after a refused plan takes, with its command. */
const ERROR_ROWS = 4;

export function createUi(output: OutputFormat, keyboard: Keyboard): Ui {
  const isText = output === 'tree' || output === 'wide';
  const style = (): Style => styleOf(process.stderr, output === 'wide');
  const brief = (report: Report, each: Style): string[] => report.briefLines?.(each) ?? report.lines(each);
  const write = (report: Report): Promise<SafeDeleteError | undefined> =>
    writeOutput(report.type.replace('restore-', ''), formatReport(report, output, styleOf(process.stdout)));
  let shownRows = 0;

  async function present(report: Report, each: Style): Promise<void> {
    const lines = brief(report, each);
    shownRows = heightOf(lines, each);
    say([...lines, '']);
    await (output === 'jsonl' ? write(report) : flush());
  }

  const ui: Ui = {
    get interactive() {
      return process.stderr.isTTY === true && isAvailable(keyboard);
    },
    note: (message) => say([printable(message)]),
    warn: (message) => ui.note(message),
    error: (error) => void printError(error),
    scanning: scanReporter(),

    async print(report) {
      const failure = await write(report);
      if (failure) throw failure;
      if (!isText) say(report.aside?.(style(), output) ?? []);
      await flush();
    },
    present: (report) => present(report, style()),
    presentRefused(report) {
      if (report.document && (output === 'json' || output === 'yaml')) return ui.print(report);
      const { height } = style();
      return present(report, { ...style(), height: height && height - ERROR_ROWS });
    },
    confirm(question, typed) {
      const { where } = question;
      const hasScrolled = output === 'jsonl' || shownRows + PROMPT_ROWS > (process.stderr.rows || 24);
      return confirm(
        keyboard,
        hasScrolled && where ? paragraph(style(), '', where, 'bold') : [],
        question,
        typed,
      );
    },
    follow: (feed) => feed.show(output, keyboard),

    async conclude(report) {
      say(['']);
      const isFollowed = isText && streamsAreJoined();
      // The exit code tells what became of the objects, so output that is lost does not change it.
      const failure = await write(isFollowed ? { ...report, lines: (each) => brief(report, each) } : report);
      if (failure) say([printable(failure.message)]);
      if (failure || !isText) say(brief(report, style()));
      await flush();
    },
  };
  return ui;
}
