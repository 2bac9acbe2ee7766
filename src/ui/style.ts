import stringWidth from 'fast-string-width';
import { printable } from '../model/safe-text.js';

const ANSI_CODES = { bold: 1, dim: 2, red: 31, green: 32, yellow: 33, cyan: 36 } as const;
export type Tone = keyof typeof ANSI_CODES;

/** How text is laid out for one stream. */
export interface Style {
  /** Infinite without a terminal: a log is searched, and a wrapped line would not be found. */
  readonly width: number;
  /** Absent without a terminal. */
  readonly height?: number;
  readonly colour: boolean;
  /** `-o wide`: how the tool works inside, and no text cut short. */
  readonly wide?: boolean;
  /** The usual layout is longer than the screen, so notes are brief, and fewer lines are blank. */
  readonly tight?: boolean;
}

/** Without a terminal, lists are cut and remarks move to the next line at this width, but no sentence is broken. */
const LOG_WIDTH = 110;

/** The question, and the blank line above it. */
export const PROMPT_ROWS = 2;

export function lineWidth({ width }: Style): number {
  return width === Infinity ? LOG_WIDTH : width;
}

export function canRedraw(stream: NodeJS.WriteStream): boolean {
  return stream.isTTY && process.env.TERM !== 'dumb';
}

export function styleOf(stream: NodeJS.WriteStream, wide = false): Style {
  return {
    wide,
    width: stream.isTTY ? stream.columns || 80 : Infinity,
    height: stream.isTTY ? stream.rows || 24 : undefined,
    colour: canRedraw(stream) && !process.env.NO_COLOR,
  };
}

export function paint(style: Style, tone: Tone | undefined, text: string): string {
  return style.colour && tone && text ? `\x1b[${ANSI_CODES[tone]}m${text}\x1b[0m` : text;
}

export function widthOf(text: string): number {
  return stringWidth(text);
}

/** How many rows of the screen these take. The terminal itself breaks a command that is too wide. */
export function heightOf(lines: readonly string[], { width }: Style): number {
  return lines.reduce((sum, line) => sum + Math.max(1, Math.ceil(widthOf(line) / width)), 0);
}

/** Printable lines. It breaks only at spaces, so that a name can always be copied whole, and not in `Pod × 3`. */
export function wrap(text: string, width: number, laterWidth = width): string[] {
  const safe = printable(text);
  if (width === Infinity) return [safe];
  const lines: string[] = [];
  let line: string | undefined;
  for (const word of safe.split(/(?<!×| -o) (?!× )/)) {
    if (line === undefined) line = word;
    else if (widthOf(line) + 1 + widthOf(word) <= (lines.length > 0 ? laterWidth : width)) line += ` ${word}`;
    else {
      lines.push(line);
      line = word;
    }
  }
  return [...lines, line ?? ''];
}

/** A command starts a clause. Another program's is known by a flag among its first words. */
const COMMAND = /(?<=^|[:.] )(kubectl |[a-z][\w-]*( [a-z][\w./-]*){1,4} --?[a-z][\w-]*[ =][^ ]+( -|$))/;

/** The words before a command to paste, and the rest. */
export function splitCommand(text: string): [prose: string, command: string] {
  const start = text.search(COMMAND);
  return start === -1 ? [text, ''] : [text.slice(0, start), text.slice(start)];
}

/** Wrapped text that hangs from `lead`, or at `indent`. A command in it stays on one line, to be pasted. */
export function paragraph(
  style: Style,
  lead: string,
  text: string,
  tone?: Tone,
  indent = widthOf(lead),
): string[] {
  const room = style.width - widthOf(lead);
  const [prose, command] = room === Infinity || widthOf(text) <= room ? [text, ''] : splitCommand(text);
  const lines = [
    ...(prose || !command ? wrap(command ? prose.trimEnd() : prose, room, style.width - indent) : []),
    ...(command ? [printable(command)] : []),
  ];
  return lines.map((line, index) => (index === 0 ? lead : ' '.repeat(indent)) + paint(style, tone, line));
}

/** A command that hangs from `lead`, broken only where a shell joins the lines again. */
export function commandLines(style: Style, lead: string, command: string): string[] {
  const safe = printable(command);
  const words = safe.match(/(?:\$'(?:[^'\\]|\\.)*'|'[^']*'|\\.|[^ '"#\\])+/g) ?? [];
  if (!safe.startsWith('kubectl ') || words.join(' ') !== safe || process.platform === 'win32')
    return [lead + safe];
  const lines = [lead + words[0]];
  for (let index = 1; index < words.length; index++) {
    // A flag stays with its value.
    const paired = /^-[\w-]+$/.test(words[index]!) && /^[^-]/.test(words[index + 1] ?? '');
    const word = paired ? `${words[index]} ${words[++index]}` : words[index];
    const line = lines.pop()!;
    if (widthOf(`${line} ${word} \\`) <= style.width) lines.push(`${line} ${word}`);
    else lines.push(`${line} \\`, ' '.repeat(widthOf(lead) + 2) + word);
  }
  return lines;
}

/** Printable, and no wider than `width`. It drops the middle, since like names differ at the end. */
export function clip(text: string, width: number): string {
  const safe = printable(text);
  if (widthOf(safe) <= width) return safe;
  const characters = [...safe];
  for (let room = Math.min(width, characters.length) - 1; room > 0; room--) {
    const head = Math.ceil(room / 2);
    const tail = characters.slice(characters.length - (room - head));
    const clipped = `${characters.slice(0, head).join('')}…${tail.join('')}`;
    if (widthOf(clipped) <= width) return clipped;
  }
  return width > 0 ? '…' : '';
}

/** The sections that are not empty, with a blank line between them. */
export function sections(...parts: readonly (readonly string[])[]): string[] {
  return parts.filter((part) => part.length > 0).flatMap((part, index) => (index ? ['', ...part] : part));
}
