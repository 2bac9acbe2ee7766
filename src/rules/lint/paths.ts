// Checks a path against the schemas of the types that it is read from, as path.ts follows it through an object.
import type { Shape } from '../../model/rule-check.js';
import { isTypoOf, similar } from '../../model/similar.js';
import { glob } from '../glob.js';
import { filterIn, parsePath, pathOf } from '../path.js';
import { anyOfText, error, note, type Lint, type Remark, type Types } from './context.js';
import { kindName } from './kinds.js';
import { COMMON_SHAPE, RECORD_SHAPE } from './well-known.js';

/** A pattern that fits more types than this is about no type in particular, and each schema is a large download. */
const MOST_TYPES = 25;

export interface PathCheck {
  /** What stands at the path. Absent unless that is known for every type. */
  readonly shapes?: readonly Shape[];
  readonly remark?: Remark;
  /** The schema lacks the field, and has none that it could be a typo of. */
  readonly absent?: boolean;
}

export function inspectPath(lint: Lint, text: string, types: Types): PathCheck {
  const { segments } = parsePath(text);
  const [first = '', ...rest] = segments;
  const unreadable = whyUnreadable(segments, types);
  if (unreadable) return { remark: error(`${text} never has a value: ${unreadable}`) };
  const known = first === 'release' && areSecrets(types) ? RECORD_SHAPE : COMMON_SHAPE;
  if (known.fields!.has(first)) {
    const { ends } = walk(known, segments);
    if (ends.length > 0) return { shapes: ends };
    return { remark: error(`no object has a field ${text}`, guessesFor([known], segments)) };
  }

  let gap = whyNoSchemas(lint, types);
  const schemas = (gap ? [] : types.known).flatMap((type) => {
    const schema = lint.catalog!.schemaOf(type);
    if (typeof schema === 'object') return { type, ...schema, ...walk(schema.shape, segments) };
    gap = schema;
    return [];
  });
  const item = `${text} of ${anyOfText(types.patterns) || 'any kind'}`;
  const names = anyOfText(schemas.map(({ type }) => kindName(type)));
  const ends = schemas.flatMap(({ ends }) => ends);
  if (schemas.some(({ unnamed }) => !unnamed)) {
    lint.checked('fields', item);
    return types.complete && !gap ? { shapes: ends } : {};
  }

  const roots = schemas.map(({ shape }) => shape);
  const typos = roots.flatMap((root) => respelled(root, segments, isTypoOf));
  if (ends.length > 0 || gap) {
    lint.skipped(gap ?? 'the schema allows any field there', item);
    if (typos.length > 0)
      return { remark: note(`the schema of ${names} allows ${text}, but does not name it`, typos) };
    // Any field may exist here, but not one such as `nmae`.
    const meant = [...COMMON_SHAPE.fields!.keys(), 'spec', 'status'].find(
      (name) => isTypoOf(first, name) && ![`${name}s`, 'uuid', 'stats'].includes(first),
    );
    return { remark: meant ? error(`there is no field ${text}`, [pathOf([meant, ...rest])]) : undefined };
  }

  lint.checked('fields', item);
  for (const { type, versions: all } of schemas) {
    const versions = [...all].filter(([, shape]) => !walk(shape, segments).unnamed);
    const where = `${kindName(type)} has ${text} only at ${versions.map(([version]) => version).join(' and ')}`;
    if (versions.length > 0)
      return { remark: note(`${where}. This cluster is read at ${type.version}, where it has no value`) };
  }
  const guesses = guessesFor([...roots, COMMON_SHAPE], segments);
  const lacks = `${schemas.length > 1 ? `none of ${names} has a` : `${names} has no`} field ${text}`;
  const { index, fields } = schemas[0]!.unnamed!;
  const parent = pathOf(segments.slice(0, index)) || 'it';
  const isHelpful = guesses.length === 0 && schemas.length === 1 && fields.length <= 8;
  const hint = isHelpful ? `: ${parent} has ${fields.join(', ') || 'no fields'}` : '';
  const remark = types.complete
    ? error(lacks + hint, guesses)
    : note(`${lacks}, though a kind that is not installed may`, guesses);
  return { remark, absent: typos.length === 0 };
}

