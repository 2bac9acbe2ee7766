// What the default output leaves out of a sentence, and -o wide keeps.
import { groupBy } from '../model/collections.js';
import { type Style, splitCommand } from './style.js';

const RULE_NAME = / \(rule [^\s()]+\)/;
const QUOTE = /"[^"]*"/g;
const MAX_QUOTE = 200;
const MAX_PROSE = 400;
const MIN_TO_FOLD = 3;

/** It keeps both ends, since a wrapped error names what failed first and why last. */
function cut(text: string, limit: number): string {
  if (text.length <= limit) return text;
  const head = text.slice(0, (limit * 2) / 3).replace(/\s+\S{0,30}$/, '');
  const tail = text.slice(-limit / 4).replace(/^\S{0,30}\s+/, '');
  return `${head} … ${tail}`;
}

/** Without rule names, and with long text cut short. A command, and the fix that follows a rule's name, stay whole. */
export function abridge(text: string, style: Style): string {
  if (style.wide) return text;
  const [said = '', ...fix] = text.split(RULE_NAME);
  const [prose, command] = splitCommand(said);
  const short = cut(
    prose.replace(QUOTE, (quote) => cut(quote, MAX_QUOTE)),
    MAX_PROSE,
  );
  return short + command + fix.join('');
}

/** A message, and the other objects, as `Kind/name`, of which the same was said. */
export interface FoldedMessage {
  readonly message: string;
  readonly others: readonly string[];
}

const SUBJECT = /\b[A-Z]\w*\/([\w.:-]*\w)/;

/** Folds the messages that differ only in the first object that they mention. */
export function foldMessages(messages: readonly string[], style: Style): FoldedMessage[] {
  const alone = (message: string): FoldedMessage => ({ message, others: [] });
  const distinct = [...new Set(messages)];
  if (style.wide) return distinct.map(alone);
  const patternOf = (message: string): string => {
    const name = SUBJECT.exec(message)?.[1];
    return JSON.stringify(
      message
        .replace(SUBJECT, '$1')
        .split(/([\w.:-]*\w)/)
        .map((word) => (word === name ? null : word)),
    );
  };
  return [...groupBy(distinct, patternOf).values()].flatMap((group) =>
    group.length < MIN_TO_FOLD
      ? group.map(alone)
      : { message: group[0]!, others: group.slice(1).map((message) => SUBJECT.exec(message)![0]) },
  );
}
