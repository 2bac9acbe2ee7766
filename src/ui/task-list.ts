// A list of tasks that listr2 draws at the foot of the terminal. Lines given to `say` appear above it.
import { EOL } from 'node:os';
import {
  DefaultRenderer,
  Listr,
  ListrDefaultRendererLogLevels as Icon,
  ListrLogger,
  type ListrTask,
  ProcessOutput,
} from 'listr2';
import { showStatus } from './streams.js';
import { type Tone, clip, paint, styleOf } from './style.js';

/** The list calls these functions for every frame, so they must be cheap. Their text may be a cluster's. */
export interface Task {
  title(): string;
  /** Shown below the title while the task runs. Lines beyond `width` and `rows` are cut. */
  details?(width: number, rows: number): readonly string[];
  /** Once this is true, the task is ticked off for good. */
  isDone(): boolean;
  /** These run side by side. The task is not ticked off before all of them are. */
  readonly subtasks?: readonly Omit<Task, 'details' | 'subtasks'>[];
}

export interface TaskList {
  /** Erases the list, whether or not its tasks are done. */
  close(): Promise<void>;
}

const FRAME_MS = 100;
/** What listr2 adds to a line: an indent, an icon, and a margin on the right. */
const LAYOUT_COLUMNS = 6;

/** The most rows that a list takes. One that scrolled off the screen could not be erased. */
export function taskListRows(): number {
  return Math.max(1, (process.stderr.rows || 24) - 2);
}

/** By default, listr2 holds back all other output until the list ends, prompts and warnings included. */
class SharedOutput extends ProcessOutput {
  override hijack(): void {}
  override release(): void {}
}

/** Hands listr2's frames to `showStatus`, which keeps them below other lines and away from prompts. */
class StatusRenderer extends DefaultRenderer {
  /** listr2 would check whether stdout is a terminal, but the list is on stderr. */
  static override nonTTY = true;
  private nextFrame: NodeJS.Immediate | undefined;

  /** listr2 calls this for each change of each task. Changes that come together share one frame. */
  override update(): void {
    this.nextFrame ??= setImmediate(() => {
      this.nextFrame = undefined;
      // listr2 cuts lines to the width of stdout, which may be a file.
      process.stdout.columns = styleOf(process.stderr).width;
      showStatus(this.create().split(EOL).slice(0, taskListRows()));
    });
  }

  override end(): void {
    clearImmediate(this.nextFrame);
    super.end();
    showStatus([]);
  }
}

function painter(tone: Tone): (text?: string) => string {
  return (text = '') => paint(styleOf(process.stderr), tone, text);
}

/** Runs the tasks one after another. Call it only if `canRedraw(process.stderr)`, and import it only then. */
export function showTasks(tasks: readonly Task[]): TaskList {
  const titleRows = tasks.reduce((sum, { subtasks = [] }) => sum + 1 + subtasks.length, 0);
  const running = new Set<() => void>();
  let closed = false;

  const width = (): number => styleOf(process.stderr).width - LAYOUT_COLUMNS;
  const refreshAll = (): void => running.forEach((refresh) => refresh());

  function detailsOf(task: Task): string {
    const rows = Math.max(0, taskListRows() - titleRows);
    const lines = task.details?.(width(), rows).slice(0, rows) ?? [];
    return lines.map((line) => clip(line, width())).join(EOL);
  }

  /** Keeps the text of listr2's task up to date. Resolves when the task is done. */
  function follow(task: Task, shown: { title: string; output: string }): Promise<void> {
    return new Promise((resolve) => {
      const refresh = (): void => {
        shown.title = clip(task.title(), width());
        shown.output = detailsOf(task);
        if (!closed && !(task.isDone() && (task.subtasks ?? []).every((each) => each.isDone()))) return;
        running.delete(refresh);
        resolve();
      };
      running.add(refresh);
      refresh();
    });
  }

  function toListr(task: Task): ListrTask<unknown, typeof StatusRenderer> {
    return {
      title: clip(task.title(), width()),
      task: (_, shown) => {
        const done = follow(task, shown);
        if (!task.subtasks?.length) return done;
        // listr2 ends a task with its last subtask. One without a title is not drawn, and keeps the task open.
        return shown.newListr([...task.subtasks.map(toListr), { task: () => done }], { concurrent: true });
      },
    };
  }

  const timer = setInterval(refreshAll, FRAME_MS);
  const finished = new Listr<unknown, typeof StatusRenderer>(tasks.map(toListr), {
    renderer: StatusRenderer,
    rendererOptions: {
      clearOutput: true,
      formatOutput: 'truncate',
      logger: new ListrLogger({ processOutput: new SharedOutput(process.stderr, process.stderr) }),
      icon: { [Icon.OUTPUT]: ' ' },
      color: {
        [Icon.PENDING]: painter('cyan'),
        [Icon.COMPLETED]: painter('green'),
        [Icon.WAITING]: painter('dim'),
      },
    },
    // listr2's own listener would exit on Ctrl-C, before the run has stopped in good order.
    registerSignalListeners: false,
  }).run();

  return {
    async close() {
      closed = true;
      clearInterval(timer);
      refreshAll();
      await finished;
    },
  };
}
