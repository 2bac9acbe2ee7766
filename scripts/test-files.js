// Which test files a run takes, and in what order.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './set-up.js';

const e2e = (...names) => names.map((name) => join('test/e2e', `${name}.test.js`));

/** These start first, or one of them would run alone at the end. */
const LONGEST = [
  ...e2e(
    'argo-cd',
    'interference',
    'operators',
    'stopping',
    'operator-packs',
    'verdict',
    'helm-safety',
    'undo',
    'faults',
    'busy',
    'connecting',
    'install',
    'helm',
    'scans',
    'leases',
    'demo',
  ),
  join('test/sim/simulate.test.js'),
];

/** The unit tests come last: they are short, and fill the time in which the last control planes only wait. */
export function testFiles() {
  const found = readdirSync(join(ROOT, 'test'), { recursive: true })
    .filter((path) => path.endsWith('.test.js'))
    .map((path) => join('test', path));
  const isUnit = (path) => path.startsWith(join('test/unit/'));
  return [...new Set([...LONGEST, ...found.filter((path) => !isUnit(path)), ...found])];
}
