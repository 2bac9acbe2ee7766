import { SafeDeleteError } from '../model/error.js';
import type { Json } from '../model/object.js';
import { number } from '../model/words.js';

export const MIB = 1024 * 1024;

/** V8 hashes a much longer name by its length alone, so looking up many of them takes quadratic time. */
export const LONG_NAME = 16_000;

/** Each is far above real use. Past one, a file is refused before it can exhaust time or memory. */
export const LIMITS = {
  jsonBytes: 256 * MIB,
  /** YAML takes far more time and memory to parse than JSON does. */
  yamlBytes: 32 * MIB,
  jsonSeparators: 20_000_000,
  yamlSeparators: 3_000_000,
  depth: 200,
  /** The keys, anchors and tags that are longer than `LONG_NAME`. */
  longNames: 100,
  /** The values that aliases add to one file, when they are expanded. */
  aliasedValues: 1_000_000,
  /** For that limit, a long text counts as one value for each so many characters. */
  charactersPerValue: 256,
  /** The placeholders, stars and steps of paths that aliases add to one file of rule packs. */
  aliasedPackParts: 5_000_000,
} as const;

/** Stands in the text for bytes that are not valid. It does no harm in a comment, but a name with it is wrong. */
export const UNDECODED = '\uFFFD';
export const SAVE_AS_UTF8 = 'Save the file as UTF-8.';

export interface SourceDocument {
  readonly value: Json;
  /** `file:line:column` of the value at this path, or of the nearest one above it. */
  locate(path?: readonly PropertyKey[]): string;
}

/** Text, and what to call it in an error. */
export interface Source {
  readonly name: string;
  readonly text: string;
}

/** Where a value is written. For an entry of a mapping, that is where its key is. */
export interface SourceNode {
  readonly offset: number;
  /** By key, or by index. */
  child(key: string): SourceNode | undefined;
}

/** Of the value at this path, or of the nearest one above it. */
export function offsetOf(root: SourceNode, path: readonly PropertyKey[]): number {
  let nearest = root;
  for (const step of path) {
    const child = nearest.child(String(step));
    if (!child) break;
    nearest = child;
  }
  return nearest.offset;
}

export function documentAt(source: Source, value: Json, root: SourceNode): SourceDocument {
  return { value, locate: (path = []) => position(source, offsetOf(root, path)) };
}

/** A check of a rule pack can ask for thousands of positions, so each file's lines are found only once. */
const lineStartsOf = new WeakMap<Source, number[]>();

/** The first line is 1. */
export function lineAt(source: Source, offset: number): number {
  const starts = lineStartsOf.get(source) ?? findLineStarts(source.text);
  lineStartsOf.set(source, starts);
  let [low, high] = [0, starts.length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (starts[middle]! <= offset) low = middle;
    else high = middle - 1;
  }
  return low + 1;
}

function position(source: Source, offset: number): string {
  const line = lineAt(source, offset);
  return `${source.name}:${line}:${offset - lineStartsOf.get(source)![line - 1]! + 1}`;
}

function findLineStarts(text: string): number[] {
  const starts = [0];
  for (let end = text.indexOf('\n'); end !== -1; end = text.indexOf('\n', end + 1)) starts.push(end + 1);
  return starts;
}

/** The problem must never quote the text, which may be a Secret. */
export class SourceError extends SafeDeleteError {
  readonly line: number;

  constructor(
    source: Source,
    readonly offset: number,
    problem: string,
    suggestion = 'Correct the file, and run the command again.',
  ) {
    super(`${position(source, offset)}: ${problem}`, [suggestion]);
    this.line = lineAt(source, offset);
  }
}

export function tooDeep(source: Source, offset: number): SourceError {
  return new SourceError(
    source,
    offset,
    `values are nested more than ${LIMITS.depth} deep, which is the limit`,
  );
}

export type NameCheck = (name: string, offset: number) => void;

/** Counts the long names of one file. A name that is reported twice counts once. */
export function longNameCheck(source: Source): NameCheck {
  const offsets = new Set<number>();
  return (name, offset) => {
    if (name.length <= LONG_NAME || offsets.add(offset).size <= LIMITS.longNames) return;
    const names = `${LIMITS.longNames} keys, anchors and tags of over ${number(LONG_NAME)} characters`;
    throw new SourceError(source, offset, `there are more than ${names}, which is the limit`);
  };
}

const SPLIT = 'Split it into several files.';

/** Memory follows the number of values rather than of bytes, and counting separators bounds that without parsing. */
export function checkSize({ name, text }: Source, format: 'JSON' | 'YAML'): void {
  const [bytes, separators] =
    format === 'JSON' ? [LIMITS.jsonBytes, LIMITS.jsonSeparators] : [LIMITS.yamlBytes, LIMITS.yamlSeparators];
  const refuse = (amount: string): never => {
    const advice = format === 'JSON' ? [SPLIT] : [SPLIT, 'Or use JSON, whose limits are higher.'];
    throw new SafeDeleteError(`${name} has more than ${amount} of ${format}, which is the limit`, advice);
  };
  if (Buffer.byteLength(text) > bytes) refuse(`${bytes / MIB} MiB`);

  let count = 0;
  for (const separator of ['\n', ',', '[', '{', '- ', '? ']) {
    for (let at = text.indexOf(separator); at !== -1; at = text.indexOf(separator, at + 1)) {
      if (++count > separators) refuse(`${number(separators)} lines and list items`);
    }
  }
}
