// Notes what the matcher is asked while a plan is made, and what it answers.
import type { KubeObject } from '../../model/object.js';
import { listOf, type Selection, type Selector } from '../pack.js';
import type { Search } from '../search.js';
import { createPicker, type Picker, type PickerFactory } from '../select.js';

/** The last result for an object. The planner tests it again whenever the set of members shrinks. */
export interface Tested {
  readonly object: KubeObject;
  readonly fits: boolean;
  readonly by: Picker;
  readonly live: Search;
}

export interface Searched {
  readonly subject: KubeObject;
  readonly found: readonly KubeObject[];
  readonly by: Picker;
  readonly live: Search;
  readonly among: Search;
}

export interface Recorder {
  /** Stands in for `selecting`, and answers the same. */
  readonly createPicker: PickerFactory;
  /** By the UID of the object, or of the subject. */
  tested(selection: Selection): Map<string, Tested>;
  searched(selection: Selection): Map<string, Searched>;
  /** Runs an extra match for the trace, in the same way as a `member` rule. */
  ask<T>(question: (selection: Picker) => T): T | undefined;
}

export function createRecorder(): Recorder {
  const tests = new Map<Selector | undefined, Map<string, Tested>>();
  const searches = new Map<Selector | undefined, Map<string, Searched>>();
  let beforeMembership: Picker | undefined;

  /** A selection is known by its first selector, so no two rules may share one. */
  function entry<T>(all: Map<Selector | undefined, Map<string, T>>, first?: Selector): Map<string, T> {
    const known = all.get(first) ?? new Map<string, T>();
    all.set(first, known);
    return known;
  }

  return {
    createPicker(live, body, membership) {
      const by = createPicker(live, body, membership);
      const recording: Picker = {
        ...by,
        fits(queries, object) {
          const fits = by.fits(queries, object);
          entry(tests, queries[0]?.selector).set(object.uid, { object, fits, by, live });
          return fits;
        },
        select(selection, subject, among = live) {
          const found = by.select(selection, subject, among);
          entry(searches, listOf(selection)[0]).set(subject.uid, { subject, found, by, live, among });
          return found;
        },
      };
      if (!membership) beforeMembership = recording;
      return recording;
    },
    tested: (selection) => entry(tests, listOf(selection)[0]),
    searched: (selection) => entry(searches, listOf(selection)[0]),
    ask: (question) => beforeMembership && question(beforeMembership),
  };
}
