// Kubernetes has 64-bit integers, and JSON.parse rounds those above 2^53. Here they are bigints, which the type
// `Json` does not show: only code that passes a body on untouched may read one this way.
import { isInteger, parse, stringify } from 'lossless-json';
import type { Json } from './object.js';

export function parseExact(text: string): Json {
  return parse(text, null, (digits) =>
    isInteger(digits) && !Number.isSafeInteger(Number(digits)) ? BigInt(digits) : Number(digits),
  ) as Json;
}

export function exactText(value: Json): string {
  return stringify(value)!;
}
