import type { KubeObject } from '../model/object.js';
import { fitsPieces } from './glob.js';
import { parsePath, readTexts, type Path, type ReadBody } from './path.js';

interface Placeholder {
  readonly path: Path;
  readonly source: string;
  /** The value ends where this first occurs. */
  readonly until?: string;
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
function parseParts(text: string): Part[] {
  if (!hasBraces(text)) return [text];
  const placeholders = new Map<string, Placeholder>();
  return (text.match(/\{\{|\}\}|\{[^{}]*\}|[^{}]+|[{}]/g) ?? []).map((token): Part => {
    if (token === '{{' || token === '}}') return token.slice(1);
    if (token === '{' || token === '}')
      throw new Error(`"${text}" has a lone brace: double it to mean a brace`);
    if (!token.startsWith('{')) return token;
    let placeholder = placeholders.get(token);
    if (!placeholder) {
      const [source = '', until] = token.slice(1, -1).split(' until ');
      placeholders.set(token, (placeholder = { path: parsePath(source), source, until }));
    }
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
    needsBody: parts.some((part) => typeof part !== 'string' && part.path.needsBody),
  };
}

function valuesOf({ path, until }: Placeholder, subject: KubeObject, body: ReadBody): string[] {
  const texts = readTexts(path, subject, body);
  return until ? texts.map((text) => text.split(until)[0] ?? '').filter(Boolean) : texts;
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

export interface MessageOptions {
  /** Placeholders that are not paths, already fit to print. */
  readonly extra?: Readonly<Record<string, string>>;
  readonly quote?: (value: string) => string;
}

export type Message = (subject: KubeObject, body: ReadBody, options?: MessageOptions) => string;

/** A sentence for people, in which a star is a star. */
export function parseMessage(text: string): Message {
  const parts = parseParts(text);
  return (subject, body, { extra = {}, quote = String } = {}) =>
    parts
      .map((part) => {
        if (typeof part === 'string') return part;
        if (Object.hasOwn(extra, part.source)) return extra[part.source];
        return quote(valuesOf(part, subject, body).join(', ') || '?');
      })
      .join('');
}
