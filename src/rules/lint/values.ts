// Checks the values that a selector expects, and the placeholders in them and in messages.
import type { Shape } from '../../model/rule-check.js';
import { fitsPieces } from '../glob.js';
import { splitPrefix } from '../message.js';
import type { Expected } from '../pack.js';
import { parsePath } from '../path.js';
import { located, type Place } from '../selections.js';
import { isTypoOf, similar } from '../../model/similar.js';
import { parseParts, parseTemplate } from '../template.js';
import { anyOfText, error, note, type Lint, type Remark, type Types } from './context.js';
import { checkPath } from './paths.js';

interface Syntax {
  readonly what: string;
  readonly pattern: RegExp;
  readonly longest: number;
  readonly rule: string;
}

const LABEL_VALUE: Syntax = {
  what: 'label value',
  pattern: /^[a-z\d]([\w.-]*[a-z\d])?$/i,
  longest: 63,
  rule: 'at most 63 letters, digits, "-", "_" and ".", with a letter or digit at each end',
};
const NAMESPACE: Syntax = {
  what: 'namespace',
  pattern: /^[a-z\d]([a-z\d-]*[a-z\d])?$/,
  longest: 63,
  rule: 'at most 63 lower-case letters, digits and "-", with a letter or digit at each end',
};
const USUAL_NAME: Syntax = {
  what: 'name of this kind',
  pattern: /^[a-z\d]([a-z\d.-]*[a-z\d])?$/,
  longest: 253,
  rule: 'at most 253 lower-case letters, digits, "-" and ".", with a letter or digit at each end',
};
const ANY_NAME: Syntax = { what: 'name', pattern: /^[^/%]+$/, longest: Infinity, rule: 'no "/" and no "%"' };

/** A condition of a selector: the value at `path` of an object of `types`, as seen from a `subject`. */
export interface Condition {
  readonly path: string;
  readonly expected: Expected;
  readonly types: Types;
  readonly subject: Types;
}

export function checkCondition(lint: Lint, condition: Condition, place: Place): void {
  const { path, expected, types, subject } = condition;
  const shapes = checkPath(lint, path, types, place);
  const [first, key] = parsePath(path).segments;
  if ((first === 'labels' || first === 'annotations') && key) checkKey(lint, first, key, place);
  if (typeof expected === 'object' && 'present' in expected) return;

  const anyCase = typeof expected === 'object' && 'anyCase' in expected;
  const values = anyCase ? located(expected.anyCase, [...place, 'anyCase']) : located(expected, place);
  if (shapes?.every(isStructure)) {
    lint.report(
      place,
      error(`${path} is an object, which equals no value: name a field of it, or use { present: true }`),
    );
    return;
  }
  const texts = values.map(([value]) => String(value));
  const fitting = (text: string): boolean => !shapes || shapes.some((shape) => canHold(shape, text, anyCase));
  const possible = new Set(texts.filter(fitting));
  const syntax = syntaxOf(lint, first, types);
  for (const [value, at] of values) {
    const text = String(value);
    checkPlaceholders(lint, text, subject, at);
    if (syntax) checkSyntax(lint, anyCase ? text.trim().toLowerCase() : text, syntax, at);
    if (shapes && !possible.has(text)) lint.report(at, impossibleValue(path, text, shapes, possible));
  }
}

/** What a message can speak of besides the subject: by name, as `{by}`, or by a field, as `{by.spec.url}`. */
export interface MessageScope {
  readonly names: readonly string[];
  readonly others: ReadonlyMap<string, Types>;
}

const HAS_VALUE_IN = new Map([
  ['object', 'because and fix'],
  ['by', 'the because and fix of a rule with `by`'],
  ['related', 'a path in the because and fix of a block with `related`'],
]);

export function checkPlaceholders(
  lint: Lint,
  text: string,
  subject: Types,
  place: Place,
  scope?: MessageScope,
): void {
  const placeholders = parseParts(text).filter((part) => typeof part !== 'string');
  const paths = placeholders
    .filter(({ source }) => !scope?.names.includes(source))
    .flatMap(({ choices }) => choices.map((choice) => choice.text));
  for (const path of new Set(paths)) {
    const [prefix, rest] = splitPrefix(path);
    const other = scope?.others.get(prefix);
    const where = HAS_VALUE_IN.get(scope && !other && prefix && prefix !== 'object' ? prefix : path);
    if (where) {
      lint.report(place, error(`{${path}} has a value only in ${where}`));
    } else if (checkPath(lint, other ? rest : path, other ?? subject, place)?.every(isStructure)) {
      lint.report(place, error(`{${path}} is an object, and so has no text: name a field of it`));
    }
  }
}

