// Operators that wait, misbehave or change the tree in mid-run. The parts share one control plane.
import { Chore, FAMILY } from '../support/family.js';
import { useCluster } from '../support/index.js';
import * as awkward from './operators/awkward.js';
import * as changes from './operators/changes.js';
import * as reacting from './operators/reacting.js';
import * as waiting from './operators/waiting.js';

describe('operators at work', () => {
  const cluster = useCluster({ crds: [...FAMILY, Chore] });
  for (const part of [awkward, waiting, changes, reacting]) describe(part.title, () => part.tests(cluster));
});
