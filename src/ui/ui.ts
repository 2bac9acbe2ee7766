import type { Explanation } from '../model/diagnosis.js';
import { SafeDeleteError } from '../model/error.js';
import type { Result } from '../model/event.js';
import type { KubeObject } from '../model/object.js';
import type { OutputFormat } from '../model/options.js';
import type { ClusterInfo, Hazard, Plan } from '../model/plan.js';
import { printable } from '../model/safe-text.js';
import { type Following, followRun } from './follow.js';
import { type Keyboard, isAvailable } from './keyboard.js';
import { cautionLines, planLines, refusalLines } from './plan-text.js';
import { type Consent, confirmPlan, confirmRelease } from './prompts.js';
import { type Report, explanationReport, formatReport, planReport, resultReport } from './report.js';
import { type ScanProgress, scanReporter } from './scan-progress.js';
import { flush, say, writeData } from './streams.js';
import { styleOf } from './style.js';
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
  confirm(plan: Plan, unaccepted: readonly Hazard[]): Promise<Consent>;
  confirmRelease(cluster: ClusterInfo, held: readonly KubeObject[]): Promise<Consent>;
  follow(plan: Plan): Promise<Following>;
  printResult(result: Result, commands: Commands): Promise<void>;
  printExplanation(plan: Plan, explanation: Explanation): Promise<void>;
}

export function createUi(output: OutputFormat): Ui {
  const isDocument = output === 'json' || output === 'yaml' || output === 'jsonl';
  let keyboard: Keyboard = 'stdin';
  let following: Following | undefined;

  async function write(report: Report): Promise<SafeDeleteError | undefined> {
    const error = await writeData(await formatReport(report, output, styleOf(process.stdout)));
    return (
      error && new SafeDeleteError(`The ${report.type} could not be written to stdout: ${error.message}`)
    );
  }

  return {
    get interactive() {
      return process.stderr.isTTY === true && isAvailable(keyboard);
    },
    useControllingTerminal: () => void (keyboard = 'terminal'),
    note: (message) => say([printable(message)]),
    scanning: scanReporter(),

    async printPlan(plan) {
      const failure = await write(planReport(plan));
      if (failure) throw failure;
      const style = styleOf(process.stderr);
      if (output !== 'tree') say(isDocument ? refusalLines(plan.refusals, style) : cautionLines(plan, style));
    },
    async presentPlan(plan) {
      say([...planLines(plan, styleOf(process.stderr)), '']);
      await (output === 'jsonl' ? write(planReport(plan)) : flush());
    },
    confirm: (plan, unaccepted) => confirmPlan(keyboard, plan, unaccepted),
    confirmRelease: (cluster, held) => confirmRelease(keyboard, cluster, held),
    follow: async (plan) => (following = await followRun(plan, output, keyboard)),

    async printResult(result, commands) {
      // A diagnosis that is still on the screen is not repeated.
      const onScreen = output === 'tree' && process.stdout.isTTY;
      const diagnoses = result.diagnoses.filter((diagnosis) => !onScreen || !following?.hasShown(diagnosis));
      const report = resultReport({ ...result, diagnoses }, commands);
      say(['']);
      // The exit code tells what became of the objects, so output that is lost does not change it.
      const failure = await write(report);
      if (failure) say([printable(failure.message)]);
      if (failure || output !== 'tree') say(report.lines(styleOf(process.stderr)));
      await flush();
    },
    async printExplanation(plan, explanation) {
      const report = explanationReport(plan, explanation);
      const failure = await write(report);
      if (failure) throw failure;
      if (output !== 'tree' && !isDocument) say(report.lines(styleOf(process.stderr)));
    },
  };
}
