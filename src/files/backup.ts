import { SERVICE } from '../model/kinds.js';
import { kubectl } from '../model/kubectl.js';
import { appendFile, mkdir, readdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { SafeDeleteError, messageOf } from '../model/error.js';
import { CRD, type JsonObject, type KubeObject, field, isKind, objectName } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import { createUnique, makePrivateDirectory, safeName, timestamp, writePrivateFile } from './private-file.js';
import { isRemade, restorable, restoreRank } from './restorable.js';
import { yamlText } from './yaml-text.js';

export interface Backup {
  readonly directory: string;
  readonly count: number;
  /** What to tell the user, a line each. */
  readonly notes: readonly string[];
}

const BATCH = 64;
const REMADE = 'remade';
const NOT_INCLUDED = 'The data in volumes, and cloud resources, are not in the backup.';

// kubectl reads neither subdirectories nor these extensions.
const README = `This is a complete backup by kubectl safe-delete. To restore it, run here:

  kubectl create -f .

Where it has CustomResourceDefinitions, kubectl may not know their types yet.
Run the command again: what exists by then is reported and left as it is.

${NOT_INCLUDED}

*.yaml           the objects, in an order that works, without owner references
${REMADE}/          objects that the control plane makes again by itself
originals.jsonl  every object exactly as the server had it, one on each line
`;

/** Writes every member that still exists. `read` gives an object whole. */
export async function writeBackup(
  directory: string,
  plan: Plan,
  read: (object: KubeObject) => Promise<JsonObject | undefined>,
): Promise<Backup> {
  try {
    const target = await emptyDirectory(directory);
    const count = await writeMembers(target, plan, read);
    // It is written last, so a backup without it was cut short.
    await writePrivateFile(join(target, 'README.txt'), README);
    const twice = plan.members.some(({ object }) => isKind(object, CRD)) ? ' (twice, as it has CRDs)' : '';
    const notes = [
      `Backed up ${count} object${count === 1 ? '' : 's'}. To restore${twice}: ${kubectl(plan.cluster, undefined, 'create', '-f', target)}`,
      NOT_INCLUDED,
    ];
    return { directory: target, count, notes };
  } catch (error) {
    throw new SafeDeleteError(`The backup to ${directory} failed: ${messageOf(error)}`, [
      'Nothing was deleted. --backup needs a directory that you can write to, and the right to get every member.',
    ]);
  }
}

/** A run that carries on has fewer members than the first, so it must not replace the first's backup. */
async function emptyDirectory(directory: string): Promise<string> {
  await makePrivateDirectory(directory);
  if ((await readdir(directory)).length === 0) return directory;
  return createUnique(join(directory, timestamp()), '', (path) => mkdir(path, { mode: 0o700 }));
}

async function writeMembers(
  directory: string,
  plan: Plan,
  read: (object: KubeObject) => Promise<JsonObject | undefined>,
): Promise<number> {
  const uids = new Set(plan.members.map(({ object }) => object.uid));
  // Within a rank dependents come first, so that a restored owner's controller finds them and makes no others.
  const members = plan.members
    .toSorted((a, b) => restoreRank(a.object) - restoreRank(b.object) || a.wave - b.wave)
    .map(({ object }) => object);
  // Without its records, Helm would not know a release that has been restored.
  const objects = [...members, ...(plan.helm?.records ?? []).filter(({ uid }) => !uids.has(uid))];
  const digits = Math.max(3, String(objects.length).length);
  const withSelector = new Set<string>();
  let count = 0;

  for (let start = 0; start < objects.length; start += BATCH) {
    const batch = objects.slice(start, start + BATCH);
    const bodies = await Promise.all(
      batch.map((object) =>
        read(object).catch((error: unknown) => {
          throw new Error(`${objectName(object)} could not be read: ${messageOf(error)}`);
        }),
      ),
    );
    let originals = '';
    for (const [index, object] of batch.entries()) {
      const body = bodies[index];
      if (!body) continue;
      // Endpoints have no owner reference. They are made for the Service of their name, if it has a selector.
      const place = `${object.namespace}/${object.name}`;
      if (isKind(object, SERVICE) && field(body, 'spec', 'selector')) withSelector.add(place);
      const remade = isKind(object, { group: '', kind: 'Endpoints' })
        ? withSelector.has(place)
        : isRemade(object, (uid) => uids.has(uid));
      const folder = remade ? join(directory, REMADE) : directory;
      if (remade) await makePrivateDirectory(folder);

      const name = `${String(++count).padStart(digits, '0')}-${safeName(object.type.kind.toLowerCase())}-${safeName(object.name)}.yaml`;
      await writeFile(join(folder, name), await yamlText(restorable(object, body)), {
        flag: 'wx',
        mode: 0o600,
      });
      originals += `${JSON.stringify(body)}\n`;
    }
    await appendFile(join(directory, 'originals.jsonl'), originals, { mode: 0o600 });
  }
  return count;
}
