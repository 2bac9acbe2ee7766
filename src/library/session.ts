// One call of the library: the command's stages, with a caller in the place of the terminal and its signals.
import { fileURLToPath } from 'node:url';
import { readCommandLine } from '../cli/command-line.js';
import { loadConfig } from '../cli/config.js';
import { toConnection, toOptions } from '../cli/options.js';
import { parseFlags } from '../cli/parse-flags.js';
import type { Signals } from '../cli/signals.js';
import { wireStages, type Stages } from '../operations/stages.js';
import { SafeDeleteError, usageError } from '../model/error.js';
import type { StopSignal } from '../model/event.js';
import type { Options } from '../model/options.js';
import { checkNamespace } from '../targets/words.js';
import type { CallOptions, ClusterOptions, RootOptions } from './options.js';
import { silentUi } from './silent-ui.js';

/** The stages know a stop as a signal. */
export const STOP: StopSignal = 'SIGINT';

export interface Invocation
  extends CallOptions, Pick<ClusterOptions, 'kubeConfig'>, Pick<RootOptions, 'roots' | 'namespace'> {
  readonly flags: readonly string[];
  readonly words?: readonly string[];
  /** As it was when the plan was made, so that its teardown acts in the same place. */
  readonly environment?: NodeJS.ProcessEnv;
}

/** Gives what `work` gives, as JSON would carry it. No connection, timer or listener outlasts it. */
export async function inSession<T>(invocation: Invocation, work: (stages: Stages) => Promise<T>): Promise<T> {
  const { flags, words = [], kubeConfig, signal, onEvent, environment } = invocation;
  const argv = [...flags, '--', ...words];
  const parsed = await parseFlags(readCommandLine(argv).flags);
  if (kubeConfig && parsed.context !== undefined)
    throw usageError('context cannot be used with a kubeConfig', 'Call its setCurrentContext().');
  const options = withRoots(toOptions(words, parsed), invocation);

  const beforeWrites = new AbortController();
  let stopRun: ((signal: StopSignal) => void) | undefined;
  let isStopped = false;
  const stop = (): void => {
    if (!isStopped) (stopRun ?? (() => beforeWrites.abort()))(STOP);
    isStopped = true;
  };
  const signals: Signals = {
    onNext(next) {
      beforeWrites.signal.throwIfAborted();
      stopRun = next;
      if (isStopped) queueMicrotask(() => next(STOP));
    },
  };
  const listenerErrors: unknown[] = [];
  const ui = silentUi((event) => {
    try {
      if (listenerErrors.length === 0) onEvent?.(asJson(event));
    } catch (error) {
      listenerErrors.push(error);
      queueMicrotask(stop);
    }
  });

  let stages: Stages | undefined;
  signal?.addEventListener('abort', stop);
  try {
    if (signal?.aborted) stop();
    beforeWrites.signal.throwIfAborted();
    const connection = { ...toConnection(parsed), kubeConfig, signal: beforeWrites.signal };
    const config = await loadConfig(fileURLToPath(new URL('..', import.meta.url)));
    stages = await wireStages(options, connection, { argv, config, ui, signals, environment });
    const value = await work(hasOneNamespace(invocation) ? stages : { ...stages, rerun: () => NO_COMMAND });
    beforeWrites.signal.throwIfAborted();
    if (listenerErrors.length > 0) throw listenerErrors[0];
    return asJson(value);
  } catch (error) {
    if (listenerErrors.length > 0) throw listenerErrors[0];
    if (beforeWrites.signal.aborted)
      throw new SafeDeleteError('The call was aborted before any delete', [], 'aborted');
    if (error instanceof SafeDeleteError && error.exitCode === 3)
      error.document = ui.lastPlan && asJson(ui.lastPlan);
    throw error;
  } finally {
    signal?.removeEventListener('abort', stop);
    stages?.client.close();
  }
}

const NO_COMMAND = '(no one command names roots in several namespaces: call plan() and teardown() again)';

function hasOneNamespace({ roots = [], namespace }: Invocation): boolean {
  return new Set(roots.map((root) => root.namespace ?? namespace)).size <= 1;
}

function withRoots(options: Options, { roots, namespace }: Invocation): Options {
  if (!roots) return options;
  const namespaces = roots.map((root) => root.namespace ?? namespace);
  for (const each of namespaces) checkNamespace({ ...options.targets, namespace: each });
  return { ...options, targets: { ...options.targets, namespaces } };
}

function asJson<T>(value: T): T {
  return JSON.parse(JSON.stringify(value)) as T;
}
