// Checks a path against the types that it is read from.
import type { ResourceType } from '../../model/object.js';
import type { Shape, TypeSchema } from '../../model/rule-check.js';
import { parsePath, pathOf } from '../path.js';
import type { Place } from '../selections.js';
import { isTypoOf, similar } from '../../model/similar.js';
import { anyOfText, error, kindName, note, type Lint, type Remark, type Types } from './context.js';
import { respelled, suggestions, walk, type Walk } from './shapes.js';
import { COMMON_SHAPE } from './well-known.js';

/** A pattern that fits more types than this is about no type in particular, and each schema is a large download. */
const MOST_TYPES = 25;

export interface PathCheck {
  /** What stands at the path. Absent unless that is known for every type. */
  readonly shapes?: readonly Shape[];
  readonly remark?: Remark;
  /** The schema lacks the field, and has none that it could be a typo of. */
  readonly absent?: boolean;
}

/** Gives what stands at the path, where that is known. */
export function checkPath(
  lint: Lint,
  text: string,
  types: Types,
  place: Place,
): readonly Shape[] | undefined {
  const { shapes, remark } = inspectPath(lint, text, types);
  if (remark) lint.report(place, remark);
  return shapes;
}

export function inspectPath(lint: Lint, text: string, types: Types): PathCheck {
  const { segments } = parsePath(text);
  const unreadable = whyUnreadable(segments, types);
  if (unreadable) return { remark: error(`${text} never has a value: ${unreadable}`) };
  if (COMMON_SHAPE.fields?.has(segments[0] ?? '')) return inMetadata(text, segments);

  const item = `${text} of ${anyOfText(types.patterns) || 'any kind'}`;
  const schemas = new Map<ResourceType, TypeSchema>();
  let gap = whyNoSchemas(lint, types);
  for (const type of gap ? [] : types.known) {
    const schema = lint.catalog?.schemaOf(type);
    if (typeof schema === 'object') schemas.set(type, schema);
    else gap = schema;
  }
  const walks = [...schemas.values()].map(({ shape }) => walk(shape, segments));
  const reached = walks.filter(({ ends }) => ends.length > 0);
  const certain = types.complete && !gap;

  if (reached.some(({ unnamed }) => !unnamed)) {
    lint.checked('fields', item);
    return certain ? found(text, reached) : {};
  }
  if (reached.length > 0 || gap) {
    lint.skipped(gap ?? 'the schema allows any field there', item);
    const typos = [...schemas.values()].flatMap(({ shape }) => respelled(shape, segments, true));
    const unnamed = `the schema of ${namesOf(schemas)} allows ${text}, but does not name it`;
    return {
      remark: typos.length > 0 ? note(unnamed, [...new Set(typos)]) : mistypedMetadata(text, segments),
    };
  }
  lint.checked('fields', item);
  return missing(text, segments, schemas, certain);
}

function whyUnreadable([first, second = '']: readonly string[], types: Types): string | undefined {
  const onlySecrets =
    types.patterns.length > 0 && types.patterns.every((name) => /^(Secret|secrets)$/.test(name));
  if (onlySecrets && (first === 'data' || first === 'stringData')) return "a Secret's data is never read";
  if (first === 'annotations' && second.includes('last-applied'))
    return "the annotation can hold a Secret's data, so it is never read";
  if (first === 'metadata' && second === 'managedFields') return 'it is never read';
  if (first === 'namespace' && types.namespaced === false)
    return `${anyOfText(types.patterns) || 'the object'} is cluster-scoped`;
  return undefined;
}

function whyNoSchemas({ catalog }: Lint, { patterns, known }: Types): string | undefined {
  if (patterns.length === 0 || known.length > MOST_TYPES) return 'the selector names no particular kind';
  if (!catalog) return 'there is no cluster to ask';
  return known.length === 0 ? 'the cluster has no such kind' : undefined;
}

