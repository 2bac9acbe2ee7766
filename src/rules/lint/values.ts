// Checks what stands at a path: a value that a selector expects, a placeholder, or a reference.
import type { Shape } from '../../model/rule-check.js';
import { isTypoOf, similar } from '../../model/similar.js';
import { fitsPieces } from '../glob.js';
import { splitPrefix } from '../message.js';
import { listOf, located, type Expected, type Place, type ReferenceRule } from '../pack.js';
import { parsePath } from '../path.js';
import { parseParts } from '../template.js';
import { anyOfText, error, note, type Lint, type Remark, type Types } from './context.js';
import { inspectPath } from './paths.js';

const LABEL_VALUE = /^[a-z\d]([\w.-]*[a-z\d])?$/i;
const DNS_NAME = /^[a-z\d]([a-z\d.-]*[a-z\d])?$/;

/** Gives what stands at the path, where that is known. */
export function checkPath(
  lint: Lint,
  path: string,
  types: Types,
  place: Place,
): readonly Shape[] | undefined {
  const { shapes, remark } = inspectPath(lint, path, types);
  lint.report(place, remark);
  return shapes;
}

/** An object of `types` is to have the expected value at `path`, as seen from a `subject`. */
export function checkCondition(
  lint: Lint,
  { path, expected, types, subject }: { path: string; expected: Expected; types: Types; subject: Types },
  place: Place,
): void {
  const shapes = checkPath(lint, path, types, place);
  if (typeof expected === 'object' && 'present' in expected) return;
  if (shapes?.every(isStructure)) {
    const advice = 'name a field of it, or use { present: true }';
    return lint.report(place, error(`${path} is an object, which equals no value: ${advice}`));
  }
  const anyCase = typeof expected === 'object' && 'anyCase' in expected;
  const values = anyCase ? located(expected.anyCase, [...place, 'anyCase']) : located(expected, place);
  const fold = (text: string): string => (anyCase ? text.trim().toLowerCase() : text);
  const fits = (text: string): boolean => shapes?.some((shape) => canHold(shape, text, fold)) ?? true;
  const possible = new Set(values.map(([value]) => String(value)).filter(fits));
  for (const [value, at] of values) {
    const text = String(value);
    checkPlaceholders(lint, text, subject, at);
    lint.report(
      at,
      possible.has(text) ? badSyntax(path, fold(text), types) : never(path, text, shapes!, possible),
    );
  }
}

/** The fixed texts of a template, between which anything may stand. */
function fixedPieces(text: string): string[] {
  return parseParts(text)
    .map((part) => (typeof part === 'string' ? part : '*'))
    .join('')
    .split('*');
}

function canHold(shape: Shape, text: string, fold: (text: string) => string): boolean {
  const pieces = fixedPieces(fold(text));
  if (shape.choices) return shape.choices.some((choice) => fitsPieces(pieces, fold(choice)));
  if (shape.type === 'integer') return /^-?\d+$/.test(pieces.join('1'));
  return shape.type === 'number' ? /^[\d.e+-]+$/.test(pieces.join('1')) : !isStructure(shape);
}

/** Beside a value that is possible, an unknown one may be meant for another release of the operator. */
function never(path: string, text: string, shapes: readonly Shape[], possible: ReadonlySet<string>): Remark {
  const choices = [...new Set(shapes.flatMap((shape) => shape.choices ?? []))];
  const allowed = anyOfText(choices, 8) || (shapes[0]?.type === 'integer' ? 'a whole number' : 'a number');
  const unlisted = choices.filter((choice) => !possible.has(choice));
  const isMistake = possible.size === 0 || unlisted.some((choice) => isTypoOf(text, choice));
  return (isMistake ? error : note)(`${path} is never "${text}": it is ${allowed}`, similar(text, unlisted));
}

