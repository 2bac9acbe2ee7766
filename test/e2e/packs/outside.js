// The control plane stands in for the workload cluster too.
import { readFileSync } from 'node:fs';
import { expect } from 'chai';
import {
  ConfigMap,
  ControllerRevision,
  PersistentVolume,
  PersistentVolumeClaim,
  Pod,
  Secret,
  Service,
  StatefulSet,
  waitFor,
} from '../../support/index.js';
import { hazardsIn, said } from './checks.js';
import { Cluster } from './cluster-api-scene.js';

const CLEANUP = 'service.kubernetes.io/load-balancer-cleanup';
const DRIVER = 'disks.example.com';

export const title = 'what lies outside the cluster';
export const crds = [];

export function tests(cluster) {
  const { api } = cluster;

  async function loadBalancer(name, options) {
    const service = await api.create(Service(name, { ...options, spec: { type: 'LoadBalancer' } }));
    return api.patch(service, { status: { loadBalancer: { ingress: [{ ip: '203.0.113.7' }] } } }, 'status');
  }

  it('lists what a workload cluster would leave, and never takes what it cannot read for nothing', async () => {
    const namespace = await cluster.namespace();
    const create = async (name, user) => {
      await api.create(Cluster(name, { namespace }));
      if (!user) return;
      const server = {
        server: cluster.server,
        'certificate-authority-data': readFileSync(cluster.caFile, 'base64'),
      };
      const value = JSON.stringify({
        'current-context': name,
        contexts: [{ name, context: { cluster: name, user: name } }],
        clusters: [{ name, cluster: server }],
        users: [{ name, user }],
      });
      await api.create(Secret(`${name}-kubeconfig`, { namespace, stringData: { value } }));
    };
    const run = (words, exit) =>
      cluster.run(`clusters.cluster.x-k8s.io ${words} -n ${namespace} -o json`, { exit });
    const check = '--check-workload-cluster';
    await Promise.all([
      create('prod', { token: cluster.tokens.operator }),
      create('denied', { token: cluster.tokens.limited }),
      create('bare'),
      create('unchecked'),
    ]);
    const unclaimed = { persistentVolumeReclaimPolicy: 'Delete', storageClassName: 'unclaimed' };
    const made = [
      await loadBalancer('shop', { namespace }),
      await api.create(PersistentVolume('orders', { spec: unclaimed })),
    ];

    const [unchecked, found, blind] = await Promise.all([
      run('unchecked -y --strict', 0),
      run(`prod -y -v ${check}`, 3),
      // The user's own token would be allowed to list.
      run(`denied bare -y ${check} --token ${cluster.tokens.admin}`, 3),
    ]);

    expect(unchecked.json.warnings.join()).to.include('inside Cluster/unchecked may stay in the cloud');
    expect(hazardsIn(found.json, 'in-use')[0]).to.match(
      /^Cluster\/prod would leave 1 load balancer and \d+ volume/,
    );
    expect(found.json.warnings).to.include.members([
      `In Cluster/prod: the load balancer of Service ${namespace}/shop (203.0.113.7)`,
      'In Cluster/prod: volume orders (1Gi, orders)',
    ]);
    expect(found.json.warnings.join()).to.not.include('may stay');
    expect(found.output).to.include('GET /api/v1/services 200').and.not.include(cluster.tokens.operator);
    expect(blind.json.hazards.map(({ message }) => message).join('\n'))
      .to.include('Cluster/bare could not be read: there is no Secret/bare-kubeconfig')
      .and.include("Cluster/denied could not be read: the kubeconfig's user may not list");

    const { json } = await run(`prod denied bare -y --allow=in-use,blind-spots ${check}`, 0);
    expect(hazardsIn(json, 'in-use').join()).to.include('Cluster/prod would leave');
    expect(await api.remaining(made)).to.have.length(2);
    await Promise.all(made.map((object) => api.delete(object)));
  });

  it('says that a load balancer goes, and afterwards which volumes went', async () => {
    const namespace = await cluster.namespace();
    const root = await api.create(ConfigMap('app', { namespace }));
    const service = await loadBalancer('web', { controller: root, finalizers: [CLEANUP] });
    await cluster.finalizer(Service, CLEANUP, { namespace });
    const bind = async (name, { annotations, ...source }) => {
      const spec = { persistentVolumeReclaimPolicy: 'Delete', claimRef: { namespace, name }, ...source };
      await api.create(PersistentVolume(name, { annotations, spec }));
      const claim = await api.create(
        PersistentVolumeClaim(name, { controller: root, spec: { volumeName: name } }),
      );
      await api.until(claim, ({ status }) => status.phase === 'Bound');
    };
    // The controller manager has nothing that can delete an NFS volume, and fails it.
    await Promise.all([
      bind('provisioned', { annotations: { 'pv.kubernetes.io/provisioned-by': DRIVER } }),
      bind('static', { csi: undefined, nfs: { server: 'nfs.invalid', path: '/' } }),
    ]);
    await cluster.operator(PersistentVolume, async (volume) => {
      if (volume.metadata.name !== 'provisioned' || volume.status.phase !== 'Released') return;
      await new Promise((resolve) => setTimeout(resolve, 1000));
      await api.delete(volume);
    });

    const { json } = await cluster.run(`configmap app -n ${namespace} -y --allow=data-loss -o json`, {
      exit: 0,
    });

    expect(json.hazards.map(({ uid }) => uid)).to.not.include(service.metadata.uid);
    expect(json.warnings.join()).to.include('203.0.113.7');
    const volumes = Object.fromEntries(json.volumes.map((volume) => [volume.name, volume]));
    expect(volumes.provisioned.outcome).to.equal('gone');
    expect(await api.exists(PersistentVolume('provisioned'))).to.equal(false);
    expect(volumes.static.outcome).to.equal('remains');
    expect(volumes.static.detail).to.include('Failed');
    await api.delete(PersistentVolume('static'));
  });

  it('finds the claims of a StatefulSet that is gone, and keeps them', async () => {
    const namespace = await cluster.namespace();
    const volumeClaimTemplates = [{ metadata: { name: 'data' }, spec: PersistentVolumeClaim('data').spec }];
    const [set] = await api.createAll(
      ['db', 'my-db'].map((name) => StatefulSet(name, { namespace, spec: { volumeClaimTemplates } })),
    );
    const claims = await Promise.all(
      ['data-db-0', 'data-my-db-0'].map((name) => api.until(PersistentVolumeClaim(name, { namespace }))),
    );
    await api.delete(set);
    const labelSelector = 'app=db';
    for (const type of [Pod, ControllerRevision])
      await waitFor(
        async () => (await api.list(type, { namespace, labelSelector })).length === 0,
        'the collector',
      );

    const [missing, { json }] = await Promise.all([
      cluster.run(`statefulset db -n ${namespace} -y`, { exit: 1 }),
      cluster.run(`statefulset db -n ${namespace} -y --leftovers -o json`, { exit: 0 }),
    ]);

    expect(said(missing)).to.include('There are leftovers: PersistentVolumeClaim/data-db-0. They are kept');
    expect(json.objects.map(({ name, outcome }) => `${name} ${outcome}`)).to.deep.equal(['data-db-0 kept']);
    expect(json.warnings.join())
      .to.include('kubectl safe-delete pvc data-db-0 -n')
      .and.not.include('nothing');
    expect(await api.remaining(claims)).to.have.length(2);
  });
}
