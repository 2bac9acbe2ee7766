// What kubectl, the garbage collector or an operator would keep, on one control plane.
import { useCluster } from '../support/index.js';
import * as advice from './keeping/advice.js';
import * as cleanUps from './keeping/clean-ups.js';
import * as collector from './keeping/collector.js';
import * as openShift from './keeping/openshift.js';
import * as packCost from './keeping/pack-cost.js';
import * as roots from './keeping/roots.js';

const PARTS = [roots, collector, cleanUps, advice, packCost, openShift];

describe('what stays', () => {
  const cluster = useCluster({
    crds: PARTS.flatMap((part) => part.crds ?? []),
    apiServerFlags: ['--enable-admission-plugins=OwnerReferencesPermissionEnforcement'],
  });
  for (const part of PARTS) describe(part.title, () => part.tests(cluster));
});
