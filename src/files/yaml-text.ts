// js-yaml's own writer cannot be told which strings to quote, and writes those of several lines as blocks.

/** Text that YAML 1.1, which kubectl reads, and YAML 1.2 both take for a string without quotes. */
const PLAIN = /^(?!(y|n|yes|no|on|off|true|false|null|e[-+]?\d+)$)[a-z][\w./-]*( [\w./(),-]+)*$/i;

/** What YAML forbids or takes for a line break, and what a terminal acts on. */
const INVISIBLE = /(?!\n)[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\ufffe\uffff]/gu;

/** YAML needs a `?` before a longer key. */
const LONGEST_KEY = 1024;

/** YAML that any parser reads back as the same JSON value, and that is safe to print. */
export function yamlText(value: object): string {
  return `${write(value, '\n')}\n`.replace(
    INVISIBLE,
    (character) => `\\U${character.codePointAt(0)!.toString(16).padStart(8, '0')}`,
  );
}

/** `newLine` has the indentation of the value's later lines. */
function write(value: unknown, newLine: string): string {
  if (typeof value === 'bigint' || (typeof value === 'string' && PLAIN.test(value))) return String(value);
  if (!isBlock(value)) return JSON.stringify(value ?? null);
  const deeper = `${newLine}  `;
  if (Array.isArray(value)) return value.map((item) => `- ${write(item, deeper)}`).join(newLine);
  return Object.entries(value)
    .filter(([, child]) => child !== undefined)
    .map(([name, child]) => {
      const [key, text] = [write(name, deeper), write(child, deeper)];
      if (key.length > LONGEST_KEY) return `? ${key}${newLine}: ${text}`;
      return `${key}:${isBlock(child) ? deeper : ' '}${text}`;
    })
    .join(newLine);
}

function isBlock(value: unknown): value is object {
  if (Array.isArray(value)) return value.length > 0;
  return typeof value === 'object' && Object.values(value ?? {}).some((child) => child !== undefined);
}
