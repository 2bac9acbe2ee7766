// Which test files a run takes, and in what order.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './set-up.js';

const e2e = (...names) => names.map((name) => join('test/e2e', `${name}.test.js`));

/** Only `--all` runs these, so that `npm test` stays under ten minutes on two cores. */
const EXTENDED = [
  // Scripted add-ons. The unit tests cover the same packs on the matcher.
  ...e2e('operator-packs', 'cloud-packs', 'platform-packs', 'storage-packs'),
  // Packaging.
  ...e2e('install', 'release', 'demo'),
  // Every kind of credential and proxy.
  ...e2e('connecting'),
  // Samples of `npm run busy`, `npm run soak` and `npm run conform`.
  ...e2e('busy'),
  join('test/soak/soak.test.js'),
  join('test/conformance/conformance.test.js'),
];

/** These start first, or one of them would run alone at the end. */
const LONGEST = [
  ...e2e(
    'interference',
    'operator-packs',
    'undo',
    'faults',
    'busy',
    'connecting',
    'install',
    'helm',
    'scans',
  ),
  join('test/sim/simulate.test.js'),
];

/** The unit tests come last: they are short, and fill the time in which the last control planes only wait. */
export function testFiles({ all }) {
  const found = readdirSync(join(ROOT, 'test'), { recursive: true })
    .filter((path) => path.endsWith('.test.js'))
    .map((path) => join('test', path));
  const isUnit = (path) => path.startsWith(join('test/unit/'));
  const ordered = new Set([...LONGEST, ...found.filter((path) => !isUnit(path)), ...found]);
  return [...ordered].filter((path) => all || !EXTENDED.includes(path));
}
