import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Config } from '@oclif/core';
import type { RuleSet } from '../model/rules.js';
import type { RulePack } from './pack.js';
import { packsOf, type Packs } from './provenance.js';
import { createRuleSet } from './rule-set.js';

/** The build puts the checked packs here as JSON, so that most runs load no YAML parser and no validator. */
declare const BUILT_IN_PACKS: string | undefined;

export async function loadRules(paths: readonly string[], config: Config): Promise<RuleSet> {
  const packs = await loadPacks(paths, config);
  const rules = createRuleSet([...packs.builtIn, ...packs.own]);
  packsOf.set(rules, packs);
  return rules;
}

/** The built-in packs, and the user's: from npm packages, from the configuration, from the command line. */
export async function loadPacks(paths: readonly string[], config: Config): Promise<Packs> {
  const reader = (): Promise<typeof import('./read.js')> => import('./read.js');
  const builtIn =
    typeof BUILT_IN_PACKS === 'string'
      ? (JSON.parse(BUILT_IN_PACKS) as RulePack[])
      : await (await reader()).readPacks(join(config.root, 'plugins'));
  const own: RulePack[] = [];
  if (existsSync(join(config.configDir, 'package.json'))) {
    const { packsFromPlugins } = await import('./hook.js');
    own.push(...(await packsFromPlugins(config)));
  }
  const configured = join(config.configDir, 'rules');
  if (existsSync(configured)) own.push(...(await (await reader()).readPacks(configured)));
  for (const path of paths) own.push(...(await (await reader()).readSomePacks(path)));
  return { builtIn, own };
}
