// Puts a failed condition into words.
import { isKind, objectName, type Json, type KubeObject } from '../../model/object.js';
import { redactUrl } from '../../model/url.js';
import { listOf, type ReferenceRule } from '../pack.js';
import { parsePath, pathOf, type Path, type ReadBody } from '../path.js';
import { parseReference, type Target } from '../reference.js';
import type { Test } from '../selector.js';
import { similar } from '../../model/similar.js';
import { fill, valuesOf } from '../template.js';

const MOST_VALUES = 3;
const LONGEST_VALUE = 80;

export function wasRead(object: KubeObject, body: ReadBody): boolean {
  return body(object, { name: '', read: () => undefined }) !== undefined;
}

export function testText(test: Test, object: KubeObject, subject: KubeObject, body: ReadBody): string {
  const found = `${test.key} ${valueText(test.path, object, body)}`;
  const hint = likeKeyText(test.path, object, body);
  if (test.present !== undefined) return `${found}, expected ${test.present ? 'a value' : 'none'}${hint}`;
  const expected = test.anyOf.flatMap((template) =>
    fill(template, subject, body).map((pieces) =>
      pieces.join('*') === '*' ? 'a value' : quoted(pieces.join('*')),
    ),
  );
  if (expected.length === 0) return unfilledText(test, subject, body) ?? 'it expects an empty value';
  const from = test.anyOf.length === 1 && !test.constant ? ` from ${test.anyOf[0]?.text}` : '';
  return `${found}, expected ${valuesText(expected, ' or ')}${test.anyCase ? ' in any case' : ''}${from}${hint}`;
}

/** If none of the test's templates can be filled in. */
export function unfilledText({ anyOf }: Test, subject: KubeObject, body: ReadBody): string | undefined {
  if (anyOf.some((template) => fill(template, subject, body).length > 0)) return undefined;
  const empty = anyOf
    .flatMap(({ pieces }) => pieces.flat())
    .filter((part) => typeof part !== 'string')
    .find((placeholder) => valuesOf(placeholder, subject, body).length === 0);
  if (!empty) return undefined;
  const { path } = empty.choices[0]!;
  return `{${empty.source}} has no value: in ${objectName(subject)} it ${valueText(path, subject, body)}${likeKeyText(path, subject, body)}`;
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

export function clipped(text: string): string {
  return text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE - 1)}…` : text;
}

function valuesText(items: readonly string[], separator: string): string {
  const distinct = [...new Set(items)];
  const more = distinct.length - MOST_VALUES;
  return distinct.slice(0, MOST_VALUES).join(separator) + (more > 0 ? `${separator}${more} more` : '');
}
