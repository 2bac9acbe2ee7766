import { usageError } from '../model/error.js';
import { isRedacted, isWebUrl, redactUrl } from '../model/url.js';
import type { GivenFlag } from './command-line.js';

/** Needs the values as they were typed, before those of -f are split at commas. */
export function checkUrls(flags: readonly GivenFlag[]): void {
  for (const { name, value } of flags) {
    if (typeof value !== 'string' || (name !== 'filename' && name !== 'kustomize')) continue;
    const items = name === 'filename' ? value.split(',').map((item) => item.trim()) : [value];
    if (items.some((item, index) => mayContinue(item, items[index + 1]))) {
      // Neither part is shown: each may be half of a password.
      throw usageError(
        '-f splits its value at commas, as in kubectl, and one of them may be part of a URL',
        'In a URL, write a comma as %2C. For several sources, repeat -f.',
      );
    }
    // Without its query, a URL may well give other manifests.
    const pasted = items.find(isRedacted);
    if (pasted) {
      throw usageError(
        `${redactUrl(pasted)} is not the whole URL`,
        'A login or a query is never printed. Put it back in place of REDACTED.',
      );
    }
  }
}

function mayContinue(item: string, next: string | undefined): boolean {
  if (next === undefined || !isWebUrl(item) || isWebUrl(next)) return false;
  return !/^https?:\/\/[^/?#]+\/[^?#]*\.(ya?ml|json)$/i.test(item);
}
