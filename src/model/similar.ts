import { distance } from 'fastest-levenshtein';
import { compareText } from './collections.js';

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

/** The few candidates that `wanted` may be a typo of, or a part of, the likeliest first. */
export function similar(wanted: string, candidates: Iterable<string>): string[] {
  const lower = wanted.toLowerCase();
  const tolerance = lower.length < 4 ? 1 : Math.max(2, Math.floor(lower.length / 4));
  return [...new Set(candidates)]
    .map((candidate) => ({ candidate, edits: distance(lower, candidate.toLowerCase()) }))
    .filter(({ candidate, edits }) => edits <= tolerance || (lower.length >= 3 && candidate.includes(lower)))
    .sort((a, b) => a.edits - b.edits || compareText(a.candidate, b.candidate))
    .slice(0, MOST)
    .map(({ candidate }) => candidate);
}
