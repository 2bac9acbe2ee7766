// Everything that the user sees of a restore.
import { yamlText } from '../files/yaml-text.js';
import { SafeDeleteError } from '../model/error.js';
import type { OutputFormat } from '../model/options.js';
import {
  isToDo,
  type RestoreEntry,
  type RestoreEvent,
  type RestorePlan,
  type RestoreResult,
} from '../runs/restore/model.js';
import { jsonText, printable } from '../model/safe-text.js';
import { count, duration, number } from '../model/words.js';
import { abridge } from './abridge.js';
import { refusalLines } from './cautions.js';
import { eventRecord } from './document.js';
import type { Keyboard } from './keyboard.js';
import { confirm, confirmByTyping, type Consent } from './prompts.js';
import { kubectlName } from './report.js';
import { restoreEventFields, restorePlanDocument, restoreResultDocument } from './restore-document.js';
import { restoreNamer, restorePlanLines, restoreResultLines } from './restore-text.js';
import { flush, say, sayLater, writeData } from './streams.js';
import { type Style, canRedraw, paragraph, styleOf } from './style.js';
import type { TaskList } from './task-list.js';
import { clusterText } from './words.js';

export interface RestoreUi {
  /** A dry run's output. */
  printPlan(plan: RestorePlan): Promise<void>;
  /** The plan before a run. */
  presentPlan(plan: RestorePlan): Promise<void>;
  confirm(plan: RestorePlan, typed: boolean): Promise<Consent>;
  follow(plan: RestorePlan): Promise<RestoreView>;
  printResult(result: RestoreResult, carryOn: string): Promise<void>;
}

export interface RestoreView {
  emit(event: RestoreEvent): void;
  close(): Promise<void>;
}

interface Printable {
  readonly type: 'restore-plan' | 'restore-result';
  readonly document: object;
  readonly lines: (style: Style) => string[];
  /** What `-o name` lists. */
  readonly named: readonly RestoreEntry[];
}

export function createRestoreUi(output: OutputFormat, keyboard: Keyboard): RestoreUi {
  const isText = output === 'tree' || output === 'wide';
  const style = (): Style => styleOf(process.stderr, output === 'wide');
  let planHeight = 0;

  async function write({ type, document, lines, named }: Printable): Promise<Error | undefined> {
    if (output === 'yaml') return writeData(yamlText(document));
    const text =
      output === 'json'
        ? [jsonText(document, 2)]
        : output === 'jsonl'
          ? [jsonText(eventRecord(type, { document }))]
          : isText
            ? lines(styleOf(process.stdout, output === 'wide'))
            : named.map(({ object }) => kubectlName(object));
    return writeData(text.map((line) => `${line}\n`).join(''));
  }

  const ofPlan = (plan: RestorePlan): Printable => ({
    type: 'restore-plan',
    document: restorePlanDocument(plan),
    lines: (each) => restorePlanLines(plan, each, true),
    named: plan.entries.filter(isToDo),
  });

  return {
    async printPlan(plan) {
      const error = await write(ofPlan(plan));
      if (error) throw new SafeDeleteError(`The plan could not be written to stdout: ${error.message}`);
      if (!isText) say(refusalLines(plan.refusals, style()));
    },
    async presentPlan(plan) {
      const lines = restorePlanLines(plan, style(), false);
      planHeight = lines.length;
      say([...lines, '']);
      await (output === 'jsonl' ? write(ofPlan(plan)) : flush());
    },
    confirm(plan, typed) {
      const hasScrolled = output === 'jsonl' || planHeight + 4 > (process.stderr.rows || 24);
      const lead = hasScrolled
        ? paragraph(style(), '', clusterText(plan.cluster, restoreNamer(plan).home), 'bold')
        : [];
      if (typed) return confirmByTyping(keyboard, lead, 'restore');
      return confirm(keyboard, lead, `Restore ${count(plan.entries.filter(isToDo).length, 'object')}?`);
    },
    follow: (plan) => followRestore(plan, output),
    async printResult(result, carryOn) {
      const hadWork = result.entries.some(isToDo) || result.refusals.length > 0;
      const lines = (each: Style): string[] => (hadWork ? restoreResultLines(result, carryOn, each) : []);
      const named = result.entries.filter(({ outcome }) => outcome === 'restored');
      say(['']);
      // The exit code tells what became of the objects, so output that is lost does not change it.
      const error = await write({
        type: 'restore-result',
        document: restoreResultDocument(result, carryOn),
        lines,
        named,
      });
      if (error) say([printable(`The result could not be written to stdout: ${error.message}`)]);
      if (error || !isText) say(lines(style()));
      await flush();
    },
  };
}

/** As a live view at a terminal, as plain lines without one, or as JSON lines. */
async function followRestore(plan: RestorePlan, output: OutputFormat): Promise<RestoreView> {
  const started = Date.now();
  const namer = restoreNamer(plan);
  const total = plan.entries.filter(isToDo).length;
  const state = { done: 0, isVerifying: false, waiting: '' };
  let tasks: TaskList | undefined;
  if (total > 0 && output !== 'jsonl' && canRedraw(process.stderr)) {
    tasks = (await import('./task-list.js')).showTasks([
      {
        title: () =>
          `Restoring: ${number(Math.min(state.done, total))} of ${number(total)}, ${duration(Date.now() - started)}`,
        details: () => (state.waiting ? [state.waiting] : []),
        isDone: () => state.isVerifying,
      },
      {
        title: () => 'Verifying',
        details: () => (state.waiting ? [state.waiting] : []),
        isDone: () => false,
      },
    ]);
  }
  say(['']);

  return {
    emit(event) {
      if (event.type === 'created' || event.type === 'mended') state.done++;
      state.isVerifying ||= event.type === 'verifying';
      state.waiting = event.type === 'waiting' ? `Waiting for ${event.message}` : '';
      if (output === 'jsonl')
        void writeData(`${jsonText(eventRecord(event.type, restoreEventFields(event)))}\n`);
      if ((tasks || output === 'jsonl') && event.type !== 'warning') return;
      const style = styleOf(process.stderr, output === 'wide');
      const lead = `${((Date.now() - started) / 1000).toFixed(1).padStart(5)}s ${event.type.padEnd(9)} `;
      const parts = [
        'object' in event && namer.name(event.object),
        'message' in event && abridge(event.message, style),
      ];
      const text =
        event.type === 'verifying' ? 'that every object is there' : parts.filter(Boolean).join(': ');
      sayLater(paragraph(style, lead, event.type === 'waiting' ? `for ${text}` : text));
    },
    async close() {
      await tasks?.close();
      await flush();
    },
  };
}
