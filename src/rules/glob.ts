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
export function kindMatcher(patterns: readonly string[]): (type: Viewed) => boolean {
  const tests = patterns.map((pattern) => {
    const { kind, group } = parseKind(pattern === '*' ? '*.*' : pattern);
    const [fitsKind, fitsGroup] = [glob(kind), glob(group)];
    return (type: Viewed): boolean =>
      (fitsKind(type.kind) && fitsGroup(type.group)) ||
      (type.views?.some((view) => fitsKind(view.kind) && view.group === group) ?? false);
  });
  const known = new WeakMap<GroupKind, boolean>();
  return (type) => {
    let matches = known.get(type);
    if (matches === undefined) {
      matches = tests.some((fits) => fits(type));
      known.set(type, matches);
    }
    return matches;
  };
}
