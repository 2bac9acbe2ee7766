// JSON.parse builds the values. jsonc-parser adds what it lacks: where one value ends and the next begins,
// and where a fault is, without quoting the text around it.
// The package's main file loads its parts in a way that esbuild cannot bundle, so this takes its ES module.
import { printParseErrorCode, visit, type JSONVisitor } from 'jsonc-parser/lib/esm/main.js';
import type { Json } from '../model/object.js';
import {
  documentAt,
  LIMITS,
  longNameCheck,
  SourceError,
  tooDeep,
  type NameCheck,
  type Source,
  type SourceDocument,
  type SourceNode,
} from './source.js';

const PROBLEMS: Partial<Record<ReturnType<typeof printParseErrorCode>, string>> = {
  CloseBraceExpected: 'expected "," or "}"',
  CloseBracketExpected: 'expected "," or "]"',
  ColonExpected: 'expected ":"',
  CommaExpected: 'expected "," or a closing bracket',
  InvalidCharacter: 'a string has a control character',
  InvalidCommentToken: 'comments are not allowed',
  InvalidEscapeCharacter: 'a string has an unknown escape',
  InvalidSymbol: 'expected a value, or a key in double quotes',
  InvalidUnicode: 'a string has an unknown escape',
  PropertyNameExpected: 'expected a key in double quotes',
  UnexpectedEndOfString: 'expected a closing quote',
};

/** One value, or several in a row, as jq prints them. */
export function parseJson(source: Source, uniqueKeys: boolean): SourceDocument[] {
  const documents: SourceDocument[] = [];
  const checkName = longNameCheck(source);
  for (let start = 0; start < source.text.length;) {
    const { first, next } = checkValue(source, start, uniqueKeys, checkName);
    const value = JSON.parse(source.text.slice(first, next)) as Json;
    if (value !== null) documents.push(documentAt(source, value, new JsonNode(source, first, first)));
    start = next;
  }
  return documents;
}

/** Throws at the first fault. Gives the offsets of the value's first character, and of the next value. */
function checkValue(
  source: Source,
  start: number,
  uniqueKeys: boolean,
  checkName: NameCheck,
): { first: number; next: number } {
  const keysByDepth: (Set<string> | undefined)[] = [];
  let first: number | undefined;
  let next = source.text.length;
  const begin = (offset: number): void => {
    first ??= start + offset;
    if (keysByDepth.push(uniqueKeys ? new Set() : undefined) > LIMITS.depth)
      throw tooDeep(source, start + offset);
  };
  const end = (): void => void keysByDepth.pop();
  visitFrom(source, start, {
    onObjectBegin: begin,
    onArrayBegin: begin,
    onObjectEnd: end,
    onArrayEnd: end,
    onLiteralValue: (_, offset) => void (first ??= start + offset),
    onObjectProperty(key, offset) {
      checkName(key, start + offset);
      const keys = keysByDepth.at(-1);
      if (keys?.has(key)) throw new SourceError(source, start + offset, 'this key is repeated');
      keys?.add(key);
    },
    onError(error, offset) {
      const [code, at] = [printParseErrorCode(error), start + offset];
      if (code === 'EndOfFileExpected') return void (next = at);
      const ending = at < source.text.length ? '' : ', but the file ends';
      throw new SourceError(source, at, `invalid JSON: ${PROBLEMS[code] ?? 'expected a value'}${ending}`);
    },
  });
  return { first: first ?? start, next };
}

/** Visits the one value at `start`. The visitor's offsets count from there. */
function visitFrom({ text }: Source, start: number, visitor: JSONVisitor): void {
  visit(text.slice(start), visitor, { disallowComments: true });
}

/** Its children are found when they are first asked for: a tree of a large file would not fit in memory. */
class JsonNode implements SourceNode {
  private found: Map<string, SourceNode> | undefined;

  constructor(
    private readonly source: Source,
    readonly offset: number,
    private readonly valueOffset: number,
  ) {}

  child(key: string): SourceNode | undefined {
    return (this.found ??= this.findChildren()).get(key);
  }

  private findChildren(): Map<string, SourceNode> {
    const children = new Map<string, SourceNode>();
    const { source, valueOffset: start } = this;
    let depth = 0;
    let property: { key: string; offset: number } | undefined;
    const note = (offset: number): void => {
      if (depth !== 1) return;
      const child = new JsonNode(source, start + (property?.offset ?? offset), start + offset);
      children.set(property?.key ?? String(children.size), child);
    };
    const begin = (offset: number): void => {
      note(offset);
      depth++;
    };
    const end = (): void => void depth--;
    visitFrom(source, start, {
      onObjectBegin: begin,
      onArrayBegin: begin,
      onObjectEnd: end,
      onArrayEnd: end,
      onLiteralValue: (_, offset) => note(offset),
      onObjectProperty(key, offset) {
        if (depth === 1) property = { key, offset };
      },
    });
    return children;
  }
}
