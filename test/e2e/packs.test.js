// Every pack on one control plane, so that each is also tried beside the types of all the others.
import { useCluster } from '../support/index.js';
import * as annotations from './packs/annotations.js';
import * as argoCd from './packs/argo-cd.js';
import * as clusterApi from './packs/cluster-api.js';
import * as crossplane from './packs/crossplane.js';
import * as flux from './packs/flux.js';
import * as kubernetes from './packs/kubernetes.js';
import * as olm from './packs/olm.js';
import * as openClusterManagement from './packs/open-cluster-management.js';
import * as openDataHub from './packs/open-data-hub.js';
import * as openebs from './packs/openebs-cstor.js';
import * as outside from './packs/outside.js';

const PACKS = [
  kubernetes,
  annotations,
  clusterApi,
  openebs,
  openDataHub,
  openClusterManagement,
  crossplane,
  olm,
  argoCd,
  flux,
  outside,
];

describe('the built-in packs', () => {
  const cluster = useCluster({ crds: PACKS.flatMap((pack) => pack.crds) });
  for (const pack of PACKS) describe(pack.title, () => pack.tests(cluster));
});
