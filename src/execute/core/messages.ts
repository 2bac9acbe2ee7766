// All that passes between the core and its driver.
import type { Diagnosis } from '../../model/diagnosis.js';
import type { StallAnswer, Ending, StallQuestion, Result, RunEvent } from '../../model/event.js';
import type { KubeObject } from '../../model/object.js';
import type { Member } from '../../model/plan.js';
import type { Body } from '../../model/snapshot.js';
import type { Survey } from '../survey.js';

/** A kept object, and the UIDs of the owners that it is to lose. */
export interface Detachment {
  readonly object: KubeObject;
  readonly owners: readonly string[];
}

export type Write = { readonly object: KubeObject } & (
  | { readonly type: 'prepare'; readonly hold: boolean; readonly labels: Member['labels'] }
  /** Asks admission whether the hold could be lifted. */
  | { readonly type: 'probe' }
  /** Without a version it is pinned to the UID alone. With `whole`, a conflict has the body read again too. */
  | { readonly type: 'mark'; readonly version?: string; readonly whole: boolean; readonly orphan: boolean }
  /** Reads each kept object, and removes those references. */
  | { readonly type: 'detach'; readonly kept: readonly Detachment[] }
  | { readonly type: 'release'; readonly unlabel: boolean }
  /** Takes the first of these that the object has. A copy is saved first, unless an earlier try has saved one. */
  | { readonly type: 'strip'; readonly finalizers: readonly string[]; readonly copy?: StripCopy }
);

/** The copy that was saved before a strip. A Namespace can have the finalizer in its spec. */
export interface StripCopy {
  readonly finalizer: string;
  readonly inSpec: boolean;
  readonly savedTo: string;
}

/** `passing` is trouble with the server or the way to it. `broken` is a 500, as from a dead webhook. */
export type FailureKind = 'transient' | 'serverError' | 'refused';

export type WriteResult = {
  /** For a strip whose patch may have been sent. */
  readonly copy?: StripCopy;
} & (
  | { readonly outcome: 'done' }
  /** There was nothing to detach, or nothing that may be stripped yet. */
  | { readonly outcome: 'unneeded' }
  /** A pin failed, and the object has been read again. */
  | { readonly outcome: 'conflict'; readonly body?: Body }
  | { readonly outcome: 'failed'; readonly failureKind: FailureKind; readonly message: string }
);

export interface ReadFailure {
  readonly object: KubeObject;
  readonly message: string;
  /** The server answered 401 or 403. */
  readonly denied: boolean;
}

/** The two ways to find what has arrived, of any type: list every type, or hear from a watch on each. */
export type FullRead = 'scan' | 'watches';

export type Input =
  /** `scans` is how many the command has made so far. */
  | { readonly type: 'start'; readonly scans: number }
  | { readonly type: 'timer' | 'reread' }
  | { readonly type: 'stop'; readonly ending: Ending }
  | { readonly type: 'observed' | 'removed'; readonly object: KubeObject }
  /** A scope, by its key, can be neither watched nor listed; or can be again. */
  | { readonly type: 'watch'; readonly scope: string; readonly blind: boolean }
  /** The client is sending a write again. */
  | { readonly type: 'retrying'; readonly uid: string; readonly cause: string }
  | { readonly type: 'written'; readonly write: Write; readonly result: WriteResult }
  /** The plan reflects every earlier input. */
  | { readonly type: 'planned'; readonly survey: Survey; readonly serverTime: number }
  | { readonly type: 'unplanned'; readonly message: string }
  | { readonly type: 'bodies'; readonly bodies: readonly Body[]; readonly failure?: string }
  | { readonly type: 'polled'; readonly failures: readonly ReadFailure[] }
  | { readonly type: 'diagnosed'; readonly diagnoses: readonly Diagnosis[] }
  | { readonly type: 'answered'; readonly answer: StallAnswer | 'withdrawn' | 'interrupted' };

export type Effect =
  | { readonly type: 'write'; readonly write: Write }
  /** After `read`, which lists at least the types that `listed` names. With `verify`, after reading those that no list shows. */
  | {
      readonly type: 'plan';
      readonly read?: FullRead;
      readonly listed?: readonly string[];
      readonly verify?: readonly KubeObject[];
    }
  | { readonly type: 'watch' | 'readBodies' | 'poll' | 'reread'; readonly objects: readonly KubeObject[] }
  | { readonly type: 'diagnose'; readonly objects: readonly KubeObject[]; readonly survey: Survey }
  | { readonly type: 'ask'; readonly question: StallQuestion }
  /** Takes the open question back. */
  | { readonly type: 'withdraw' }
  /** Cuts off every request that is under way. Each still gets its answer. */
  | { readonly type: 'abort' }
  /** Asks for a `timer` input, in place of any that was asked for before. */
  | { readonly type: 'wakeAt'; readonly time: number }
  | { readonly type: 'emit'; readonly event: RunEvent }
  | { readonly type: 'finish'; readonly summary: RunSummary };

export type RunSummary = Omit<Result, 'outcomes' | 'held' | 'released' | 'volumes'>;
