// Words for js-yaml's errors. Its own messages can quote the text, which may be a Secret.
import type { YAMLException } from 'js-yaml';
import { SourceError, type Source } from './source.js';

const PROBLEMS: readonly (readonly [reason: RegExp, problem: string])[] = [
  [/^tab characters/, 'a tab is used to indent'],
  [/^unidentified alias/, 'no anchor comes before this alias'],
  [/^(unknown escape|expected hexadecimal)/, 'a double-quoted string has an unknown escape'],
  [/^a line break is expected/, 'only a comment can follow "|" or ">", and it needs a space before it'],
  [/^incomplete explicit mapping pair/, 'an empty key must be written as ""'],
  [/^missed comma/, 'a comma is missing, or a bracket is not closed'],
  [/^can not read a.* mapping/, 'a key has no colon, or the indentation is wrong'],
  [/^a whitespace character is expected/, 'a colon needs a space after it'],
  [/^bad indentation/, 'the indentation is wrong, or a value needs quotes'],
  [/^cannot merge/, 'only mappings can be merged'],
  [/^(merge keys exceeded|abnormal merge)/, 'too much is merged here'],
  [/^(cannot resolve a node|unacceptable node kind)/, 'this value does not fit its tag'],
];

/** The offsets of the value that was being read, and of the last one that was read whole. */
export interface FaultContext {
  readonly current: number;
  readonly previous: { readonly start: number; readonly end: number };
}

export function yamlFault(source: Source, error: YAMLException, context: FaultContext): SourceError {
  const { offset, problem } = explain(source.text, error, context);
  return new SourceError(source, offset, `invalid YAML: ${pastedProblem(source, offset) ?? problem}`);
}

function explain(
  text: string,
  { reason, mark }: YAMLException,
  { current, previous }: FaultContext,
): { offset: number; problem: string } {
  const offset = Math.min(mark.position, text.length);
  const written = text.slice(previous.start, previous.end);
  const isOnThisLine = !text.slice(previous.end, offset).includes('\n');
  if (reason.startsWith('unexpected end'))
    return { offset: current, problem: `a ${reason.includes('quoted') ? 'quote' : 'bracket'} is not closed` };

  const problem =
    PROBLEMS.find(([pattern]) => pattern.test(reason))?.[1] ??
    'this was not expected here; check the indentation and the quotes';
  if (reason.includes('alias')) return { offset: current, problem };
  // Text without quotes runs on over lines too, up to the next colon. The fault is where it began.
  const hasRunOn = isOnThisLine && text[offset] === ':' && /^[^[{|>].*\n/.test(written);
  if (!hasRunOn || reason.startsWith('bad indentation')) return { offset, problem };
  return { offset: previous.start, problem: 'a key has no colon, or the indentation is wrong' };
}

/** What a copy from a web page or a chat brings along, on the line of the fault. */
function pastedProblem({ text }: Source, offset: number): string | undefined {
  const end = text.indexOf('\n', offset);
  const line = text.slice(text.lastIndexOf('\n', offset - 1) + 1, end === -1 ? undefined : end);
  if (line.startsWith('```')) return 'this is a Markdown fence';
  if (/^\s*\/\//.test(line)) return 'a comment starts with "#", not "//"';
  if (/^ *\t/.test(line)) return 'a tab is used to indent';
  return line.includes('\u00A0') ? 'this line has a no-break space' : undefined;
}
