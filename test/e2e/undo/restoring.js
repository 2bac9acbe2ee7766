import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'chai';
import {
  ConfigMap,
  customType,
  Deployment,
  ensure,
  Job,
  Namespace,
  ownerReference,
  Pod,
} from '../../support/index.js';
import {
  podTemplate,
  ReplicaSet,
  scratchDirectory,
  Secret,
  Service,
  ServiceAccount,
  waitFor,
} from '../../support/index.js';
import { writeFiles } from '../../support/side-by-side.js';
import { HOSTILE, parseEvents, UNSAFE } from '../../support/schemas.js';
import { DATA, Database, rule, sceneOf, SNAPSHOT } from './scene.js';

export const title = 'a restore';

const RELEASED = fileURLToPath(new URL('../../fixtures/0.1.0/backup', import.meta.url));

export function tests(cluster) {
  const { api } = cluster;
  const { tree, backUp, restore, expectOwners, podsIn, userWith } = sceneOf(cluster);

  it('points references at the new UIDs, in a cycle too, and attaches what was kept', async () => {
    const { namespace, root, secret, args } = await tree();
    const other = await api.create(Database('billing', { namespace }));
    const left = await api.create(Database('left', { controller: root }));
    const right = await api.create(Database('right', { controller: left }));
    await api.update(left, ({ metadata }) => metadata.ownerReferences.push(ownerReference(right)));
    const [kept, shared] = await api.createAll([
      ConfigMap('kept', { controller: root, annotations: { 'safe-delete.dev/keep': 'true' } }),
      ConfigMap('shared', { owners: [root, other] }),
    ]);
    const directory = await backUp(args);
    await expectOwners(kept);

    const { stdout } = await cluster.run(`--restore ${directory} --yes -o jsonl`, { exit: 0 });
    const events = parseEvents(stdout);
    expect(events.map(({ type }) => type)).to.include.members([
      'restore-plan',
      'created',
      'mended',
      'verifying',
    ]);
    expect(events.at(-1).document.ending).to.equal('verified');
    await expectOwners(secret, root);
    await expectOwners(left, root, right);
    await expectOwners(right, left);
    await expectOwners(kept, root);
    await expectOwners(shared, root, other);
    expect((await api.get(secret)).metadata.ownerReferences[0]).to.include({
      controller: true,
      blockOwnerDeletion: true,
    });
    expect(await api.remaining([kept, shared, root])).to.deep.equal(['ConfigMap/kept', 'ConfigMap/shared']);
  });

  it("brings back a kept object that its owner's finalizer deleted", async () => {
    const { namespace, root, secret, args } = await tree({ finalizers: [SNAPSHOT] });
    await cluster.finalizer(Database, SNAPSHOT, () => api.delete(secret), { namespace });
    const directory = await backUp(`${args} --keep secret`);
    expect(readdirSync(directory).filter((name) => name.endsWith('.yaml'))).to.have.length(1);
    expect((await restore(directory)).of(secret).outcome).to.equal('restored');
    expect((await api.get(secret)).data).to.deep.equal(DATA);
    await expectOwners(secret, root);
  });

  it('gives a live operator no chance to generate a new password', async () => {
    const { namespace, root, secret, args } = await tree();
    const replica = await api.create(Database('replica', { controller: root }));
    const deep = await api.create(Secret('replica-login', { controller: replica, data: DATA }));
    const directory = await backUp(args);
    const generated = [];
    const handled = new Set();
    await cluster.operator(
      Database,
      async (database) => {
        const wanted = { orders: 'login', replica: 'replica-login' }[database.metadata.name];
        generated.push(
          await ensure(api, Secret(wanted, { controller: database, data: { password: btoa('new') } })),
        );
        handled.add(wanted);
      },
      { namespace },
    );

    await restore(directory);
    await waitFor(() => handled.size === 2, 'the operator to see both');
    expect(generated.filter(Boolean)).to.deep.equal([]);
    for (const each of [secret, deep]) expect((await api.get(each)).data).to.deep.equal(DATA);
    await expectOwners(deep, replica);
  });

  it('leaves Pods to their controllers, and keeps the history of a rollout', async () => {
    const { namespace, root, args } = await tree();
    await cluster.kubelet({ namespace });
    const [web, paused] = await api.createAll([
      Deployment('web', { controller: root, spec: { replicas: 2 } }),
      Deployment('paused', { controller: root }),
    ]);
    await api.until(web, ({ status }) => status.readyReplicas === 2);
    await api.until(paused, ({ status }) => status.readyReplicas === 1);
    await api.patch(paused, { spec: { paused: true } });
    await api.patch(web, { spec: { template: podTemplate('web', { hostname: 'second' }) } });
    await api.until(
      web,
      ({ metadata, status }) =>
        status.observedGeneration === metadata.generation &&
        status.updatedReplicas === 2 &&
        status.replicas === 2,
    );
    await podsIn(namespace, 3);
    const sets = async () =>
      (await api.list(ReplicaSet, { namespace })).map(
        ({ metadata, spec }) => `${metadata.name} ${spec.replicas}`,
      );
    const before = await sets();
    const current = (await api.list(ReplicaSet, { namespace })).find(({ spec }) => spec.replicas === 2);
    const settings = await api.create(ConfigMap('of-the-set', { owners: [current] }));

    const directory = await backUp(args);
    const made = new Set();
    await cluster.operator(Pod, ({ metadata }) => made.add(metadata.uid), { namespace });
    const { objects } = await restore(directory);
    await api.until(web, ({ status }) => status.readyReplicas === 2);
    await api.until(paused, ({ status }) => status.readyReplicas === 1);
    expect(await sets()).to.deep.equal(before);
    expect(made.size).to.equal(3);
    expect(objects.filter(({ kind }) => kind === 'Pod').map(({ outcome }) => outcome)).to.deep.equal(
      Array(3).fill('remade'),
    );
    await expectOwners(settings, current);

    const [pod] = await api.list(Pod, { namespace, labelSelector: 'app=web' });
    const alone = await restore(await backUp(`pod ${pod.metadata.name} -n ${namespace}`));
    expect(alone.of(pod).outcome).to.equal('remade');
    expect(await api.get(pod)).to.equal(undefined);
  });

  it('does not run a finished Job again', async () => {
    const { namespace, root, args } = await tree();
    await cluster.kubelet({ namespace, phaseOf: () => 'Succeeded' });
    const job = await api.create(Job('migrate', { controller: root }));
    const isComplete = ({ status }) => status.conditions?.some(({ type }) => type === 'Complete');
    const { status } = await api.until(job, isComplete);
    const directory = await backUp(args);
    const pods = [];
    await cluster.operator(Pod, (pod) => pods.push(pod.metadata.name), { namespace });

    await restore(directory);
    const restored = await api.get(job);
    expect(restored.status).to.deep.equal(status);
    expect(restored.spec.suspend).to.equal(false);
    await expectOwners(job, root);

    // The edit role has no right to a Job's status.
    await backUp(args);
    const as = await userWith(
      rule(['get', 'list']),
      rule(['create', 'patch', 'delete'], ['jobs', 'secrets', 'databases']),
    );
    expect((await restore(directory, as)).warnings.join()).to.include('comes back suspended');
    expect((await api.get(job)).spec.suspend).to.equal(true);

    // The controller works in order, so it has seen the restored Jobs by the time that this one has a Pod.
    await api.until(await api.create(Job('witness', { namespace })), isComplete);
    expect(pods.filter((name) => !name.startsWith('witness'))).to.deep.equal([]);
  });

  it('gives the fields back to their managers, so that server-side apply still changes and removes them', async () => {
    const { namespace, root, args } = await tree();
    const apply = (data, controller) =>
      cluster.kubectl(`apply --server-side -f - -n ${namespace}`, {
        input: JSON.stringify(ConfigMap('settings', { controller, data })),
        exit: 0,
      });
    await apply({ kept: '1', dropped: '1' }, root);
    await restore(await backUp(args));
    await apply({ kept: '2' }, await api.get(root));
    expect((await api.get(ConfigMap('settings', { namespace }))).data).to.deep.equal({ kept: '2' });
    await expectOwners(ConfigMap('settings', { namespace }), root);
  });

  it('finds nothing to do a second time', async () => {
    const { root, secret, args } = await tree();
    const directory = await backUp(args);
    await restore(directory);

    const { of, stderr } = await restore(directory);
    expect([of(secret).outcome, of(root).outcome]).to.deep.equal(['existed', 'existed']);
    expect(stderr).to.match(/Is there, and is left as it is\n {2}Database\/orders[^]*Nothing to restore/);
  });

  it('keeps a reference to an owner that stayed, and drops one that would have the object collected', async () => {
    const { namespace, root, secret } = await tree();
    const directory = await backUp(`secret login -n ${namespace}`);
    await restore(directory);
    await expectOwners(secret, root);

    await cluster.run(`database orders -n ${namespace} --yes`, { exit: 0 });
    expect((await restore(directory)).warnings.join()).to.include('without its owner Database/orders');
    await expectOwners(secret);
  });

  it('keeps large integers and odd text, and prints none of it raw', async () => {
    const namespace = await cluster.namespace();
    const numbers = '"big":9007199254740993,"least":-9223372036854775808';
    const spec = `{${numbers},"text":${JSON.stringify(`${HOSTILE}\u2028"123n`)}}`;
    const manifest = JSON.stringify(Database('orders', { namespace, spec: 'SPEC' })).replace('"SPEC"', spec);
    await cluster.kubectl(`create -f ${join(writeFiles({ 'db.json': manifest }), 'db.json')}`, { exit: 0 });
    const read = async () =>
      /"spec":.*/.exec(
        (
          await cluster.kubectl(`get --raw ${await api.pathOf(Database('orders', { namespace }))}`)
        ).stdout.replace(/"metadata":.*\},"spec"/, '"spec"'),
      )[0];
    const before = await read();
    expect(before).to.include(numbers);

    const directory = join(scratchDirectory('backup'), '\x1b[2J');
    await cluster.run(['database', 'orders', '-n', namespace, '--yes', '--backup', directory], { exit: 0 });
    const file = readdirSync(directory).find((name) => name.endsWith('.yaml'));
    expect(readFileSync(join(directory, file), 'utf8')).to.include('big: 9007199254740993');
    expect((await cluster.run(['--restore', directory, '--yes'], { exit: 0 })).output).not.to.match(UNSAFE);
    expect(await read()).to.equal(before);
  });

  it('brings back a CRD with its instances', async () => {
    const Gadget = customType('toys.example.com', 'Gadget');
    await api.create(Gadget.crd);
    const gadget = await api.create(Gadget('one', { spec: { size: 3 } }));
    const part = await api.create(ConfigMap('gadget-part', { controller: gadget }));
    await restore(await backUp('crd gadgets.toys.example.com --allow=in-use'));
    expect((await api.get(gadget)).spec).to.deep.equal({ size: 3 });
    await expectOwners(part, gadget);
  });

  it("gives a Namespace's default account its pull secrets before any Pod is made", async () => {
    const namespace = await cluster.namespace();
    const imagePullSecrets = [{ name: 'registry' }];
    await api.patch(ServiceAccount('default', { namespace }), { imagePullSecrets });
    await api.createAll([Pod('alone', { namespace }), Deployment('web', { namespace })]);
    await podsIn(namespace, 2);
    const directory = await backUp(`namespace ${namespace}`);
    await cluster.namespace(namespace);

    await restore(directory);
    await podsIn(namespace, 2);
    for (const { spec } of await api.list(Pod, { namespace }))
      expect(spec.imagePullSecrets).to.deep.equal(imagePullSecrets);
  });

  it('opens a backup of release 0.1.0, which names no cluster', async () => {
    const namespace = 'released';
    await cluster.run(`--restore ${RELEASED} --yes --strict`, { exit: 3 });
    expect(await api.get(Namespace(namespace))).to.equal(undefined);

    const { objects, warnings } = await restore(RELEASED);
    expect(objects).to.have.length(12);
    expect(warnings.join()).to.include('does not say which cluster');
    for (const type of [Deployment, Service])
      await expectOwners(type('proxy', { namespace }), Database('orders', { namespace }));
    expect((await api.get(Secret('password', { namespace }))).data).to.deep.equal({
      password: btoa('not-a-real-one'),
    });
    await podsIn(namespace, 2);
  });
}
