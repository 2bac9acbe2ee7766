// How a run ends early, and what finishes its work. The parts share one control plane.
import { Chore, FAMILY } from '../support/family.js';
import { useCluster } from '../support/index.js';
import * as carryingOn from './stopping/carrying-on.js';
import * as handOver from './stopping/hand-over.js';
import * as stops from './stopping/stops.js';

describe('stopping', () => {
  const cluster = useCluster({ crds: [...FAMILY, Chore] });
  for (const part of [stops, carryingOn, handOver]) describe(part.title, () => part.tests(cluster));
});
