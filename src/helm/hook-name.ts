// A hook that has only a `generateName` gets its name here and not from the server. The name follows from the record,
// so a create that is sent twice makes one object, and a later run finds it.
import { createHash } from 'node:crypto';
import { isDeepStrictEqual } from 'node:util';
import type { HookEvent } from './model.js';
import { field, type JsonObject, type ObjectRef } from '../model/object.js';
import { documentsIn, ifReadable, type Hook } from './contents.js';
import { startedAt } from './progress.js';
import type { ReleaseRecord } from './record.js';

/** As in the names that the server generates, which fit in a label's value. */
const SUFFIX_LETTERS = 'bcdfghjklmnpqrstvwxz2456789';
const SUFFIX_LENGTH = 5;
const LONGEST_PREFIX = 63 - SUFFIX_LENGTH;

/** The object of the hook's latest run for this event. */
export function lastRunRef(record: ReleaseRecord, hook: Hook, event: HookEvent): ObjectRef {
  if (!hook.generated) return hook.ref;
  const run = [record.object.uid, hook.index, event, startedAt(record, hook)].join();
  const bytes = createHash('sha256').update(run).digest().subarray(0, SUFFIX_LENGTH);
  const suffix = [...bytes].map((byte) => SUFFIX_LETTERS[byte % SUFFIX_LETTERS.length]).join('');
  return { ...hook.ref, name: hook.ref.name.slice(0, LONGEST_PREFIX) + suffix };
}

/**
 * The name is inserted into the text, since the server reads YAML 1.1, and a manifest that was parsed and written
 * again could change its meaning: `0755` is octal there. Only where no insertion works is it sent as parsed.
 */
export function manifestNamed({ generated, yaml }: Hook, name: string): string | JsonObject {
  if (!generated) return yaml;
  const document = documentsIn(yaml, 'hook')[0]!;
  const value = document.value as JsonObject;
  const wanted = { ...value, metadata: { ...(field(value, 'metadata') as JsonObject), name } };
  const [, line = 1, column = 1] = document.locate(['metadata', 'generateName']).split(':').map(Number);
  const lines = yaml.split(/\r\n?|\n/);
  const [before, after] = [lines[line - 1]!.slice(0, column - 1), lines[line - 1]!.slice(column - 1)];
  const insertions = [`\n${' '.repeat(before.length)}`, ', '].map((separator) =>
    lines.with(line - 1, `${before}"name": ${JSON.stringify(name)}${separator}${after}`).join('\n'),
  );
  const isRight = (text: string): boolean =>
    isDeepStrictEqual(ifReadable(() => documentsIn(text, 'hook'))[0]?.value, wanted);
  return insertions.find(isRight) ?? wanted;
}
