// What an operation is. perform.ts takes each through the same steps.
import type { Config } from '@oclif/core/config';
import type { Cluster } from '../cluster/cluster.js';
import type { Rehearsal } from '../cluster/open.js';
import type { ConnectionOptions } from '../kube/client.js';
import type { Caller } from '../model/caller.js';
import { EXIT, messageOf } from '../model/error.js';
import { STOP_SIGNALS, type StopSignal } from '../model/event.js';
import { LateRefusal } from '../review/untried.js';
import type { JournalStore } from '../runs/journal.js';
import type { BackupStore } from '../runs/manifest.js';
import type { Report } from '../ui/report.js';
import type { Ui } from '../ui/ui.js';
import type { Proposal } from '../verdict/stops.js';

/** Where a request is carried out, and with which rules. */
export interface Setting {
  readonly connection: ConnectionOptions;
  /** The paths of the user's packs. */
  readonly packs: readonly string[];
  readonly config: Config;
}

export interface Signals {
  /** Lets the next signal stop a run in good order. Any other signal ends the process at once. */
  onNext(stop: (signal: StopSignal) => void): void;
}

/** What an operation runs in. The command, the library and the simulator each have their own. */
export interface Host extends Caller {
  readonly ui: Ui;
  readonly signals: Signals;
  readonly backups: BackupStore;
  readonly journals: JournalStore;
  /** The folder that this program is installed in. */
  readonly installedIn: string;
  /** Gives the same cluster each time. */
  connect(rehearsal?: Rehearsal): Promise<Cluster>;
  /** Gives another connection each time, which has read nothing. */
  connectAgain(): Promise<Cluster>;
}

/** An operation that has read the cluster, and has changed nothing yet. */
export type Prepared = Inspection | Change;

/** It changes nothing in the cluster. */
export interface Inspection {
  readonly report: Report;
  /** For a dry run: what the real one would ask consent for. */
  readonly proposal?: Proposal;
  /** Follows the report, unless the proposal is refused. Gives the exit code. */
  finish(): number | Promise<number>;
}

export interface Change {
  /** What is shown if the verdict is to stop. */
  readonly report: Report;
  readonly proposal: Proposal;
  /** Gives what is shown otherwise, if anything. Where the user `isAsked`, that has the question. */
  announce(isAsked: boolean): Report | undefined | Promise<Report | undefined>;
  /** It may refuse, and writes nothing to the cluster. */
  recheck(wasAsked: boolean): void | Promise<void>;
  /** Takes the teardown's Lease. It is the last step that may refuse, and then takes its write back. */
  reserve?(): Promise<void>;
  /** The reason of `stop` is a `StopSignal`. */
  apply(stop: AbortSignal): Promise<Outcome>;
  /** If `apply` throws, this says what it had done by then. */
  abandon(ending: 'failed' | StopSignal, why: readonly string[]): Outcome | Promise<Outcome>;
}

export interface Outcome {
  readonly report: Report;
  readonly exitCode: number;
}

export function applyOrAbandon(change: Change, stop: AbortSignal, { ui }: Host): Promise<Outcome> {
  return change.apply(stop).catch((error: unknown) => {
    if (error instanceof LateRefusal) throw error;
    if (stop.aborted) return change.abandon(stop.reason as StopSignal, []);
    ui.error(error);
    return change.abandon('failed', [messageOf(error)]);
  });
}

export function exitCodeOf(ending: string, isSuccess: boolean): number {
  const signal = STOP_SIGNALS.find((name) => name === ending);
  return signal ? EXIT[signal] : isSuccess ? EXIT.ok : EXIT.incomplete;
}
