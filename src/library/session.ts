// One call of the library: a host with a program in the place of the terminal and its signals.
import { fileURLToPath } from 'node:url';
import type { CommandLine } from '../cli/command-line.js';
import { loadConfig } from '../cli/config.js';
import { rerunCommand } from '../cli/rerun.js';
import { whenAborted } from '../model/clock.js';
import type { EventDocument } from '../model/documents.js';
import { SafeDeleteError } from '../model/error.js';
import type { StopSignal } from '../model/event.js';
import { openHost } from '../operations/host.js';
import type { Host, Setting, Signals } from '../operations/operation.js';
import { perform, type Request } from '../operations/perform.js';
import { eventRecord } from '../ui/document.js';
import type { Report } from '../ui/report.js';
import type { Ui } from '../ui/ui.js';
import type { CallOptions } from './options.js';

/** An operation knows a stop as a signal. */
const STOP: StopSignal = 'SIGINT';
const NO_COMMAND = '(no one command names roots in several namespaces: call plan() and teardown() again)';

export interface Call<Asked extends Request = Request> extends Omit<Setting, 'config'> {
  readonly request: Asked;
  /** The command that does the same, if there is one. It is only printed. */
  readonly line?: CommandLine;
}

interface Answer<Document> {
  readonly document: Document;
  readonly value: unknown;
}

/** `meanwhile` may read the cluster too. No connection, timer or listener outlasts the call. */
export async function carryOut<Document>(
  { request, line, connection, packs }: Call,
  { signal, onEvent }: CallOptions,
  meanwhile?: (host: Host) => Promise<unknown>,
): Promise<Answer<Document>> {
  const beforeWrites = new AbortController();
  let stop = (): void => beforeWrites.abort();
  const signals: Signals = {
    onNext(next) {
      beforeWrites.signal.throwIfAborted();
      stop = () => next(STOP);
    },
  };
  const listenerErrors: unknown[] = [];
  const ui = new SilentUi((event) => {
    try {
      if (listenerErrors.length === 0) onEvent?.(asJson(event));
    } catch (error) {
      listenerErrors.push(error);
      queueMicrotask(() => stop());
    }
  });

  let host: ReturnType<typeof openHost> | undefined;
  const unlisten = signal && whenAborted(signal, () => stop());
  try {
    beforeWrites.signal.throwIfAborted();
    const config = await loadConfig(fileURLToPath(new URL('..', import.meta.url)));
    host = openHost(
      request,
      { connection: { ...connection, signal: beforeWrites.signal }, packs, config },
      { ui, signals, spell: (change, first) => (line ? rerunCommand(line, change, first) : NO_COMMAND) },
    );
    const [{ report }] = await Promise.all([perform(request, host), meanwhile?.(host)]);
    beforeWrites.signal.throwIfAborted();
    if (listenerErrors.length > 0) throw listenerErrors[0];
    return { document: ui.documentOf(report), value: report.value };
  } catch (error) {
    if (listenerErrors.length > 0) throw listenerErrors[0];
    if (beforeWrites.signal.aborted)
      throw new SafeDeleteError('The call was aborted before any delete', [], 'aborted');
    if (error instanceof SafeDeleteError && error.exitCode === 3 && ui.shown)
      error.document = ui.documentOf(ui.shown);
    throw error;
  } finally {
    unlisten?.();
    host?.close();
  }
}

/** Prints nothing and asks nothing. What a terminal would show of a run becomes events. */
class SilentUi implements Ui {
  readonly interactive = false;
  shown?: Report;
  private readonly warnings: string[] = [];

  constructor(private readonly emit: (event: EventDocument) => void) {}

  /** It has the warnings that the command prints apart from its document, since a caller need not listen to events. */
  documentOf<Document>(report: Report): Document {
    const document = asJson(report.document?.() as { warnings: string[]; ending?: string });
    document.warnings.push(...this.warnings);
    if (document.ending === STOP) document.ending = 'stopped';
    return document as Document;
  }

  readonly note: Ui['note'] = (message) => this.emit(eventRecord('note', { message }));
  readonly warn: Ui['warn'] = (message) => {
    this.warnings.push(message.replace(/^Warning: /, ''));
    this.note(message);
  };
  // The document has the cause.
  readonly error = (): void => {};
  readonly scanning = (): void => {};
  readonly print = (): Promise<void> => Promise.resolve();
  readonly conclude = this.print;
  readonly present: Ui['present'] = (report) => {
    this.shown = report;
    return Promise.resolve(this.emit(eventRecord(report.type, { document: this.documentOf(report) })));
  };
  readonly presentRefused = this.present;
  readonly confirm: Ui['confirm'] = () => Promise.resolve('no');
  readonly follow: Ui['follow'] = (feed) =>
    Promise.resolve({
      emit: (event) => this.emit(eventRecord(event.type, feed.fields(event))),
      close: this.print,
    });
}

function asJson<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}
