// The packs for operators that install or manage other software, on one control plane.
import { useCluster } from '../support/index.js';
import * as argoCd from './packs/argo-cd.js';
import * as crossplane from './packs/crossplane.js';
import * as deployers from './packs/deployers.js';
import * as fleet from './packs/fleet.js';
import * as fluxReleases from './packs/flux-releases.js';
import * as flux from './packs/flux.js';
import * as olm from './packs/olm.js';
import * as openClusterManagement from './packs/open-cluster-management.js';
import * as openDataHub from './packs/open-data-hub.js';
import * as openebs from './packs/openebs-cstor.js';

const PACKS = [
  openebs,
  openDataHub,
  openClusterManagement,
  crossplane,
  olm,
  argoCd,
  flux,
  fluxReleases,
  fleet,
  deployers,
];

describe('the built-in packs for operators', () => {
  const cluster = useCluster({ crds: PACKS.flatMap((pack) => pack.crds) });
  for (const pack of PACKS) describe(pack.title, () => pack.tests(cluster));
});
