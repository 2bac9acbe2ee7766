// What a teardown keeps in the cluster for other runs, and for auditors. The parts share one control plane.
import { ADMISSION_FLAGS } from '../support/admission.js';
import { FAMILY } from '../support/family.js';
import { useCluster } from '../support/index.js';
import * as colleagues from './leases/colleagues.js';
import * as cronJob from './leases/cron-job.js';
import * as events from './leases/events.js';
import * as places from './leases/places.js';
import * as resume from './leases/resume.js';
import * as rivals from './leases/rivals.js';

describe('a teardown in the cluster', () => {
  const cluster = useCluster({ crds: FAMILY, audit: true, apiServerFlags: ADMISSION_FLAGS });
  for (const part of [cronJob, colleagues, rivals, resume, places, events])
    describe(part.title, () => part.tests(cluster));
});
