// Kubernetes has 64-bit integers, and JSON.parse rounds those above 2^53. Here they are bigints, which the type
// `Json` does not show: only code that passes a body on untouched may read one this way. The parsers that keep every
// digit need 30 bytes for each character of a string, so a long integer passes through JSON as a tagged string.
import { randomUUID } from 'node:crypto';
import type { Json } from './object.js';

const TAG = randomUUID();
/** A string is matched too, so that the digits in it are passed over. */
const STRING_OR_LONG_INTEGER = /"[^"\\]*(?:\\.[^"\\]*)*"|(?<=^|[\s:,[])(-?[1-9]\d{15,})(?=\s*(?:[,\]}]|$))/g;
const TAGGED = new RegExp(`"${TAG}(-?\\d+)"`, 'g');

export function parseExact(text: string): Json {
  const tagged = text.replace(STRING_OR_LONG_INTEGER, (token, digits?: string) =>
    digits && !Number.isSafeInteger(Number(digits)) ? `"${TAG}${digits}"` : token,
  );
  const revive = (_: string, value: unknown): unknown =>
    typeof value === 'string' && value.startsWith(TAG) ? BigInt(value.slice(TAG.length)) : value;
  return JSON.parse(tagged, tagged.length === text.length ? undefined : revive) as Json;
}

export function exactText(value: Json): string {
  const tag = (_: string, one: unknown): unknown => (typeof one === 'bigint' ? `${TAG}${one}` : one);
  return JSON.stringify(value, tag).replace(TAGGED, '$1');
}
