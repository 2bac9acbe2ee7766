import { readdir, rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isExpired } from './manifest.js';
import { SafeDeleteError, messageOf } from '../model/error.js';
import { type JsonObject, type KubeObject, objectName } from '../model/object.js';
import type { ClusterInfo } from '../model/plan.js';
import {
  createUnique,
  makePrivateDirectory,
  safeName,
  stateDirectory,
  timeInName,
  timestamp,
  writePrivateFile,
} from '../files/private-file.js';
import { yamlText } from '../files/yaml-text.js';

const COPY_NAME = /^\d{8}T\d{6}Z_.+\.yaml$/;

/** Saves an object exactly as it is, before a finalizer is stripped from it, and gives the path. */
export async function saveCopy(cluster: ClusterInfo, object: KubeObject, body: JsonObject): Promise<string> {
  const directory = join(stateDirectory(), safeName(cluster.context || cluster.server));
  const parts = [timestamp(), object.type.kind.toLowerCase(), object.namespace, object.name];
  const stem = parts.flatMap((part) => (part === undefined ? [] : [safeName(part)])).join('_');
  const text = yamlText(body);
  try {
    await makePrivateDirectory(directory);
    return await createUnique(join(directory, stem), '.yaml', (path) => writePrivateFile(path, text));
  } catch (error) {
    throw new SafeDeleteError(
      `No copy of ${objectName(object)} could be saved, so nothing was stripped from it: ${messageOf(error)}`,
      ['Set XDG_STATE_HOME to a directory that you can write to.'],
    );
  }
}

/** Of every context, since one that is no longer used would keep its Secrets for good. */
export async function removeExpiredStripCopies(): Promise<void> {
  for (const context of await readdir(stateDirectory())) {
    const directory = join(stateDirectory(), context);
    const names = await readdir(directory).catch(() => []);
    const expired = names.filter((name) => COPY_NAME.test(name) && isExpired(timeInName(name)));
    await Promise.allSettled(expired.map((name) => rm(join(directory, name))));
  }
}
