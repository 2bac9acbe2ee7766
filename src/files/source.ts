import { SafeDeleteError } from '../model/error.js';
import type { Json } from '../model/object.js';

export const MIB = 1024 * 1024;

/** Each is far above real use. Past one, a file is refused before it can exhaust time or memory. */
export const LIMITS = {
  jsonBytes: 256 * MIB,
  /** YAML takes far more time and memory to parse than JSON does. */
  yamlBytes: 32 * MIB,
  jsonSeparators: 20_000_000,
  yamlSeparators: 3_000_000,
  depth: 200,
  /** The values that aliases add to one file, when they are expanded. */
  aliasedValues: 1_000_000,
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

export function position({ name, text }: Source, offset: number): string {
  let line = 1;
  let lineStart = 0;
  for (let end = text.indexOf('\n'); end !== -1 && end < offset; end = text.indexOf('\n', end + 1)) {
    line++;
    lineStart = end + 1;
  }
  return `${name}:${line}:${offset - lineStart + 1}`;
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
