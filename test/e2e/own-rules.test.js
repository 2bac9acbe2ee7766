import { execFile } from 'node:child_process';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { promisify } from 'node:util';
import { expect } from 'chai';
import { customType, Secret, scratchDirectory, useCluster } from '../support/index.js';
import { entryOf, expectOutcome, rulesFor, said } from './packs/checks.js';

const Database = customType('db.example.com', 'Database');
const Backup = customType('db.example.com', 'Backup');
const ARCHIVE = 'db.example.com/archive';
const EXAMPLE = fileURLToPath(new URL('../../examples/database-plugin', import.meta.url));
const DOCS = readFileSync(new URL('../../docs/rules.md', import.meta.url), 'utf8');
const TUTORIAL = /```yaml\n(.*?)```/s.exec(DOCS)[1];

describe("a user's own rules", () => {
  // A warm process would keep a plugin's modules.
  const cluster = useCluster({ crds: [Database, Backup], ownProcess: true });
  const { api } = cluster;
  let home, configuration, namespace, database, backup, password;

  beforeEach(async () => {
    home = scratchDirectory('home');
    configuration = join(home, '.config', 'kubectl-safe-delete');
    mkdirSync(configuration, { recursive: true });
    namespace = await cluster.namespace();
    [database, backup, password] = await api.createAll([
      Database('orders', { namespace }),
      Backup('monday', { namespace, finalizers: [ARCHIVE], spec: { database: 'orders' } }),
      Secret('orders-password', { namespace }),
    ]);
  });
  const run = (flags, exit = 0) => cluster.run(`database orders -n ${namespace} ${flags}`, { home, exit });
  const plan = async (flags = '') => (await run(`--dry-run -o json ${flags}`)).json;

  function installPlugin(hook) {
    const root = join(configuration, 'node_modules', 'safe-delete-plugin-database');
    cpSync(EXAMPLE, root, { recursive: true });
    writeFileSync(join(root, 'hook.js'), hook);
    writeFileSync(
      join(configuration, 'package.json'),
      JSON.stringify({ dependencies: { 'safe-delete-plugin-database': '1' } }),
    );
  }

  it('works as the tutorial says', async () => {
    expect(TUTORIAL).to.equal(readFileSync(join(EXAMPLE, 'rules/database.yaml'), 'utf8'));
    writeFileSync(join(home, 'database.yaml'), TUTORIAL);
    const [replica, ...untouched] = await api.createAll([
      Database('orders-eu', { namespace, spec: { primary: 'orders' } }),
      Backup('audit', {
        namespace,
        labels: { 'db.example.com/legal-hold': 'true' },
        spec: { database: 'orders' },
      }),
      Backup('billing', { namespace, spec: { database: 'billing' } }),
      Backup('unnamed', { namespace, spec: { database: '' } }),
    ]);
    await cluster.finalizer(Backup, ARCHIVE, { needs: [password] });
    const order = await cluster.record([Database, Backup, Secret], { namespace });

    expect(said(await run('-y --rules database.yaml', 3))).to.include(
      'it is the primary of Database/orders-eu',
    );
    await api.delete(replica);
    const { json } = await run('-y -o json --rules database.yaml');

    await expectOutcome(cluster, order, { gone: [database, backup, password], untouched });
    order.assertOrder([backup, 'gone'], [password, 'marked'], [database, 'gone']);
    expect(entryOf(json, backup).reasons).to.include(
      'it is a backup of Database/orders (rule database/backups)',
    );
  });

  it('reads the configuration directory, and lets --rules replace a pack by name', async () => {
    expect(entryOf(await plan(), backup)).to.equal(undefined);
    cpSync(join(EXAMPLE, 'rules'), join(configuration, 'rules'), { recursive: true });
    expect(rulesFor(await plan(), backup)).to.include('database/backups');

    mkdirSync(join(home, 'mine'));
    writeFileSync(
      join(home, 'mine/off.json'),
      JSON.stringify({ apiVersion: 'safe-delete.dev/v1', kind: 'RulePack', name: 'database' }),
    );
    expect(entryOf(await plan('--rules mine'), backup)).to.equal(undefined);
  });

  it('takes packs from a package that npm has installed', async () => {
    const flags = ['--install-links', '--offline', '--no-audit', '--no-fund', '--cache', join(home, 'npm')];
    await promisify(execFile)('npm', ['install', '--prefix', configuration, ...flags, EXAMPLE]);

    expect(rulesFor(await plan(), backup)).to.include('database/backups');
  });

  it('takes a pack that a hook builds', async () => {
    const rules = [
      { name: 'never', because: 'it is precious', for: { kind: 'Database.db.example.com' }, block: {} },
    ];
    installPlugin(
      `export default async () => (${JSON.stringify({ apiVersion: 'safe-delete.dev/v1', kind: 'RulePack', name: 'built', rules })});`,
    );

    expect(said(await run('-y', 3))).to.include('it is precious');
  });

  it('stops at a bad pack or a broken plugin, before anything is changed', async () => {
    const order = await cluster.record([Database, Backup, Secret], { namespace });
    writeFileSync(join(home, 'bad.yaml'), TUTORIAL.replace('    keep: true', '    kepe: true'));
    const line = TUTORIAL.split('\n').indexOf('    keep: true') + 1;
    expect(said(await run('-y --rules bad.yaml', 1))).to.match(
      new RegExp(`bad\\.yaml:${line}:\\d+: rules\\[3\\]\\.kepe: unknown key`),
    );

    for (const [hook, cause] of [
      ['export default () => { throw new Error("out of order"); };', 'out of order'],
      ['export const notAHook = 1;', 'returned nothing'],
      ['export default () => ({ kind: "RulePack" });', 'apiVersion: is missing'],
    ]) {
      installPlugin(hook);
      const failed = await run('-y', 1);
      expect(said(failed)).to.include('safe-delete-plugin-database').and.include(cause);
      expect(failed.stderr).to.not.match(/^\s+at /m);
    }
    await order.sync();
    expect(order.changes).to.deep.equal([]);
  });
});
