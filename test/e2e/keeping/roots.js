import { join } from 'node:path';
import { expect } from 'chai';
import { ConfigMap, customType, Namespace, Secret } from '../../support/index.js';
import { expectUnmarked } from '../../support/outcomes.js';
import { scratchDirectory } from '../../support/scratch.js';
import { entryOf, said } from '../packs/checks.js';

const Order = customType('shop.example.com', 'Order');
const annotations = { 'helm.sh/resource-policy': 'keep' };
const manifestOf = (...objects) => objects.map((object) => JSON.stringify(object)).join('\n---\n');

export const title = 'a root that is to be kept';
export const crds = [{ ...Order.crd, metadata: { ...Order.crd.metadata, annotations } }];

export function tests(cluster) {
  const { api } = cluster;

  it('is refused when --keep covers every root, whether they are named or selected', async () => {
    const namespace = await cluster.namespace();
    const root = await api.create(ConfigMap('a', { namespace, labels: { batch: 'old' } }));
    for (const roots of ['configmap a', 'configmap -l batch=old']) {
      const { output } = await cluster.run(`${roots} -n ${namespace} --keep configmap/a --yes`, { exit: 3 });
      expect(output).to.include('--keep covers every root');
    }
    await expectUnmarked(api, root);
  });

  it("stays when it comes from a chart's manifest, until --allow=kept is given", async () => {
    const namespace = await cluster.namespace();
    const [secret, ...others] = await api.createAll([
      Secret('password', { namespace, annotations }),
      ConfigMap('settings', { namespace }),
      Order('first', { namespace }),
    ]);
    const crd = await api.get(Order.crd);

    const input = manifestOf(secret, crd, ...others);
    const { json } = await cluster.run('-f - --yes -o json', { input, exit: 0 });

    expect(await api.remaining(others)).to.deep.equal([]);
    expect([await api.get(secret), await api.get(crd)]).to.deep.equal([secret, crd]);
    expect(entryOf(json, secret)).to.include({ action: 'keep' });
    expect(json.warnings.join()).to.include('Secret/password stays').and.include('--allow=kept');

    await cluster.run('-f - --yes --allow=kept', { input: manifestOf(secret), exit: 0 });
    expect(await api.exists(secret)).to.equal(false);
  });

  it('stays when it is selected, and goes when it is named', async () => {
    const namespace = await cluster.namespace();
    const secret = await api.create(Secret('password', { namespace, annotations }));

    const selected = await cluster.run(`secret --all -n ${namespace} --yes`, { exit: 0 });
    expect(said(selected)).to.include('Every root is kept');
    await cluster.run(`secret --all -n ${namespace} --yes --strict`, { exit: 3 });
    await expectUnmarked(api, secret);

    await cluster.run(`secret password -n ${namespace} --yes`, { exit: 0 });
    expect(await api.exists(secret)).to.equal(false);
  });

  it('is explained like any other once it is terminating', async () => {
    const namespace = await cluster.namespace();
    await api.delete(
      await api.create(Secret('password', { namespace, annotations, finalizers: ['example.com/x'] })),
    );

    const { json } = await cluster.run(`secret --all -n ${namespace} --explain -o json`, { exit: 0 });

    expect(json.diagnoses.map(({ finalizer }) => finalizer)).to.deep.equal(['example.com/x']);
  });

  it('refuses a manifest whose Namespace would take it', async () => {
    const namespace = await cluster.namespace();
    const secret = await api.create(Secret('password', { namespace, annotations }));

    const run = await cluster.run('-f - --yes', { input: manifestOf(Namespace(namespace), secret), exit: 3 });

    expect(said(run)).to.include('Secret/password cannot be kept').and.include('--allow=kept');
    await expectUnmarked(api, secret, await api.get(Namespace(namespace)));
  });

  it('stays under a saved plan, also where the keep came after the plan', async () => {
    const namespace = await cluster.namespace();
    const [early, late, plain] = await api.createAll([
      Secret('early', { namespace, annotations }),
      Secret('late', { namespace }),
      Secret('plain', { namespace }),
    ]);
    const file = join(scratchDirectory('plan'), 'plan.json');
    await cluster.run(`secret --all -n ${namespace} --save-plan ${file}`, { exit: 0 });
    await api.patch(late, { metadata: { annotations } });

    await cluster.run(`--plan ${file} --yes`, { exit: 0 });

    expect(await api.remaining([early, late, plain])).to.deep.equal(['Secret/early', 'Secret/late']);
  });
}
