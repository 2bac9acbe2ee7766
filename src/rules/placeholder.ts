import type { KubeObject } from '../model/object.js';
import { parsePath, readTexts, type Path, type ReadBody } from './path.js';

/** What stands between braces, such as `spec.name or name until -`. */
export interface Placeholder {
  readonly source: string;
  /** The first that has a value counts. */
  readonly choices: readonly Choice[];
  /** Each keeps a part of a value, or nothing. */
  readonly cuts: readonly ((text: string) => string)[];
}

export interface Choice {
  readonly text: string;
  readonly path: Path;
}

const CUTS = {
  until: (text: string, mark: string) => text.split(mark)[0] ?? '',
  before: (text: string, mark: string) => text.slice(0, Math.max(0, text.indexOf(mark))),
  after: (text: string, mark: string) => text.split(mark).slice(1).join(mark),
};

// Inside square brackets, these words are part of a path.
const CUT_WORD = / (until|before|after) (?![^[]*\])/;
const OR = / or (?![^[]*\])/;

export function parsePlaceholder(source: string): Placeholder {
  const [paths = '', ...words] = source.split(CUT_WORD);
  const cuts: Placeholder['cuts'][number][] = [];
  for (let index = 0; index < words.length; index += 2) {
    const [cut, mark] = [CUTS[words[index] as keyof typeof CUTS], words[index + 1]];
    if (mark) cuts.push((text) => cut(text, mark));
  }
  return { source, choices: paths.split(OR).map((text) => ({ text, path: parsePath(text) })), cuts };
}

/** `read` gives the texts at one of its paths. */
export function valuesFrom({ choices, cuts }: Placeholder, read: (choice: Choice) => string[]): string[] {
  for (const choice of choices) {
    const texts = cuts.reduce((whole, cut) => whole.map(cut).filter(Boolean), read(choice));
    if (texts.length > 0) return texts;
  }
  return [];
}

export function valuesOf(placeholder: Placeholder, subject: KubeObject, body: ReadBody): string[] {
  return valuesFrom(placeholder, ({ path }) => readTexts(path, subject, body));
}
