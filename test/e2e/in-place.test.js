// Lines written for kubectl delete and helm uninstall, on one control plane. The kubelet stops no Pod, so one stays
// terminating unless it is forced.
import { useCluster } from '../support/index.js';
import * as alias from './in-place/alias.js';
import * as force from './in-place/force.js';
import * as lines from './in-place/lines.js';
import * as noWait from './in-place/no-wait.js';
import * as orphan from './in-place/orphan.js';
import { Database } from './in-place/scene.js';

describe('in place of kubectl and Helm', () => {
  const cluster = useCluster({ crds: [Database] });
  before(() => cluster.kubelet({ phaseOf: () => undefined }));
  for (const part of [lines, orphan, noWait, force, alias]) describe(part.title, () => part.tests(cluster));
});
