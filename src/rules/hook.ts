import { readFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import { Plugin, type Config } from '@oclif/core/config';
import { messageOf, SafeDeleteError } from '../model/error.js';
import { field, type Json } from '../model/object.js';
import { listOf, type RulePack, type RulesHookResult } from './pack.js';
import { readSomePacks } from './read.js';
import { validatePack } from './validate.js';

const HOOK = 'safe-delete:rules';

/**
 * The packs of the npm packages that are installed in the user's configuration directory. oclif only warns of
 * a plugin that fails to load, but a run without its rules could delete what they keep: here it is an error.
 */
export async function packsFromPlugins(config: Config): Promise<RulePack[]> {
  const names = await installedIn(config.configDir);
  const failure = (name: string, cause: string): SafeDeleteError =>
    new SafeDeleteError(`The plugin ${name} failed: ${cause}`, [
      `Repair it, or take it out of ${join(config.configDir, 'package.json')}.`,
    ]);

  for (const name of names) {
    try {
      const root = join(config.configDir, 'node_modules', name);
      // Without a package.json here, oclif would settle for one further up.
      const manifest = JSON.parse(await readFile(join(root, 'package.json'), 'utf8')) as Json;
      if (!field(manifest, 'oclif', 'hooks', HOOK)) throw new Error(`it has no oclif hook "${HOOK}"`);
      const plugin = new Plugin({ root, type: 'user' });
      await plugin.load();
      config.plugins.set(plugin.name, plugin);
    } catch (error) {
      throw failure(name, messageOf(error));
    }
  }

  const { successes, failures } = await config.runHook(HOOK, {}, undefined, true);
  for (const { plugin, error } of failures) throw failure(plugin.name, messageOf(error));
  const packs: RulePack[] = [];
  for (const plugin of config.plugins.values()) {
    if (!plugin.hooks[HOOK]) continue;
    const results = successes.filter((success) => success.plugin === plugin);
    if (results.length === 0 || results.some(({ result }) => result === undefined)) {
      throw failure(plugin.name, 'its hook returned nothing');
    }
    for (const entry of results.flatMap(({ result }) => listOf(result as RulesHookResult))) {
      if (typeof entry === 'string') packs.push(...(await readSomePacks(resolve(plugin.root, entry))));
      else
        packs.push(validatePack({ value: entry as unknown as Json, locate: () => `plugin ${plugin.name}` }));
    }
  }
  return packs;
}

async function installedIn(directory: string): Promise<string[]> {
  const path = join(directory, 'package.json');
  try {
    return Object.keys(field(JSON.parse(await readFile(path, 'utf8')) as Json, 'dependencies') ?? {});
  } catch (error) {
    throw new SafeDeleteError(`Cannot read the list of plugins in ${path}: ${messageOf(error)}`, [
      'Repair the file, or remove it.',
    ]);
  }
}
