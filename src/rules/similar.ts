import { distance } from 'fastest-levenshtein';
import { compareText } from '../model/collections.js';

const MOST = 3;

/**
 * Whether one word is almost certainly the other, mistyped. Real names lie close together too, like TCPRoute
 * and TLSRoute, or a kind and its successor with a 2, so this allows little.
 */
export function isTypoOf(written: string, meant: string): boolean {
  if (Math.abs(written.length - meant.length) > 2) return false;
  const a = written.toLowerCase();
  const b = meant.toLowerCase();
  if (a === b) return written !== meant;
  const edits = distance(a, b);
  if (edits > 2) return false;
  const shorter = Math.min(a.length, b.length);
  if (Math.max(a.length, b.length) < 4 || a.replace(/\d/g, '') === b.replace(/\d/g, '')) return false;
  if (edits === 1) return true;
  const swapped = [...a].sort().join('') === [...b].sort().join('');
  return swapped || (shorter >= 12 && !a.startsWith(b) && !b.startsWith(a));
}

/** The few candidates worth suggesting for a word, the likeliest first. */
export function similar(written: string, candidates: Iterable<string>): string[] {
  const lower = written.toLowerCase();
  const others = [...new Set(candidates)].filter((candidate) => candidate !== written);
  const typos = others.filter((candidate) => isTypoOf(written, candidate));
  const edits = (candidate: string): number => distance(lower, candidate.toLowerCase());
  const mostEdits = Math.min(3, lower.length / 3);
  const isClose = (candidate: string): boolean => {
    const other = candidate.toLowerCase();
    const extended =
      Math.min(lower.length, other.length) >= 4 && (other.startsWith(lower) || lower.startsWith(other));
    return extended || (Math.abs(lower.length - other.length) <= mostEdits && edits(candidate) <= mostEdits);
  };
  return (typos.length > 0 ? typos : others.filter(isClose))
    .sort((a, b) => edits(a) - edits(b) || compareText(a, b))
    .slice(0, MOST);
}
