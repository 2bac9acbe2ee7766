// Follows a path through a schema, as path.ts follows it through an object.
import type { Shape } from '../../model/rule-check.js';
import { glob } from '../glob.js';
import { filterIn, pathOf } from '../path.js';
import { isTypoOf, similar } from '../../model/similar.js';

const ANYTHING: Shape = {};
const DEEPEST_SEARCH = 8;
const MOST_SUGGESTED = 3;

export interface Walk {
  /** What the path leads to. Empty if the schema has no such field. */
  readonly ends: readonly Shape[];
  /** The first segment that the schema does not name, and the shapes in which it was looked for. */
  readonly unnamed?: { readonly index: number; readonly within: readonly Shape[] };
  /** The fields that `[key=value]` tests on the way. */
  readonly filters: readonly { readonly key: string; readonly value: string; readonly shapes: Shape[] }[];
}

export function walk(root: Shape, segments: readonly string[]): Walk {
  let ends = [root];
  let unnamed: Walk['unnamed'];
  const filters: Walk['filters'][number][] = [];
  for (const [index, segment] of segments.entries()) {
    const filter = filterIn(segment);
    const within = ends;
    const named = within.flatMap((shape) => fieldsAt(shape, filter?.key ?? segment));
    const next = within.some((shape) => shape.open ?? !shape.type) && named.length === 0 ? [ANYTHING] : named;
    if (named.length === 0) unnamed ??= { index, within };
    if (next.length === 0) return { ends: [], unnamed: { index, within }, filters };
    if (filter) filters.push({ ...filter, shapes: next });
    else ends = next.map(entryOf);
  }
  return { ends, unnamed, filters };
}

function fieldsAt({ fields = new Map(), values }: Shape, key: string): Shape[] {
  const fits = glob(key);
  return [
    ...[...fields].filter(([name]) => fits(name)).map(([, shape]) => shape),
    ...(values ? [values] : []),
  ];
}

function entryOf(shape: Shape): Shape {
  return shape.items ?? shape;
}

/** The path with each name that the schema lacks replaced by a like one, or only by one that it is a typo of. */
export function respelled(root: Shape, segments: readonly string[], onlyTypos = false): string[] {
  const { unnamed } = walk(root, segments);
  if (!unnamed) return [pathOf(segments)];
  const segment = segments[unnamed.index] ?? '';
  const filter = filterIn(segment);
  const written = filter?.key ?? segment;
  const names = unnamed.within.flatMap(({ fields }) => [...(fields?.keys() ?? [])]);
  return similar(written, names)
    .filter((name) => !onlyTypos || isTypoOf(written, name))
    .flatMap((name) => {
      const mended = segments.with(unnamed.index, filter ? `${name}=${filter.value}` : name);
      const further = walk(root, mended).ends.length > 0;
      return further ? [pathOf(mended)] : respelled(root, mended, onlyTypos);
    });
}

/** What may have been meant by a path that leads nowhere. */
export function suggestions(root: Shape, segments: readonly string[]): string[] {
  const index = walk(root, segments).unnamed?.index ?? 0;
  const exists = (path: readonly string[]): boolean => !walk(root, path).unnamed;
  // A key with dots in it needs brackets, and a list takes no index.
  const joined = [
    ...segments.slice(0, Math.max(index - 1, 0)),
    segments.slice(Math.max(index - 1, 0)).join('.'),
  ];
  const unindexed = segments.filter((segment) => !/^(\d+|\*)$/.test(segment));
  const guesses = [
    () => respelled(root, segments, true),
    () => [joined, unindexed].filter((path) => path.length > 0 && exists(path)).map(pathOf),
    () => elsewhere(root, segments.slice(index)),
    () => respelled(root, segments),
    () => elsewhere(root, segments.slice(-1)).filter(() => segments.at(-1) !== 'name'),
  ];
  for (const guess of guesses) {
    const found = guess();
    if (found.length > 0) return found.slice(0, MOST_SUGGESTED);
  }
  return [];
}

/** The shortest paths that end in `tail`. */
function elsewhere(root: Shape, tail: readonly string[]): string[] {
  const seen = new Set([root]);
  let level = [{ shape: root, path: [] as string[] }];
  for (let depth = 0; depth < DEEPEST_SEARCH; depth++) {
    const found = level.filter(({ shape }) => shape.fields?.has(tail[0] ?? '') && !walk(shape, tail).unnamed);
    if (found.length > 0) return found.map(({ path }) => pathOf([...path, ...tail]));
    level = level.flatMap(({ shape, path }) =>
      [...(shape.fields ?? [])]
        .map(([name, below]) => ({ shape: entryOf(below), path: [...path, name] }))
        .filter((entry) => entry.path[0] !== 'metadata' || depth === 0)
        .filter((entry) => !seen.has(entry.shape) && seen.add(entry.shape)),
    );
  }
  return [];
}
