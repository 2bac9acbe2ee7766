// The packs for storage and data services, on one control plane.
import { useCluster } from '../support/index.js';
import * as cloudNativePg from './packs/cloudnative-pg.js';
import * as longhorn from './packs/longhorn.js';
import * as rook from './packs/rook.js';
import * as strimzi from './packs/strimzi.js';
import * as volumeSnapshots from './packs/volume-snapshots.js';
import * as zalando from './packs/zalando-postgres.js';

const PACKS = [rook, longhorn, cloudNativePg, zalando, strimzi, volumeSnapshots];

describe('the built-in packs for storage', () => {
  const cluster = useCluster({ crds: PACKS.flatMap((pack) => pack.crds) });
  for (const pack of PACKS) describe(pack.title, () => pack.tests(cluster));
});
