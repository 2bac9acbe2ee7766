import { once } from 'node:events';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import Ajv from 'ajv';
import { expect } from 'chai';
import { ROOT } from '../support/checkout.js';
import { startFaultProxy } from '../support/fault-proxy.js';
import { refuse } from '../support/faults.js';
import { customType, runProgram, scratchDirectory, Secret, useCluster, waitFor } from '../support/index.js';
import { HOSTILE, readSchema, UNSAFE } from '../support/schemas.js';

const text = { type: 'string' };
const struct = (properties, more) => ({ type: 'object', properties, ...more });

/** A custom type whose `spec` has these fields, by version. */
function typeWith(kind, specs) {
  const type = customType('db.example.com', kind, { versions: Object.keys(specs) });
  for (const version of type.crd.spec.versions)
    version.schema = { openAPIV3Schema: struct({ spec: struct(specs[version.name]) }) };
  return type;
}

const Database = typeWith('Database', {
  v1: {
    primary: text,
    size: { 'x-kubernetes-int-or-string': true },
    policy: { ...text, enum: ['Delete', 'Retain'] },
    pools: { type: 'object', additionalProperties: struct({ secretName: text }) },
    users: { type: 'array', items: struct({ secretRef: struct({ name: text }) }) },
    config: struct({ engine: text }, { 'x-kubernetes-preserve-unknown-fields': true }),
  },
  v1beta1: { master: text },
});
const Backup = typeWith('Backup', { v1: { database: text } });

const EXAMPLE = join(ROOT, 'examples/database-plugin');
const TUTORIAL = readFileSync(join(EXAMPLE, 'rules/database.yaml'), 'utf8');
const HEAD = 'apiVersion: safe-delete.dev/v1\nkind: RulePack\nname: mine\nrules:\n';

/** One rule on each line, the first on line 5. */
const packOf = (...rules) =>
  HEAD + rules.map((rule, index) => `  - { name: r${index}, because: so, ${rule} }\n`).join('');

function homeWith(pack) {
  const home = scratchDirectory('home');
  writeFileSync(join(home, 'pack.yaml'), pack);
  return home;
}

