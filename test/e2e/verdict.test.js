// What stops a run, and what must not, on one control plane.
import { useCluster } from '../support/index.js';
import * as consent from './verdict/consent.js';
import * as everyday from './verdict/everyday.js';
import * as hazards from './verdict/hazards.js';
import * as late from './verdict/late.js';
import * as rbac from './verdict/rbac.js';
import * as unused from './verdict/unused.js';
import { crds } from './verdict/scene.js';

describe('the verdict', () => {
  const cluster = useCluster({ crds });
  for (const part of [hazards, everyday, consent, late, rbac, unused])
    describe(part.title, () => part.tests(cluster));
});
