import type { KubeObject } from '../model/object.js';
import { fitsPieces } from './glob.js';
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

function parsePlaceholder(source: string): Placeholder {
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

type Part = string | Placeholder;

/** Text in which `{path}` is a value of the subject and `*` is anything. */
export interface Template {
  readonly text: string;
  /**
   * The parts between the stars. The text is split before values are filled in, so a star in a value from the
   * cluster is never a wildcard.
   */
  readonly pieces: readonly (readonly Part[])[];
  readonly constant: boolean;
  readonly exact: boolean;
  readonly needsBody: boolean;
}

/** `{{` and `}}` are plain braces. */
export function parseParts(text: string): Part[] {
  if (!hasBraces(text)) return [text];
  const placeholders = new Map<string, Placeholder>();
  return (text.match(/\{\{|\}\}|\{[^{}]*\}|[^{}]+|[{}]/g) ?? []).map((token): Part => {
    if (token === '{{' || token === '}}') return token.slice(1);
    if (token === '{' || token === '}')
      throw new Error(`"${text}" has a lone brace: double it to mean a brace`);
    if (!token.startsWith('{')) return token;
    let placeholder = placeholders.get(token);
    if (!placeholder) placeholders.set(token, (placeholder = parsePlaceholder(token.slice(1, -1))));
    return placeholder;
  });
}

function hasBraces(text: string): boolean {
  return text.includes('{') || text.includes('}');
}

/** Throws if the text is no template, or no message. */
export function checkTemplate(text: string): void {
  parseParts(text);
}

export function parseTemplate(text: string): Template {
  const parts = parseParts(text);
  let piece: Part[] = [];
  const pieces = [piece];
  for (const part of parts) {
    if (typeof part !== 'string' || !part.includes('*')) {
      if (part !== '') piece.push(part);
      continue;
    }
    const [first = '', ...afterStars] = part.split('*');
    if (first !== '') piece.push(first);
    for (const afterStar of afterStars) pieces.push((piece = [afterStar]));
  }
  return {
    text,
    pieces,
    constant: parts.every((part) => typeof part === 'string'),
    exact: pieces.length === 1,
    needsBody: parts.some(
      (part) => typeof part !== 'string' && part.choices.some(({ path }) => path.needsBody),
    ),
  };
}

/** Every way to fill it in, as the texts between its stars. There is none if a value is missing. */
export function fill(template: Template, subject: KubeObject, body: ReadBody): string[][] {
  let filled: string[][] = [[]];
  for (const piece of template.pieces) {
    let texts = [''];
    for (const part of piece) {
      const values = typeof part === 'string' ? [part] : valuesOf(part, subject, body);
      if (values.length === 0) return [];
      texts = texts.flatMap((text) => values.map((value) => text + value));
    }
    filled = filled.flatMap((pieces) => texts.map((text) => [...pieces, text]));
  }
  return filled;
}

/** The texts that templates without stars stand for. */
export function expand(templates: readonly Template[], subject: KubeObject, body: ReadBody): string[] {
  return templates.flatMap((template) => fill(template, subject, body).flat());
}

export function fitsAny(
  templates: readonly Template[],
  texts: readonly string[],
  subject: KubeObject,
  body: ReadBody,
  anyCase = false,
): boolean {
  const fits = anyCase ? fitsInAnyCase : fitsPieces;
  return (
    texts.length > 0 &&
    templates.some((template) =>
      fill(template, subject, body).some((pieces) => texts.some((text) => fits(pieces, text))),
    )
  );
}

function fitsInAnyCase(pieces: readonly string[], text: string): boolean {
  const lowered = pieces.map((piece) => piece.toLowerCase());
  return fitsPieces(lowered, text.trim().toLowerCase());
}
