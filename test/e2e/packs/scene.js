// What the scenes of the packs share.
import { expect } from 'chai';
import { ensure, isMarked, PersistentVolume, Pod, podSpec, waitFor } from '../../support/index.js';
import { DEADLINE } from '../../support/outcomes.js';

/** Runs to the end, and gives the result. A wrong order may finish too, but only by giving way after a stall. */
export async function tearDown(cluster, args, options) {
  const { json, output } = await cluster.run(`${args} --yes -o json ${DEADLINE}`, { exit: 0, ...options });
  expect(output).to.not.include('has waited');
  return json;
}

/** Creates a Deployment or StatefulSet whose Pod has the same labels, and gives both. */
export async function startWorkload(api, Type, name, { labels, ...options }) {
  const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: podSpec() } };
  const workload = await api.create(Type(name, { ...options, labels, spec }));
  const { namespace } = workload.metadata;
  const labelSelector = Object.entries(labels)
    .map((entry) => entry.join('='))
    .join();
  const pod = await waitFor(
    async () => (await api.list(Pod, { namespace, labelSelector }))[0],
    `a Pod of ${name}`,
  );
  return { workload, pod };
}

/** Gives the claim a volume that is deleted with it. */
export async function giveVolume(api, claim) {
  const { name, namespace, uid } = claim.metadata;
  const volume = PersistentVolume(`pvc-${uid}`);
  Object.assign(volume.spec, { persistentVolumeReclaimPolicy: 'Delete', claimRef: { name, namespace, uid } });
  await api.create(volume);
  await api.patch(claim, { spec: { volumeName: volume.metadata.name } });
}

export async function isLive(api, object) {
  const latest = await api.get(object);
  return latest !== undefined && !isMarked(latest);
}

/** These objects as a manifest, for `-f -`. */
export function manifestOf(objects) {
  const items = objects.map(({ apiVersion, kind, metadata: { name, namespace } }) => ({
    apiVersion,
    kind,
    metadata: { name, namespace },
  }));
  return JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
}

/** `Kind/name` for each object whose deletion destroys data, by what `-o json` printed. */
export function destroyedIn({ hazards, objects }) {
  const uids = new Set(hazards.filter(({ type }) => type === 'data-loss').map(({ uid }) => uid));
  return objects
    .filter(({ uid }) => uids.has(uid))
    .map(({ kind, name }) => `${kind}/${name}`)
    .sort();
}

/** A controller that makes `childrenOf(owner)` again for as long as the owner exists, even if it is terminating. */
export function recreating(cluster, type, childrenOf, options) {
  const { api } = cluster;
  const reconcile = async (owner) => {
    for (const child of childrenOf(owner))
      if (!(await api.exists(child)) && (await api.exists(owner))) await ensure(api, child);
  };
  return cluster.operator(type, reconcile, options);
}

/** `Kind/name` of each object that `-o json` lists as kept. */
export function keptIn(document) {
  return document.objects.flatMap(({ outcome, kind, name }) => (outcome === 'kept' ? `${kind}/${name}` : []));
}

/** The server takes a CRD in one of Kubernetes' own groups only with this annotation. */
export function approved(type) {
  type.crd.metadata.annotations = { 'api-approved.kubernetes.io': 'unapproved, a stand-in for tests' };
  return type;
}
