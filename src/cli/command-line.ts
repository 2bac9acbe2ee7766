// kubectl's flag syntax is wider than oclif's: `--dry-run` with or without a value, `--all=false`, a flag given
// twice. This reads it, and writes it out again in the one spelling that both understand.
import { usageError, type SafeDeleteError } from '../model/error.js';
import {
  BARE_VALUES,
  CASCADES,
  FLAG_NAMES,
  FLAGS,
  isRepeatable,
  takesLastValue,
  type FlagName,
} from './flags.js';
import { OTHER_FLAGS } from './other-flags.js';
import { unknownFlag } from './unknown-flag.js';

export interface GivenFlag {
  readonly name: FlagName;
  readonly value: string | boolean;
}

export interface CommandLine {
  readonly words: readonly string[];
  /** In the order given. Of one that is not repeatable, only the last. */
  readonly flags: readonly GivenFlag[];
}

/** A line that `isPartial` is still being typed. */
export function readCommandLine(argv: readonly string[], isPartial = false): CommandLine {
  const words: string[] = [];
  const flags: GivenFlag[] = [];
  const rest = argv.toReversed();
  // As after `helm uninstall`, every word that follows `--helm` is a release, wherever the flags are.
  let isAfterHelm = false;
  const takeWord = (word: string): unknown =>
    isAfterHelm ? flags.push(withValue('helm', word, [])) : words.push(word);
  for (let word = rest.pop(); word !== undefined; word = rest.pop()) {
    isAfterHelm ||= /^--helm(=|$)/.test(word);
    if (word === '--helm') continue;
    if (word === '--') rest.splice(0).reverse().forEach(takeWord);
    else if (word.startsWith('--')) flags.push(...readLong(word, rest));
    else if (word.startsWith('-') && word !== '-') flags.push(readShort(word, rest));
    else takeWord(word);
  }
  if (isAfterHelm && !isPartial && !flags.some(({ name }) => name === 'helm' || name === 'help'))
    throw needsValue('helm');
  return { words, flags: withoutRepeats(flags) };
}

/** As `--name=value` or `--name`. A switch that was turned off is left out. */
export function spell(flags: readonly GivenFlag[]): string[] {
  return flags
    .filter(({ value }) => value !== false)
    .map(({ name, value }) => (value === true ? `--${name}` : `--${name}=${value}`));
}

function readLong(word: string, rest: string[]): GivenFlag[] {
  const equals = word.indexOf('=');
  const spelled = word.slice(2, equals === -1 ? undefined : equals).replaceAll('_', '-');
  const attached = equals === -1 ? undefined : word.slice(equals + 1);
  const other = OTHER_FLAGS.get(spelled);
  if (other && 'takes' in other) {
    const isOff = other.takes === 'nothing' && attached !== undefined && !parseBoolean(spelled, attached);
    if (other.advice && !isOff) throw usageError(`kubectl's --${spelled} is not supported`, other.advice);
    if (other.takes === 'value' && attached === undefined) nextValue(spelled, rest);
    return [];
  }
  const name = other?.means ?? FLAG_NAMES.find((candidate) => candidate === spelled);
  if (!name) throw unknownFlag(`--${spelled}`);
  return [withValue(name, attached, rest)];
}

function readShort(word: string, rest: string[]): GivenFlag {
  // kubectl would read -dry-run as -d, and -namespace=a as the namespace "amespace=a".
  const long = FLAG_NAMES.find((name) => name.length > 1 && word.slice(1).split('=')[0] === name);
  if (long) throw usageError(`-${long} needs two dashes`, `Use --${long}.`);

  const name = FLAG_NAMES.find((candidate) => FLAGS[candidate].char === word[1]);
  if (!name) throw unknownFlag(word.slice(0, 2));
  const tail = word.slice(2);
  if (tail.startsWith('=')) return withValue(name, tail.slice(1), rest);
  if (FLAGS[name].type === 'option') return withValue(name, tail || undefined, rest);
  if (tail.startsWith('-')) throw unknownFlag(word.slice(0, 3));
  if (tail) rest.push(`-${tail}`);
  return { name, value: true };
}

function withValue(name: FlagName, attached: string | undefined, rest: string[]): GivenFlag {
  if (FLAGS[name].type === 'boolean')
    return { name, value: attached === undefined || parseBoolean(name, attached) };
  const value = attached ?? bareValue(name, rest.at(-1) ?? '') ?? nextValue(name, rest);
  // As in kubectl, an empty --cache-dir turns the cache off.
  if (value.trim() === '' && !(name === 'cache-dir' && value === '')) {
    throw usageError(
      `--${name} is empty`,
      'If its value comes from a shell variable, check that the variable is set.',
    );
  }
  return { name, value };
}

/** Helm reads `--cascade orphan` as it is meant. kubectl would take "orphan" for a name, and delete the dependents. */
function bareValue(name: FlagName, next: string): string | undefined {
  const takesNext =
    name === 'v' ? /^\d+$/.test(next) : name === 'cascade' && CASCADES.some((one) => one === next);
  return takesNext ? undefined : BARE_VALUES[name];
}

function nextValue(name: string, rest: string[]): string {
  const next = rest.at(-1);
  // With DIR unset, `--backup $DIR --dry-run` must not take the dry run for a directory.
  if (next === undefined || (name === 'token' ? /^--[a-z-]+(=|$)/ : /^-\D/).test(next))
    throw needsValue(name);
  rest.pop();
  return next;
}

function needsValue(name: string): SafeDeleteError {
  return usageError(
    `--${name} needs a value`,
    `Check for an unset shell variable. A value that starts with a dash is written --${name}=VALUE.`,
  );
}

/** As Go spells them. */
export function booleanIn(text: string): boolean | undefined {
  if (/^(1|t|T|true|True|TRUE)$/.test(text)) return true;
  return /^(0|f|F|false|False|FALSE)$/.test(text) ? false : undefined;
}

function parseBoolean(name: string, text: string): boolean {
  const value = booleanIn(text);
  if (value !== undefined) return value;
  throw usageError(`--${name} takes true or false, not "${text}"`, `Write --${name} alone to turn it on.`);
}

function withoutRepeats(flags: readonly GivenFlag[]): GivenFlag[] {
  const last = new Map(flags.map((flag) => [flag.name, flag]));
  for (const { name, value } of flags) {
    if (isRepeatable(name) || takesLastValue(name) || last.get(name)?.value === value) continue;
    const isSelector = name === 'selector' || name === 'field-selector';
    throw usageError(
      `--${name} was given twice`,
      isSelector ? 'Join the two with a comma.' : 'It takes one value, and the two differ. Leave one out.',
    );
  }
  return flags.filter((flag) => isRepeatable(flag.name) || last.get(flag.name) === flag);
}
