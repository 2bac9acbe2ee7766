// The command lines of the scripts that run many scenarios.
import { parseArgs } from 'node:util';

/** Gives what `convert(values, words)` does. If that throws, it prints the cause and the usage, and exits. */
export function parseOrExit(usage, options, convert) {
  try {
    const { values, positionals } = parseArgs({ options, allowPositionals: true });
    return convert(values, positionals);
  } catch (error) {
    console.error(`${error.message}\nUsage: ${usage}`);
    process.exit(2);
  }
}

export function countOf(word, what) {
  if (!/^[1-9]\d{0,6}$/.test(word)) throw new Error(`"${word}" is no ${what}`);
  return Number(word);
}

/** `7` or `1-200`. */
export function seedsOf(word) {
  const [, first, last = first] = /^(\d{1,7})(?:-(\d{1,7}))?$/.exec(word) ?? [];
  if (!(last - first >= 0)) throw new Error(`"${word}" is neither a seed nor a range of seeds`);
  return Array.from({ length: last - first + 1 }, (_, index) => Number(first) + index);
}
