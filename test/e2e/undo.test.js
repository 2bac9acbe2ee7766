// Copies, restores and --keep-data, on one control plane.
import { useCluster } from '../support/index.js';
import * as accepting from './undo/accepting.js';
import * as comparing from './undo/comparing.js';
import * as copies from './undo/copies.js';
import * as halfway from './undo/halfway.js';
import * as helm from './undo/helm.js';
import * as history from './undo/history.js';
import * as record from './undo/record.js';
import * as refusing from './undo/refusing.js';
import * as released from './undo/released.js';
import * as restoring from './undo/restoring.js';
import * as rights from './undo/rights.js';
import { Database } from './undo/scene.js';
import * as stopping from './undo/stopping.js';
import * as volumes from './undo/volumes.js';

describe('undoing', () => {
  const cluster = useCluster({
    crds: [Database, comparing.Application],
    apiServerFlags: ['--enable-admission-plugins=OwnerReferencesPermissionEnforcement'],
  });
  for (const part of [
    copies,
    record,
    history,
    restoring,
    accepting,
    comparing,
    rights,
    stopping,
    halfway,
    refusing,
    volumes,
    released,
    helm,
  ])
    describe(part.title, () => part.tests(cluster));
});
