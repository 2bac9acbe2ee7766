// Where two values differ, field by field. Pure.
import { isDeepStrictEqual } from 'node:util';
import { field, isObject, textField, type Json, type JsonObject } from '../../model/object.js';

/** A key, or an item of the live list. */
export type Step = string | { readonly index: number; readonly item: Json };

export interface Change {
  readonly path: readonly Step[];
  /** Absent where the field or the item was added. */
  readonly saved?: Json;
  /** Absent where the field was removed. */
  readonly live?: Json;
  /** The part of the saved value that has the field. Absent for an added item. */
  readonly holder?: JsonObject;
}

export function changesBetween(saved: JsonObject, live: JsonObject, above: readonly Step[] = []): Change[] {
  return [...new Set([...Object.keys(saved), ...Object.keys(live)])].flatMap((key): Change[] => {
    const [before, now] = [unlessBlank(field(saved, key)), unlessBlank(field(live, key))];
    const path = [...above, key];
    if (isObject(before) && isObject(now)) return changesBetween(before, now, path);
    if (isDeepStrictEqual(before, now)) return [];
    const inItems = areObjects(before) && areObjects(now) ? itemChanges(before, now, path) : undefined;
    return inItems ?? [{ path, saved: before, live: now, holder: saved }];
  });
}

export function isAddition({ saved }: Change): boolean {
  return saved === undefined;
}

/** As the API server writes one: `spec.containers[0].image`, or `metadata.labels[app.kubernetes.io/name]`. */
export function pathText({ path }: Change): string {
  const stepText = (step: Step): string =>
    typeof step !== 'string' ? `[${step.index}]` : /^[\w-]+$/.test(step) ? `.${step}` : `[${step}]`;
  return path.map(stepText).join('').replace(/^\./, '');
}

export function pointerTo({ path }: Change): string {
  const stepText = (step: Step): string | number =>
    typeof step === 'string' ? step.replaceAll('~', '~0').replaceAll('/', '~1') : step.index;
  return `/${path.map(stepText).join('/')}`;
}

/**
 * For a list or a text that has gained one stretch which it had already: the saved value without that stretch. A webhook
 * that adds it on every write turns that into the saved value.
 */
export function withoutRepeat({ saved, live }: Change): Json | undefined {
  if (Array.isArray(saved) && Array.isArray(live)) return withoutRepeatedItems(saved, live);
  if (typeof saved !== 'string' || typeof live !== 'string') return undefined;
  return withoutRepeatedItems([...saved], [...live])?.join('');
}

function withoutRepeatedItems<T>(saved: readonly T[], live: readonly T[]): T[] | undefined {
  const size = live.length - saved.length;
  const firstChanged = saved.findIndex((item, index) => !isDeepStrictEqual(item, live[index]));
  const start = firstChanged < 0 ? saved.length : firstChanged;
  if (size <= 0 || !isDeepStrictEqual(live.toSpliced(start, size), saved)) return undefined;
  const added = live.slice(start, start + size);
  const isAt = (from: number): boolean =>
    added.every((item, index) => isDeepStrictEqual(item, saved[from + index]));
  const at = isAt(start - size) ? start - size : saved.findLastIndex((_, from) => isAt(from));
  return at < 0 ? undefined : saved.toSpliced(at, size);
}

/** Go writes an empty list as null, or leaves it out. An empty map can have a meaning, as in `emptyDir: {}`. */
function unlessBlank(value: Json | undefined): Json | undefined {
  return value === null || (Array.isArray(value) && value.length === 0) ? undefined : value;
}

function areObjects(value: Json | undefined): value is JsonObject[] {
  return Array.isArray(value) && value.every(isObject);
}

/** Nothing, where the list has changed as a whole: it has lost an item, or has one more often. */
function itemChanges(saved: JsonObject[], live: JsonObject[], above: readonly Step[]): Change[] | undefined {
  const places = placesOf(saved, live);
  if (places.includes(-1)) return undefined;
  const savedAt = new Map(places.map((place, index) => [place, saved[index]!]));
  const added = live.filter((_, index) => !savedAt.has(index));
  if (added.some((item) => saved.some((other) => isDeepStrictEqual(item, other)))) return undefined;
  return live.flatMap((item, index): Change[] => {
    const [before, path] = [savedAt.get(index), [...above, { index, item }]];
    return before ? changesBetween(before, item, path) : [{ path, live: item }];
  });
}

/** The index in the live list of each saved item, or -1. */
function placesOf(saved: JsonObject[], live: JsonObject[]): number[] {
  const [savedNames, liveNames] = [indexByName(saved), indexByName(live)];
  if (savedNames && liveNames) return [...savedNames.keys()].map((name) => liveNames.get(name) ?? -1);
  if (saved.length === live.length) return [...saved.keys()];
  let last = -1;
  return saved.map(
    (item) => (last = live.findIndex((other, index) => index > last && isDeepStrictEqual(item, other))),
  );
}

/** Nothing, unless each item has a name of its own. */
function indexByName(items: JsonObject[]): Map<string | undefined, number> | undefined {
  const byName = new Map(items.map((item, index) => [textField(item, 'name'), index]));
  return byName.size === items.length && !byName.has(undefined) ? byName : undefined;
}
