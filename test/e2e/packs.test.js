// The packs that need no add-on, and Cluster API's, on one control plane.
import { useCluster } from '../support/index.js';
import * as annotations from './packs/annotations.js';
import * as clusterApi from './packs/cluster-api.js';
import * as kubernetes from './packs/kubernetes.js';
import * as outside from './packs/outside.js';

const PACKS = [kubernetes, annotations, clusterApi, outside];

describe('the built-in packs', () => {
  const cluster = useCluster({ crds: PACKS.flatMap((pack) => pack.crds) });
  for (const pack of PACKS) describe(pack.title, () => pack.tests(cluster));
});
