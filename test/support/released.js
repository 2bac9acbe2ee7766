// What released versions stored, made ready for use. The files in test/fixtures are never changed.
import { cpSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const FIXTURES = fileURLToPath(new URL('../fixtures', import.meta.url));
const STATE = join(FIXTURES, '0.1.0-0ac1060/state');

export const readFixture = (path) => JSON.parse(readFileSync(join(FIXTURES, path), 'utf8'));

/**
 * Fills a state directory as if that release had run against `cluster` a while ago, `stopped` after `finished`.
 * Gives the paths of those two copies, and of the copy of a `stripped` object.
 */
export function installCopies(stateHome, cluster, { ageMs = 60_000 } = {}) {
  const savedAt = (index) => new Date(Date.now() - ageMs + index * 1000).toISOString();
  const install = (folder) =>
    readdirSync(join(STATE, folder))
      .sort()
      .map((name, index) => {
        const dated = name.replace(/^\d+T\d+Z/, savedAt(index).replace(/[-:]|\.\d+/g, ''));
        const path = join(stateHome, 'kubectl-safe-delete', folder, dated);
        cpSync(join(STATE, folder, name), path, { recursive: true });
        return path;
      });
  const [finished, stopped] = install('@copies/bcecfc85');
  for (const [index, copy] of [finished, stopped].entries()) {
    const path = join(copy, 'backup.info');
    writeFileSync(
      path,
      JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), ...cluster, savedAt: savedAt(index) }),
    );
  }
  return { finished, stopped, stripped: install('lab')[0] };
}
