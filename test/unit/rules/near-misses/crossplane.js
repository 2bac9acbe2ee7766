import { object } from '../world.js';

const apiVersion = 'platform.example.com/v1';
const finalizers = ['finalizer.apiextensions.crossplane.io'];
const resourceRef = { apiVersion, kind: 'XStore', name: 'logs-x1' };

const claim = (more) => object('Store.platform.example.com', 'shop/logs', { spec: { resourceRef }, ...more });
const terminating = (each) => ({ ...each, deletionTimestamp: '2025-01-01T00:00:00Z' });

/** It has the labels of the claim, as all that the claim's composite has made does. */
function composite(name, reference = {}) {
  const claimRef = reference && { apiVersion, kind: 'Store', namespace: 'shop', name: 'logs', ...reference };
  return object('XStore.platform.example.com', name, {
    labels: { 'crossplane.io/claim-name': 'logs', 'crossplane.io/claim-namespace': 'shop' },
    spec: { claimRef },
  });
}

export default {
  composite: () => [
    { subject: claim({ finalizers }), goes: [composite('logs-x1')], stays: [composite('logs-x0')] },
    { subject: claim({ finalizers }), goes: [composite('logs-x1', null)], stays: [] },
    { subject: claim({ finalizers }), goes: [], stays: [composite('logs-x1', { namespace: 'bank' })] },
    { subject: claim(), goes: [], stays: [composite('logs-x1')] },
    {
      subject: claim({
        finalizers,
        spec: { resourceRef: { apiVersion: 'v1', kind: 'Namespace', name: 'bank' } },
      }),
      goes: [],
      stays: [object('Namespace', 'bank')],
    },
  ],

  'deleted-composite': () => [
    {
      subject: terminating(claim()),
      goes: [terminating(composite('logs-x1'))],
      stays: [composite('logs-x0')],
    },
  ],

  'claimed-composite': () => [
    {
      subject: claim({ gone: true }),
      goes: [composite('logs-x1')],
      stays: [composite('of-a-queue', { kind: 'Queue' }), composite('nested', null)],
    },
  ],
};
