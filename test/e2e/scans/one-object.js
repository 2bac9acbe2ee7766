import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { admissionIn, ruleFor } from '../../support/admission.js';
import { startFaultProxy } from '../../support/fault-proxy.js';
import * as faults from '../../support/faults.js';
import { ConfigMap, customType, scratchDirectory, Secret, Service, waitFor } from '../../support/index.js';

const SLOW_CLOCK = {
  NODE_OPTIONS: `--import=${new URL('../../support/preload/slow-clock.js', import.meta.url)}`,
};

const filesIn = (directory) =>
  readdirSync(directory, { recursive: true })
    .map((path) => join(directory, path))
    .filter((path) => statSync(path).isFile());

export function tests(cluster) {
  const { api } = cluster;

  /** Its runs share a proxy and a home, and so a cache. Each forgets the requests of the last. */
  async function scene(options) {
    const [namespace, proxy] = await Promise.all([cluster.namespace(), startFaultProxy(cluster, options)]);
    const home = scratchDirectory('home');
    const run = (args, more) => {
      proxy.requests.length = 0;
      const { kubeconfig } = proxy;
      return cluster.run(`${args} -n ${namespace}`, { kubeconfig, home, exit: 0, env: SLOW_CLOCK, ...more });
    };
    const scans = () => proxy.matching({ verb: 'list', resource: 'podtemplates' }).length;
    return { namespace, proxy, home, run, scans, cache: join(home, '.cache/kubectl-safe-delete') };
  }
  const isSchemaList = ({ verb, resource, headers }) =>
    verb === 'list' && resource === 'customresourcedefinitions' && !headers.accept.includes('Metadata');

  it('is one scan beside discovery, one delete and one read, over either protocol', async () => {
    for (const http2 of [{}, false]) {
      const { namespace, proxy, run, scans } = await scene({ http2 });
      const one = await api.create(ConfigMap('one', { namespace }));
      await run('cm one --dry-run');
      expect(proxy.matching(isSchemaList)).to.have.length(1);
      const afterScan = faults.after(() => waitFor(scans, 'the scan'));
      proxy.inject({ verb: 'discover' }, afterScan, Infinity);

      const { output } = await run('cm one --yes');

      expect(output).to.include('verified');
      expect(await api.exists(one)).to.equal(false);
      expect(scans()).to.equal(1);
      expect(proxy.matching(isSchemaList)).to.eql([]);
      expect(proxy.matching({ name: 'one' }).map(({ verb, status }) => `${verb} ${status}`)).to.eql([
        'get 200',
        'delete 200',
        'get 404',
      ]);
      expect(proxy.matching({ verb: 'create', resource: 'events' })).to.have.length(1);
    }
  });

  it('is refused as its dry run would have been, and leaves no record', async () => {
    const { namespace, proxy, home, run } = await scene();
    const one = await api.create(ConfigMap('one', { namespace }));
    await admissionIn(cluster, namespace).webhook('guard', [ruleFor(ConfigMap, 'DELETE')], () => 'not today');
    const foreseen = await run('cm one --yes --dry-run=server -o json', { exit: 3 });

    const refused = await run('cm one --yes -o json', { exit: 3 });
    expect(proxy.matching({ verb: 'delete' }).map(({ dryRun }) => dryRun)).to.eql([false, true]);
    const atTerminal = await cluster.terminal(`cm one -n ${namespace} --yes`, { home }).done;

    expect(refused.json.refusals).to.eql(foreseen.json.refusals).and.have.length(1);
    expect(refused.stderr).to.include('not today').and.include('Nothing was changed');
    expect(atTerminal.code).to.equal(3);
    expect(filesIn(join(home, '.local/state'))).to.eql([]);
    expect(proxy.matching({ verb: 'create', resource: 'events' })).to.eql([]);
    expect((await api.get(one)).metadata.resourceVersion).to.equal(one.metadata.resourceVersion);
  });

  it('has a closing scan if the object changes under its delete', async () => {
    const { namespace, proxy, run, scans } = await scene();
    const one = await api.create(ConfigMap('one', { namespace }));
    const edit = () => api.patch(one, { metadata: { labels: { edited: 'yes' } } });
    proxy.inject({ verb: 'delete' }, faults.after(edit));

    await run('cm one --yes');

    expect(scans()).to.equal(2);
    expect(await api.exists(one)).to.equal(false);
  });

  it('finds a type that is new, and a schema that has changed, since the cache was written', async () => {
    const { namespace, run } = await scene();
    const login = await api.create(Secret('login', { namespace }));
    const plan = async () => (await run('secret login --dry-run -o json')).json;
    await plan();

    const Client = customType('cached.example.com', 'Client');
    const withSpec = (properties) => {
      const spec = { type: 'object', properties };
      const schema = { openAPIV3Schema: { type: 'object', properties: { spec } } };
      return [{ ...Client.crd.spec.versions[0], schema }];
    };
    Client.crd.spec.versions = withSpec({});
    await cluster.install([Client]);
    await api.create(Client('child', { controller: login }));
    expect((await run('secret login --dry-run -o name')).stdout).to.include(
      'client.cached.example.com/child',
    );

    await api.patch(Client.crd, { spec: { versions: withSpec({ secretName: { type: 'string' } }) } });
    const user = await api.create(Client('user', { namespace }));
    await waitFor(async () => (await api.patch(user, { spec: { secretName: 'login' } })).spec.secretName);
    expect(JSON.stringify((await plan()).impacts)).to.include('spec.secretName');
  });

  it("knows from the cache which Service a CRD uses, until the CRD's next change", async () => {
    const { namespace, proxy, run } = await scene();
    await api.create(Service('converter', { namespace }));
    const users = async () => (await run('service converter --dry-run -o json')).json.impacts;
    const Converted = customType('converted.example.com', 'Converted');
    await cluster.install([Converted]);
    expect(await users()).to.eql([]);

    const clientConfig = { service: { namespace, name: 'converter' } };
    const conversion = { strategy: 'Webhook', webhook: { clientConfig, conversionReviewVersions: ['v1'] } };
    await api.patch(Converted.crd, { spec: { conversion } });
    const found = await users();
    expect(JSON.stringify(found)).to.include(Converted.crd.metadata.name);

    expect(await users()).to.eql(found);
    expect(proxy.matching(isSchemaList)).to.eql([]);
  });

  it('keeps a private cache of no object, and does as well with one that is damaged or cannot be written', async () => {
    const { namespace, run, cache } = await scene();
    await api.create(ConfigMap('never-cached', { namespace }));
    const plan = async (more) => (await run('cm never-cached --dry-run', more)).output;
    const expected = await plan();
    const files = filesIn(cache);
    expect(files).to.have.length(3);
    for (const file of files) {
      expect(statSync(file).mode & 0o777).to.equal(0o600);
      expect(readFileSync(file, 'latin1')).to.not.include('never-cached');
    }

    const flip = (bytes) => bytes.map((byte, at) => (at === bytes.length >> 1 ? byte ^ 1 : byte));
    for (const damage of [flip, (bytes) => bytes.subarray(0, 100)]) {
      for (const file of files) writeFileSync(file, damage(readFileSync(file)));
      expect(await plan()).to.equal(expected);
    }
    const home = scratchDirectory('home');
    mkdirSync(join(home, '.cache'));
    writeFileSync(join(home, '.cache/kubectl-safe-delete'), 'not a directory');
    expect(await plan({ home })).to.equal(expected);
  });
}
