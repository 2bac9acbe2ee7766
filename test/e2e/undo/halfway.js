// What was in the middle of something when it was deleted, and names that have had several objects.
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { admissionIn, ruleFor } from '../../support/admission.js';
import { builder, ConfigMap, Deployment, Job, Pod, podTemplate, ReplicaSet } from '../../support/index.js';
import { scratchDirectory, Secret, ServiceAccount, StatefulSet, waitFor } from '../../support/index.js';
import { sceneOf, SNAPSHOT } from './scene.js';

export const title = 'work in progress';

const LimitRange = builder('v1', 'LimitRange');

export function tests(cluster) {
  const { api } = cluster;
  const { tree, backUp, restore, podsIn, expectOwners } = sceneOf(cluster);

  it('keeps the working version of a Deployment whose rollout is stuck', async () => {
    const { namespace, root, args } = await tree();
    await cluster.kubelet({
      namespace,
      phaseOf: ({ spec }) => (spec.hostname === 'broken' ? 'Pending' : 'Running'),
    });
    const web = await api.create(Deployment('web', { controller: root, spec: { replicas: 2 } }));
    await api.until(web, ({ status }) => status.readyReplicas === 2);
    await api.patch(web, { spec: { template: podTemplate('web', { hostname: 'broken' }) } });
    await podsIn(namespace, 3);

    await restore(await backUp(args));
    await api.until(web, ({ status }) => status.readyReplicas === 2);
    const sets = await api.list(ReplicaSet, { namespace });
    expect(sets.map(({ spec }) => spec.replicas)).to.have.members([2, 1]);
    for (const set of sets) await expectOwners(set, web);
  });

  it('says that a StatefulSet leaves its partition, a Job starts over, and tokens are void', async () => {
    const { namespace, root, args } = await tree();
    await cluster.kubelet({ namespace });
    const spec = { updateStrategy: { rollingUpdate: { partition: 1 } } };
    const [set] = await api.createAll([
      StatefulSet('pg', { controller: root, spec }),
      Job('import', { controller: root }),
      ServiceAccount('bot', { controller: root }),
    ]);
    await api.until(set, ({ status }) => status.readyReplicas === 1);
    await api.patch(set, { spec: { template: podTemplate('pg', { hostname: 'newer' }) } });
    await api.until(set, ({ status }) => status.updateRevision !== status.currentRevision);

    const { losses } = await restore(await backUp(args), '--dry-run');
    expect(losses.join('\n'))
      .to.include('Every Pod of StatefulSet/pg starts with the newest template')
      .and.include('Job/import starts over')
      .and.include('The tokens of ServiceAccount/bot');
  });

  it("gives Pods their LimitRange's defaults and the node that they named, and restores no token without its account", async () => {
    const { namespace, root, args } = await tree();
    const limits = [{ type: 'Container', default: { memory: '64Mi' } }];
    const account = await api.create(ServiceAccount('bot', { namespace }));
    const annotations = { 'kubernetes.io/service-account.name': 'bot' };
    const [, token, pinned] = await api.createAll([
      LimitRange('defaults', { controller: root, spec: { limits } }),
      Secret('token', { controller: root, annotations, type: 'kubernetes.io/service-account-token' }),
      Pod('pinned', { controller: root, spec: { nodeName: 'with-the-disk' } }),
      Deployment('web', { controller: root }),
    ]);
    await cluster.kubelet({ namespace, node: 'with-the-disk' });
    const directory = await backUp(args);
    await api.delete(account);
    const order = await cluster.record([LimitRange, Deployment], { namespace });

    expect((await restore(directory)).of(token)).to.include({
      outcome: 'skipped',
      reason: 'its ServiceAccount is gone',
    });
    await order.sync();
    const [range, web] = await Promise.all(
      [LimitRange('defaults', { namespace }), Deployment('web', { namespace })].map(api.get),
    );
    order.assertOrder([range, 'created'], [web, 'created']);
    expect((await api.get(pinned)).metadata.managedFields[0].fieldsV1['f:spec']).to.have.property(
      'f:nodeName',
    );
  });

  it('finishes every patch before it restores a webhook that could deny it', async () => {
    const namespace = await cluster.namespace();
    const input = JSON.stringify(ConfigMap('settings', { data: { key: 'value' } }));
    await cluster.kubectl(`apply --server-side -f - -n ${namespace}`, { input, exit: 0 });
    const webhook = await admissionIn(cluster, namespace).deadWebhook('guard', [
      ruleFor(ConfigMap, 'UPDATE'),
    ]);
    const directory = await backUp(
      `cm/settings validatingwebhookconfiguration/${webhook.metadata.name} -n ${namespace}`,
    );
    const { stderr } = await restore(directory, '-v --stall-after 2s');
    expect(stderr).to.match(/PATCH \S+configmaps\/settings[^]*POST \S+validatingwebhookconfigurations/);
  });

  it('restores the newer of two roots with one name, and warns of the other, and of a newer backup', async () => {
    const namespace = await cluster.namespace();
    const fields = { namespace, labels: { app: 'x' } };
    const secretWith = (value) => Secret('login', { ...fields, data: { value: btoa(value) } });
    const [, stuck] = await api.createAll([
      secretWith('old'),
      ConfigMap('stuck', { ...fields, finalizers: [SNAPSHOT] }),
    ]);
    const directory = scratchDirectory('backup');
    const command = `secret,cm -l app=x -n ${namespace} --yes --backup ${directory} --hand-over-after 0s`;
    const first = cluster.start(command);
    await first.until(async () => !(await api.get(secretWith('old'))));
    first.kill('SIGINT');
    await first.done;
    const newer = await api.create(secretWith('new'));
    const second = cluster.start(command, { exit: 0 });
    await api.untilGone(newer);
    await api.removeFinalizer(stuck, SNAPSHOT);
    await second.done;

    const latest = join(
      directory,
      await waitFor(() => readdirSync(directory).find((name) => /^\d{8}T/.test(name))),
    );
    expect((await restore(join(directory, 'backup.info'), '--dry-run', { exit: 4 })).warnings.join())
      .to.include('newer backup')
      .and.include(latest);
    expect((await restore(directory)).warnings.join()).to.include('several versions of Secret/login');
    expect((await api.get(newer)).data).to.deep.equal(newer.data);
  });
}
