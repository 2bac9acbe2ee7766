import type { GroupKind } from '../model/object.js';

/** Whether `text` is the pieces in order, with anything between them. It never backtracks. */
export function fitsPieces(pieces: readonly string[], text: string): boolean {
  const [head = '', ...middle] = pieces;
  const tail = middle.pop();
  if (tail === undefined) return text === head;
  if (!text.startsWith(head)) return false;
  let position = head.length;
  for (const piece of middle) {
    const found = text.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return text.length - tail.length >= position && text.endsWith(tail);
}

/** `*` stands for any text. */
export function glob(pattern: string): (text: string) => boolean {
  const pieces = pattern.split('*');
  return pieces.length === 1 ? (text) => text === pattern : (text) => fitsPieces(pieces, text);
}

/** `Kind.group`. Without a group it is the core group. */
export function parseKind(text: string): GroupKind {
  const [kind = '', ...group] = text.split('.');
  return { kind, group: group.join('.') };
}

type Viewed = GroupKind & { readonly views?: readonly GroupKind[] };

/** `*` alone is every type. A pattern that spells out the group of a view fits the type behind that view. */
export function fitsKind(pattern: string, type: Viewed): boolean {
  if (pattern === '*') return true;
  // This settles nearly every pattern of the built-in packs, and so keeps start-up short.
  if (!type.views && !pattern.startsWith(type.kind) && !pattern.includes('*')) return false;
  const { kind, group } = parseKind(pattern);
  const hasKind = (one: GroupKind): boolean => fitsPieces(kind.split('*'), one.kind);
  return (
    (hasKind(type) && fitsPieces(group.split('*'), type.group)) ||
    (type.views?.some((view) => view.group === group && hasKind(view)) ?? false)
  );
}

/** Like `fitsKind`, for any of several patterns. It remembers its answers. */
export function kindMatcher(patterns: readonly string[]): (type: Viewed) => boolean {
  const known = new WeakMap<GroupKind, boolean>();
  return (type) => {
    let matches = known.get(type);
    if (matches === undefined)
      known.set(type, (matches = patterns.some((pattern) => fitsKind(pattern, type))));
    return matches;
  };
}
