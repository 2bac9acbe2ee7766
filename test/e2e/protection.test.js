import { join } from 'node:path';
import { expect } from 'chai';
import { ADMISSION_FLAGS } from '../support/admission.js';
import { ROOT } from '../support/checkout.js';
import { useCluster } from '../support/index.js';
import { installProtection } from '../support/protection.js';
import { command } from './protection/command.js';
import { denials } from './protection/denials.js';
import { expectNothingToLift, lifting } from './protection/lifting.js';
import { namespaces } from './protection/namespaces.js';
import { Database, Engine, Queue, scenesOn } from './protection/scenes.js';
import { tenants } from './protection/tenants.js';

describe('protection', () => {
  const cluster = useCluster({
    crds: [Database, Engine, Queue],
    apiServerFlags: ADMISSION_FLAGS,
    // As on a real cluster, where the policy can tell the controllers by their names.
    controllerFlags: ['--use-service-account-credentials'],
  });
  const scenes = scenesOn(cluster);
  let uninstall;
  before(async () => {
    uninstall = await installProtection(cluster);
  });

  for (const part of [denials, namespaces, command, tenants, lifting]) part(cluster, scenes);

  // The API server stops its cache of some types of parameter when their last policy goes, and never starts it again.
  it('says so while the policy is missing, and is enforced once that is applied again', async () => {
    const [early, late] = [await scenes.database(), await scenes.database()];
    await early.protect();
    await scenes.untilDenied(early.home);
    await scenes.makeAdmin(late.namespace);
    await uninstall();

    for (const user of ['admin', 'limited']) {
      const { json } = await late.run('--protect secret/password --yes -o json', { user });
      expect(json.enforced).to.equal(false);
      expect(json.warnings.join())
        .to.match(/policy is not installed.*kubectl apply -f /)
        .and.include(join(ROOT, 'deploy/protection.yaml'));
    }
    await late.run('--protect secret/password --yes --strict', { exit: 3 });
    await expectNothingToLift(cluster, scenes);
    await installProtection(cluster);
    await early.run('--unprotect secret/password --yes');

    await scenes.untilDenied(late.home);
    await scenes.untilAllowed(early.home);
  });
});
