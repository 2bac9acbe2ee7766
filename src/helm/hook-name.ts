// A hook that has only a `generateName` gets its name here and not from the server. The name follows from the record,
// so a create that is sent twice makes one object, and a later run finds it.
import { createHash } from 'node:crypto';
import type { HookEvent } from './model.js';
import type { ObjectRef } from '../model/object.js';
import type { Hook } from './contents.js';
import { startedAt } from './progress.js';
import type { ReleaseRecord } from './record.js';

/** As in the names that the server generates, which fit in a label's value. */
const SUFFIX_LETTERS = 'bcdfghjklmnpqrstvwxz2456789';
const SUFFIX_LENGTH = 5;
const LONGEST_PREFIX = 63 - SUFFIX_LENGTH;

/** The object of the hook's latest run for this event. */
export function lastRunRef(record: ReleaseRecord, hook: Hook, event: HookEvent): ObjectRef {
  if (!hook.generated) return hook.ref;
  const place = hook.item.index === 0 ? hook.index : `${hook.index}.${hook.item.index}`;
  const run = [record.object.uid, place, event, startedAt(record, hook)].join();
  const bytes = createHash('sha256').update(run).digest().subarray(0, SUFFIX_LENGTH);
  const suffix = [...bytes].map((byte) => SUFFIX_LETTERS[byte % SUFFIX_LETTERS.length]).join('');
  return { ...hook.ref, name: hook.ref.name.slice(0, LONGEST_PREFIX) + suffix };
}
