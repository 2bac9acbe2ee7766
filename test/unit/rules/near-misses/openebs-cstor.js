import { object } from '../world.js';

const CLAIM = 'StoragePoolClaim.openebs.io';
const POOL = 'CStorPool.openebs.io';
const DEVICE = 'BlockDeviceClaim.openebs.io';

const of = (claim, more) => ({ labels: { 'openebs.io/storage-pool-claim': claim, ...more } });
const finalizers = ['storagepoolclaim.openebs.io/finalizer'];

export default {
  pools: () => [
    {
      subject: object(CLAIM, 'fast', { spec: {} }),
      goes: [
        object(POOL, 'fast-x1', of('fast')),
        object('Deployment.apps', 'openebs/fast-x1', of('fast', { app: 'cstor-pool' })),
      ],
      stays: [
        object(POOL, 'fast-x2', of('faster')),
        object('Deployment.apps', 'openebs/pvc-1-target', of('fast', { app: 'cstor-volume-manager' })),
        object(DEVICE, 'openebs/by-hand', { ...of('fast'), finalizers }),
      ],
    },
  ],
  'devices-left-behind': () => [
    {
      subject: object(CLAIM, 'fast', { gone: true }),
      goes: [object(DEVICE, 'openebs/sdb', { ...of('fast'), finalizers })],
      stays: [
        object(DEVICE, 'openebs/released', of('fast')),
        object(DEVICE, 'openebs/theirs', { ...of('slow'), finalizers }),
      ],
    },
  ],
};
