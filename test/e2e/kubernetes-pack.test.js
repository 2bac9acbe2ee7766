// Where the `kubernetes` pack has to agree with what the control plane's own controllers do.
import { expect } from 'chai';
import {
  builder,
  ConfigMap,
  Endpoints,
  PersistentVolumeClaim,
  Pod,
  Service,
  useCluster,
} from '../support/index.js';
import { entryOf, rulesFor, said } from './packs/checks.js';
import { tearDown } from './packs/scene.js';

const CLONING = 'provisioner.storage.kubernetes.io/cloning-protection';

describe('the kubernetes pack', () => {
  const cluster = useCluster();
  const { api } = cluster;

  describe("a Service's Endpoints", () => {
    async function withoutSelector(name, namespace, endpoints) {
      const service = await api.create(Service(name, { namespace, spec: { selector: undefined } }));
      return [service, await api.create(Endpoints(name, { namespace, ...endpoints }))];
    }

    it('go with it, as under kubectl, although it has no selector and they have another owner', async () => {
      const namespace = await cluster.namespace();
      const owner = await api.create(ConfigMap('owner', { namespace }));
      const theirs = await withoutSelector('theirs', namespace, { owners: [owner] });
      const ours = await withoutSelector('ours', namespace, { owners: [owner] });

      await cluster.kubectl(`delete service theirs -n ${namespace}`, { exit: 0 });
      const { json } = await cluster.run(`service ours -n ${namespace} -y -o json`, { exit: 0 });

      expect(await api.remaining([...theirs, ...ours])).to.deep.equal([]);
      expect(rulesFor(json, ours[1])).to.include('kubernetes/endpoints');
      expect(await api.exists(owner)).to.equal(true);
    });

    it('cannot be kept: that is refused for those written by hand, and a warning for the rest', async () => {
      const namespace = await cluster.namespace();
      const manual = await withoutSelector('manual', namespace);
      await api.create(Service('web', { namespace }));
      await api.until(Endpoints('web', { namespace }));
      const keeping = (name, exit) =>
        cluster.run(`service ${name} -n ${namespace} -y --keep endpoints`, { exit });

      expect(said(await keeping('manual', 3))).to.include('Kubernetes would delete Endpoints/manual');
      expect(await api.remaining(manual)).to.have.length(2);
      expect(said(await keeping('web', 0))).to.include('Kubernetes deletes Endpoints/web with it');
    });
  });

  it('takes what is protected while in use after what uses it, and so never stalls', async () => {
    // Both types are served by default from Kubernetes 1.34.
    const hasNewTypes = (await api.minorVersion()) >= 34;
    const ResourceClaim = builder('resource.k8s.io/v1', 'ResourceClaim');
    const AttributesClass = builder('storage.k8s.io/v1', 'VolumeAttributesClass', { namespaced: false });
    const namespace = await cluster.namespace();
    const dataSource = { kind: 'PersistentVolumeClaim', name: 'source' };
    const manifests = [
      PersistentVolumeClaim('source', { namespace, finalizers: [CLONING] }),
      PersistentVolumeClaim('clone', { namespace, spec: { dataSource, volumeAttributesClassName: 'fast' } }),
    ];
    if (hasNewTypes)
      manifests.push(
        ResourceClaim('gpu', { namespace, spec: {} }),
        Pod('user', { namespace, spec: { resourceClaims: [{ name: 'gpu', resourceClaimName: 'gpu' }] } }),
        AttributesClass('fast', { driverName: 'disks.example.com', parameters: { iops: '1' } }),
      );
    const objects = await api.createAll(manifests);
    const [, clone, device, pod] = objects;
    await cluster.finalizer(PersistentVolumeClaim, CLONING, async () => !(await api.exists(clone)));

    const json = await tearDown(cluster, '-f - --allow=data-loss', {
      input: manifests.map((manifest) => JSON.stringify(manifest)).join('\n'),
    });

    expect(await api.remaining(objects)).to.deep.equal([]);
    if (hasNewTypes) expect(entryOf(json, device).wave).to.be.above(entryOf(json, pod).wave);
  });
});
