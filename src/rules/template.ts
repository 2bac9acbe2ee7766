import type { KubeObject } from '../model/object.js';
import { fitsPieces } from './glob.js';
import type { ReadBody } from './path.js';
import { parsePlaceholder, valuesOf, type Placeholder } from './placeholder.js';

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