describe("a pack's author", () => {
  const cluster = useCluster({ crds: [Database, Backup] });
  const { api } = cluster;

  describe('with --check-rules', () => {
    const check = (pack, flags, options) =>
      cluster.run(`--check-rules --rules pack.yaml ${flags}`, { home: homeWith(pack), ...options });

    before(() =>
      waitFor(async () => {
        const { stdout } = await cluster
          .kubectl('get --raw /openapi/v3/apis/db.example.com/v1')
          .catch(() => ({}));
        return ['Database', 'Backup'].every((kind) => stdout?.includes(`v1.${kind}"`));
      }, 'the schemas to be published'),
    );

    it('gets the line of each mistake and what was meant, and nothing is written', async () => {
      const proxy = await startFaultProxy(cluster);
      const database = 'for: { kind: Database.db.example.com }';
      const pack = packOf(
        'for: { kind: Database }, keep: true',
        'for: { kind: Bakcup.db.example.com }, keep: true',
        'for: { kind: Deployment.batch }, keep: true',
        `${database}, member: { objects: { kind: Backup.db.example.com, backRef: spec.databse } }`,
        `${database}, member: { objects: { kind: Secret, name: '{spec.users.secretRef.nmae}' } }`,
        'for: { kind: Database.db.example.com, fields: { spec.policy: retain } }, keep: true',
        'for: { kind: Pod, fields: { spec.volumes.persistentVolumeClaim.claim: x } }, keep: true',
        'for: { kind: PersistentVolume, namespace: shop }, keep: true',
        `${database}, block: { by: { kind: Event, name: '{name}' } }`,
      );
      const { stdout } = await check(pack, `--kubeconfig ${proxy.kubeconfig}`, { exit: 1 });

      const errors = [
        ...stdout.matchAll(/^pack\.yaml:(\d+):\d+: error: (.*?)\.(?: Did you mean (.*)\?)?$/gm),
      ];
      expect(errors.map(([, line, message, meant]) => `${line} ${meant ?? message}`)).to.deep.equal([
        '5 Database.db.example.com',
        '6 Backup.db.example.com',
        '7 Deployment.apps',
        '8 spec.database',
        '9 spec.users.secretRef.name',
        '10 Retain',
        '11 spec.volumes.persistentVolumeClaim.claimName',
        '12 this never matches: PersistentVolume is cluster-scoped, and is in no namespace',
        '13 no Event is ever found: the kind is never scanned',
      ]);
      expect(
        proxy.requests
          .map(({ method, url }) => `${method} ${url.pathname}`)
          .filter((line) => !/^GET \/(apis?$|openapi\/v3)/.test(line)),
      ).to.deep.equal([]);
    });

    it('gets only notes for what may be right elsewhere, and hears what was not checked', async () => {
      const withFields = (fields) =>
        `for: { kind: Database.db.example.com, fields: { ${fields} } }, keep: true`;
      const pack = packOf(
        withFields("'spec.pools[*].secretName': a, spec.size: 1Gi, spec.config.cache.mode: lru"),
        withFields('metadata.generateName: db-, metadata.labels.app: db'),
        withFields('spec.master: a'),
        'for: { kind: Widget.other.example.org, fields: { spec.anything: a } }, keep: true',
      );
      const { json } = await check(pack, '-o json', { exit: 0 });

      const ajv = new Ajv();
      const closed = (_, value) =>
        value?.type === 'object' ? { ...value, additionalProperties: false } : value;
      expect(ajv.validate(readSchema('rule-check', closed), json), ajv.errorsText()).to.equal(true);
      expect(json.findings.map(({ severity, line }) => `${severity} ${line}`)).to.deep.equal([
        'note 7',
        'note 8',
      ]);
      expect(json.findings[0].message).to.include('only at v1beta1');
      expect(json.findings[1].message).to.include('Widget.other.example.org is not installed');
      expect(json.unchecked.flatMap(({ items }) => items)).to.have.members([
        'spec.config.cache.mode of Database.db.example.com',
        'spec.anything of Widget.other.example.org',
      ]);
    });

    it('finds no error in the built-in packs', async () => {
      const { code, stdout } = await cluster.run(['--check-rules', '--rules', join(ROOT, 'plugins')]);
      // While they were alpha, a Pod named its resource claims in other fields.
      const hadOtherFields = (await cluster.api.minorVersion()) < 31;
      const errors = stdout.split('\n').filter((line) => line.includes(': error: '));
      expect(errors.filter((line) => !(hadOtherFields && line.includes('resourceClaims')))).to.deep.equal([]);
      expect(code).to.equal(hadOtherFields ? 1 : 0);
      expect(stdout).to.match(/[1-9]\d* fields against the cluster/);
    });

    it('has the packs of the configuration directory and of npm plugins checked', async () => {
      const home = scratchDirectory('home');
      const configuration = join(home, '.config/kubectl-safe-delete');
      const plugin = join(configuration, 'node_modules/safe-delete-plugin-database');
      cpSync(EXAMPLE, plugin, { recursive: true });
      writeFileSync(join(plugin, 'rules/database.yaml'), TUTORIAL.replace('spec.primary', 'spec.primry'));
      writeFileSync(
        join(configuration, 'package.json'),
        '{"dependencies":{"safe-delete-plugin-database":"1"}}',
      );
      mkdirSync(join(configuration, 'rules'));
      writeFileSync(join(configuration, 'rules/mine.yaml'), packOf('for: { kind: Secrets }, keep: true'));

      const { stdout } = await cluster.run('--check-rules', { home, exit: 1 });
      expect(stdout).to.match(/rules\/database\.yaml:\d+:\d+: error: .* Did you mean spec\.primary\?/);
      expect(stdout).to.match(/rules\/mine\.yaml:5:\d+: error: .* Did you mean Secret\?/);
    });

    it('still has kinds checked where the schemas may not be read', async () => {
      const proxy = await startFaultProxy(cluster);
      proxy.inject(({ url }) => url.pathname.startsWith('/openapi'), refuse(403, 'Forbidden'), Infinity);
      const { stdout } = await check(TUTORIAL, `--kubeconfig ${proxy.kubeconfig}`, { exit: 0 });
      expect(stdout).to.match(
        /3 kinds and 0 fields[^]*schema could not be read: Forbidden[^]*spec\.database/,
      );
    });
  });

  describe('with --trace-rules', () => {
    let namespace;
    before(async () => {
      namespace = await cluster.namespace();
      const backup = (name, database, more) => Backup(name, { namespace, spec: { database }, ...more });
      await api.createAll([
        Database('orders', { namespace }),
        backup('monday', 'orders'),
        backup('audit', 'orders', { labels: { 'db.example.com/legal-hold': 'true' } }),
        backup('forged', HOSTILE),
        ...Array.from({ length: 12 }, (_, index) => backup(`billing-${index}`, 'billing')),
        backup('tuesday', 'Orders'),
        Secret('orders-password', { namespace, stringData: { password: 'hunter2' } }),
      ]);
    });

    it('sees what each rule matched and why others failed, with the same plan and the same requests', async () => {
      const pack = TUTORIAL.replace(
        '\nfinalizers:',
        `  - { name: peek, because: so, for: { kind: Secret, fields: { data.password: x } }, block: {} }
  - { name: typo, because: so, for: *database, member: { objects: { kind: Bakup.db.example.com, name: x } } }
finalizers:`,
      );
      const run = async (flag) => {
        const proxy = await startFaultProxy(cluster);
        const flags = `--dry-run -o json --rules pack.yaml --kubeconfig ${proxy.kubeconfig} ${flag}`;
        const result = await cluster.run(`database orders -n ${namespace} ${flags}`, {
          home: homeWith(pack),
          exit: 0,
        });
        return { ...result, urls: [...new Set(proxy.requests.map(({ url }) => url.href))].sort() };
      };
      const [plain, traced] = [await run(''), await run('--trace-rules')];

      expect(traced.json.objects).to.deep.equal(plain.json.objects);
      expect(traced.urls).to.deep.equal(plain.urls);
      expect(plain.stderr).to.not.include('Trace');
      expect(traced.stderr).to.include(`  database/backups (member, pack.yaml:5)
    for: Database/orders
      objects: Backup/audit (kept), Backup/monday
        not Backup/tuesday: spec.database is "Orders", expected "orders" from {name}
`);
      for (const line of [
        'first: Backup/monday\n',
        '… and 9 more that came no nearer',
        'not for Backup/monday: labels[db.example.com/legal-hold] is missing, expected "true"',
        'objects: nothing, since the cluster serves no Bakup.db.example.com',
        "data.password is a Secret's data, which is never read",
      ])
        expect(traced.stderr).to.include(line);
      expect(traced.output).to.not.include('hunter2').and.not.include(btoa('hunter2'));
      expect(traced.stderr)
        .to.match(/\d+ built-in rules had no effect/)
        .and.not.include('Trace of the built-in');
    });

    it('gets the trace before a run, with text from the cluster as text', async () => {
      const pack = packOf('for: { kind: Backup.db.example.com, fields: { spec.database: x } }, keep: true');
      const { stderr } = await cluster.run(
        `backup forged -n ${namespace} -y --rules pack.yaml --trace-rules`,
        {
          home: homeWith(pack),
          exit: 0,
        },
      );
      expect(stderr).to.match(/not for Backup\/forged: spec\.database is "\\u001b\[2J[^]*WAVE/);
      expect(stderr).to.not.match(UNSAFE);
      expect(await api.list(Backup, { namespace })).to.have.length(15);
    });
  });
});

describe('--check-rules without a cluster', () => {
  it('checks what it can, and says what it could not', async () => {
    const home = homeWith(TUTORIAL.replace('kind: Backup.db.example.com', 'kind: Backup'));
    const { stdout } = await runProgram('--check-rules --rules pack.yaml', { home, exit: 1 });
    expect(stdout).to.match(
      /pack\.yaml:10:9: error: Backup lacks its group.* mean Backup\.db\.example\.com\?/,
    );
    expect(stdout).to.match(/No cluster is configured[^]*Not checked[^]*spec\.primary/);
  });

  it('does not wait for a server that never answers', async () => {
    const server = createServer((socket) => socket.resume().on('error', () => {})).unref();
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const flags = `--server=https://127.0.0.1:${server.address().port} --token=x`;
    const { stdout } = await runProgram(`--check-rules --rules pack.yaml ${flags}`, {
      home: homeWith(TUTORIAL),
      exit: 0,
    });
    server.close();
    expect(stdout).to.include('did not answer in 5s').and.include('No errors, as far as');
  });

  it('does not pass over a context that the kubeconfig lacks', async () => {
    const { stderr } = await runProgram('--check-rules --rules pack.yaml --context prod', {
      home: homeWith(TUTORIAL),
      exit: 1,
    });
    expect(stderr).to.include('no context named "prod"');
  });

  it('says how to name a pack where there is none', async () => {
    expect((await runProgram('--check-rules', { exit: 1 })).stderr).to.include('--rules FILE');
  });
});
