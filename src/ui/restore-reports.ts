// Everything that the user sees of a restore.
import type { OutputFormat } from '../model/options.js';
import {
  hasWork,
  isExact,
  isToDo,
  type RestoreEvent,
  type RestorePlan,
  type RestoreResult,
} from '../runs/restore/model.js';
import { jsonText } from '../model/safe-text.js';
import { count, duration, number } from '../model/words.js';
import { abridge } from './abridge.js';
import { refusalLines } from './cautions.js';
import { eventRecord } from './document.js';
import type { Display, Feed, Report } from './report.js';
import { restoreEventFields, restorePlanDocument, restoreResultDocument } from './restore-document.js';
import { restoreNamer, restorePlanLines, restoreResultLines } from './restore-text.js';
import { flush, say, sayLater, writeData } from './streams.js';
import { canRedraw, paragraph, styleOf } from './style.js';
import { recordLines } from './summary.js';
import type { TaskList } from './task-list.js';
import { clusterText } from './words.js';

export function restorePlanReport(plan: RestorePlan): Report<RestorePlan> {
  const toDo = plan.entries.filter(isToDo);
  return {
    type: 'restore-plan',
    value: plan,
    lines: (style) => restorePlanLines(plan, style, true),
    briefLines: (style) => restorePlanLines(plan, style, false),
    document: () => restorePlanDocument(plan),
    subjects: () => toDo.map(({ object }) => object),
    aside: (style) => refusalLines(plan.refusals, style),
    question: () => ({
      text: `Restore ${toDo.length > 0 ? count(toDo.length, 'object') : 'the protection'}?`,
      word: 'restore',
      where: clusterText(plan.cluster, restoreNamer(plan).home),
    }),
  };
}

export function restoreResultReport(result: RestoreResult, carryOn: string): Report<RestoreResult> {
  const hadWork = hasWork(result) || !isExact(result);
  return {
    type: 'restore-result',
    value: result,
    lines: (style) =>
      hadWork
        ? [...restoreResultLines(result, carryOn, style), ...recordLines({ record: result.record })]
        : [],
    document: () => restoreResultDocument(result, carryOn),
    subjects: () => result.entries.flatMap(({ object, outcome }) => (outcome === 'restored' ? object : [])),
  };
}

export function restoreFeed(plan: RestorePlan): Feed<RestoreEvent> {
  return { fields: restoreEventFields, show: (output) => followRestore(plan, output) };
}

/** As a live view at a terminal, as plain lines without one, or as JSON lines. */
async function followRestore(plan: RestorePlan, output: OutputFormat): Promise<Display<RestoreEvent>> {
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
