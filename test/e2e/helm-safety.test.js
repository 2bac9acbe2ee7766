import { gunzipSync, gzipSync } from 'node:zlib';
import { expect } from 'chai';
import { findHelms, phaseOf, writeChart } from '../support/helm.js';
import { ConfigMap, Secret, useCluster } from '../support/index.js';
import { DEADLINE } from '../support/outcomes.js';

describe('--helm, where a mistake would cost', () => {
  const cluster = useCluster();
  const { api } = cluster;
  let helm;

  before(async () => {
    helm = await findHelms(cluster);
    await cluster.kubelet({ phaseOf });
  });

  /** Gives the namespace, which is a new one unless it is given. */
  async function install(templates, { name = 'shop', major = 4, namespace, ...options } = {}) {
    namespace ??= await cluster.namespace();
    await helm[major](`install ${name} ${writeChart(templates)} -n ${namespace}`, options);
    return namespace;
  }

  const command = (namespace, flags = '') => `--helm shop -n ${namespace} ${DEADLINE} ${flags}`;
  const recordIn = (namespace, name = 'shop') => Secret(`sh.helm.release.v1.${name}.v1`, { namespace });
  const settingsIn = (namespace) => ConfigMap('settings', { namespace });

  async function setStatus(namespace, status) {
    const record = await api.get(recordIn(namespace));
    const release = JSON.parse(gunzipSync(Buffer.from(atob(record.data.release), 'base64')));
    release.info.status = status;
    const stringData = { release: gzipSync(JSON.stringify(release)).toString('base64') };
    await api.patch(record, { metadata: { labels: { status } }, stringData });
  }

  it('stops at a release that Helm may be working on, until that is allowed', async () => {
    const namespace = await install([ConfigMap('settings')]);
    await setStatus(namespace, 'pending-upgrade');

    const { stderr } = await cluster.run(command(namespace, '--yes'), { exit: 3 });
    expect(stderr).to.include('Release shop is pending-upgrade').and.include('--allow=in-use');
    expect(await api.exists(settingsIn(namespace))).to.equal(true);

    await cluster.run(command(namespace, '--yes --strict --allow=in-use'), { exit: 0 });
    expect(await api.remaining([settingsIn(namespace), recordIn(namespace)])).to.deep.equal([]);
  });
});
