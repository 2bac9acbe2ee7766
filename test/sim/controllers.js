// The control plane's own controllers, and the kubelet.
import { CLAIM, CRD_FINALIZER, finalizersOf, isContainer, isInside, referencesOf, ROOT_CA } from './kinds.js';

/** The namespace controller lets this long pass, so that every API server has seen the mark. */
export const NAMESPACE_DELAY_MS = 5000;

export function startControllers(cluster, { controllerLagMs, staleCacheMs, podStopMs }) {
  /** The workloads that have re-created a child on a stale cache, which happens once. */
  const caughtUp = new Set();
  const wake = cluster.control(controllerLagMs, () => {
    for (const object of cluster.objects) {
      if (isContainer(object) && !object.gone) reconcileContainer(cluster, object);
      if (object.kind === CLAIM && object.gone) reclaim(cluster, object);
      if (object.kind !== 'Deployment' && object.kind !== 'ReplicaSet') continue;
      // A controller hears of its own object's mark on another watch than of a child's deletion.
      const isStale = cluster.clock.time < object.marked?.time + staleCacheMs && !caughtUp.has(object);
      if (object.marked && !isStale) continue;
      const count = cluster.objects.length;
      reconcileWorkload(cluster, object);
      if (isStale && cluster.objects.length > count) caughtUp.add(object);
    }
  });
  cluster.listeners.add(({ verb, object }) => {
    if (verb === 'delete' && object.kind === 'Namespace') cluster.clock.after(NAMESPACE_DELAY_MS, wake);
    if (verb !== 'delete' || object.kind !== 'Pod') return;
    cluster.clock.after(podStopMs, () =>
      cluster.updateMetadata('kubelet', object, { deletionGracePeriodSeconds: 0 }),
    );
  });
}

function reconcileContainer(cluster, container) {
  const { kind, name, body } = container;
  const by = kind === 'Namespace' ? 'namespace controller' : 'CRD controller';
  if (!container.marked) {
    if (kind === 'Namespace') cluster.create(by, { kind: 'ConfigMap', name: ROOT_CA, namespace: name });
    return;
  }
  if (kind === 'Namespace' && cluster.clock.time < container.marked.time + NAMESPACE_DELAY_MS) return;
  const contents = [...cluster.live].filter((object) => isInside(object, container));
  for (const object of contents) cluster.delete(by, object);
  if (contents.length > 0) return;
  if (body.spec.finalizers?.length > 0) cluster.update(by, container, { ...body, spec: {} });
  else if (finalizersOf(body).includes(CRD_FINALIZER)) cluster.removeFinalizer(by, container, CRD_FINALIZER);
}

function reclaim(cluster, claim) {
  const volume = cluster.find(claim.body.spec.volumeName);
  if (volume?.body.spec.persistentVolumeReclaimPolicy === 'Delete')
    cluster.delete('volume controller', volume);
}

function reconcileWorkload(cluster, workload) {
  const { kind, name, namespace, uid, body } = workload;
  const children = [...cluster.live].filter((child) => referencesOf(child.body)[0]?.uid === uid);
  const child = {
    namespace,
    labels: body.spec.template.metadata.labels,
    owners: [{ name, controller: true }],
  };
  const by = `${kind} controller`;
  if (kind === 'Deployment') {
    if (children.length > 0) return;
    cluster.create(by, { ...child, kind: 'ReplicaSet', name: `${name}-rs`, content: { spec: body.spec } });
    return;
  }
  for (let count = children.filter((pod) => !pod.marked).length; count < body.spec.replicas; count++) {
    const generateName = `${name}-`;
    const pod = { kind: 'Pod', generateName, content: { spec: body.spec.template.spec ?? {} } };
    cluster.create(by, { ...child, ...pod, name: generateName + cluster.objects.length });
  }
}
