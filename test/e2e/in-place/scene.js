import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from '../../support/checkout.js';
import { customType, Pod, podTemplate, waitFor } from '../../support/index.js';

export const Database = customType('db.example.com', 'Database');
export const BACKUP = 'db.example.com/backup';
export const ON_NODE = { nodeName: 'node-1' };
export const PAGE = readFileSync(join(ROOT, 'docs/in-place.md'), 'utf8');

export const unwrapped = (text) => text.replace(/\s+/g, ' ');

/** A Deployment or a StatefulSet whose Pods are on the node. */
export const workload = (type, name, namespace) =>
  type(name, { namespace, spec: { template: podTemplate(name, ON_NODE) } });

export const podOf = (api, { metadata: { name, namespace } }) =>
  waitFor(async () => (await api.list(Pod, { namespace, labelSelector: `app=${name}` }))[0]);

/** A rule by which a Database takes the Secret that has its name. */
export const SECRET_RULE = {
  name: 'login',
  because: 'it is its login',
  for: { kind: 'Database.db.example.com' },
  member: { objects: { kind: 'Secret', name: '{name}' } },
};
