import type { Diagnosis } from '../model/diagnosis.js';
import type { RunEvent } from '../model/event.js';
import type { OutputFormat } from '../model/options.js';
import type { ReviewedPlan } from '../model/plan.js';
import { jsonText } from '../model/safe-text.js';
import { abridge } from './abridge.js';
import { diagnosisLines, waitingLines } from './diagnosis-text.js';
import { eventFields, eventRecord } from './document.js';
import { eventText } from './event-text.js';
import type { Keyboard } from './keyboard.js';
import { Milestones } from './milestones.js';
import { askAboutStall } from './prompts.js';
import type { Display, Feed } from './report.js';
import { ShownDiagnoses } from './shown-diagnoses.js';
import { flush, say, sayLater, writeData } from './streams.js';
import { type Style, canRedraw, paragraph, styleOf } from './style.js';
import { Tally } from './tally.js';
import { LIST_LIMIT, namerFor } from './words.js';

type Stall = Extract<RunEvent, { type: 'stalled' }>;

/** These stay on the screen. The live view, or the stream of events, tells the rest. */
const NOTICES = new Set<RunEvent['type']>(['joined', 'kept', 'stripped', 'failed', 'warning', 'handed-over']);

/** A question about a stall shows its diagnosis, so the stall waits this long to see whether one comes. */
const QUESTION_MS = 300;

function causeKey({ cause, finalizer, summary }: Diagnosis): string {
  return JSON.stringify([cause, finalizer, summary]);
}

export function teardownFeed(plan: ReviewedPlan): Feed<RunEvent> {
  return { fields: eventFields, show: (output, keyboard) => followRun(plan, output, keyboard) };
}

/** Reads a run's events: as a live view at a terminal, as plain lines without one, or as JSON lines. */
async function followRun(
  plan: ReviewedPlan,
  output: OutputFormat,
  keyboard: Keyboard,
): Promise<Display<RunEvent>> {
  const started = Date.now();
  const namer = namerFor(plan);
  const tally = new Tally(plan, started);
  const stream = output === 'jsonl' ? eventStream() : undefined;
  const live =
    !stream && canRedraw(process.stderr)
      ? (await import('./live.js')).startLiveView(plan, tally, namer)
      : undefined;
  const milestones = live || stream || output === 'wide' ? undefined : new Milestones(plan, namer);
  const waitTimer =
    milestones &&
    setInterval(() => {
      for (const text of milestones.waiting(tally, Date.now())) printLine('waiting', text, Date.now());
    }, 1000);
  if (!milestones) say(['']);
  const printed = new Map<string, number>();
  const stalls = new Map<string, Stall>();
  const shown = new ShownDiagnoses();
  const warned = new Set(plan.warnings);
  const style = (): Style => styleOf(process.stderr, output === 'wide');
  let asking = false;
  let stallTimer: NodeJS.Timeout | undefined;

  /** A diagnosis that has been shown is only referred to. */
  function stallLines({ diagnosis, waitedMs }: Omit<Stall, 'type'>): string[] {
    const lines = (shown.has(diagnosis) ? waitingLines : diagnosisLines)(diagnosis, waitedMs, namer, style());
    shown.add(diagnosis);
    return ['', ...lines, ''];
  }

  /** A terminal gets a few lines of each type. A log gets them all. */
  function hasRoom(type: string): boolean {
    if (!process.stderr.isTTY) return true;
    const before = printed.get(type) ?? 0;
    printed.set(type, before + 1);
    if (before === LIST_LIMIT) sayLater([`… further "${type}" lines are not shown (-o jsonl has them all)`]);
    return before < LIST_LIMIT;
  }

  function printStalls(): void {
    stallTimer = undefined;
    if (asking) return;
    for (const stall of stalls.values()) {
      const stillStuck = stall.diagnosis.objects.some((object) => !tally.hasLeft(object));
      if (stillStuck && !shown.has(stall.diagnosis) && hasRoom('stalled')) say(stallLines(stall));
    }
    stalls.clear();
  }

  function printEvent(event: Exclude<RunEvent, Stall>, now: number): void {
    const gone = milestones?.gone(event);
    if (gone !== undefined) printLine('gone', gone, now);
    if ((live || stream || milestones) && !NOTICES.has(event.type)) return;
    if (event.type === 'warning') {
      if (warned.has(event.message)) return;
      warned.add(event.message);
    }
    const text = eventText(event, namer, live !== undefined);
    const quotesCluster = NOTICES.has(event.type) && event.type !== 'stripped';
    printLine(event.type, quotesCluster ? abridge(text, style()) : text, now);
  }

  function printLine(type: string, text: string, now: number): void {
    const lead = `${((now - started) / 1000).toFixed(1).padStart(5)}s ${type.padEnd(9)} `;
    if (hasRoom(type)) sayLater(paragraph(style(), lead, text));
  }

  return {
    emit(event) {
      const now = Date.now();
      if (process.stderr.isTTY || milestones) tally.record(event, now);
      stream?.add(event);
      live?.record(event);
      if (event.type !== 'stalled') return printEvent(event, now);
      if (!process.stderr.isTTY) return say(shown.has(event.diagnosis) ? [] : stallLines(event));
      stalls.set(causeKey(event.diagnosis), event);
      stallTimer ??= setTimeout(printStalls, QUESTION_MS);
    },
    async ask(question, signal) {
      stalls.delete(causeKey(question.diagnosis));
      asking = true;
      try {
        return await askAboutStall(keyboard, stallLines(question), question, signal);
      } finally {
        asking = false;
        stallTimer ??= setTimeout(printStalls, QUESTION_MS);
      }
    },
    hasShown: (diagnosis) => shown.has(diagnosis),
    async close() {
      clearTimeout(stallTimer);
      clearInterval(waitTimer);
      await live?.close();
      await stream?.flush();
      await flush();
    },
  };
}

/** The events of one turn of the event loop share a write. */
function eventStream(): { add(event: RunEvent): void; flush(): Promise<unknown> } {
  let text = '';
  let written: Promise<unknown> = Promise.resolve();
  const write = (): Promise<unknown> => {
    if (text) written = writeData(text);
    text = '';
    return written;
  };
  return {
    add(event) {
      if (!text) setImmediate(() => void write());
      text += `${jsonText(eventRecord(event.type, eventFields(event)))}\n`;
    },
    flush: write,
  };
}
