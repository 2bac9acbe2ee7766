// JSON.parse builds the values. The scanner here adds what it lacks: where one value ends and the next
// begins, and where a fault is, without quoting the text around it.
import type { Json } from '../model/object.js';
import { LIMITS, position, SourceError, tooDeep, type Source, type SourceDocument } from './source.js';

const SPACE = /[ \t\r\n]*/y;
const LITERAL = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
// eslint-disable-next-line no-control-regex -- JSON forbids exactly these in a string.
const UNESCAPED = /[^"\\\x00-\x1f]*/y;
const ESCAPE = /\\(?:["\\/bfnrt]|u[\da-fA-F]{4})/y;

/** One value, or several in a row, as jq prints them. */
export function parseJson(source: Source, uniqueKeys: boolean): SourceDocument[] {
  const documents: SourceDocument[] = [];
  let offset = skipSpace(source, 0);
  while (offset < source.text.length) {
    const start = offset;
    const end = endOfValue(source, start, 0);
    if (uniqueKeys) checkKeys(source, start);
    const value = JSON.parse(source.text.slice(start, end)) as Json;
    const locate = (path: readonly PropertyKey[] = []): string => position(source, find(source, start, path));
    if (value !== null) documents.push({ value, locate });
    offset = skipSpace(source, end);
  }
  return documents;
}

function checkKeys(source: Source, start: number): void {
  const keys = new Set<string>();
  endOfValue(source, start, 0, (key, entryStart, valueStart) => {
    if (keys.has(key)) throw new SourceError(source, entryStart, 'this key is repeated');
    keys.add(key);
    checkKeys(source, valueStart);
  });
}

function find(source: Source, start: number, path: readonly PropertyKey[]): number {
  let nearest = start;
  let value = start;
  for (const step of path) {
    const parent = value;
    endOfValue(source, parent, 0, (key, entryStart, valueStart) => {
      if (key === String(step)) [nearest, value] = [entryStart, valueStart];
    });
    if (value === parent) break;
  }
  return nearest;
}

type OnEntry = (key: string, entryStart: number, valueStart: number) => void;

function endOfValue(source: Source, start: number, depth: number, onEntry?: OnEntry): number {
  const { text } = source;
  const opening = text[start];
  if (opening === '"') return endOfString(source, start);
  if (opening !== '{' && opening !== '[') return endOf(LITERAL, source, start, 'a value');
  if (depth === LIMITS.depth) throw tooDeep(source, start);

  const closing = opening === '{' ? '}' : ']';
  let offset = skipSpace(source, start + 1);
  for (let index = 0; text[offset] !== closing; index++) {
    if (index > 0) offset = skipSign(source, offset, ',', `"," or "${closing}"`);
    const entryStart = offset;
    if (opening === '{') {
      const keyEnd = endOfString(source, offset);
      offset = skipSign(source, skipSpace(source, keyEnd), ':', '":"');
      onEntry?.(JSON.parse(text.slice(entryStart, keyEnd)) as string, entryStart, offset);
    } else {
      onEntry?.(String(index), entryStart, offset);
    }
    offset = skipSpace(source, endOfValue(source, offset, depth + 1));
  }
  return offset + 1;
}

function endOfString(source: Source, start: number): number {
  if (source.text[start] !== '"') throw expected(source, start, 'a key in double quotes');
  let offset = start + 1;
  for (;;) {
    offset = endOf(UNESCAPED, source, offset, 'text');
    if (source.text[offset] === '"') return offset + 1;
    offset = endOf(ESCAPE, source, offset, source.text[offset] === '\\' ? 'an escape' : 'a closing quote');
  }
}

function skipSign(source: Source, offset: number, sign: string, what: string): number {
  if (source.text[offset] !== sign) throw expected(source, offset, what);
  return skipSpace(source, offset + 1);
}

function skipSpace(source: Source, offset: number): number {
  return endOf(SPACE, source, offset, 'space');
}

function endOf(pattern: RegExp, source: Source, offset: number, what: string): number {
  pattern.lastIndex = offset;
  if (!pattern.test(source.text)) throw expected(source, offset, what);
  return pattern.lastIndex;
}

function expected(source: Source, offset: number, what: string): SourceError {
  const ending = offset < source.text.length ? '' : ', but the file ends';
  return new SourceError(source, offset, `invalid JSON: expected ${what}${ending}`);
}
