import { expect } from 'chai';
import { findHelms, hookJob, writeChart } from '../../support/helm.js';
import { concurrently, ConfigMap, Deployment, Job, scratchDirectory, Secret } from '../../support/index.js';
import { sceneOf } from './scene.js';

export const title = 'a Helm release';

const chartWith = (version) => writeChart([ConfigMap('settings', { data: { version } }), Deployment('web')]);

export function tests(cluster) {
  const { api } = cluster;
  const { backUp, restore } = sceneOf(cluster);
  let helm;
  before(async () => (helm = await findHelms(cluster)));

  async function uninstalled(major, flags = '') {
    const namespace = await cluster.namespace();
    for (const version of ['1', '2'])
      await helm[major](`upgrade --install shop ${chartWith(version)} -n ${namespace}`);
    return { namespace, directory: await backUp(`--helm shop -n ${namespace} ${flags}`) };
  }
  const statuses = async (namespace) =>
    (await helm[4](`history shop -n ${namespace} -o json`)).json.map(({ status }) => status);

  it('comes back with its records, and helm upgrade works on it', async () => {
    const variants = { 'Helm 3': [3], 'Helm 4': [4], '--keep-history': [4, '--keep-history'] };
    await concurrently(variants, async ([major, flags]) => {
      const { namespace, directory } = await uninstalled(major, flags);
      await restore(directory);
      expect(await statuses(namespace)).to.deep.equal(['superseded', 'deployed']);
      await helm[major](`upgrade shop ${chartWith('3')} -n ${namespace}`);
      expect((await api.get(ConfigMap('settings', { namespace }))).data).to.deep.equal({ version: '3' });
    });
  });

  it('is not restored while a delete hook of the uninstall is still at work', async () => {
    const namespace = await cluster.namespace();
    await helm[4](
      `install shop ${writeChart([ConfigMap('settings'), hookJob('drop', 'pre-delete')])} -n ${namespace}`,
    );
    const directory = scratchDirectory('backup');
    const run = cluster.start(`--helm shop -n ${namespace} --yes --backup ${directory}`);
    const job = await run.until(() => api.get(Job('drop', { namespace })));
    run.kill('SIGINT');
    await run.done;

    const { refusals } = await restore(directory, '--skip-refused', { exit: 3 });
    expect(refusals.map(({ code }) => code)).to.deep.equal(['helm-hook']);
    await api.delete(job);
    expect((await restore(directory)).losses.join()).to.include('delete hooks of release shop did: Job/drop');
    expect(await statuses(namespace)).to.deep.equal(['deployed']);
  });

  it('puts no old record among those of a new install', async () => {
    const { namespace, directory } = await uninstalled(4);
    await helm[4](`install shop ${chartWith('9')} -n ${namespace}`);
    const { of, differences } = await restore(directory, '', { exit: 4 });
    expect(differences.map(({ name }) => name)).to.include.members([
      'settings',
      'sh.helm.release.v1.shop.v2',
    ]);
    expect(of(Secret('sh.helm.release.v1.shop.v2')).reason).to.equal('the release has been installed again');
    expect(await statuses(namespace)).to.deep.equal(['deployed']);
  });
}
