// The `because` and `fix` of a rule: sentences for people, in which a star is a star.
import type { KubeObject } from '../model/object.js';
import { redactUrl } from '../model/url.js';
import { some } from '../model/words.js';
import { parsePath, readTexts, type ReadBody } from './path.js';
import { parseParts, valuesFrom, type Choice } from './template.js';

export interface MessageOptions {
  /** Placeholders that are not paths, already fit to print. */
  readonly extra?: Readonly<Record<string, string>>;
  /** What a path reads in the subject's place if it starts with one of these names, as `by.spec.url` does. */
  readonly others?: Readonly<Record<string, readonly KubeObject[]>>;
  readonly quote?: (value: string) => string;
}

export type Message = (subject: KubeObject, body: ReadBody, options?: MessageOptions) => string;

const MOST_VALUES = 10;

export function parseMessage(text: string): Message {
  const parts = parseParts(text);
  return (subject, body, { extra = {}, others = {}, quote = String } = {}) => {
    const read = (choice: Choice): string[] => {
      const [name, rest] = splitPrefix(choice.text);
      const objects = rest && Object.hasOwn(others, name) ? others[name] : undefined;
      if (!objects) return readTexts(choice.path, subject, body);
      return objects.flatMap((object) => readTexts(parsePath(rest), object, body));
    };
    return parts
      .map((part) => {
        if (typeof part === 'string') return part;
        if (Object.hasOwn(extra, part.source)) return extra[part.source];
        const values = valuesFrom(part, (choice) => read(choice).map(redactUrl));
        return quote(some([...new Set(values)], MOST_VALUES) || '?');
      })
      .join('');
  };
}

/** `by.spec.url` gives `by` and `spec.url`. */
export function splitPrefix(path: string): [string, string] {
  const [, name = '', rest = ''] = /^(\w+)\.(.+)$/.exec(path) ?? [];
  return [name, rest];
}

/** Whether the message has a path that starts with this name. */
export function readsFieldsOf(name: string, text: string): boolean {
  return parseParts(text).some(
    (part) => typeof part !== 'string' && part.choices.some((choice) => splitPrefix(choice.text)[0] === name),
  );
}
