import type { GroupKind } from '../model/object.js';

/** Whether `text` is the pieces in order, with anything between them. It never backtracks. */
export function fitsPieces(pieces: readonly string[], text: string): boolean {
  const head = pieces[0] ?? '';
  if (pieces.length < 2) return text === head;
  const tail = pieces.at(-1)!;
  if (!text.startsWith(head) || !text.endsWith(tail)) return false;
  let position = head.length;
  for (const piece of pieces.slice(1, -1)) {
    const found = text.indexOf(piece, position);
    if (found < 0) return false;
    position = found + piece.length;
  }
  return text.length - tail.length >= position;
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
  const { group, fitsName, fitsGroup } = parsePattern(pattern);
  return (
    (fitsName(type.kind) && fitsGroup(type.group)) ||
    (type.views?.some((view) => view.group === group && fitsName(view.kind)) ?? false)
  );
}

interface KindPattern {
  readonly group: string;
  readonly fitsName: (kind: string) => boolean;
  readonly fitsGroup: (group: string) => boolean;
}

/** Each is tried on every type of the cluster. */
const parsedPatterns = new Map<string, KindPattern>();

function parsePattern(pattern: string): KindPattern {
  let parsed = parsedPatterns.get(pattern);
  if (!parsed) {
    const { kind, group } = parseKind(pattern);
    parsedPatterns.set(pattern, (parsed = { group, fitsName: glob(kind), fitsGroup: glob(group) }));
  }
  return parsed;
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
