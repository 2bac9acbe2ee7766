import { scopeKey, type KubeObject } from '../model/object.js';
import type { Membership } from '../model/rules.js';
import { firstUnmet, satisfies, type MatchContext, type Unmet } from './conditions.js';
import type { Selection } from './pack.js';
import type { ReadBody } from './path.js';
import type { Search } from './search.js';
import { queriesOf, type SelectorQuery } from './selector.js';

export interface Picker {
  /** Whether the object itself fits, as in a rule's `for`. */
  fits(queries: readonly SelectorQuery[], object: KubeObject): boolean;
  /** What the selection picks, as seen from the subject. Never the subject itself. */
  select(selection: Selection, subject: KubeObject, among?: Search): KubeObject[];
  /** The objects from which a query is seen: the subject, or what its `via` picks. */
  origins(query: SelectorQuery, subject: KubeObject, among: Search): KubeObject[];
  unmet(query: SelectorQuery, object: KubeObject, origin: KubeObject): Unmet | undefined;
}

export type PickerFactory = typeof createPicker;

export function createPicker(live: Search, body: ReadBody, membership?: Membership): Picker {
  /** By `scopeKey`: the answers to `has` that hold for every subject of one type and namespace. */
  const byScope = new Map<SelectorQuery, Map<string, boolean>>();
  const context: MatchContext = {
    body,
    membership,
    has(query, object, test) {
      if (live.isKnownEmpty(query, object)) return false;
      if (test || !query.seesOnlyScope || query.acceptsType(object.type))
        return picksAny(query, object, test);
      const answers = byScope.get(query) ?? byScope.set(query, new Map()).get(query)!;
      const key = scopeKey(object);
      return answers.get(key) ?? answers.set(key, picksAny(query, object)).get(key)!;
    },
  };

  function picksAny(
    query: SelectorQuery,
    subject: KubeObject,
    test?: (found: KubeObject) => boolean,
  ): boolean {
    for (const found of pick(query, subject, live)) if (!test || test(found)) return true;
    return false;
  }

  function* pick(query: SelectorQuery, subject: KubeObject, among: Search): Generator<KubeObject> {
    for (const origin of originsOf(query, subject, among)) {
      for (const object of among.candidates(query, origin)) {
        if (object.uid !== subject.uid && satisfies(query, object, origin, context)) yield object;
      }
    }
  }

  /**
   * `via` may lead through a live object that is not a member, or through a member that has gone, so both are
   * searched.
   */
  function originsOf(query: SelectorQuery, subject: KubeObject, among: Search): KubeObject[] {
    if (query.via.length === 0) return [subject];
    return pickAll(query.via, subject, among === live ? [live] : [among, live]);
  }

  function pickAll(
    queries: readonly SelectorQuery[],
    subject: KubeObject,
    searches: readonly Search[],
  ): KubeObject[] {
    const found = new Map<string, KubeObject>();
    for (const query of queries) {
      for (const search of searches) {
        if (search.isKnownEmpty(query, subject)) continue;
        for (const object of pick(query, subject, search)) found.set(object.uid, object);
      }
    }
    return [...found.values()];
  }

  return {
    fits: (queries, object) => queries.some((query) => satisfies(query, object, object, context)),
    select: (selection, subject, among = live) => pickAll(queriesOf(selection), subject, [among]),
    origins: originsOf,
    unmet: (query, object, origin) => firstUnmet(query, object, origin, context),
  };
}
