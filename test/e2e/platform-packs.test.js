// The packs for certificates, autoscaling, policies and traffic, on one control plane.
import { useCluster } from '../support/index.js';
import * as certManager from './packs/cert-manager.js';
import * as gatewayApi from './packs/gateway-api.js';
import * as keda from './packs/keda.js';
import * as knative from './packs/knative.js';
import * as kyverno from './packs/kyverno.js';

const PACKS = [certManager, gatewayApi, keda, knative, kyverno];

describe('the built-in packs for platform add-ons', () => {
  const cluster = useCluster({ crds: PACKS.flatMap((pack) => pack.crds) });
  for (const pack of PACKS) describe(pack.title, () => pack.tests(cluster));
});