function inMetadata(text: string, segments: readonly string[]): PathCheck {
  const result = walk(COMMON_SHAPE, segments);
  if (result.ends.length > 0) return found(text, [result]);
  const guesses = suggestions(COMMON_SHAPE, segments);
  return { remark: error(`no object has a field ${text}${listHint(segments, [result])}`, guesses) };
}

/**
 * Without a schema any top-level field may exist, but an obvious typo of a common one, such as `nmae`, is still
 * reported.
 */
function mistypedMetadata(text: string, [first = '', ...rest]: readonly string[]): Remark | undefined {
  const meant = [...(COMMON_SHAPE.fields?.keys() ?? []), 'spec', 'status'].find(
    (name) => isTypoOf(first, name) && ![`${name}s`, 'uuid', 'stats'].includes(first),
  );
  return meant ? error(`there is no field ${text}`, [pathOf([meant, ...rest])]) : undefined;
}

function found(text: string, walks: readonly Walk[]): PathCheck {
  const impossible = walks.map(({ filters }) =>
    filters.find(({ value, shapes }) => shapes.every(({ choices }) => choices && !choices.includes(value))),
  );
  const [filter] = impossible;
  if (!filter || impossible.includes(undefined)) return { shapes: walks.flatMap(({ ends }) => ends) };
  const choices = filter.shapes.flatMap((shape) => shape.choices ?? []);
  const message = `in ${text}, ${filter.key} is never "${filter.value}": it is ${anyOfText(choices, 8)}`;
  return { remark: error(message, similar(filter.value, choices)) };
}

function missing(
  text: string,
  segments: readonly string[],
  schemas: ReadonlyMap<ResourceType, TypeSchema>,
  certain: boolean,
): PathCheck {
  for (const [type, { otherVersions }] of schemas) {
    const versions = [...otherVersions].filter(([, shape]) => !walk(shape, segments).unnamed);
    if (versions.length === 0) continue;
    const where = `${kindName(type)} has ${text} only at ${versions.map(([version]) => version).join(' and ')}`;
    return { remark: note(`${where}. This cluster is read at ${type.version}, where it has no value`) };
  }
  const shapes = [...schemas.values()].map(({ shape }) => shape);
  const typos = [...shapes, COMMON_SHAPE].flatMap((shape) => respelled(shape, segments, true));
  const guesses = typos.length > 0 ? typos : shapes.flatMap((shape) => suggestions(shape, segments));
  const walks = shapes.map((shape) => walk(shape, segments));
  const lacks = `${schemas.size > 1 ? `none of ${namesOf(schemas)} has a` : `${namesOf(schemas)} has no`} field ${text}`;
  const didYouMean = [...new Set(guesses)].slice(0, 3);
  const hint = listHint(segments, walks) || (guesses.length > 0 ? '' : fieldsHint(segments, walks));
  const remark = certain
    ? error(lacks + hint, didYouMean)
    : note(`${lacks}, though a kind that is not installed may`, didYouMean);
  return { remark, absent: typos.length === 0 };
}

function namesOf(schemas: ReadonlyMap<ResourceType, TypeSchema>): string {
  return anyOfText([...schemas.keys()].map(kindName));
}

function listHint(segments: readonly string[], [first]: readonly Walk[]): string {
  const isIndex = /^\d+$/.test(segments[first?.unnamed?.index ?? 0] ?? '');
  return isIndex ? ': a list takes no index, and gives a value for each entry' : '';
}

function fieldsHint(segments: readonly string[], [first, ...others]: readonly Walk[]): string {
  if (!first?.unnamed || others.length > 0) return '';
  const { index, within } = first.unnamed;
  const parent = index > 0 ? pathOf(segments.slice(0, index)) : 'it';
  const names = within.flatMap(({ fields }) => [...(fields?.keys() ?? [])]);
  if (names.length === 0) return `: ${parent} has no fields`;
  return names.length <= 8 ? `: ${parent} has ${names.join(', ')}` : '';
}
