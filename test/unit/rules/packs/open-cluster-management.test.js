import { expect } from 'chai';
import { names, object } from '../world.js';
import { loadPack } from './one-pack.js';

const ask = loadPack('open-cluster-management');

describe('the pack open-cluster-management', () => {
  const cluster = object('ManagedCluster.cluster.open-cluster-management.io', 'edge');
  const labels = { 'open-cluster-management.io/cluster-name': 'edge' };
  const space = object('Namespace', 'edge', { labels });
  const deployment = (more) => object('ClusterDeployment.hive.openshift.io', 'edge/edge', more);
  const WORK = 'ManifestWork.work.open-cluster-management.io';
  const withPriority = (kind, name, priority) =>
    object(kind, `edge/${name}`, {
      annotations: priority ? { 'open-cluster-management.io/cleanup-priority': priority } : {},
    });

  for (const kind of [WORK, 'ManagedClusterAddOn.addon.open-cluster-management.io']) {
    it(`counts a missing, unreadable or out-of-range cleanup priority as 0, on a ${kind.split('.')[0]}`, () => {
      const zero = [undefined, '0', '-5', '101', 'high'].map((value) =>
        withPriority(kind, `is-${value}`, value),
      );
      const ranked = ['1', '+5', '010', '100'].map((value) => withPriority(kind, `rank-${value}`, value));
      const { waitsFor } = ask([cluster, ...zero, ...ranked]);

      expect(zero.flatMap(waitsFor)).to.deep.equal([]);
      for (const [index, each] of ranked.entries())
        expect(waitsFor(each)).to.include.members(names(index === 0 ? zero : [ranked[index - 1]]));
    });
  }

  it("takes the agent's own works last, whatever their priority", () => {
    const app = withPriority(WORK, 'app', '100');
    const agent = withPriority(WORK, 'edge-klusterlet');
    const definitions = withPriority(WORK, 'edge-klusterlet-crds', '50');

    expect([app, agent, definitions].map(ask([cluster, app, agent, definitions]).waitsFor)).to.deep.equal([
      [],
      ['app'],
      ['app', 'edge-klusterlet'],
    ]);
  });

  it('says why a Namespace stays', () => {
    const why = (...others) => ask([cluster], others).remnants.map(({ rule }) => rule);
    const annotations = { 'open-cluster-management.io/retain-namespace': '' };

    expect(why(space)).to.deep.equal([]);
    expect(why(object('Namespace', 'edge'))).to.deep.equal(['namespace-unlabelled']);
    expect(why(object('Namespace', 'edge', { labels, annotations }))).to.deep.equal(['namespace-retained']);
    expect(why(space, deployment())).to.include('namespace-holds-cluster');
    expect(why(space, object('Pod', 'edge/web'))).to.include('namespace-holds-pods');
    expect(
      why(space, object('Host.example.com', 'edge/one', { finalizers: ['example.com/wipe'] })),
    ).to.deep.equal(['namespace-holds-others']);
  });

  it('keeps a Namespace in use unless it is a root or was deployed by what goes', () => {
    const application = object('Application.example.com', 'gitops/sites');

    expect(ask([cluster, space], [deployment()]).kept).to.deep.equal([space]);
    expect(ask([cluster, space]).kept).to.deep.equal([]);
    expect(ask([space, cluster], [deployment()]).kept).to.deep.equal([]);
    expect(ask([{ ...cluster, gone: true }, space], [deployment()]).kept).to.deep.equal([space]);
    expect(ask([application, cluster, space], [deployment()]).kept).to.deep.equal([space]);
    const deployed = {
      ...space,
      annotations: { 'argocd.argoproj.io/tracking-id': 'sites:/Namespace:/edge' },
    };
    expect(ask([application, cluster, deployed], [deployment()]).kept).to.deep.equal([]);
  });

  it('says that a ClusterDeployment takes the real cluster with it, unless that is preserved', () => {
    const finalizers = ['hive.openshift.io/deprovision'];

    expect(ask([deployment({ finalizers })]).losses[0].fix).to.include(
      `-p '{"spec":{"preserveOnDelete":true}}'`,
    );
    expect(ask([deployment({ finalizers, spec: { preserveOnDelete: true } })]).losses).to.deep.equal([]);
  });

  it('reads nothing for a Namespace on a cluster that is no hub', () => {
    expect(
      ask([object('Deployment.apps', 'a/web'), object('Namespace', 'edge')], [object('Pod', 'edge/web')])
        .asked,
    ).to.deep.equal({
      lists: [],
      bodies: [],
    });
  });
});
