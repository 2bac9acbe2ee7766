// Puts a failed condition into words.
import { isKind, objectName, type Json, type KubeObject } from '../../model/object.js';
import { redactUrl } from '../../model/url.js';
import { listOf, type ReferenceRule } from '../pack.js';
import { parsePath, pathOf, type Path, type ReadBody } from '../path.js';
import { valuesOf } from '../placeholder.js';
import { parseReference, type Target } from '../reference.js';
import type { Test } from '../selector.js';
import { similar } from '../../model/similar.js';
import { fill, type Template } from '../template.js';

const MOST_VALUES = 3;
const LONGEST_VALUE = 80;
const LONGEST_SELECTOR = 140;

export function foundText({ key, path }: Test, object: KubeObject, body: ReadBody): string {
  return `${key} ${valueText(path, object, body)}`;
}

export function wasRead(object: KubeObject, body: ReadBody): boolean {
  return body(object, { name: '', read: () => undefined }) !== undefined;
}

export function testText(test: Test, object: KubeObject, subject: KubeObject, body: ReadBody): string {
  const found = foundText(test, object, body);
  const hint = likeKeyText(test.path, object, body);
  if (test.present !== undefined) return `${found}, expected ${test.present ? 'a value' : 'none'}${hint}`;
  const expected = test.anyOf.flatMap((template) =>
    fill(template, subject, body).map((pieces) =>
      pieces.join('*') === '*' ? 'a value' : quoted(pieces.join('*')),
    ),
  );
  if (expected.length === 0) return unfilledText(test.anyOf, subject, body);
  const from = test.anyOf.length === 1 && !test.constant ? ` from ${test.anyOf[0]?.text}` : '';
  return `${found}, expected ${valuesText(expected, ' or ')}${test.anyCase ? ' in any case' : ''}${from}${hint}`;
}

/** For templates of which none can be filled in. */
export function unfilledText(templates: readonly Template[], subject: KubeObject, body: ReadBody): string {
  const placeholders = templates
    .flatMap(({ pieces }) => pieces.flat())
    .filter((part) => typeof part !== 'string');
  const empty = placeholders.find((one) => valuesOf(one, subject, body).length === 0) ?? placeholders[0];
  if (!empty?.choices[0]) return 'it expects an empty value';
  const { source } = empty;
  const { path } = empty.choices[0];
  return `{${source}} has no value: in ${objectName(subject)} it ${valueText(path, subject, body)}${likeKeyText(path, subject, body)}`;
}

/** What a reference holds, as a clause. `owner` says whose it is, where that is not plain. */
export function referenceText(
  reference: ReferenceRule,
  holder: KubeObject,
  body: ReadBody,
  owner = '',
): string {
  const at = typeof reference === 'string' ? reference : reference.at;
  const path = parsePath(at);
  const targets = parseReference(reference)(holder, body);
  if (targets.length > 0) return `${at}${owner} names ${valuesText(targets.map(targetText), ', ')}`;
  const hasValue = path.read(holder, body).some((value) => value !== '');
  const wanted =
    typeof reference === 'string' ? 'has no name' : `does not fit ${listOf(reference.format).join(' or ')}`;
  return `${at}${owner} ${valueText(path, holder, body)}${hasValue ? `, which ${wanted}` : likeKeyText(path, holder, body)}`;
}

function targetText({ name, namespace, kind, group, uid }: Target): string {
  const type = kind ? `${kind}${group ? `.${group}` : ''}/` : '';
  return `${quoted(type + name)}${namespace ? ` in ${clipped(namespace)}` : ''}${uid ? ` with UID ${clipped(uid)}` : ''}`;
}

/** A part of a pack, on one line. */
export function flowText(value: unknown): string {
  const flow = (part: unknown): string => {
    if (Array.isArray(part)) return `[${part.map(flow).join(', ')}]`;
    if (typeof part !== 'object' || part === null) return String(part);
    return `{ ${Object.entries(part)
      .map(([key, entry]) => `${key}: ${flow(entry)}`)
      .join(', ')} }`;
  };
  return clipped(flow(value), LONGEST_SELECTOR);
}

function valueText(path: Path, object: KubeObject, body: ReadBody): string {
  if (isKind(object, { group: '', kind: 'Secret' }) && /^(data|stringData)$/.test(path.segments[0] ?? ''))
    return "is a Secret's data, which is never read";
  const values = path.read(object, body);
  if (values.length > 0) return `is ${valuesText(values.map(jsonValueText), ', ')}`;
  if (!path.needsBody || wasRead(object, body)) return 'is missing';
  return object.gone ? 'is unknown, since the object is gone' : 'was not read';
}

function jsonValueText(value: Json): string {
  return typeof value === 'object' ? 'an object' : quoted(String(value));
}

/** Where a path leads nowhere: a key that the object has in its place. */
function likeKeyText({ segments }: Path, object: KubeObject, body: ReadBody): string {
  for (let length = 1; length < segments.length; length++) {
    const read = (count: number): readonly Json[] =>
      parsePath(pathOf(segments.slice(0, count))).read(object, body);
    if (read(length + 1).length > 0) continue;
    const keys = read(length).flatMap((value) => (typeof value === 'object' ? Object.keys(value ?? {}) : []));
    const [like] = similar(segments[length] ?? '', keys);
    return like ? `. It has ${pathOf([...segments.slice(0, length), clipped(like)])}` : '';
  }
  return '';
}

function quoted(text: string): string {
  return JSON.stringify(clipped(redactUrl(text)));
}

function clipped(text: string, longest = LONGEST_VALUE): string {
  return text.length > longest ? `${text.slice(0, longest - 1)}…` : text;
}

function valuesText(items: readonly string[], separator: string): string {
  const distinct = [...new Set(items)];
  const more = distinct.length - MOST_VALUES;
  return distinct.slice(0, MOST_VALUES).join(separator) + (more > 0 ? `${separator}${more} more` : '');
}
