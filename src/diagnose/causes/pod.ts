import { bodyOf, named } from '../../cluster/evidence.js';
import { JOB, NODE, POD } from '../../model/kinds.js';
import { isKind, textField, type KubeObject } from '../../model/object.js';
import { roughDuration } from '../../model/words.js';
import type { CauseCheck, DiagnosisContext, FoundCause } from '../context.js';
import { builtIn } from '../controller.js';
import { conditionsOf, describeCondition } from '../reports.js';
import { fullName, kubectlOn } from '../wording.js';

const FORCED_DELETE =
  'a forced delete only removes the record: the containers may run on and write to their volumes while a ' +
  'replacement starts, so first make sure that the node is off';

/** With a grace period, a Pod stays until its kubelet confirms that it has stopped. No finalizer is involved. */
export function waitsForKubelet(
  { evidence, cluster }: DiagnosisContext,
  pod: KubeObject,
): FoundCause | undefined {
  if (!isKind(pod, POD) || !pod.deletionGracePeriodSeconds) return undefined;
  const nodeName = textField(bodyOf(evidence, pod), 'spec', 'nodeName');
  const found = nodeName ? named(evidence, NODE, nodeName) : undefined;
  const node = found === 'gone' ? undefined : found;
  const where = nodeName ? `node ${nodeName}` : 'its node';
  const overdue = evidence.now - Date.parse(pod.deletionTimestamp ?? '');
  const timing = `The grace period of ${fullName(pod)} ${
    overdue > 0 ? `ended ${roughDuration(overdue)} ago` : `ends in ${roughDuration(-overdue)}`
  }`;
  const common = {
    controller: builtIn(`the kubelet on ${where}`),
    ifForced: FORCED_DELETE,
    offerStrip: false,
  };
  const look = node ? [kubectlOn(cluster, 'describe', node.object)] : [];

  const ready = conditionsOf(node?.body).find(({ type }) => type === 'Ready');
  if (found && ready?.status !== 'True') {
    const state = node ? 'is not ready' : 'no longer exists';
    return {
      ...common,
      cause: 'dead-node',
      summary: `${where} ${state}, so no kubelet confirms that the containers have stopped`,
      controller: { ...common.controller, health: 'down' },
      evidence: [...(ready ? [`Node ${nodeName} has condition ${describeCondition(ready)}`] : []), timing],
      fixes: [...look, kubectlOn(cluster, 'delete', pod, '--force', '--grace-period=0')],
    };
  }
  return {
    ...common,
    cause: 'grace-period',
    summary:
      overdue > 0
        ? `the grace period is over, but the kubelet on ${where} has not confirmed that the containers have stopped`
        : 'the grace period has not run out, and the containers may use all of it to stop',
    controller: overdue > 0 ? common.controller : builtIn('the kubelet'),
    evidence: [timing],
    fixes: [kubectlOn(cluster, 'describe', pod), ...(overdue > 0 ? look : [])],
  };
}

export const jobTracking: CauseCheck = ({ evidence, cluster }, pod, finalizer) => {
  if (finalizer !== 'batch.kubernetes.io/job-tracking') return undefined;
  const owner = pod.owners.find((reference) => reference.controller && reference.kind === 'Job');
  const job = owner ? named(evidence, JOB, owner.name, pod.namespace) : 'gone';
  const common = { cause: 'job-tracking', controller: builtIn('the Job controller') } as const;
  if (job === 'gone' || (job && job.object.uid !== owner?.uid)) {
    return {
      ...common,
      summary:
        'the Job controller has not removed its tracking finalizer, although there is no Job to count it',
      evidence: [owner ? `Job ${pod.namespace}/${owner.name} is gone` : `No Job manages ${fullName(pod)}`],
      fixes: [],
      ifForced: 'nothing is lost, since there is no Job whose counts could be wrong',
      offerStrip: true,
      lastResort: true,
    };
  }
  const managedBy = textField(job?.body, 'spec', 'managedBy');
  const external = managedBy !== undefined && managedBy !== 'kubernetes.io/job-controller';
  return {
    ...common,
    summary: `Job ${pod.namespace}/${owner?.name} has not yet counted this Pod in its status`,
    shared: 'their Jobs have not yet counted these Pods in their status',
    controller: external ? builtIn(managedBy) : common.controller,
    evidence: external ? [`The Job's spec.managedBy hands it to ${managedBy}`] : [],
    fixes: [kubectlOn(cluster, 'describe', job?.object ?? pod)],
    ifForced: 'the Job may miscount this Pod, and run its work again',
    offerStrip: true,
  };
};
