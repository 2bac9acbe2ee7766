import { debuglog } from 'node:util';
import { EXIT, SafeDeleteError, messageOf } from '../model/error.js';
import { say, showStatus } from './streams.js';
import { paragraph, styleOf } from './style.js';

/** Prints what happened and what to do next, and gives the exit code. */
export function printError(error: unknown): number {
  const known = error instanceof SafeDeleteError;
  const suggestions = known
    ? error.suggestions
    : ['This was not expected. Set NODE_DEBUG=safe-delete to see where it came from.'];
  // Later lines are indented, so that text from a cluster cannot pass for a line of this program's.
  const [first = '', ...rest] = [messageOf(error), ...suggestions].flatMap((text) =>
    text.trimEnd().split(/\r?\n/),
  );
  showStatus([]);
  const style = styleOf(process.stderr);
  say([
    ...paragraph(style, 'error: ', first, undefined, 2),
    ...rest.flatMap((line) => paragraph(style, '  ', line)),
  ]);
  if (!known && error instanceof Error) debuglog('safe-delete')('%s', error.stack);
  return known ? error.exitCode : EXIT.error;
}
