// js-yaml 4 is the parser. Like kubectl, and unlike its version 5 or the `yaml` package, it takes a quoted string or
// a list in brackets whose later lines are not indented. `yaml` also needs ten times the time and the memory.
import { CORE_SCHEMA, loadAll, Type, types, YAMLException } from 'js-yaml';
import {
  checkSize,
  LIMITS,
  lineAt,
  SourceError,
  UNDECODED,
  type Source,
  type SourceDocument,
} from './source.js';
import { skipBlanks, TreeBuilder, type YamlOptions } from './yaml-tree.js';

declare module 'js-yaml' {
  /** js-yaml exports these, but its type definitions leave them out. */
  export const types: Record<'bool' | 'float' | 'int' | 'merge' | 'null', Type>;
}

function scalar(
  name: string,
  resolve: (text: string) => boolean,
  construct: (text: string) => unknown,
): Type {
  return new Type(`tag:yaml.org,2002:${name}`, { kind: 'scalar', resolve, construct });
}

const float = scalar('float', (text) => types.float.resolve(text) && Number.isFinite(Number(text)), Number);

/** Gives only what JSON has. A date, an infinity, and a value that its tag does not explain stay as written. */
const SCHEMA = CORE_SCHEMA.extend({
  implicit: [types.merge, float],
  explicit: [
    ...Object.entries({ bool: types.bool, float, int: types.int, null: types.null }).map(([name, type]) =>
      scalar(
        name,
        () => true,
        (text) => (type.resolve(text) ? type.construct(text) : text),
      ),
    ),
    ...(['scalar', 'sequence', 'mapping'] as const).map((kind) => new Type('', { kind, multi: true })),
  ],
});

const SCHEMA_1_1 = SCHEMA.extend({
  implicit: [
    scalar(
      'bool',
      (text) => /^(?:[tT]rue|TRUE|[fF]alse|FALSE|[yYnN]|[yY]es|YES|[nN]o|NO|[oO]n|ON|[oO]ff|OFF)$/.test(text),
      (text) => /^(?:t|y|on)/i.test(text),
    ),
    scalar(
      'int',
      (text) =>
        /^[-+]?(?:0o?[0-7_]*[0-7]|0x[\da-fA-F][\da-fA-F_]*|0b[01][01_]*|0|[1-9][\d_]{0,25})$/.test(text),
      (text) => {
        const digits = text.replace(/[-+_]/g, '').replace(/^0(?=\d)/, '0o');
        const exact = text.startsWith('-') ? -BigInt(digits) : BigInt(digits);
        // See parseExact.
        return Number.isSafeInteger(Number(exact)) ? Number(exact) : exact;
      },
    ),
  ],
  explicit: [
    scalar(
      'binary',
      () => true,
      (text) => Buffer.from(text ?? '', 'base64').toString(),
    ),
  ],
});

/** The tree checks the depth and the repeated keys, where the rule and the message are ours. */
const OPTIONS = { json: true, maxDepth: Infinity, maxTotalMergeKeys: LIMITS.aliasedValues };

/** js-yaml refuses these. A pack may have one in a description, as text that was once decoded wrongly does. */
const NOT_PRINTABLE = /[^\t\n\x20-\x7E\x85\xA0-\uFFFD]/g;

/**
 * Where js-yaml would not read what kubectl and Helm read, this adds a few characters that make it do so. They may
 * land inside a string, so `PADDING` is taken out of every value again.
 */
function padded(text: string): string {
  return (
    text
      // An empty item. Without an anchor, js-yaml puts the next item in the same list, whatever its indentation.
      .replace(/-(?= *$| +#)(?<=^(?:[ -]* )?-)/gm, (dash, at: number) =>
        text[skipBlanks(text, at + 1)] === '-' ? '- &\uFDEF' : dash,
      )
      // The escape \', which YAML lacks. In double quotes, the slash uses up the backslash.
      .replaceAll("\\'", "\\/\uFDEF'")
      // A comment right after | or >, where YAML needs a space.
      .replace(/#(?<=(?::|^[ -]*-)\s+(?:[&!]\S*\s+){0,2}[|>][-+\d]{0,2}#)/gm, ' #\uFDEF#')
  );
}

const PADDING = /(?: &|\/| #)\uFDEF/g;

/** Empty documents are left out. */
export function parseYaml(written: Source, options: YamlOptions = {}): SourceDocument[] {
  checkSize(written, 'YAML');
  const printable = written.text.replace(/\r\n?/g, '\n').replace(NOT_PRINTABLE, UNDECODED);
  const text = padded(printable);
  const source = { ...written, text };
  const isOld = options.version === '1.1' || text.startsWith('%YAML 1.1', skipBlanks(text, 0));
  const tree = new TreeBuilder(source, options);
  try {
    loadAll(text, null, {
      ...OPTIONS,
      schema: isOld ? SCHEMA_1_1 : SCHEMA,
      listener(event, state) {
        if (event === 'open') return tree.open(state);
        if (text.length > printable.length && typeof state.result === 'string')
          state.result = state.result.replace(PADDING, '');
        tree.close(state);
      },
    });
  } catch (error) {
    // js-yaml checks a tag with a regular expression, which overflows the stack on one of many megabytes.
    if (error instanceof RangeError)
      throw new SourceError(source, tree.lastStart, 'invalid YAML: this tag is too long');
    throw error instanceof YAMLException ? fault(source, error, tree.lastStart) : error;
  }
  return tree.documents;
}

/** What a copy from a web page or a chat brings along. */
const PASTED = [
  [/^```/m, 'this is a Markdown fence'],
  [/^ *\/\//m, 'a comment starts with "#", not "//"'],
  [/^ *\t/m, 'a tab is used to indent'],
  [/\u00A0/, 'this line has a no-break space'],
] as const;

/** js-yaml may notice a fault some lines after the value that has it, which begins at `lastStart`. */
function fault(source: Source, { reason, mark }: YAMLException, lastStart: number): SourceError {
  const { text } = source;
  const noticed = Math.min(mark.position, text.length);
  const begun = Math.min(noticed, lastStart);
  const from = text.lastIndexOf('\n', begun - 1) + 1;
  const lines = text.slice(from, `${text}\n`.indexOf('\n', noticed));
  const at = (offset: number, cause: string, advice?: string): SourceError =>
    new SourceError(source, offset, `invalid YAML: ${cause}`, advice);
  for (const [pattern, cause] of PASTED)
    if (pattern.test(lines)) return at(from + lines.search(pattern), cause);
  if (text[noticed] === ':' && text.slice(from, begun).trim() === '' && lines.includes('\n'))
    return at(begun, 'a key has no colon, or the indentation is wrong');
  // The reason can go on to quote an alias or a tag, which may be a password that lacks its quotes.
  const advice = `Check the indentation, quotes and brackets from line ${lineAt(source, begun)} on.`;
  return at(noticed, reason.replace(/ *[:"!].*/s, ''), advice);
}
