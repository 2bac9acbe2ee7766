import { distance } from 'fastest-levenshtein';
import { compareText } from '../model/collections.js';

const MOST = 3;

/** The few candidates that `wanted` may be a typo of, or a part of, the likeliest first. */
export function nearest(wanted: string, candidates: Iterable<string>): string[] {
  const lower = wanted.toLowerCase();
  const tolerance = lower.length < 4 ? 1 : Math.max(2, Math.floor(lower.length / 4));
  return [...new Set(candidates)]
    .map((candidate) => ({ candidate, edits: distance(lower, candidate.toLowerCase()) }))
    .filter(({ candidate, edits }) => edits <= tolerance || (lower.length >= 3 && candidate.includes(lower)))
    .sort((a, b) => a.edits - b.edits || compareText(a.candidate, b.candidate))
    .slice(0, MOST)
    .map(({ candidate }) => candidate);
}
