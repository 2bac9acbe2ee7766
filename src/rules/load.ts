import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Config } from '@oclif/core';
import { SafeDeleteError } from '../model/error.js';
import type { RuleSet } from '../model/rules.js';
import type { RulePack } from './pack.js';
import { createRuleSet } from './rule-set.js';

/** The build puts the checked packs here as JSON, so that most runs load no YAML parser and no validator. */
declare const BUILT_IN_PACKS: string | undefined;

/** The built-in packs, those in the user's configuration, and those named on the command line, in that order. */
export async function loadRules(paths: readonly string[], config: Config): Promise<RuleSet> {
  const packs =
    typeof BUILT_IN_PACKS === 'string'
      ? (JSON.parse(BUILT_IN_PACKS) as RulePack[])
      : await read(join(config.root, 'plugins'));
  const configured = join(config.configDir, 'rules');
  if (existsSync(configured)) packs.push(...(await read(configured)));
  for (const path of paths) packs.push(...(await readSome(path)));
  return createRuleSet(packs);
}

async function read(path: string): Promise<RulePack[]> {
  const { readPacks } = await import('./read.js');
  return readPacks(path);
}

/** Going on without the rules that the user asked for could delete what they keep. */
async function readSome(path: string): Promise<RulePack[]> {
  const packs = await read(path);
  if (packs.length > 0) return packs;
  throw new SafeDeleteError(`${path} holds no rule pack`, [
    'In a directory, packs end in .yaml, .yml or .json.',
  ]);
}