function areSecrets({ patterns }: Types): boolean {
  return patterns.length > 0 && patterns.every((name) => /^(Secret|secrets)$/.test(name));
}

function whyUnreadable([first, second = '']: readonly string[], types: Types): string | undefined {
  const { patterns, namespaced } = types;
  if (areSecrets(types) && (first === 'data' || first === 'stringData'))
    return "a Secret's data is never read";
  if (first === 'annotations' && second.includes('last-applied'))
    return "the annotation can hold a Secret's data, so it is never read";
  if (first === 'namespace' && namespaced === false)
    return `${anyOfText(patterns) || 'the object'} is cluster-scoped`;
  return undefined;
}

function whyNoSchemas({ catalog }: Lint, { patterns, known }: Types): string | undefined {
  if (patterns.length === 0 || known.length > MOST_TYPES) return 'the selector names no particular kind';
  if (!catalog) return 'there is no cluster to ask';
  return known.length === 0 ? 'the cluster has no such kind' : undefined;
}

interface Walk {
  /** What the path leads to. Empty if the schema rules it out. */
  readonly ends: readonly Shape[];
  /** The first segment that the schema does not name, and the fields that it names there. */
  readonly unnamed?: { readonly index: number; readonly fields: readonly string[] };
}

function walk(root: Shape, segments: readonly string[]): Walk {
  let ends = [root];
  let unnamed: Walk['unnamed'];
  for (const [index, segment] of segments.entries()) {
    const filter = filterIn(segment);
    const fits = glob(filter?.key ?? segment);
    const fields = ends.flatMap((shape) => [...(shape.fields ?? [])]);
    const next = [
      ...fields.filter(([name]) => fits(name)).map(([, shape]) => shape),
      ...ends.flatMap(({ values }) => values ?? []),
    ];
    if (next.length === 0) {
      const here = { index, fields: fields.map(([name]) => name) };
      if (!ends.some((shape) => shape.open ?? !shape.type)) return { ends: [], unnamed: here };
      unnamed ??= here;
      next.push({});
    }
    if (!filter) ends = next.map((shape) => shape.items ?? shape);
  }
  return { ends, unnamed };
}

/** The path with each name that the schema lacks replaced by a like one that `accepts` takes. */
function respelled(root: Shape, segments: readonly string[], accepts: typeof isTypoOf): string[] {
  const { unnamed } = walk(root, segments);
  if (!unnamed) return [pathOf(segments)];
  const segment = segments[unnamed.index]!;
  const written = filterIn(segment)?.key ?? segment;
  return similar(written, unnamed.fields)
    .filter((name) => accepts(written, name))
    .flatMap((name) => {
      const mended = segments.with(unnamed.index, name + segment.slice(written.length));
      return walk(root, mended).ends.length > 0 ? [pathOf(mended)] : respelled(root, mended, accepts);
    });
}

/** What may have been meant by a path that leads nowhere. */
function guessesFor(roots: readonly Shape[], segments: readonly string[]): string[] {
  // A list takes no index, and a key with dots in it needs brackets.
  const rewritten = (root: Shape): string[] => {
    const index = Math.max((walk(root, segments).unnamed?.index ?? 0) - 1, 0);
    const unindexed = segments.filter((segment) => !/^(\d+|\*)$/.test(segment));
    const joined = [...segments.slice(0, index), segments.slice(index).join('.')];
    return [unindexed, joined].filter((path) => path.length > 0 && !walk(root, path).unnamed).map(pathOf);
  };
  const guesses = [
    roots.flatMap((root) => respelled(root, segments, isTypoOf)),
    roots.flatMap(rewritten),
    roots.flatMap((root) => respelled(root, segments, () => true)),
  ];
  return guesses.find(({ length }) => length > 0) ?? [];
}