export function checkLabels(lint: Lint, labels: Readonly<Record<string, string>>, place: Place): void {
  for (const [key, value] of Object.entries(labels)) {
    checkKey(lint, 'labels', key, [...place, key]);
    if (!LABEL_VALUE.pattern.test(value)) lint.report([...place, key], violation(value, LABEL_VALUE));
  }
}

export function isStructure({ type }: Shape): boolean {
  return type === 'object' || type === 'array';
}

function checkKey(lint: Lint, map: 'labels' | 'annotations', key: string, place: Place): void {
  if (key.includes('=')) return;
  const [name = '', prefix, ...more] = key.replaceAll('*', 'x').split('/').reverse();
  const fits = (text: string, { pattern, longest }: Syntax): boolean =>
    pattern.test(text) && text.length <= longest;
  // A * may stand for the slash, and so for the end of a long prefix.
  const nameFits = key.includes('*') ? LABEL_VALUE.pattern.test(name) : fits(name, LABEL_VALUE);
  const prefixFits =
    prefix === undefined || fits(map === 'labels' ? prefix : prefix.toLowerCase(), USUAL_NAME);
  if (more.length > 0 || !nameFits || !prefixFits) {
    const form = 'an optional lower-case domain with "/", then a name of at most 63 characters';
    lint.report(place, error(`no ${map.slice(0, -1)} can have the key "${key}": a key is ${form}`));
  }
}

function syntaxOf(lint: Lint, field: string | undefined, { known, complete }: Types): Syntax | undefined {
  if (field === 'labels') return LABEL_VALUE;
  if (field === 'namespace') return NAMESPACE;
  if (field !== 'name') return undefined;
  // Roles, and the types of an aggregated API, allow nearly any name.
  const isUsual = (type: Types['known'][number]): boolean => {
    if (['', 'apps', 'batch'].includes(type.group)) return type.kind !== 'Event';
    const schema = lint.catalog?.schemaOf(type);
    return typeof schema === 'object' && schema.custom;
  };
  return complete && known.every(isUsual) ? USUAL_NAME : ANY_NAME;
}

function checkSyntax(lint: Lint, text: string, syntax: Syntax, place: Place): void {
  const pieces = literalPieces(text);
  if (!syntax.pattern.test(pieces.join('x')) || pieces.join('').length > syntax.longest)
    lint.report(place, violation(text, syntax));
}

function violation(text: string, { what, rule }: Syntax): Remark {
  return error(`"${text}" can never be a ${what}, which has ${rule}`);
}

/** The fixed texts of a template, between which anything may stand. */
function literalPieces(text: string): string[] {
  const texts: string[] = [];
  for (const parts of parseTemplate(text).pieces) {
    let current = '';
    for (const part of parts) {
      if (typeof part === 'string') current += part;
      else {
        texts.push(current);
        current = '';
      }
    }
    texts.push(current);
  }
  return texts;
}

function choicesOf({ type, choices }: Shape): readonly string[] | undefined {
  return type === 'boolean' ? ['true', 'false'] : choices;
}

function canHold(shape: Shape, text: string, anyCase: boolean): boolean {
  const fold = (value: string): string => (anyCase ? value.toLowerCase() : value);
  const pieces = literalPieces(anyCase ? text.trim() : text).map(fold);
  const choices = choicesOf(shape);
  if (choices) return choices.some((choice) => fitsPieces(pieces, fold(choice)));
  if (shape.type === 'integer') return /^-?\d+$/.test(pieces.join('1'));
  if (shape.type === 'number') return /^[\d.e+-]+$/.test(pieces.join('1'));
  return !isStructure(shape);
}

/** Beside a value that is possible, an unknown one may be meant for another release of the operator. */
function impossibleValue(
  path: string,
  text: string,
  shapes: readonly Shape[],
  possible: ReadonlySet<string>,
): Remark {
  const choices = [...new Set(shapes.flatMap((shape) => choicesOf(shape) ?? []))];
  const allowed =
    choices.length > 0
      ? anyOfText(choices, 8)
      : shapes[0]?.type === 'integer'
        ? 'a whole number'
        : 'a number';
  const unlisted = choices.filter((choice) => !possible.has(choice));
  const isMistake = possible.size === 0 || unlisted.some((choice) => isTypoOf(text, choice));
  return (isMistake ? error : note)(`${path} is never "${text}": it is ${allowed}`, similar(text, unlisted));
}
