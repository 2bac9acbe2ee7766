import { expect } from 'chai';
import { customType, Deployment, Lease } from '../../support/index.js';
import { expectOutcome, hazardsIn, impactsIn } from './checks.js';
import { approved, startWorkload, tearDown, keptIn, manifestOf } from './scene.js';

const ScaledObject = customType('keda.sh', 'ScaledObject', { versions: ['v1alpha1'] });
const Autoscaler = approved(customType('autoscaling.k8s.io', 'VerticalPodAutoscaler'));
const Monitor = customType('monitoring.coreos.com', 'PodMonitor');
const Policy = customType('policy.example.com', 'RetryPolicy');
const FINALIZER = 'finalizer.keda.sh';

export const title = 'KEDA';
export const crds = [ScaledObject, Autoscaler, Monitor, Policy];

export function tests(cluster) {
  const { api } = cluster;

  it('lets a Deployment go, and leaves its scalers, monitor and policy unused', async () => {
    const namespace = await cluster.namespace();
    const labels = { app: 'web' };
    const { workload } = await startWorkload(api, Deployment, 'web', { namespace, labels });
    const targetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'web' };
    const companions = await api.createAll([
      ScaledObject('web', { namespace, spec: { scaleTargetRef: { name: 'web' } } }),
      Autoscaler('web', { namespace, spec: { targetRef } }),
      Policy('web', { namespace, spec: { targetRefs: [targetRef] } }),
      Monitor('web', { namespace, spec: { selector: { matchLabels: labels } } }),
    ]);
    const order = await cluster.record([Deployment]);

    const json = await tearDown(cluster, `deployment web -n ${namespace}`);

    await expectOutcome(cluster, order, { gone: [workload], untouched: companions });
    expect(json.impacts.filter(({ companion }) => companion)).to.have.length(companions.length);
    await api.delete(companions[0]);
  });

  it('uninstalls it after its ScaledObjects, and names the workload that is left with no replicas', async () => {
    const [system, namespace] = [await cluster.namespace(), await cluster.namespace()];
    const operator = await startWorkload(api, Deployment, 'keda-operator', {
      namespace: system,
      labels: { app: 'keda-operator', 'app.kubernetes.io/name': 'keda-operator' },
    });
    const lease = await api.create(Lease('operator.keda.sh', { namespace: system }));
    const [worker, web] = await api.createAll(
      ['worker', 'web'].map((name) => Deployment(name, { namespace, spec: { replicas: 0 } })),
    );
    const scaling = (name, advanced) =>
      ScaledObject(name, {
        namespace,
        finalizers: [FINALIZER],
        spec: { scaleTargetRef: { name }, advanced },
        status: { originalReplicaCount: 2 },
      });
    const scaled = await api.createAll([
      scaling('worker'),
      scaling('web', { restoreToOriginalReplicaCount: true }),
    ]);
    const restore = async ({ spec, status }) => {
      if (!spec.advanced?.restoreToOriginalReplicaCount) return;
      const target = Deployment(spec.scaleTargetRef.name, { namespace });
      await api.patch(target, { spec: { replicas: status.originalReplicaCount } }, 'scale');
    };
    await cluster.finalizer(ScaledObject, FINALIZER, restore, { needs: [operator.pod] });
    const order = await cluster.record([Deployment]);

    const alone = await cluster.run(`deployment/keda-operator -n ${system} -y -o json`, { exit: 3 });
    expect(impactsIn(alone.json)).to.deep.equal([
      'Deployment/keda-operator < ScaledObject/web',
      'Deployment/keda-operator < ScaledObject/worker',
    ]);
    const input = manifestOf([ScaledObject.crd, operator.workload]);
    const { json } = await cluster.run('-f - -y --allow=in-use -o json', { input, exit: 0 });

    await expectOutcome(cluster, order, {
      gone: [ScaledObject.crd, operator.workload, ...scaled],
      untouched: [lease],
    });
    const targets = await Promise.all([worker, web].map(api.get));
    expect(targets.map(({ spec }) => spec.replicas)).to.deep.equal([0, 2]);
    expect(hazardsIn(json, 'in-use').join())
      .to.include('Deployment/worker has no replicas now')
      .and.not.include('Deployment/web');
    expect(keptIn(json)).to.deep.equal(['Lease/operator.keda.sh']);
  });
}
