import { groupBy } from '../model/collections.js';
import { type ObjectRef, CRD, groupOfDefinition, isKind, NAMESPACE } from '../model/object.js';
import type { ClusterInfo, ReviewedPlan } from '../model/plan.js';
import { count, number, someOf } from '../model/words.js';

/** The most entries that a list for people shows. */
export const LIST_LIMIT = 20;

export function finalizersText(finalizers: readonly string[]): string {
  return `finalizer${finalizers.length === 1 ? '' : 's'} ${finalizers.join(', ')}`;
}

/** As many as fit in `room`, and at least one, after a count that is given already: `a, b, …`. */
export function namesText(objects: readonly ObjectRef[], room: number): string {
  const names = [...new Set(objects.map(({ name }) => name))];
  const all = names.join(', ');
  if (names.length < 2 || all.length <= room) return all;
  // The names of CRDs are long, and their groups say what they are for.
  if (objects.every((object) => isKind(object, CRD)))
    return `group ${someOf([...new Set(names.map(groupOfDefinition))], room - 'group '.length)}`;
  let text = names[0]!;
  for (const name of names.slice(1)) {
    if (`${text}, ${name}, …`.length > room) break;
    text += `, ${name}`;
  }
  return `${text}, …`;
}

/** The first few entries, each as lines, and then a line that counts the rest. */
export function capped<T>(items: readonly T[], lines: (item: T) => string[], limit = LIST_LIMIT): string[] {
  const shown = items.slice(0, limit).flatMap(lines);
  if (items.length <= limit) return shown;
  return [...shown, `  … and ${number(items.length - limit)} more (-o json lists them all)`];
}

/** `Pod × 12, Secret × 2`, the commonest first. */
export function kindsText(objects: readonly ObjectRef[]): string {
  const kinds = [...groupBy(objects, (object) => object.type.kind)].sort((a, b) => b[1].length - a[1].length);
  const shown = kinds.slice(0, 8).map(([kind, { length }]) => `${kind} × ${number(length)}`);
  if (kinds.length > shown.length) shown.push(count(kinds.length - shown.length, 'other kind'));
  return shown.join(', ');
}

/** `Secret/tls`, or `Secret × 3 in ops: a, b, …` with as many names as fit in `room`. They share a kind and a namespace. */
export function likeText(objects: readonly ObjectRef[], namer: Namer, room: number): string {
  const [first] = objects as [ObjectRef];
  if (objects.length === 1) return namer.name(first);
  const label = `${namer.kind(first)} × ${number(objects.length)}${placeText(first, namer.home)}`;
  const names = namesText(objects, room - label.length - 2);
  return label.length + 2 + names.length <= room ? `${label}: ${names}` : label;
}

/** Names objects as briefly as one plan allows. */
export interface Namer {
  /** The namespace that is left out of names. */
  readonly home: string | undefined;
  /** With its group, where two of the plan's types share a kind. */
  kind(object: ObjectRef): string;
  name(object: ObjectRef): string;
}

/** The one namespace that all of the objects are in, or are. */
export function sharedNamespace(objects: readonly ObjectRef[]): string | undefined {
  const namespaces = new Set(
    objects.map((object) => (isKind(object, NAMESPACE) ? object.name : object.namespace)),
  );
  namespaces.delete(undefined);
  return namespaces.size === 1 ? [...namespaces][0] : undefined;
}

export function namerFor(plan: ReviewedPlan): Namer {
  const users = plan.impacts.flatMap((impact) => ('user' in impact && impact.user) || []);
  const objects = [...[...plan.members, ...plan.kept].map((entry) => entry.object), ...users];
  return namerAmong(objects, plan.helm?.namespace ?? sharedNamespace(plan.roots));
}

export function namerAmong(objects: readonly ObjectRef[], home: string | undefined): Namer {
  const groups = new Map<string, string>();
  const ambiguous = new Set<string>();
  for (const object of objects) {
    const { kind, group } = object.type;
    if ((groups.get(kind) ?? group) !== group) ambiguous.add(kind);
    groups.set(kind, group);
  }
  const kind = ({ type }: ObjectRef): string =>
    ambiguous.has(type.kind) && type.group ? `${type.kind}.${type.group}` : type.kind;
  return { home, kind, name: (object) => `${kind(object)}/${object.name}${placeText(object, home)}` };
}

export function placeText({ namespace }: Pick<ObjectRef, 'namespace'>, implied: string | undefined): string {
  return namespace === undefined || namespace === implied ? '' : ` in ${namespace}`;
}

export function clusterText(
  { context, server }: Pick<ClusterInfo, 'context' | 'server'>,
  namespace?: string,
): string {
  const where = context ? `Context ${context} (${server})` : `Server ${server}`;
  return namespace === undefined ? where : `${where}, namespace ${namespace}`;
}
