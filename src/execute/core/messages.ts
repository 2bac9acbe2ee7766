// All that passes between the core and its driver.
import type { Diagnosis } from '../../model/diagnosis.js';
import type { StallAnswer, Ending, StallQuestion, Result, RunEvent } from '../../model/event.js';
import type { KubeObject } from '../../model/object.js';
import type { Findings, Member } from '../../model/plan.js';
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
  /**
   * The delete. Without `version` it is pinned to the UID alone. With `whole`, the body is read again after a conflict.
   */
  | {
      readonly type: 'mark';
      readonly version?: string;
      readonly whole: boolean;
      readonly orphan: boolean;
      readonly gracePeriodSeconds?: number;
    }
  /**
   * Reads each kept object, and removes those references. With `isFirst` that is done once, although a live controller may
   * adopt the object again.
   */
  | { readonly type: 'detach'; readonly kept: readonly Detachment[]; readonly isFirst?: boolean }
  | { readonly type: 'release'; readonly unlabel: boolean }
  /** Removes the first of these finalizers that the object has. It saves a copy first, unless an earlier try did. */
  | { readonly type: 'strip'; readonly finalizers: readonly string[]; readonly copy?: StripCopy }
);

/** The copy that was saved before a strip. A Namespace can have the finalizer in its spec. */
export interface StripCopy {
  readonly finalizer: string;
  readonly inSpec: boolean;
  readonly savedTo: string;
}

/** `transient`: the server or the network failed, and may recover. `serverError`: a 500, as from a dead webhook. */
export type FailureKind = 'transient' | 'serverError' | 'refused';

export type WriteResult = {
  /** For a strip whose patch may have been sent. */
  readonly copy?: StripCopy;
} & (
  | { readonly outcome: 'done' }
  /** There was nothing to detach, or nothing that may be stripped yet. */
  | { readonly outcome: 'unneeded' }
  /** A precondition failed, and the object has been read again. */
  | { readonly outcome: 'conflict'; readonly body?: Body }
  /** `isCutShort`: the client would have tried again. */
  | {
      readonly outcome: 'failed';
      readonly failureKind: FailureKind;
      readonly message: string;
      readonly isCutShort?: boolean;
    }
);

export interface ReadFailure {
  readonly object: KubeObject;
  readonly message: string;
  /** The server answered 401 or 403. */
  readonly denied: boolean;
}

/** The two ways to find new objects of any type: list every type, or rely on a watch of every type. */
export type FullRead = 'scan' | 'watches';

/** What a read by watches has to list all the same: these types everywhere, and every type in these Namespaces. */
export interface Listed {
  readonly types: readonly string[];
  readonly namespaces: readonly string[];
}

export type CaughtUp =
  /**
   * `watched`: every scope has an open watch. Otherwise the rest were `listed`, or one of them could not be (`blind`), or
   * no lists were asked for (`partly-watched`).
   */
  | { readonly outcome: 'watched' | 'listed' | 'blind' | 'partly-watched' }
  | { readonly outcome: 'failed'; readonly message: string };

export type Input =
  /** `scans` is how many the command has made so far, and `scannedAt` is when the last of them began. */
  | { readonly type: 'start'; readonly scans: number; readonly scannedAt: number }
  | { readonly type: 'caughtUp'; readonly result: CaughtUp }
  /** A scope has no open watch, after all had one. */
  | { readonly type: 'unwatched' }
  | { readonly type: 'timer' | 'reread' }
  | { readonly type: 'stop'; readonly ending: Ending; readonly leavesHolds: boolean }
  /** `before` is absent for an object that is new. */
  | { readonly type: 'observed'; readonly object: KubeObject; readonly before?: KubeObject }
  | { readonly type: 'removed'; readonly object: KubeObject }
  /** The hazards of the plan, with these objects taken into account. */
  | { readonly type: 'checked'; readonly newcomers: readonly KubeObject[]; readonly found: Findings }
  /**
   * `blind` says that the scope with this key can be neither watched nor listed. It is false once a list works again.
   */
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
  /**
   * Makes a new plan. It first does `read`, listing at least what `listed` names, and gets each object of `verify`
   * whose type could not be listed. With `alone`, a read of that object takes the place of the scan.
   */
  | {
      readonly type: 'plan';
      readonly read?: FullRead;
      readonly listed?: Listed;
      readonly verify?: readonly KubeObject[];
      readonly alone?: KubeObject;
    }
  /** Opens a watch on every scope that a scan would list. With `lists`, it lists those that cannot be watched. */
  | { readonly type: 'catchUp'; readonly lists: boolean }
  /** Answered by `checked`, if there are newcomers and that works, and then by `bodies`. */
  | {
      readonly type: 'readBodies';
      readonly objects: readonly KubeObject[];
      readonly newcomers: readonly KubeObject[];
      readonly survey: Survey;
    }
  | { readonly type: 'watch' | 'poll' | 'reread'; readonly objects: readonly KubeObject[] }
  | { readonly type: 'diagnose'; readonly objects: readonly KubeObject[]; readonly survey: Survey }
  | { readonly type: 'ask'; readonly question: StallQuestion }
  /** Takes the open question back. */
  | { readonly type: 'withdraw' }
  /** Cancels every request that is under way. The core still gets an input for each. */
  | { readonly type: 'abort' }
  /** Asks for a `timer` input, in place of any that was asked for before. */
  | { readonly type: 'wakeAt'; readonly time: number }
  | { readonly type: 'emit'; readonly event: RunEvent }
  | { readonly type: 'finish'; readonly summary: RunSummary };

export type RunSummary = Omit<Result, 'outcomes' | 'held' | 'released' | 'volumes'>;
