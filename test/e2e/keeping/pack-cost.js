import { readdirSync } from 'node:fs';
import { expect } from 'chai';
import {
  ConfigMap,
  customType,
  Deployment,
  PersistentVolumeClaim,
  Secret,
  Service,
  StatefulSet,
} from '../../support/index.js';
import { writeFiles } from '../../support/side-by-side.js';

const ReadCache = customType('store.example.com', 'Shelf');
const GENERAL = ['annotations', 'kubernetes'];

export const title = "a cluster without a pack's operator";
export const crds = [ReadCache];

export function tests(cluster) {
  const { api } = cluster;

  it('gets no request for that pack', async () => {
    const namespace = await cluster.namespace();
    const labels = { app: 'web', 'app.kubernetes.io/name': 'web', 'app.kubernetes.io/instance': 'web' };
    const shelf = await api.create(ReadCache('web', { namespace, labels, finalizers: ['example.com/tidy'] }));
    await api.createAll([
      ...[ConfigMap, Secret, Service, PersistentVolumeClaim].map((type) =>
        type('web', { labels, controller: shelf }),
      ),
      ...[Deployment, StatefulSet].map((type) =>
        type('web', { labels, controller: shelf, spec: { replicas: 0 } }),
      ),
    ]);
    const names = readdirSync(new URL('../../../plugins', import.meta.url)).map((file) => file.split('.')[0]);
    const empty = names
      .filter((name) => !GENERAL.includes(name))
      .map((name) => [`${name}.yaml`, { apiVersion: 'safe-delete.dev/v1', kind: 'RulePack', name }]);
    const switchedOff = `--rules ${writeFiles(Object.fromEntries(empty))}`;
    const requestsOf = async (args) => {
      const { stderr } = await cluster.run(`${args} --dry-run -v`, { exit: 0, env: { COLUMNS: '500' } });
      return stderr.match(/^(GET|POST) \S+/gm).sort();
    };

    for (const roots of [
      `shelf web -n ${namespace}`,
      `namespace/${namespace} crd/${ReadCache.crd.metadata.name}`,
    ]) {
      const [withPacks, without] = await Promise.all([
        requestsOf(roots),
        requestsOf(`${roots} ${switchedOff}`),
      ]);
      expect(withPacks).to.have.length.above(50).and.deep.equal(without);
    }
  });
}
