import { expect } from 'chai';
import {
  ClusterRole,
  ClusterRoleBinding,
  ConfigMap,
  grant,
  Namespace,
  Role,
  RoleBinding,
  useCluster,
} from '../support/index.js';

describe('a user whose rights are granted inside the Namespace that they delete', () => {
  const cluster = useCluster();
  const { api } = cluster;

  async function tearDown(namespace, exit) {
    const rules = [{ apiGroups: ['*'], resources: ['*'], verbs: ['*'] }];
    const role = await api.create(Role('owner', { namespace, rules }));
    const root = await api.get(Namespace(namespace));
    const binding = await api.create(RoleBinding('owner', { namespace, ...grant(role, 'limited') }));
    const owner = await api.create(ConfigMap('owner', { namespace }));
    const child = await api.create(ConfigMap('child', { controller: owner }));
    const order = await cluster.record([Namespace, ConfigMap, RoleBinding]);

    const result = await cluster.run(`namespace ${namespace} --yes --allow=blind-spots --timeout 100s`, {
      user: 'limited',
      exit,
    });

    await api.untilGone(Namespace(namespace));
    await order.sync();
    order.assertOrder([child, 'gone'], [owner, 'gone'], [root, 'marked'], [binding, 'gone']);
    return result;
  }

  it('keeps them until it is marked, and proves the contents gone by its end', async () => {
    const namespace = await cluster.namespace();
    const rules = [{ apiGroups: [''], resources: ['namespaces'], verbs: ['get'] }];
    const role = await api.create(ClusterRole('see', { rules }));
    const binding = await api.create(ClusterRoleBinding('see', grant(role, 'limited')));
    expect((await tearDown(namespace, 0)).stdout).to.contain('verified');
    await api.delete(binding);
  });

  it('is told that the end cannot be verified, when every right went with it', async () => {
    const { output } = await tearDown(await cluster.namespace(), 4);
    expect(output).to.contain('forbidden');
    expect(output).not.to.contain('Timed out');
  });
});
