// What other people, their controllers and a failing server do to a run. The parts share one control plane.
import { Chore, FAMILY } from '../support/family.js';
import { useCluster } from '../support/index.js';
import * as comebacks from './interference/comebacks.js';
import * as failingWrites from './interference/failing-writes.js';
import * as independentRoots from './interference/independent-roots.js';
import * as judgedAgain from './interference/judged-again.js';
import * as lateDependents from './interference/late-dependents.js';
import * as lateReads from './interference/late-reads.js';
import * as leftHolds from './interference/left-holds.js';
import * as markedEarly from './interference/marked-early.js';

const PARTS = [
  markedEarly,
  lateReads,
  lateDependents,
  judgedAgain,
  independentRoots,
  leftHolds,
  failingWrites,
  comebacks,
];

describe('interference', () => {
  const cluster = useCluster({ crds: [...FAMILY, Chore, lateReads.Bucket] });
  for (const part of PARTS) describe(part.title, () => part.tests(cluster));
});
