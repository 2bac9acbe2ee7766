import { usageError, type SafeDeleteError } from '../model/error.js';
import { similar } from '../model/similar.js';
import { FLAG_NAMES } from './flags.js';

/** `spelling` comes without its value, which may be a password. */
export function unknownFlag(spelling: string): SafeDeleteError {
  const near = similar(spelling.replace(/^-+/, ''), FLAG_NAMES).map((name) => `--${name}`);
  return usageError(
    `Unknown flag ${spelling}`,
    spelling.length > 2 && near.length > 0
      ? `Did you mean ${near.join(' or ')}?`
      : 'See kubectl safe-delete --help.',
  );
}
