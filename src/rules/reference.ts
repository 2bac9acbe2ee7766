import { answersTo, groupOf, textField, type Json, type KubeObject } from '../model/object.js';
import { listOf, type ReferenceRule } from './pack.js';
import { parsePath, type ReadBody } from './path.js';

/** What a reference says of its target. What it leaves out does not have to match. */
export interface Target {
  readonly name: string;
  readonly namespace?: string;
  readonly group?: string;
  readonly kind?: string;
  readonly uid?: string;
}

export type ReadTargets = (object: KubeObject, body: ReadBody) => Target[];

const FORMAT_PARTS = new Map([
  ['{group}', '(?<group>[a-z0-9.-]*)'],
  ['{kind}', '(?<kind>[A-Za-z0-9]+)'],
  ['{namespace}', '(?<namespace>[a-z0-9-]*)'],
  ['{name}', '(?<name>[^/]+)'],
]);

/** `{namespace}/{name}` and the like. */
export function parseFormat(format: string): RegExp {
  const parts = format.split(/(\{[^{}]*\})/);
  const placeholders = parts.filter((part) => /[{}]/.test(part));
  if (
    !placeholders.includes('{name}') ||
    new Set(placeholders).size < placeholders.length ||
    !placeholders.every((part) => FORMAT_PARTS.has(part))
  ) {
    throw new Error(`"${format}" must have {name}, and may have {namespace}, {kind} and {group}, each once`);
  }
  return new RegExp(
    `^${parts.map((part) => FORMAT_PARTS.get(part) ?? part.replace(/\W/g, '\\$&')).join('')}$`,
  );
}

export function parseReference(reference: ReferenceRule): ReadTargets {
  if (typeof reference === 'string') {
    const path = parsePath(reference);
    return (object, body) => path.read(object, body).flatMap(targetIn);
  }
  const path = parsePath(reference.at);
  const formats = listOf(reference.format).map(parseFormat);
  const parse = (text: string): Target[] => {
    const parts = formats.map((format) => format.exec(text.trim())?.groups).find(Boolean);
    let name = parts?.name ?? '';
    for (const [from, to] of Object.entries(reference.unescape ?? {})) name = name.split(from).join(to);
    return targetIn({ ...parts, name });
  };
  return (object, body) =>
    path
      .read(object, body)
      .filter((value) => typeof value === 'string')
      .flatMap((text) => (reference.split ? text.split(reference.split) : [text]))
      .flatMap(parse);
}

/** APIs spell a reference's group in three ways. */
export function targetIn(value: Json | undefined): Target[] {
  const name = typeof value === 'string' ? value : textField(value, 'name');
  if (!name) return [];
  const apiVersion = textField(value, 'apiVersion');
  return [
    {
      name,
      namespace: textField(value, 'namespace') || undefined,
      group: apiVersion ? groupOf(apiVersion) : (textField(value, 'apiGroup') ?? textField(value, 'group')),
      kind: textField(value, 'kind') || undefined,
      uid: textField(value, 'uid') || undefined,
    },
  ];
}

/** A reference without a namespace means its holder's own. */
export function targetMatches(target: Target, holder: KubeObject, object: KubeObject): boolean {
  return (
    target.name === object.name &&
    answersTo(object.type, target) &&
    (!object.type.namespaced || (target.namespace ?? holder.namespace) === object.namespace) &&
    (object.gone === true || (target.uid ?? object.uid) === object.uid)
  );
}
