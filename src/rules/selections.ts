// Where the selections of a rule stand in its pack.
import { listOf, VERBS, type OneOrMore, type RuleDraft, type Selection } from './pack.js';

/** The keys and indexes that lead to a value in a pack. */
export type Place = readonly PropertyKey[];

export interface RuleSelection {
  /** Its place in the rule. */
  readonly keys: readonly string[];
  readonly selection: Selection;
  readonly among: 'live' | 'members';
}

export function verbOf(rule: RuleDraft): string {
  return VERBS.find((verb) => rule[verb] !== undefined) ?? '';
}

/** What the rule's verb searches for, as seen from a subject, or for `related` from what `by` picked. */
export function selectionsOf(rule: RuleDraft): RuleSelection[] {
  const { member, before, delegate, recreates, block, destroys, leaves, breaks } = rule;
  const all: [Selection | undefined, RuleSelection['among'], ...string[]][] = [
    [member?.objects, 'live', 'member', 'objects'],
    [before?.first, 'members', 'before', 'first'],
    [before?.then, 'members', 'before', 'then'],
    [before?.rank?.among, 'members', 'before', 'rank', 'among'],
    [delegate?.objects, 'members', 'delegate', 'objects'],
    [recreates?.objects, 'members', 'recreates', 'objects'],
    [block?.by, 'live', 'block', 'by'],
    [block?.related, 'live', 'block', 'related'],
    [destroys?.by, 'live', 'destroys', 'by'],
    [leaves?.objects, 'live', 'leaves', 'objects'],
    [breaks?.objects, 'live', 'breaks', 'objects'],
  ];
  return all.flatMap(([selection, among, ...keys]) => (selection ? { keys, selection, among } : []));
}

/** Each entry of a value that may be a list, with its own place. */
export function located<T>(value: OneOrMore<T> | undefined, place: Place): [T, Place][] {
  return listOf(value).map((entry, index) => [entry, Array.isArray(value) ? [...place, index] : place]);
}

export function placeText(place: Place): string {
  const text = place.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`)).join('');
  return text.slice(1) || 'the pack';
}
