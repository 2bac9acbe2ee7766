// The tasks that a terminal shows while a teardown runs.
import type { RunEvent } from '../model/event.js';
import type { Plan } from '../model/plan.js';
import { printable } from '../model/safe-text.js';
import { tallyRoots } from './root-tally.js';
import { clip, widthOf } from './style.js';
import type { Tally, Wait } from './tally.js';
import { type Task, type TaskList, showTasks, taskListRows } from './task-list.js';
import { duration, number } from '../model/words.js';
import { type Namer } from './words.js';

const MAX_WAITS = 6;
const MAX_ROOT_TASKS = 6;

export interface LiveView extends TaskList {
  record(event: RunEvent): void;
}

/** Each wait as one line, or as two where one would be too wide. */
function waitRows(waits: readonly Wait[], namer: Namer, now: number, width: number): string[][] {
  const rows = waits.map(({ object, size, since, waitsFor }) => ({
    age: duration(now - since),
    name: size === 1 ? namer.name(object) : `${namer.kind(object)} × ${number(size)}`,
    waitsFor,
  }));
  const ageWidth = Math.max(3, ...rows.map(({ age }) => age.length));
  const room = width - ageWidth - 2;
  const column = Math.max(0, ...rows.map(({ name }) => widthOf(name)).filter((each) => each <= room / 2));
  return rows.map(({ age, name, waitsFor }) => {
    const lead = `${age.padEnd(ageWidth)}  ${clip(name, room)}`;
    const whole = `${lead}${' '.repeat(Math.max(0, column - widthOf(name)))}  ${printable(waitsFor)}`;
    return widthOf(whole) <= width ? [whole] : [lead, ' '.repeat(ageWidth + 4) + clip(waitsFor, room - 2)];
  });
}

/** What is waited for and for how long. What does not fit in `rows` is counted in the last line. */
export function waitLines(tally: Tally, namer: Namer, now: number, width: number, rows: number): string[] {
  const waits = tally.waits(MAX_WAITS);
  const texts = waitRows(waits, namer, now, width);
  for (let shown = waits.length; shown > 0; shown--) {
    const rest = tally.waiting - waits.slice(0, shown).reduce((sum, { size }) => sum + size, 0);
    const lines = [...texts.slice(0, shown).flat(), ...(rest > 0 ? [`… and ${number(rest)} more`] : [])];
    if (lines.length <= rows) return lines;
  }
  return texts.flat().slice(0, rows);
}

function goneText({ gone, total }: { gone: number; total: number }): string {
  return `${number(gone)} of ${number(total)} gone`;
}

/** The caller keeps `tally` up to date. */
export function startLiveView(plan: Plan, tally: Tally, namer: Namer): LiveView {
  const started = Date.now();
  // On a short terminal, what is waited for matters more than the roots, so it gets most of the rows.
  const roots = tallyRoots(plan, namer, Math.min(MAX_ROOT_TASKS, Math.floor(taskListRows() / 3)));
  let verifying = false;

  const progress = (): string => `${goneText(tally)}, ${duration(Date.now() - started)}`;
  const details: Task['details'] = (width, rows) => waitLines(tally, namer, Date.now(), width, rows);
  const list = showTasks([
    {
      title: () => `Deleting: ${progress()}`,
      details,
      isDone: () => verifying && tally.gone === tally.total,
      subtasks: roots.map((root) => ({
        title: () => `${root.name}: ${goneText(root)}`,
        isDone: () => root.gone === root.total,
      })),
    },
    // The closing read can find late arrivals, which are then deleted in this phase.
    { title: () => (verifying ? `Verifying: ${progress()}` : 'Verifying'), details, isDone: () => false },
  ]);

  return {
    record(event) {
      if (event.type === 'verifying') verifying = true;
      for (const root of roots) root.record(event);
    },
    close: () => list.close(),
  };
}
