// deploy/protection.yaml, on a control plane that was started with ADMISSION_FLAGS.
import { readFileSync } from 'node:fs';
import { parseAllDocuments } from 'yaml';
import { ServiceAccount } from './objects.js';
import { waitFor } from './wait.js';

const GROUP = 'admissionregistration.k8s.io';
const FILE = new URL('../../deploy/protection.yaml', import.meta.url);

/** It is in force when this returns. Gives a function that removes it again, and waits for that likewise. */
export async function installProtection({ api }) {
  const { groupVersion } = (await api.request('GET', `/apis/${GROUP}`)).versions.at(-1);
  const manifests = parseAllDocuments(readFileSync(FILE, 'utf8')).map((document) => document.toJS());
  const isInForce = () =>
    api
      .request('POST', '/api/v1/namespaces/default/serviceaccounts?dryRun=All', {
        body: ServiceAccount('safe-delete-protection-probe'),
      })
      .then(
        () => false,
        (error) => error.message.includes('The policy is in force'),
      );
  // The probe meets only the policy and its first binding. The server sees each type in order, so those come last.
  const objects = [];
  for (const manifest of manifests.toReversed())
    objects.push(await api.create({ ...manifest, apiVersion: groupVersion }));
  await waitFor(isInForce, 'the protection policy to be in force');
  return async () => {
    for (const object of objects) await api.delete(object);
    await waitFor(async () => !(await isInForce()), 'the protection policy to go');
  };
}
