import { expect } from 'chai';
import { validatePack } from '../../../../src/rules/validate.ts';
import { builtInRules } from '../../../support/built-in-packs.js';
import { names, object } from '../world.js';
import { loadPack } from './one-pack.js';

const CLEANUP = 'service.kubernetes.io/load-balancer-cleanup';
const at = (...ingress) => ({ status: { loadBalancer: { ingress } } });

describe('a load balancer', () => {
  const ask = loadPack('kubernetes');
  const root = object('App.example.com', 'a/root');
  const service = (more) => object('Service', 'a/web', { spec: { type: 'LoadBalancer' }, ...more });
  const ingress = (path, more) => object('Ingress.networking.k8s.io', path, more);
  const said = (...members) => ask(members).losses.map(({ because }) => because);

  it('is said once, with the address that it has', () => {
    const cases = [
      [at({ ip: '203.0.113.7' }), 'the address 203.0.113.7 stops'],
      [at({ hostname: 'lb.example.com' }), 'lb.example.com stops'],
      [at({ ip: '203.0.113.7', hostname: 'lb.example.com' }), 'the address 203.0.113.7 stops'],
      [{}, 'shows no address'],
    ];
    for (const [status, text] of cases) {
      for (const losses of [
        said(service(status)),
        said(service({ finalizers: [CLEANUP], ...status })),
        said(root, service({ finalizers: [CLEANUP], ...status })),
        said(root, ingress('a/web', { finalizers: ['networking.gke.io/ingress-finalizer-V2'], ...status })),
      ]) {
        expect(losses).to.have.length(1);
        expect(losses[0]).to.include(text);
      }
    }
  });

  it("is known by MetalLB's annotation", () => {
    const annotations = { 'metallb.universe.tf/ip-allocated-from-pool': 'lan' };
    expect(said(root, service({ annotations, ...at({ ip: '192.0.2.1' }) }))).to.have.length(1);
  });

  it('is not said, and nothing is read, for other Services and Ingresses', () => {
    const plain = object('Service', 'a/plain', { spec: { type: 'ClusterIP' } });
    const { losses, asked } = ask([root, plain, ingress('a/proxied', at({ ip: '192.0.2.1' }))]);
    expect(losses).to.deep.equal([]);
    expect(asked.bodies).to.deep.equal([]);
    expect(said(plain)).to.deep.equal([]);
  });

  it('of a group goes only with the last Ingress of that group', () => {
    const of = (group, path) =>
      ingress(path, {
        finalizers: [`group.ingress.k8s.aws/${group}`],
        annotations: { 'alb.ingress.kubernetes.io/group.name': group },
      });
    expect(names(ask([of('shop', 'a/one')], [of('blog', 'b/two')]).losses)).to.deep.equal(['one']);
    expect(ask([of('shop', 'a/one')], [of('shop', 'b/two')]).losses).to.deep.equal([]);
  });
});

describe('what Cluster API has outside the cluster', () => {
  const provided = (kind, name, more) =>
    object(`${kind}.infrastructure.cluster.x-k8s.io`, `a/${name}`, {
      finalizers: [`${kind.toLowerCase()}.infrastructure.cluster.x-k8s.io`],
      ...more,
    });

  it('is destroyed with the objects that its provider finalizes', () => {
    const { losses } = loadPack('cluster-api')([
      provided('DockerCluster', 'network'),
      provided('DockerMachine', 'machine'),
      provided('DockerMachinePool', 'pool'),
      provided('DockerMachineTemplate', 'template'),
      provided('DockerMachine', 'not-begun', { finalizers: [] }),
      provided('DockerCluster', 'external', { annotations: { 'cluster.x-k8s.io/managed-by': '' } }),
    ]);
    expect(names(losses)).to.deep.equal(['machine', 'network', 'pool']);
  });

  it("is reached through a Cluster's Secret, and not through that of a namesake kind", () => {
    const { kubeconfigOf } = builtInRules();
    const secret = kubeconfigOf(object('Cluster.cluster.x-k8s.io', 'a/prod'));
    expect(secret).to.deep.equal({ name: 'prod-kubeconfig', key: 'value' });
    expect(kubeconfigOf(object('Cluster.postgresql.cnpg.io', 'a/prod'))).to.equal(undefined);
  });

  it('needs a Secret whose name follows from the metadata', () => {
    for (const secret of ['*-kubeconfig', '{spec.secret}']) {
      const workloadClusters = [{ kind: 'Site.example.com', secret, key: 'config' }];
      const value = { apiVersion: 'safe-delete.dev/v1', kind: 'RulePack', name: 'test', workloadClusters };
      expect(() => validatePack({ value, locate: () => 'test' })).to.throw();
    }
  });
});
