import { Listr, type ListrRenderer, type ListrTaskObject, Spinner } from 'listr2';
import { printable } from '../model/safe-text.js';
import { showStatus } from './streams.js';
import { clip, paint, styleOf, widthOf } from './style.js';
import type { Tally } from './tally.js';
import { type Namer, duration, number } from './words.js';

const FRAME_MS = 100;
const MAX_WAITS = 6;

export interface LiveView {
  /** The closing read has begun. It may find more to delete. */
  verifying(): void;
  close(): Promise<void>;
}

/**
 * Draws listr2's tasks at the foot of the terminal. Its own renderer takes over stdout and stderr until the
 * list ends, which would hold back every prompt and warning.
 */
class StatusRenderer implements ListrRenderer {
  static nonTTY = true;
  static rendererOptions: { beforeFrame?: () => void } = {};
  static rendererTaskOptions = {};
  private readonly spinner = new Spinner();

  constructor(
    private readonly tasks: ListrTaskObject<unknown, typeof StatusRenderer>[],
    private readonly options: typeof StatusRenderer.rendererOptions,
  ) {}

  render(): void {
    this.spinner.start(() => this.draw(), FRAME_MS);
  }

  end(): void {
    this.spinner.stop();
    showStatus([]);
  }

  private draw(): void {
    this.options.beforeFrame?.();
    const style = styleOf(process.stderr);
    // A line that wraps, or a view that scrolls, could not be erased.
    const lines = this.tasks.flatMap((task) => [
      `${paint(style, 'cyan', this.spinner.fetch())} ${clip(task.title ?? '', style.width - 3)}`,
      ...(task.output ? task.output.split('\n') : []).map((line) => `  ${clip(line, style.width - 3)}`),
    ]);
    showStatus(lines.slice(0, Math.max(1, (process.stderr.rows || 24) - 2)));
  }
}

/** What is waited for and for how long, in a few lines. */
export function waitLines(tally: Tally, namer: Namer, now: number, width: number): string[] {
  const waits = tally.waits(MAX_WAITS);
  const rows = waits.map(({ object, size, since, waitsFor }) => ({
    age: duration(now - since),
    name: size === 1 ? namer.name(object) : `${namer.kind(object)} × ${number(size)}`,
    waitsFor,
  }));
  const ageWidth = Math.max(3, ...rows.map(({ age }) => age.length));
  const room = width - ageWidth - 2;
  const column = Math.max(0, ...rows.map(({ name }) => widthOf(name)).filter((each) => each <= room / 2));
  const lines = rows.flatMap(({ age, name, waitsFor }) => {
    const lead = `${age.padStart(ageWidth)}  ${clip(name, room)}`;
    const whole = `${lead}${' '.repeat(Math.max(0, column - widthOf(name)))}  ${printable(waitsFor)}`;
    return widthOf(whole) <= width ? [whole] : [lead, ' '.repeat(ageWidth + 4) + clip(waitsFor, room - 2)];
  });
  const rest = tally.waiting - waits.reduce((sum, { size }) => sum + size, 0);
  return rest > 0 ? [...lines, `… and ${number(rest)} more`] : lines;
}

export function startLiveView(tally: Tally, namer: Namer): LiveView {
  const started = Date.now();
  let verifying = false;
  let refresh = (): void => {};
  let finish = (): void => {};
  const finished = new Promise<void>((resolve) => (finish = resolve));

  const running = new Listr<unknown, typeof StatusRenderer>(
    {
      title: 'Deleting',
      task: (_, task) => {
        refresh = () => {
          const now = Date.now();
          const verb = verifying && tally.gone === tally.total ? 'Verifying' : 'Deleting';
          task.title = `${verb}: ${number(tally.gone)} of ${number(tally.total)} gone, ${duration(now - started)}`;
          task.output = waitLines(tally, namer, now, styleOf(process.stderr).width - 3).join('\n');
        };
        return finished;
      },
    },
    // With its signal listeners listr2 would exit on Ctrl-C, before the holds are put in order.
    {
      renderer: StatusRenderer,
      rendererOptions: { beforeFrame: () => refresh() },
      registerSignalListeners: false,
    },
  ).run();

  return {
    verifying: () => void (verifying = true),
    async close() {
      finish();
      await running;
    },
  };
}
