import { expect } from 'chai';
import { ConfigMap, CustomResourceDefinition, customType, isMarked, Secret } from '../../support/index.js';
import { expectUnmarked, ruleFlag } from '../../support/outcomes.js';
import { entryOf, said } from '../packs/checks.js';

const Bucket = customType('cloud.example.com', 'Bucket');
const flagFor = (verb) =>
  ruleFlag({ name: 'it', because: 'its files go', for: { kind: 'ConfigMap', name: 'bucket' }, ...verb });

export const title = "a pack's advice";
export const crds = [Bucket];

export function tests(cluster) {
  const { api } = cluster;

  async function bucket() {
    const namespace = await cluster.namespace();
    const root = await api.create(ConfigMap('bucket', { namespace }));
    return { namespace, root, args: `configmap bucket -n ${namespace}` };
  }

  it('stops under --yes at what is destroyed, says how to spare it, and goes on once that is allowed', async () => {
    const flag = flagFor({ destroys: { fix: 'kubectl label {object} spare=yes' } });
    const { root, args } = await bucket();

    const refused = await cluster.run(`${args} ${flag} --yes`, { exit: 3 });
    expect(said(refused)).to.include('its files go').and.include('label configmaps/bucket');
    await expectUnmarked(api, root);

    const { json } = await cluster.run(`${args} ${flag} --yes --allow=data-loss -o json`, { exit: 0 });
    expect(json.hazards).to.have.length(1);
    expect(json.hazards[0]).to.include({ type: 'data-loss', uid: root.metadata.uid });
    expect(await api.exists(root)).to.equal(false);
  });

  it('asks for the name at a terminal before it destroys', async () => {
    const { root, args } = await bucket();
    const terminal = cluster.terminal(`${args} ${flagFor({ destroys: {} })}`);

    await terminal.untilOutput(/Destroys data[^]*to go on/);
    terminal.type('y\r');

    expect((await terminal.done).code).to.equal(3);
    await expectUnmarked(api, root);
  });

  it('takes a strict block for the hazard protected, and a warn block for a note', async () => {
    const { root, args } = await bucket();

    const refused = await cluster.run(`${args} ${flagFor({ block: { severity: 'strict' } })} --yes`, {
      exit: 3,
    });
    expect(said(refused)).to.include('--allow=protected');
    await expectUnmarked(api, root);
    const run = await cluster.run(`${args} ${flagFor({ block: { severity: 'warn' } })} --yes --strict`, {
      exit: 0,
    });

    expect(said(run)).to.include('Warning: ConfigMap/bucket: its files go');
  });

  it('sends no dry run of a delete that a rule refuses', async () => {
    const { args } = await bucket();
    const deletesUnder = async (severity, exit) => {
      const run = await cluster.run(`${args} ${flagFor({ block: { severity } })} --dry-run=server -v`, {
        exit,
      });
      return run.stderr.match(/^DELETE /gm)?.length ?? 0;
    };
    expect(await Promise.all([deletesUnder('warn', 0), deletesUnder('refuse', 3)])).to.deep.equal([1, 0]);
  });

  it('lists what is left behind, and protects nothing by that', async () => {
    const { namespace, root, args } = await bucket();
    const [left, owned] = await api.createAll([
      Secret('bucket-key', { namespace }),
      Secret('bucket-token', { controller: root }),
    ]);
    const flag = flagFor({ leaves: { objects: { kind: 'Secret', name: '{name}-*' } } });

    const { json } = await cluster.run(`${args} ${flag} --yes -o json`, { exit: 0 });

    expect(entryOf(json, left)).to.include({ action: 'keep' });
    expect(await api.get(left)).to.deep.equal(left);
    expect(await api.exists(owned)).to.equal(false);
  });

  it('marks a CRD first where a rule has it lead, and lets it go last', async () => {
    const namespace = await cluster.namespace();
    const finalizer = 'cloud.example.com/delete';
    const instance = await api.create(Bucket('logs', { namespace, finalizers: [finalizer] }));
    const child = await api.create(Secret('key', { controller: instance }));
    const crd = await api.get(Bucket.crd);
    const abandoned = [];
    await cluster.finalizer(Bucket, finalizer, async () => void abandoned.push(isMarked(await api.get(crd))));
    const order = await cluster.record([Secret, CustomResourceDefinition]);
    const flag = ruleFlag({
      name: 'it',
      because: 'that abandons the bucket',
      for: { kind: 'CustomResourceDefinition.apiextensions.k8s.io', name: '*.cloud.example.com' },
      delegate: { objects: { resource: '{name}' } },
    });

    await cluster.run(`crd ${crd.metadata.name} ${flag} --yes --allow=in-use`, { exit: 0 });

    expect(abandoned).to.deep.equal([true]);
    expect(await api.remaining([crd, child])).to.deep.equal([]);
    await order.sync();
    order.assertOrder([crd, 'marked'], [child, 'gone'], [crd, 'gone']);
  });
}
