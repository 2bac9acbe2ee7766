import { Lexer } from 'yaml';

type Step = () => Generator<string, unknown>;

/** Not part of the library's interface. The tests of unindented lines fail if these change. */
interface Internals {
  indentNext: number;
  parseFlowCollection: Step;
  parseQuotedScalar: Step;
}

/**
 * YAML wants the later lines of a quoted string, or of a list in brackets, to be indented. kubectl does not,
 * so manifests that work have such lines.
 */
export function lenientLexer(): Lexer {
  const lexer = new Lexer();
  const internals = lexer as unknown as Internals;
  for (const name of ['parseFlowCollection', 'parseQuotedScalar'] as const) {
    const step = internals[name].bind(lexer);
    internals[name] = function* () {
      const { indentNext } = internals;
      internals.indentNext = 0;
      const next = yield* step();
      internals.indentNext = indentNext;
      return next;
    };
  }
  return lexer;
}
