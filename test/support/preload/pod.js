// For `node --import`: makes the directory SERVICE_ACCOUNT appear where a Pod has its credentials.
import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';

const MOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

for (const name of ['existsSync', 'readFileSync']) {
  const original = fs[name];
  fs[name] = (path, ...rest) =>
    original(typeof path === 'string' ? path.replace(MOUNT, process.env.SERVICE_ACCOUNT) : path, ...rest);
}
syncBuiltinESMExports();
