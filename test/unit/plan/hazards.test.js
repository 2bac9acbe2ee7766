import { expect } from 'chai';
import { object, planOf, printed } from '../../support/world.js';

const CLAIM = 'PersistentVolumeClaim/data';
const FORBIDDEN = { failure: 'forbidden', forbidden: true };
const hazardsOf = (...args) => planOf(...args).hazards.map(({ type, message }) => `${type}: ${message}`);

describe('the hazards of a plan', () => {
  const claim = object(CLAIM, {
    body: { spec: { volumeName: 'disk', resources: { requests: { storage: '1Gi' } } } },
  });
  const volume = (policy) =>
    object('PersistentVolume/disk', {
      body: { spec: { persistentVolumeReclaimPolicy: policy, capacity: { storage: '5Gi' } } },
    });

  it('give the size of a volume that goes with its claim', () => {
    expect(hazardsOf([claim, volume('Delete')], CLAIM)).to.deep.equal([
      `data-loss: ${CLAIM}: its volume disk (5Gi) is deleted too. --keep-data spares it`,
    ]);
  });

  it('leave out a volume that is retained, and a claim that has none', () => {
    expect(hazardsOf([claim, volume('Retain')], CLAIM)).to.deep.equal([]);
    expect(hazardsOf([object(CLAIM)], CLAIM)).to.deep.equal([]);
  });

  it('count a volume that cannot be read as data loss, and not as a blind spot', () => {
    expect(hazardsOf([claim], CLAIM, { unlistable: { PersistentVolume: FORBIDDEN } })).to.deep.equal([
      `data-loss: ${CLAIM}: its volume disk (1Gi) cannot be read, and may be deleted too. --keep pvc spares it`,
    ]);
  });

  it('count a forbidden cluster-scoped type as a blind spot only under a cluster-scoped root', () => {
    const unlistable = { PersistentVolume: FORBIDDEN };
    expect(hazardsOf([object('App/a')], 'App/a', { unlistable })).to.deep.equal([]);
    expect(hazardsOf([object('Tenant/a')], 'Tenant/a', { unlistable })).to.deep.equal([
      'blind-spots: persistentvolumes could not be read: listing it is forbidden',
    ]);
  });

  it('name protected Namespaces and annotated objects', () => {
    const objects = [
      object('Namespace/kube-flannel'),
      object('Namespace/kubeflow'),
      object('App/a', { annotations: { 'safe-delete.dev/protect': 'true' } }),
    ];
    const { hazards } = planOf(
      objects,
      objects.map(({ uid }) => uid),
    );
    expect(hazards.map(({ type, uid }) => `${type} ${uid}`)).to.deep.equal([
      'protected App/a',
      'protected Namespace/kube-flannel',
    ]);
  });
});

describe("a StatefulSet's claims", () => {
  it('are reported as staying, and those of a set with a longer name are not', () => {
    const set = object('StatefulSet/db', {
      body: { spec: { volumeClaimTemplates: [{ metadata: { name: 'data' } }] } },
    });
    const claims = ['data-db-0', 'data-db-two-0'].map((name) => object(`PersistentVolumeClaim/${name}`));
    expect(printed(planOf([set, ...claims], set.uid))).to.deep.equal([
      '1 StatefulSet/db',
      'keep PersistentVolumeClaim/data-db-0 (left behind by StatefulSet/db, with its data)',
    ]);
  });
});
