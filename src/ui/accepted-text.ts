// The end of a run that had `--wait=false`.
import type { Result } from '../model/event.js';
import { removalCommands } from '../model/kubectl.js';
import { isMarked } from '../model/object.js';
import type { Member } from '../model/plan.js';
import { count, number } from '../model/words.js';
import { type Style, commandLines, paragraph } from './style.js';

/** The members that neither the run nor the cluster deletes. */
export function leftInPlace({ plan, outcomes }: Result): Member[] {
  return plan.members.filter(
    ({ deletedBy, object }) =>
      deletedBy === 'nobody' && outcomes.get(object.uid) !== 'gone' && !isMarked(object),
  );
}

export function acceptedText(result: Result, gone: number, elapsed: string): string {
  const rest = result.plan.members.length - gone - leftInPlace(result).length;
  const counts = [`${number(gone)} gone`, ...(rest > 0 ? [`${number(rest)} left to the cluster`] : [])];
  return `Every delete was accepted in ${elapsed}, and not waited for: ${counts.join(', ')}.`;
}

export function leftInPlaceLines(result: Result, style: Style): string[] {
  const left = leftInPlace(result);
  if (left.length === 0) return [];
  const uids = new Set(left.map(({ object }) => object.uid));
  const tops = left.filter(({ parent = '' }) => !uids.has(parent)).map(({ object }) => object);
  const commands = removalCommands(result.plan.cluster, tops).flatMap((one) =>
    commandLines(style, '  ', one),
  );
  const text = `Not deleted: ${count(left.length, 'object')} that a finalizer may need. Once the rest has gone:`;
  return [...paragraph(style, '', text, 'yellow'), ...commands];
}
