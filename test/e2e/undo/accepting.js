import { readFileSync } from 'node:fs';
import { createServer } from 'node:https';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect } from 'chai';
import {
  builder,
  ConfigMap,
  customType,
  Deployment,
  HOLD,
  isHeld,
  Pod,
  podSpec,
  Service,
  waitFor,
} from '../../support/index.js';
import { Database, sceneOf } from './scene.js';

export const title = 'what the server has to accept again';

const LimitRange = builder('v1', 'LimitRange');
const PriorityClass = builder('scheduling.k8s.io/v1', 'PriorityClass', { namespaced: false });

export function tests(cluster) {
  const { api } = cluster;
  const { tree, backUp, restore, expectOwners, podsIn, userWith } = sceneOf(cluster);

  it('gives a Service its cluster IP and node ports, and says which were taken', async () => {
    const { namespace, root, args } = await tree();
    const ports = [443, 80].map((port) => ({ name: `p${port}`, port }));
    const balancer = { type: 'LoadBalancer', externalTrafficPolicy: 'Local', ports };
    const [dns, door] = await api.createAll([
      Service('dns', { controller: root }),
      Service('door', { controller: root, spec: balancer }),
    ]);
    const directory = await backUp(`${args} --allow in-use`);
    const { clusterIP, healthCheckNodePort } = door.spec;
    const taken = [door.spec.ports[0], { name: 'health', port: 1, nodePort: healthCheckNodePort }];
    await api.create(Service('squatter', { namespace, spec: { type: 'NodePort', clusterIP, ports: taken } }));

    await restore(directory, '--dry-run=server');
    const { losses, warnings } = await restore(directory);
    expect((await api.get(dns)).spec).to.deep.equal(dns.spec);
    const { spec } = await api.get(door);
    expect(spec.ports[1]).to.deep.equal(door.spec.ports[1]);
    expect(losses).to.deep.equal(['The load balancer of Service/door, and its address']);
    expect(warnings).to.deep.equal([
      `Service/door has the cluster IP ${spec.clusterIP}, since ${clusterIP} was not free`,
      `Service/door has the node port ${spec.ports[0].nodePort}, since ${taken[0].nodePort} was not free`,
      `Service/door has the health check port ${spec.healthCheckNodePort}, since ${healthCheckNodePort} was not free`,
    ]);
  });

  it('loses no field that only the stored version has, for a user who may not read the CRD', async () => {
    const Dial = customType('dials.example.com', 'Dial', { versions: ['v1alpha1', 'v1'] });
    const spec = { type: 'object', properties: { size: { type: 'integer' } } };
    Dial.crd.spec.versions[1].schema.openAPIV3Schema = { type: 'object', properties: { spec } };
    await api.create(Dial.crd);
    const { root, args } = await tree();
    const fields = { controller: root, spec: { size: 1, legacy: 'only here' } };
    const [dial, kept] = await api.createAll([
      Dial('one', fields),
      Dial('kept', { ...fields, annotations: { 'safe-delete.dev/keep': 'true' } }),
    ]);
    await api.create(ConfigMap('below', { controller: dial }));
    const as = await userWith({
      apiGroups: ['', Dial.group, Database.group],
      resources: ['*'],
      verbs: ['*'],
    });

    const directory = await backUp(`${args} ${as} --allow=blind-spots`);
    expect((await api.get(kept)).spec).to.deep.equal(fields.spec);
    await restore(directory, as);
    for (const one of [dial, kept]) {
      expect((await api.get(one)).spec).to.deep.equal(fields.spec);
      await expectOwners(one, root);
    }
  });

  it("brings back a status that is the object's own, and says so of one that is not", async () => {
    const Task = customType('tasks.example.com', 'Task', { status: true });
    await api.create(Task.crd);
    const status = { phase: 'Done' };
    const { root, args } = await tree({ status });
    const task = await api.create(Task('once', { controller: root }));
    await api.request('PUT', await api.pathOf(task, 'status'), { body: { ...task, status } });

    const { losses } = await restore(await backUp(args));
    expect((await api.get(root)).status).to.deep.equal(status);
    expect(losses).to.have.length(1);
    expect(losses[0]).to.include('The status of Task/once.');
  });

  it('restores a Pod with matchLabelKeys, and one that is older than a LimitRange', async () => {
    const namespace = await cluster.namespace();
    const term = {
      topologyKey: 'zone',
      labelSelector: { matchLabels: { app: 'a' } },
      matchLabelKeys: ['track'],
    };
    const required = {
      requiredDuringSchedulingIgnoredDuringExecution: [{ ...term, mismatchLabelKeys: ['team'] }],
    };
    const preferred = {
      preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, podAffinityTerm: term }],
    };
    const resources = { requests: { cpu: '2' } };
    const pods = await api.createAll([
      Pod('large', { namespace, spec: { containers: [{ ...podSpec().containers[0], resources }] } }),
      Pod('spread', {
        namespace,
        labels: { app: 'a', track: 'stable', team: 'x' },
        spec: {
          affinity: { podAntiAffinity: required, podAffinity: preferred },
          topologySpreadConstraints: [{ ...term, maxSkew: 1, whenUnsatisfiable: 'ScheduleAnyway' }],
        },
      }),
    ]);
    await api.create(
      LimitRange('small', { namespace, spec: { limits: [{ type: 'Container', max: { cpu: '1' } }] } }),
    );
    await api.create(Deployment('web', { namespace }));
    await podsIn(namespace, 3);

    await restore(await backUp(`pod/large pod/spread limitrange/small deploy/web -n ${namespace}`));
    for (const pod of pods) expect((await api.get(pod)).spec).to.deep.equal(pod.spec);
  });

  it('waits for a conversion webhook that is not up yet, beyond --stall-after', async () => {
    let refusals = 0;
    const key = readFileSync(cluster.caFile.replace(/crt$/, 'key'));
    const server = createServer({ cert: cluster.ca, key }, async (incoming, outgoing) => {
      const { request, ...review } = await json(incoming);
      if (refusals > 0 && refusals--) return outgoing.writeHead(503).end();
      const convertedObjects = request.objects.map((one) => ({
        ...one,
        apiVersion: request.desiredAPIVersion,
      }));
      const response = { uid: request.uid, result: { status: 'Success' }, convertedObjects };
      outgoing.setHeader('content-type', 'application/json').end(JSON.stringify({ ...review, response }));
    });
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
    const Lever = customType('levers.example.com', 'Lever', { versions: ['v1', 'v1alpha1'] });
    // Every request needs the webhook, since the stored version is not served.
    Object.assign(Lever.crd.spec.versions[0], { storage: false });
    Object.assign(Lever.crd.spec.versions[1], { storage: true, served: false });
    const clientConfig = { url: `https://127.0.0.1:${server.address().port}/`, caBundle: btoa(cluster.ca) };
    Lever.crd.spec.conversion = {
      strategy: 'Webhook',
      webhook: { conversionReviewVersions: ['v1'], clientConfig },
    };
    const crd = await api.create(Lever.crd);
    cluster.track({
      async stop() {
        refusals = 0;
        await api.delete(crd);
        await api.untilGone(crd);
        server.close().closeAllConnections();
      },
    });
    const namespace = await cluster.namespace();
    const lever = await api.create(Lever('one', { namespace }));
    const directory = await backUp(`lever one -n ${namespace}`);

    refusals = 8;
    expect((await restore(directory, '--stall-after 1ms --timeout 5m')).of(lever).outcome).to.equal(
      'restored',
    );
    expect(refusals).to.equal(0);
  });

  it('does not refuse in a dry run what only lacks another object of the backup', async () => {
    const namespace = await cluster.namespace();
    const [, pod] = await api.createAll([
      PriorityClass(namespace, { value: 1 }),
      Pod('urgent', { namespace, spec: { priorityClassName: namespace } }),
    ]);
    const alone = await backUp(`pod/urgent -n ${namespace}`);
    await restore(alone);
    const both = await backUp(`pod/urgent priorityclass/${namespace} -n ${namespace}`);

    const isRefused = async () => (await cluster.run(`--restore ${alone} --dry-run=server`)).code === 3;
    await waitFor(isRefused, 'the Pod alone to be refused');
    expect((await restore(both, '--dry-run=server')).of(pod).action).to.equal('create');
    expect((await restore(both)).of(pod).outcome).to.equal('restored');
  });

  it("brings back nothing that this tool put on an object, and keeps the user's annotations", async () => {
    const namespace = await cluster.namespace();
    const annotations = { 'safe-delete.dev/keep': 'false', 'safe-delete.dev/protect': 'false' };
    const send = async (object, manager, body, contentType) =>
      api.request('PATCH', `${await api.pathOf(object)}?fieldManager=${manager}`, { body, contentType });
    const [applied, plain] = ['applied', 'plain'].map((name) => ConfigMap(name, { namespace, annotations }));
    await send(applied, 'deployer', applied, 'application/apply-patch+yaml');
    await api.create(plain);
    for (const object of [applied, plain]) {
      const merge = (manager, metadata) =>
        send(object, manager, { metadata }, 'application/merge-patch+json');
      await merge('safe-delete/0123456789ab', { finalizers: [HOLD], labels: { 'safe-delete.dev/any': 'x' } });
      expect(isHeld(await merge('copier', { annotations: { 'safe-delete.dev/copied': 'x' } }))).to.equal(
        true,
      );
    }
    const directory = await backUp(`cm applied plain -n ${namespace}`);
    expect(readFileSync(join(directory, 'originals.jsonl'), 'utf8')).to.include('safe-delete.dev/any');

    // The holds say that the teardown began elsewhere, so the backup may lack a part.
    await restore(directory, '', { exit: 4 });
    for (const object of [applied, plain]) {
      const { metadata } = await api.get(object);
      expect(metadata.annotations).to.deep.equal(annotations);
      expect(JSON.stringify(metadata)).not.to.match(/safe-delete(?!\.dev\/(keep|protect))/);
    }
  });
}
