// Server-side apply goes by who owns each field. If this tool owned a restored object's, the next `helm upgrade` or
// `kubectl apply --server-side` would meet conflicts, and would not remove the fields that it no longer sets.
import type { PatchOperation } from '../../kube/client.js';
import { tryParseJson } from '../../kube/failure.js';
import { isBuiltIn } from '../../model/kinds.js';
import {
  field,
  groupOf,
  isObject,
  listField,
  textField,
  type Json,
  type JsonObject,
} from '../../model/object.js';
import { MANAGER_PREFIX } from '../../model/run.js';
import { isOwnKey } from '../restorable.js';
import type { Step } from './changes.js';

const isOwn = (manager = ''): boolean =>
  manager === 'kubectl-safe-delete' || manager.startsWith(MANAGER_PREFIX);

function managersOf(body: JsonObject): Json[] {
  return listField(body, 'metadata', 'managedFields').filter(
    (entry) => !isOwn(textField(entry, 'manager')) && textField(entry, 'subresource') !== 'status',
  );
}

/** The manager to create the object as. That is enough where nobody applies it. */
export function authorManager(body: JsonObject): string | undefined {
  return authorOf(managersOf(body));
}

export function wasApplied(body: JsonObject): boolean {
  return managersOf(body).some((entry) => textField(entry, 'operation') === 'Apply');
}

/** A create gives every field to its sender, so the saved managers take a patch. Owner references are keyed by UID. */
export function managersPatch(body: JsonObject, newUids: ReadonlyMap<string, string>): PatchOperation[] {
  if (!wasApplied(body)) return [];
  const text = [...newUids].reduce(
    (all, [old, uid]) => all.replaceAll(old, uid),
    // A controller that copies labels or rewrites a list of finalizers comes to own this tool's.
    JSON.stringify(managersOf(body), (key, value: Json) =>
      isOwnKey(key.replace(/^(f:|v:")/, '')) ? undefined : value,
    ),
  );
  return [{ op: 'add', path: '/metadata/managedFields', value: JSON.parse(text) as Json }];
}

/** Its type has no status subresource, so the status is set with the rest, and a create can bring it back. */
export function hasOwnStatus(body: JsonObject): boolean {
  const writers = listField(body, 'metadata', 'managedFields').filter((entry) =>
    field(entry, 'fieldsV1', 'f:status'),
  );
  return (
    !isBuiltIn({ group: groupOf(body.apiVersion as string), kind: body.kind as string }) &&
    writers.length > 0 &&
    !writers.some((entry) => textField(entry, 'subresource'))
  );
}

export interface Writer {
  /** It is a command that people type. */
  readonly isCommand: boolean;
  /** It is neither the object's author, who has set most of it, nor a command that people type. */
  readonly isController: boolean;
  /** A controller of Kubernetes' own, or one that writes through `/scale`. */
  readonly isControlPlane: boolean;
}

/** The managers of a field. */
export function writersOf(body: JsonObject, path: readonly Step[]): Writer[] {
  const entries = listField(body, 'metadata', 'managedFields');
  const author = authorOf(entries);
  return entries
    .filter((entry) => manages(field(entry, 'fieldsV1'), path))
    .map((entry) => {
      const [manager = '', subresource] = [textField(entry, 'manager'), textField(entry, 'subresource')];
      const isCommand = /^(kubectl|helm$)/.test(manager);
      const isController = !isCommand && (subresource !== undefined || manager !== author);
      return {
        isCommand,
        isController,
        isControlPlane: isController && (subresource === 'scale' || manager.startsWith('kube-')),
      };
    });
}

const authors = new WeakMap<readonly Json[], string | undefined>();

function authorOf(entries: readonly Json[]): string | undefined {
  if (!authors.has(entries)) {
    const sizeOf = (entry: Json): number => JSON.stringify(field(entry, 'fieldsV1') ?? {}).length;
    const [largest] = entries
      .filter((entry) => !textField(entry, 'subresource'))
      .sort((a, b) => sizeOf(b) - sizeOf(a));
    authors.set(entries, textField(largest, 'manager'));
  }
  return authors.get(entries);
}

/** A set of fields has `f:NAME` for a key, `k:{…}` for an item with those values, and `{}` for a whole value. */
function manages(fields: Json | undefined, [step, ...rest]: readonly Step[]): boolean {
  if (!isObject(fields) || step === undefined) return fields !== undefined;
  const isItem = (key: string, item: Json): boolean =>
    key.startsWith('k:') &&
    Object.entries(tryParseJson(key.slice(2)) ?? {}).every(([name, value]) => field(item, name) === value);
  const key =
    typeof step === 'string' ? `f:${step}` : Object.keys(fields).find((one) => isItem(one, step.item));
  const inner = key === undefined ? undefined : field(fields, key);
  return (isObject(inner) && Object.keys(inner).length === 0) || manages(inner, rest);
}
