import { expect } from 'chai';
import { Endpoints, PersistentVolumeClaim, Pod, Service } from '../../support/index.js';
import { expectOutcome, rulesFor } from './checks.js';

export const title = 'Kubernetes';
export const crds = [];

export function tests(cluster) {
  const { api } = cluster;

  it('takes a Pod before the claim that it both owns and mounts', async () => {
    const namespace = await cluster.namespace();
    await cluster.kubelet({ namespace });
    const spec = { volumes: [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }] };
    const pod = await api.create(Pod('db', { namespace, spec }));
    const claim = await api.create(PersistentVolumeClaim('data', { controller: pod }));
    const neighbour = await api.create(PersistentVolumeClaim('other', { namespace }));
    await api.until(pod, ({ status }) => status.phase === 'Running');
    const order = await cluster.record([Pod, PersistentVolumeClaim], { namespace });

    const { json } = await cluster.run(`pod db -n ${namespace} -y --allow=data-loss -o json`, { exit: 0 });

    await expectOutcome(cluster, order, { gone: [pod, claim], untouched: [neighbour] });
    order.assertOrder([pod, 'gone'], [claim, 'gone']);
    expect(rulesFor(json, claim)).to.include('kubernetes/pod-before-claim');
  });

  it("shows a Service's Endpoints, and does not make them come back", async () => {
    const namespace = await cluster.namespace();
    const service = await api.create(Service('web', { namespace }));
    const endpoints = await api.until(Endpoints('web', { namespace }));
    const neighbour = await api.create(Endpoints('manual', { namespace }));
    const order = await cluster.record([Service, Endpoints], { namespace });

    const { json } = await cluster.run(`service web -n ${namespace} -y -o json`, { exit: 0 });

    await expectOutcome(cluster, order, { gone: [service, endpoints], untouched: [neighbour] });
    expect(order.that('created', Endpoints)).to.deep.equal([]);
    expect(rulesFor(json, endpoints)).to.include('kubernetes/endpoints');
  });
}
