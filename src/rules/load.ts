import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Config } from '@oclif/core';
import type { RuleSet } from '../model/rules.js';
import type { RulePack } from './pack.js';
import { createRuleSet } from './rule-set.js';

/** The build puts the checked packs here as JSON, so that most runs load no YAML parser and no validator. */
declare const BUILT_IN_PACKS: string | undefined;

/** The built-in packs, then the user's: from npm packages, from the configuration, from the command line. */
export async function loadRules(paths: readonly string[], config: Config): Promise<RuleSet> {
  const reader = (): Promise<typeof import('./read.js')> => import('./read.js');
  const packs =
    typeof BUILT_IN_PACKS === 'string'
      ? (JSON.parse(BUILT_IN_PACKS) as RulePack[])
      : await (await reader()).readPacks(join(config.root, 'plugins'));
  if (existsSync(join(config.configDir, 'package.json'))) {
    const { packsFromPlugins } = await import('./hook.js');
    packs.push(...(await packsFromPlugins(config)));
  }
  const configured = join(config.configDir, 'rules');
  if (existsSync(configured)) packs.push(...(await (await reader()).readPacks(configured)));
  for (const path of paths) packs.push(...(await (await reader()).readSomePacks(path)));
  return createRuleSet(packs);
}