function badSyntax(path: string, text: string, { known, complete }: Types): Remark | undefined {
  const [field] = parsePath(path).segments;
  const example = fixedPieces(text).join('x');
  const ends = 'with a letter or digit at each end';
  if (field === 'labels' && !LABEL_VALUE.test(example))
    return error(
      `"${text}" can never be a label value, which has letters, digits, "-", "_" and ".", ${ends}`,
    );
  // Roles, and the types of an aggregated API, allow nearly any name.
  const isStrict =
    complete && known.every(({ group, kind }) => /^(|apps|batch)$/.test(group) && kind !== 'Event');
  if (!(field === 'namespace' || (field === 'name' && isStrict)) || DNS_NAME.test(example)) return undefined;
  return error(
    `"${text}" can never be a ${field} here, which has lower-case letters, digits, "-" and ".", ${ends}`,
  );
}

/** `others` is given for a message. It has what that can speak of besides the subject, as `{by.spec.url}` does. */
export function checkPlaceholders(
  lint: Lint,
  text: string,
  subject: Types,
  place: Place,
  others?: ReadonlyMap<string, Types>,
): void {
  const paths = parseParts(text).flatMap((part) => {
    if (typeof part === 'string') return [];
    const isName = part.source === 'object' ? others : part.source === 'by' && others?.has('by');
    return isName ? [] : part.choices.map((choice) => choice.text);
  });
  for (const path of new Set(paths)) {
    const [prefix, rest] = splitPrefix(path);
    const other = others?.get(prefix);
    if (/^(object|by|related)$/.test(others && !other && /^(by|related)$/.test(prefix) ? prefix : path)) {
      const rule = path === 'object' ? '' : ` of a rule with \`${path.split('.')[0]}\``;
      lint.report(place, error(`{${path}} has a value only in the because and fix${rule}`));
    } else if (checkPath(lint, other ? rest : path, other ?? subject, place)?.every(isStructure)) {
      lint.report(place, error(`{${path}} is an object, and so has no text: name a field of it`));
    }
  }
}

/** The object that has a reference, and the one that it names. */
interface Ends {
  readonly holder: Types;
  readonly target: Types;
  readonly needsKind?: boolean;
  /** The field is a label selector, and names nothing. */
  readonly selects?: boolean;
}

export function checkReferences(lint: Lint, references: readonly [ReferenceRule, Place][], ends: Ends): void {
  const checks = references.map(([reference, place]) => {
    const [path, at] = typeof reference === 'string' ? [reference, place] : [reference.at, [...place, 'at']];
    return { reference, path, at, ...inspectPath(lint, path, ends.holder) };
  });
  // A list of paths often covers several releases of an operator, of which a cluster has one.
  const oneExists = checks.some(({ remark }) => !remark);
  for (const { reference, path, at, shapes, remark, absent } of checks) {
    const mayGive = (part: string): boolean =>
      typeof reference === 'string'
        ? (shapes?.some((shape) => mayHave(shape, part)) ?? true)
        : listOf(reference.format).some((format) => format.includes(`{${part}}`));
    const useless = ends.selects ? undefined : whyUseless(mayGive, ends);
    if (remark) lint.report(at, oneExists && absent ? { ...remark, severity: 'note' } : remark);
    else if (useless) lint.report(at, error(`${path} ${useless}`));
  }
}

function whyUseless(
  mayGive: (part: string) => boolean,
  { holder, target, needsKind }: Ends,
): string | undefined {
  if (!mayGive('name')) return 'is no reference: it is neither a name nor an object with one';
  if (needsKind && !mayGive('kind')) return 'gives no kind, so the rule needs a `kind` that names one';
  if (holder.namespaced !== false || !target.namespaced || mayGive('namespace')) return undefined;
  const name = anyOfText(target.patterns) || 'a namespaced object';
  return `gives no namespace, and its holder is cluster-scoped, so it cannot name ${name}`;
}

function mayHave({ type, open, values, fields }: Shape, part: string): boolean {
  return type === 'string' ? part === 'name' : Boolean(!type || open || values || fields?.has(part));
}

function isStructure({ type }: Shape): boolean {
  return type === 'object' || type === 'array';
}
