import type { Explanation } from '../model/diagnosis.js';
import type { SafeDeleteError } from '../model/error.js';
import type { Result } from '../model/event.js';
import type { OutputFormat } from '../model/options.js';
import type { ClusterInfo, Hazard, Plan } from '../model/plan.js';
import { printable } from '../model/safe-text.js';
import type { ScanProgress } from '../model/snapshot.js';
import { cautionLines, hazardLines, refusalLines } from './cautions.js';
import { type RunDisplay, followRun } from './follow.js';
import { type Keyboard, isAvailable } from './keyboard.js';
import { planLines } from './plan-text.js';
import { type Consent, type Lifting, confirmPlan, confirmRelease } from './prompts.js';
import { type OutputReport, explanationReport, formatReport, planReport, resultReport } from './report.js';
import type { RestoreUi } from './restore.js';
import { scanReporter } from './scan-progress.js';
import { flush, say, streamsAreJoined, writeOutput } from './streams.js';
import { type Style, styleOf } from './style.js';
import type { Commands } from './summary.js';

/** Everything that the user sees. Data goes to stdout, and all else to stderr. */
export interface Ui {
  /** Whether there is a terminal to ask at. */
  readonly interactive: boolean;
  /** Stdin carries manifests, so answers have to come from the controlling terminal. */
  useControllingTerminal(): void;
  note(message: string): void;
  scanning(progress: ScanProgress | undefined): void;
  /** A dry run's output. */
  printPlan(plan: Plan): Promise<void>;
  /** The plan before a run. */
  presentPlan(plan: Plan): Promise<void>;
  /** `typed` asks for the name of the first root, and not for a yes. */
  confirm(plan: Plan, typed: boolean): Promise<Consent>;
  /** For an operation that shows no plan. */
  presentHazards(hazards: readonly Hazard[]): void;
  confirmRelease(cluster: ClusterInfo, lifting: Lifting): Promise<Consent>;
  follow(plan: Plan): Promise<RunDisplay>;
  printResult(result: Result, commands: Commands): Promise<void>;
  printExplanation(plan: Plan, explanation: Explanation): Promise<void>;
  restoring(): Promise<RestoreUi>;
}

/** The question, the blank line above it, and some to spare for commands that wrap. */
const PROMPT_ROWS = 4;

export function createUi(output: OutputFormat): Ui {
  const isDocument = output === 'json' || output === 'yaml' || output === 'jsonl';
  const isText = output === 'tree' || output === 'wide';
  const style = (): Style => styleOf(process.stderr, output === 'wide');
  let planHeight = 0;
  let keyboard: Keyboard = 'stdin';
  let display: RunDisplay | undefined;

  async function write(report: OutputReport): Promise<SafeDeleteError | undefined> {
    return writeOutput(report.type, formatReport(report, output, styleOf(process.stdout)));
  }

  return {
    get interactive() {
      return process.stderr.isTTY === true && isAvailable(keyboard);
    },
    useControllingTerminal: () => void (keyboard = 'terminal'),
    note: (message) => say([printable(message)]),
    scanning: scanReporter(),
    restoring: async () => (await import('./restore.js')).createRestoreUi(output, keyboard),

    async printPlan(plan) {
      const failure = await write(planReport(plan));
      if (failure) throw failure;
      if (!isText) say(isDocument ? refusalLines(plan.refusals, style()) : cautionLines(plan, style()));
    },
    async presentPlan(plan) {
      const lines = planLines(plan, style());
      planHeight = lines.length;
      say([...lines, '']);
      await (output === 'jsonl' ? write(planReport(plan)) : flush());
    },
    confirm(plan, typed) {
      const scrolled = output === 'jsonl' || planHeight + PROMPT_ROWS > (process.stderr.rows || 24);
      return confirmPlan(keyboard, plan, { typed, scrolled });
    },
    presentHazards: (hazards) => say(hazardLines(hazards, style())),
    confirmRelease: (cluster, lifting) => confirmRelease(keyboard, cluster, lifting),
    follow: async (plan) => (display = await followRun(plan, output, keyboard)),

    async printResult(result, commands) {
      const whole = resultReport(result, commands);
      const diagnoses = result.diagnoses.filter((diagnosis) => !display?.hasShown(diagnosis));
      // Whoever reads stderr has seen the other diagnoses.
      const news = resultReport({ ...result, diagnoses }, commands);
      say(['']);
      // The exit code tells what became of the objects, so output that is lost does not change it.
      const failure = await write(isText && streamsAreJoined() ? news : whole);
      if (failure) say([printable(failure.message)]);
      if (failure || !isText) say(news.lines(style()));
      await flush();
    },
    async printExplanation(plan, explanation) {
      const report = explanationReport(plan, explanation);
      const failure = await write(report);
      if (failure) throw failure;
      if (!isText && !isDocument) say(report.lines(style()));
    },
  };
}
