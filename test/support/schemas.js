// Checks output against the published schemas.
import { readFileSync } from 'node:fs';
import Ajv from 'ajv';
import { expect } from 'chai';

export function readSchema(name, reviver) {
  return JSON.parse(readFileSync(new URL(`../../schemas/${name}.schema.json`, import.meta.url)), reviver);
}

// The published schemas allow more fields, for later versions. Here a field that they lack is a fault.
const closed = (_, value) => (value?.type === 'object' ? { ...value, additionalProperties: false } : value);

const ajv = new Ajv({ strictTypes: false });
for (const name of [
  'document',
  'event',
  'saved-plan',
  'overview',
  'restore',
  'resume',
  'history',
  'protection',
])
  ajv.addSchema(readSchema(name, closed), `${name}.schema.json`);

/** Gives the value back. */
export function expectValid(name, value) {
  ajv.validate(`${name}.schema.json`, value);
  expect(ajv.errors ?? [], `the ${name} schema`).to.deep.equal([]);
  return value;
}

export function parseEvents(text) {
  return text
    .trimEnd()
    .split('\n')
    .map((line) => expectValid('event', JSON.parse(line)));
}

/** Matches what a terminal would act on, or would not show. */
export const UNSAFE = /(?!\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/u;

/** Clears the screen, sets the title, starts a C1 sequence, reverses the line, and forges another. */
export const HOSTILE = '\x1b[2J\x1b]0;x\x07\x9b31m\u202e\r\n0 objects gone"];<b>&amp;`$(x)`\\';
