import type { Interfaces } from '@oclif/core';
import { parse } from '@oclif/core/parser';
import { messageOf, usageError } from '../model/error.js';
import { spell, type GivenFlag } from './command-line.js';
import { FLAG_NAMES, FLAGS, type FlagName } from './flags.js';
import { checkUrls } from './url-values.js';

type Inferred = Interfaces.InferredFlags<typeof FLAGS>;

/** oclif types a switch as a boolean, but leaves out one that was not given. */
export type ParsedFlags = {
  [Name in FlagName]: Inferred[Name] extends boolean ? boolean | undefined : Inferred[Name];
};

/** Applies the defaults, and collects the values of repeatable flags. */
export async function parseFlags(given: readonly GivenFlag[]): Promise<ParsedFlags> {
  checkUrls(given);
  // The short spellings have been read already. With them, oclif would take the value in --token=-yx for -y.
  const entries = FLAG_NAMES.map((name) => [name, { ...FLAGS[name], char: undefined }]);
  const flags = Object.fromEntries(entries) as typeof FLAGS;
  try {
    return (await parse(spell(given), { flags })).flags;
  } catch (error) {
    throw usageError(messageOf(error), 'See kubectl safe-delete --help.');
  }
}
