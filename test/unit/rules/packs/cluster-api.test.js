import { expect } from 'chai';
import { builtInRules } from '../../../support/built-in-packs.js';
import { blocksIn, membership, names, object, world } from '../world.js';

const core = (kind, name, more) => object(`${kind}.cluster.x-k8s.io`, `a/${name}`, more);
const provided = (kind, name, more) => core(`${kind}.infrastructure`, name, more);
const labels = { 'cluster.x-k8s.io/cluster-name': 'prod' };

describe('the packs for Cluster API and IBM Power VS', () => {
  const rules = builtInRules();

  /** The first member is the root. Blocks and keeps are given by the names of their rules. */
  function ask(members, others = []) {
    const { matcher } = world(rules, [...members, ...others]);
    const all = membership(members);
    const [effects, advice] = [matcher.effects(all), matcher.advice(all)];
    return {
      orders: effects.orders,
      blocks: [...blocksIn(effects), ...advice.blocks].map(({ rule }) => rule),
      keeps: members.flatMap((member) => matcher.keeps(member, all)).map(({ rule }) => rule),
      destroyed: names(advice.losses),
      left: names(advice.remnants),
    };
  }

  describe('a ClusterClass', () => {
    const ref = {
      apiVersion: 'infrastructure.cluster.x-k8s.io/v1',
      kind: 'DockerMachineTemplate',
      name: 't',
    };
    const workers = (key) => ({
      [`${key} in v1beta1`]: { workers: { [key]: [{ class: 'c', template: { infrastructure: { ref } } }] } },
      [`${key} in v1beta2`]: { workers: { [key]: [{ class: 'c', infrastructure: { templateRef: ref } }] } },
    });
    const specs = {
      'the control plane in v1beta1': { controlPlane: { machineInfrastructure: { ref } } },
      'the control plane in v1beta2': { controlPlane: { machineInfrastructure: { templateRef: ref } } },
      ...workers('machineDeployments'),
      ...workers('machinePools'),
    };

    for (const [place, spec] of Object.entries(specs)) {
      it(`keeps the template of ${place}, unless that is a root`, () => {
        const [template, other] = ['t', 'other'].map((name) => provided('DockerMachineTemplate', name));
        const [cluster, clusterClass] = [core('Cluster', 'prod'), core('ClusterClass', 'class', { spec })];

        expect(ask([cluster, template], [clusterClass]).keeps).to.deep.equal(['template-in-use']);
        expect(ask([cluster, other], [clusterClass]).keeps).to.deep.equal([]);
        expect(ask([template], [clusterClass]).keeps).to.deep.equal([]);
      });
    }

    it('is kept where it is only reached', () => {
      const clusterClass = core('ClusterClass', 'class');
      expect(ask([core('Cluster', 'prod'), clusterClass]).keeps).to.deep.equal(['shared']);
      expect(ask([clusterClass]).keeps).to.deep.equal([]);
    });

    it('goes after the Clusters that use it, in any namespace', () => {
      const classes = ['a/near', 'b/far'].map((path) => object('ClusterClass.cluster.x-k8s.io', path));
      const after = (topology) =>
        ask([core('Cluster', 'prod', { spec: { topology } }), ...classes]).orders.flatMap(({ then }) =>
          names(then),
        );

      expect(after({ class: 'near' })).to.deep.equal(['near']);
      expect(after({ classRef: { name: 'near' } })).to.deep.equal(['near']);
      expect(after({ class: 'far', classNamespace: 'b' })).to.deep.equal(['far']);
      expect(after({ classRef: { name: 'far', namespace: 'b' } })).to.deep.equal(['far']);
    });
  });

  describe('a Machine', () => {
    const finalizers = ['machine.cluster.x-k8s.io'];

    it('cannot be kept from a MachineSet whose finalizer deletes it', () => {
      const blocks = (finalizers) => {
        const set = core('MachineSet', 'set', { finalizers });
        return ask([set], [core('Machine', 'm', { owners: [set] })]).blocks;
      };
      expect(blocks(['cluster.x-k8s.io/machineset'])).to.deep.equal(['cannot-keep-machines']);
      expect(blocks([])).to.deep.equal([]);
    });

    it('cannot go without its virtual machine, nor a MachinePool without its own', () => {
      const infrastructureRef = {
        apiGroup: 'infrastructure.cluster.x-k8s.io',
        kind: 'DockerMachine',
        name: 'vm',
      };
      const machine = core('Machine', 'm', { finalizers, spec: { infrastructureRef } });
      const pool = core('MachinePool', 'p', { finalizers: ['machinepool.cluster.x-k8s.io'] });

      for (const [owner, part] of [
        [machine, provided('DockerMachine', 'vm')],
        [pool, provided('DockerMachinePool', 'vms', { owners: [pool] })],
      ]) {
        expect(ask([owner], [part]).blocks).to.deep.equal(['cannot-keep-machine-parts']);
        expect(ask([owner, part]).blocks).to.deep.equal([]);
      }
    });

    it('is warned of once its Cluster has gone', () => {
      const machine = core('Machine', 'm', { labels, finalizers });
      expect(ask([machine], [core('Cluster', 'test')]).blocks).to.deep.equal(['without-cluster']);
      expect(ask([machine], [core('Cluster', 'prod')]).blocks).to.deep.equal([]);
    });

    it('waits for a pre-drain hook only while its Cluster stays', () => {
      const annotations = { 'pre-drain.delete.hook.machine.cluster.x-k8s.io/mine': '' };
      const [cluster, machine] = [core('Cluster', 'prod'), core('Machine', 'm', { labels, annotations })];

      expect(ask([machine], [cluster]).blocks).to.deep.equal(['deletion-hook']);
      expect(ask([cluster, machine]).blocks).to.deep.equal([]);
    });

    it("waits for somebody's hook beside the control plane's own", () => {
      const annotations = {
        'pre-terminate.delete.hook.machine.cluster.x-k8s.io/kcp-cleanup': '',
        'pre-terminate.delete.hook.machine.cluster.x-k8s.io/backup': 'backup-controller',
      };
      expect(ask([core('Machine', 'm', { annotations })]).blocks).to.deep.equal(['deletion-hook']);
    });
  });

  describe('an image', () => {
    const finalizers = ['ibmpowervsimage.infrastructure.cluster.x-k8s.io'];
    const image = (clusterName, { deletePolicy, ...more } = {}) =>
      provided('IBMPowerVSImage', 'rhcos', { finalizers, spec: { clusterName, deletePolicy }, ...more });
    const infrastructure = (name) =>
      provided('IBMPowerVSCluster', name, {
        finalizers: ['ibmpowervscluster.infrastructure.cluster.x-k8s.io'],
      });

    it('cannot stay if the provider owns it, would adopt it, or waits for it', () => {
      const [prod, test] = [infrastructure('prod'), infrastructure('test')];
      const blocks = (staying) => ask([prod], [test, staying]).blocks;
      const theirs = image('test', { labels, owners: [test] });

      expect(blocks(image('prod', { labels, owners: [prod] }))).to.deep.equal(['cannot-keep-image']);
      expect(blocks(image('prod'))).to.deep.equal(['cannot-keep-image']);
      expect(blocks(theirs)).to.deep.equal(['waits-for-image']);
      expect(blocks({ ...theirs, deletionTimestamp: '2026-01-01T00:00:00Z' })).to.deep.equal([]);
      expect(blocks(image('test', { owners: [test] }))).to.deep.equal([]);
    });

    it('is destroyed in the cloud unless its policy retains it', () => {
      expect(ask([image('prod')]).destroyed).to.deep.equal(['rhcos']);
      expect(ask([image('prod', { deletePolicy: 'retain' })]).destroyed).to.deep.equal([]);
    });

    it('goes although its Cluster is paused', () => {
      const paused = core('Cluster', 'prod', { spec: { paused: true } });
      expect(ask([image('prod', { labels })], [paused]).blocks).to.deep.equal([]);
    });

    it('is listed as staying where only a name ties it, or its parent, to the Cluster', () => {
      const infrastructureRef = { kind: 'IBMPowerVSCluster', name: 'prod' };
      const former = core('Cluster', 'prod', { gone: true });

      expect(
        ask([core('Cluster', 'live', { spec: { infrastructureRef } })], [image('prod')]).left,
      ).to.deep.equal(['rhcos']);
      expect(ask([former], [image('prod')]).left).to.deep.equal(['rhcos']);
      expect(ask([former], [infrastructure('prod')]).left).to.deep.equal(['prod']);
    });
  });
});
