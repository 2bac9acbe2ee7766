import { SafeDeleteError } from '../model/error.js';
import type { Json } from '../model/object.js';
import { number } from '../model/words.js';

export const MIB = 1024 * 1024;

/** Each is far above real use. Past one, a file is refused before it can exhaust time or memory. */
export const LIMITS = {
  jsonBytes: 256 * MIB,
  /** YAML takes far more time and memory to parse than JSON does. */
  yamlBytes: 32 * MIB,
  jsonSeparators: 20_000_000,
  yamlSeparators: 3_000_000,
  depth: 200,
  /** For a key, an anchor or a tag. V8 does not hash much longer names, so looking one up takes quadratic time. */
  nameCharacters: 10_000,
  /** The values that aliases add to one file, when they are expanded. */
  aliasedValues: 1_000_000,
  /** For that limit, a long text counts as one value for each so many characters. */
  charactersPerValue: 256,
  /** For one file of rule packs, with its aliases expanded. */
  packValues: 100_000,
  packCharacters: 2_000_000,
} as const;

export interface SourceDocument {
  readonly value: Json;
  /** `file:line:column` of the value at this path, or of the nearest one above it. */
  locate(path?: readonly PropertyKey[]): string;
}

/** Text, and what to call it in an error. */
export interface Source {
  readonly name: string;
  readonly text: string;
  /** Another tool has applied this YAML already, so a key that is repeated at the top hides no object. */
  readonly applied?: boolean;
}

/** Where a value is written. For an entry of a mapping, that is where its key is. */
export interface SourceNode {
  readonly offset: number;
  /** By key, or by index. */
  child(key: string): SourceNode | undefined;
}

export function documentAt(source: Source, value: Json, root: SourceNode): SourceDocument {
  return {
    value,
    locate(path = []) {
      let nearest = root;
      for (const step of path) {
        const child = nearest.child(String(step));
        if (!child) break;
        nearest = child;
      }
      return position(source, nearest.offset);
    },
  };
}

/** A check of a rule pack can ask for thousands of positions, so each file's lines are found only once. */
const lineStartsOf = new WeakMap<Source, number[]>();

function position(source: Source, offset: number): string {
  const starts = lineStartsOf.get(source) ?? findLineStarts(source.text);
  lineStartsOf.set(source, starts);
  let [low, high] = [0, starts.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (starts[middle]! <= offset) low = middle;
    else high = middle - 1;
  }
  return `${source.name}:${low + 1}:${offset - starts[low]! + 1}`;
}

function findLineStarts(text: string): number[] {
  const starts = [0];
  for (let end = text.indexOf('\n'); end !== -1; end = text.indexOf('\n', end + 1)) starts.push(end + 1);
  return starts;
}

/** The problem must never quote the text, which may be a Secret. */
export class SourceError extends SafeDeleteError {
  constructor(
    source: Source,
    readonly offset: number,
    problem: string,
    suggestion = 'Correct the file, and run the command again.',
  ) {
    super(`${position(source, offset)}: ${problem}`, [suggestion]);
  }
}

export function tooDeep(source: Source, offset: number): SourceError {
  return new SourceError(
    source,
    offset,
    `values are nested more than ${LIMITS.depth} deep, which is the limit`,
  );
}

export function nameTooLong(source: Source, offset: number): SourceError {
  const limit = number(LIMITS.nameCharacters);
  return new SourceError(
    source,
    offset,
    `a key, anchor or tag has more than ${limit} characters, which is the limit`,
  );
}
