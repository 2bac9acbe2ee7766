// What the scenes of the platform add-ons share.
import { Deployment, ensure, isMarked, Pod, podSpec, waitFor } from '../../support/index.js';

/** Creates a Deployment whose Pods have its labels, and waits for its Pod. */
export async function deploy(api, name, { labels, ...options }) {
  const template = { metadata: { labels }, spec: podSpec() };
  const spec = { selector: { matchLabels: labels }, template };
  const deployment = await api.create(Deployment(name, { ...options, labels, spec }));
  const { namespace } = deployment.metadata;
  const labelSelector = Object.entries(labels)
    .map((label) => label.join('='))
    .join();
  const pod = await waitFor(
    async () => (await api.list(Pod, { namespace, labelSelector }))[0],
    `the Pod of ${name}`,
  );
  return { deployment, pod };
}

export async function isRunning(api, pod) {
  const latest = await api.get(pod);
  return latest !== undefined && !isMarked(latest);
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

/** The input for `-f -`. */
export function manifestOf(objects) {
  const items = objects.map(({ apiVersion, kind, metadata: { name, namespace } }) => ({
    apiVersion,
    kind,
    metadata: { name, namespace },
  }));
  return JSON.stringify({ apiVersion: 'v1', kind: 'List', items });
}

/** `Kind/name` of each object that `-o json` lists as kept. */
export function keptIn(document) {
  return document.objects.flatMap(({ outcome, kind, name }) => (outcome === 'kept' ? `${kind}/${name}` : []));
}
