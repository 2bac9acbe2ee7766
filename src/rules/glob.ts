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

/** `Kind.group`. Without a group it is the core group, except that `*` alone is every type. */
export function kindMatcher(patterns: readonly string[]): (type: GroupKind) => boolean {
  const tests = patterns.map((pattern) => {
    const [kind = '', ...group] = (pattern === '*' ? '*.*' : pattern).split('.');
    return { kind: glob(kind), group: glob(group.join('.')) };
  });
  const known = new WeakMap<GroupKind, boolean>();
  return (type) => {
    let matches = known.get(type);
    if (matches === undefined) {
      matches = tests.some(({ kind, group }) => kind(type.kind) && group(type.group));
      known.set(type, matches);
    }
    return matches;
  };
}
