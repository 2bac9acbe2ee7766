// Text from a cluster or a file passes through here on its way out, so that it stays text.

/** What moves a cursor, starts an escape sequence, reorders a line or cannot be seen. */
const UNSAFE = /[\p{Cc}\p{Cf}\p{Cs}\p{Zl}\p{Zp}]/gu;

function spelled(character: string): string {
  return character
    .split('')
    .map((unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`)
    .join('');
}

/** One line, in which every character can be seen. */
export function printable(text: string): string {
  return text.replace(UNSAFE, (character) => (character === '\n' ? '\\n' : spelled(character)));
}

/** JSON that parses to the same value. `JSON.stringify` alone lets C1 controls and bidi marks through. */
export function jsonText(value: unknown, indent?: number): string {
  return JSON.stringify(value, undefined, indent).replace(UNSAFE, (character) =>
    character === '\n' ? character : spelled(character),
  );
}

/** A quoted Graphviz label. Graphviz expands HTML entities even inside quotes. */
export function dotLabel(lines: readonly string[]): string {
  const escaped = lines.map((line) => printable(line).replace(/["\\]/g, '\\$&').replaceAll('&', '&amp;'));
  return `"${escaped.join('\\n')}"`;
}

/** A quoted Mermaid label. Mermaid reads HTML, Markdown and directives in one, so few characters stay as they are. */
export function mermaidLabel(lines: readonly string[]): string {
  const escaped = lines.map((line) =>
    printable(line).replace(/[^\p{L}\p{N} ./,()-]/gu, (character) => `#${character.codePointAt(0)};`),
  );
  return `"${escaped.join('<br>')}"`;
}
