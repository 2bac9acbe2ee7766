import { isMarked, ownFinalizers } from '../model/object.js';
import { detachedOwners, reasonText, type HazardType, type Reason } from '../model/plan.js';
import { type PlanEntry, isMember } from './fold.js';
import { type Style, type Tone, paragraph } from './style.js';
import { number } from '../model/words.js';
import { capped } from './words.js';

export interface RowRemark {
  readonly text: string;
  readonly tone?: Tone;
}

/** The footnotes, by `pack/rule`. Many rows share the same rules, so they refer to them by number. */
export type Footnotes = Map<string, { readonly number: number; readonly text: string; varies: boolean }>;

const MAX_OF_A_SORT = 4;
const MAX_FOOTNOTES = 40;

function footnote(footnotes: Footnotes, { text, pack, rule }: Reason): number {
  const key = `${pack}/${rule}`;
  const note = footnotes.get(key) ?? { number: footnotes.size + 1, text, varies: false };
  note.varies ||= note.text !== text;
  footnotes.set(key, note);
  return note.number;
}

export function footnoteLines(footnotes: Footnotes, style: Style): string[] {
  const digits = String(footnotes.size).length;
  return capped(
    [...footnotes],
    ([key, { number, text, varies }]) =>
      paragraph(style, `[${number}]`.padEnd(digits + 3), `${key}: ${text}${varies ? ', and the like' : ''}`),
    MAX_FOOTNOTES,
  );
}

/** What a row says about its objects. Why each is in the plan is said in full. Further rules go to `footnotes`. */
export function remarksOf(
  entries: readonly PlanEntry[],
  hazards: ReadonlyMap<string | undefined, HazardType>,
  footnotes: Footnotes,
): RowRemark[] {
  const members = entries.filter(isMember);
  const distinct = (all: readonly string[], tone?: Tone): RowRemark[] => {
    const texts = [...new Set(all)];
    const shown = texts.slice(0, MAX_OF_A_SORT);
    if (texts.length > shown.length) shown.push(`and ${number(texts.length - shown.length)} more`);
    return shown.map((text) => ({ text, tone }));
  };
  const when = (condition: boolean, text: string, tone?: Tone): RowRemark[] =>
    condition ? [{ text, tone }] : [];

  const said = entries.flatMap(({ reasons }) => reasons.filter(({ pack }, index) => index === 0 || !pack));
  const exceptions = members.flatMap((member) => member.exceptions);
  const inFull = new Set([...said, ...exceptions].map(reasonText));
  const ruled = entries.flatMap(({ reasons }) => reasons.filter((reason) => !inFull.has(reasonText(reason))));
  const numbers = [...new Set(ruled.map((reason) => footnote(footnotes, reason)))].sort((a, b) => a - b);

  return [
    ...distinct(said.map(reasonText)),
    ...when(
      members.some(({ hold }) => hold),
      'held',
    ),
    ...distinct(
      entries.flatMap(({ object }) => hazards.get(object.uid) ?? []).map((type) => `! ${type}`),
      'red',
    ),
    ...when(
      entries.some(({ object }) => isMarked(object)),
      'terminating',
      'yellow',
    ),
    ...when(
      members.some(({ deletedBy }) => deletedBy === 'cluster'),
      'left to the cluster',
    ),
    ...when(
      members.some(({ deletedBy }) => deletedBy === 'nobody'),
      'left in place',
      'yellow',
    ),
    ...when(
      entries.some((entry) => !isMember(entry) && detachedOwners(entry).length > 0),
      'to be detached',
    ),
    ...when(numbers.length > 0, `[${numbers.join(',')}]`, 'dim'),
    ...distinct(
      members.flatMap(({ object }) => ownFinalizers(object)).map((name) => `finalizer ${name}`),
      'dim',
    ),
    ...distinct(
      exceptions.map((reason) => `order: ${reasonText(reason)}`),
      'cyan',
    ),
  ];
}
