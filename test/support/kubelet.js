// Stands in for the scheduler and one node's kubelet. No container runs.
import { isMarked, Lease, Node, Pod } from './objects.js';
import { ensure, startOperator } from './operator.js';
import { sleep } from './wait.js';

/**
 * Binds Pods to the node, reports them as running, and finishes their deletion.
 * Options: `node`; `namespace`; `binds: false`, where the real scheduler runs;
 * `stopMs`, how long containers take to stop; `phaseOf(pod)`, which may give
 * another phase, such as `Succeeded`, or undefined to leave the Pod alone.
 */
export async function startKubelet(api, options = {}) {
  const { node = 'node-1', namespace, binds = true, stopMs = 0, phaseOf = () => 'Running' } = options;
  // The node controller never notices a renewal of a Lease that it first saw without a time.
  const renewed = () => ({ spec: { renewTime: new Date().toISOString().replace('Z', '000Z') } });
  const lease = Lease(node, { namespace: 'kube-node-lease', ...renewed() });
  const heartbeat = () => api.patch(lease, renewed());

  await ensure(api, Node(node));
  await ensure(api, lease);
  const ready = { type: 'Ready', status: 'True', lastHeartbeatTime: new Date().toISOString() };
  const room = binds ? {} : { capacity: { pods: '1000' }, allocatable: { pods: '1000' } };
  await api.patch(Node(node), { status: { conditions: [ready], ...room } }, 'status');
  await api.patch(Node(node), { spec: { taints: null } });
  const timer = setInterval(() => heartbeat().catch(() => {}), 5000);

  async function reconcile(pod) {
    const { name, uid, deletionGracePeriodSeconds } = pod.metadata;
    const phase = phaseOf(pod);
    if (!phase || (pod.spec.nodeName ?? node) !== node) return;
    if (isMarked(pod)) {
      if (deletionGracePeriodSeconds === 0) return;
      await sleep(stopMs);
      // A Job's controller takes its finalizer only from a Pod that has ended, or whose Job has gone.
      if (pod.status.phase === 'Running') await report(pod, 'Failed');
      await api.delete(pod, { propagationPolicy: undefined, gracePeriodSeconds: 0, preconditions: { uid } });
    } else if (!pod.spec.nodeName) {
      if (!binds) return;
      const body = { apiVersion: 'v1', kind: 'Binding', metadata: { name, uid }, target: { name: node } };
      await api.request('POST', await api.pathOf(pod, 'binding'), { body });
    } else if (pod.status.phase !== phase && !['Succeeded', 'Failed'].includes(pod.status.phase)) {
      await report(pod, phase);
    }
  }

  function report(pod, phase) {
    const lastTransitionTime = new Date().toISOString();
    const conditions = [
      { type: 'Ready', status: phase === 'Running' ? 'True' : 'False', lastTransitionTime },
    ];
    const status = { phase, conditions, podIP: '10.244.0.2', podIPs: [{ ip: '10.244.0.2' }] };
    return api.patch(pod, { metadata: { uid: pod.metadata.uid }, status }, 'status');
  }

  const operator = await startOperator(api, Pod, reconcile, { namespace });
  return {
    node,
    stop() {
      clearInterval(timer);
      return operator.stop();
    },
  };
}
