import { Composer, isMap, isNode, isScalar, isSeq, Lexer, Parser } from 'yaml';
import type { CST, Document, ErrorCode } from 'yaml';
import { LIMITS, position, SourceError, tooDeep, type Source, type SourceDocument } from './source.js';
import { lenientLexer } from './yaml-lexer.js';
import { createConverter } from './yaml-values.js';

/** The parser's own messages can quote the text. */
const PROBLEMS: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: 'a double-quoted string has an unknown escape',
  BAD_INDENT: 'the indentation is wrong, or a bracket is not closed',
  BAD_SCALAR_START: 'a value that starts with this character needs quotes',
  BLOCK_AS_IMPLICIT_KEY: 'the indentation is wrong, or a value with ": " in it needs quotes',
  BLOCK_IN_FLOW: 'a bracket is not closed',
  MISSING_CHAR: 'a quote, bracket, comma, colon or dash is missing',
  MULTILINE_IMPLICIT_KEY: 'a key has no colon, or the indentation is wrong',
  TAB_AS_INDENT: 'a tab is used to indent',
  UNEXPECTED_TOKEN: 'this was not expected here; check the indentation and the quotes',
};

export function parseYaml(source: Source, uniqueKeys: boolean): SourceDocument[] {
  try {
    return parseWith(new Lexer(), source, uniqueKeys);
  } catch (error) {
    if (!(error instanceof SyntaxFault)) throw error;
    try {
      return parseWith(lenientLexer(), source, uniqueKeys);
    } catch {
      // The strict reading stops on the line of an open quote or bracket, where the lenient one runs on.
      throw error;
    }
  }
}

class SyntaxFault extends SourceError {}

function parseWith(lexer: Lexer, source: Source, uniqueKeys: boolean): SourceDocument[] {
  const convert = createConverter(source, uniqueKeys);
  const documents: SourceDocument[] = [];
  for (const { contents, errors } of compose(lexer, source)) {
    const [error] = errors;
    if (error) {
      const problem =
        pastedProblem(source, error.pos[0]) ??
        PROBLEMS[error.code] ??
        error.code.toLowerCase().replaceAll('_', ' ');
      throw new SyntaxFault(source, error.pos[0], `invalid YAML: ${problem}`);
    }
    const value = convert(contents);
    if (value === null) continue;
    documents.push({ value, locate: (path = []) => position(source, find(contents, path)) });
  }
  return documents;
}

/** What a copy from a web page or a chat brings along, on the line of the fault. */
function pastedProblem({ text }: Source, offset: number): string | undefined {
  const end = text.indexOf('\n', offset);
  const line = text.slice(text.lastIndexOf('\n', offset) + 1, end === -1 ? undefined : end);
  if (line.startsWith('```')) return 'this is a Markdown fence';
  if (/^\s*\/\//.test(line)) return 'a comment starts with "#", not "//"';
  return line.includes('\u00A0') ? 'this line has a no-break space' : undefined;
}

function compose(lexer: Lexer, source: Source): Iterable<Document.Parsed> {
  // The library's checks for repeated keys and for aliases are quadratic, so the converter makes them.
  const composer = new Composer({ uniqueKeys: false, merge: false, resolveKnownTags: false, strict: false });
  return composer.compose(tokens(lexer, source), true, source.text.length);
}

/** Stops at the limit on depth, before the composer, which recurses, sees the document. */
function* tokens(lexer: Lexer, source: Source): Generator<CST.Token> {
  const parser = new Parser();
  for (const lexeme of lexer.lex(source.text)) {
    yield* parser.next(lexeme);
    // The stack also holds the document, and the scalar at hand.
    if (parser.stack.length > LIMITS.depth + 2) throw tooDeep(source, parser.offset);
  }
  yield* parser.end();
}

function find(root: unknown, path: readonly PropertyKey[]): number {
  let nearest = root;
  let node = root;
  for (const step of path) {
    const pair = isMap(node)
      ? node.items.findLast(({ key }) => isScalar(key) && key.source === String(step))
      : undefined;
    node = isSeq(node) ? node.items[Number(String(step))] : pair?.value;
    nearest = pair?.key ?? node ?? nearest;
  }
  return (isNode(nearest) ? nearest.range?.[0] : undefined) ?? 0;
}
