import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { compareText } from '../model/collections.js';
import { messageOf, SafeDeleteError } from '../model/error.js';
import { readPackFile } from './pack-file.js';
import type { RulePack } from './pack.js';
import { validatePack } from './validate.js';

/** The packs in a file, or in the YAML and JSON files of a directory, in the order of their names. */
export async function readPacks(path: string): Promise<RulePack[]> {
  const packs: RulePack[] = [];
  const places = new Map<string, string>();
  for (const file of await filesAt(path)) {
    for (const document of await readPackFile(file)) {
      const pack = validatePack(document);
      const [here, earlier] = [document.locate(['name']), places.get(pack.name)];
      if (earlier) {
        throw new SafeDeleteError(`${here}: the pack at ${earlier} is named "${pack.name}" too`, [
          'Rename one of them.',
        ]);
      }
      places.set(pack.name, here);
      packs.push(pack);
    }
  }
  return packs;
}

/** Going on without the rules that were asked for could delete what they keep. */
export async function readSomePacks(path: string): Promise<RulePack[]> {
  const packs = await readPacks(path);
  if (packs.length > 0) return packs;
  throw new SafeDeleteError(`${path} holds no rule pack`, [
    'In a directory, packs end in .yaml, .yml or .json.',
  ]);
}

async function filesAt(path: string): Promise<string[]> {
  try {
    if (!(await stat(path)).isDirectory()) return [path];
    const names = (await readdir(path)).filter((name) => /^[^.].*\.(ya?ml|json)$/i.test(name));
    return names.sort(compareText).map((name) => join(path, name));
  } catch (error) {
    throw new SafeDeleteError(`Cannot read rules from ${path}: ${messageOf(error)}`, [
      'Give a rule pack, or a directory of them.',
    ]);
  }
}
