// The packs of operators that manage something outside the cluster, on one control plane.
import { useCluster } from '../support/index.js';
import * as awsControllers from './packs/aws-controllers.js';
import * as azure from './packs/azure-service-operator.js';
import * as configConnector from './packs/config-connector.js';
import * as externalSecrets from './packs/external-secrets.js';
import * as karpenter from './packs/karpenter.js';

const PACKS = [configConnector, awsControllers, azure, karpenter, externalSecrets];

describe('the built-in packs for clouds', () => {
  const cluster = useCluster({ crds: PACKS.flatMap((pack) => pack.crds) });
  for (const pack of PACKS) describe(pack.title, () => pack.tests(cluster));
});
