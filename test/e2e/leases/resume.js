import { createHash } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { audited, Child, CLEAN_UP, FAMILY, Parent } from '../../support/family.js';
import {
  ClusterRole,
  concurrently,
  ConfigMap,
  Deployment,
  HOLD,
  isHeld,
  isMarked,
  KEYS,
  Lease,
  Namespace,
  PersistentVolumeClaim,
  Pod,
  scratchDirectory,
  Secret,
  StatefulSet,
  waitFor,
} from '../../support/index.js';
import { ageLeases, leasesOf, TEARDOWN } from '../../support/leases.js';
import { expectUnmarked } from '../../support/outcomes.js';
import { expectValid, HOSTILE, UNSAFE } from '../../support/schemas.js';
import { idOn, NO_LEASES, sceneOf, UNATTENDED, unwrapped } from './scene.js';

export const title = 'that --resume finds';

const statesOf = ({ json }) => expectValid('resume', json).teardowns.map(({ state }) => state);
const fingerprint = ({ metadata }) =>
  createHash('sha256').update(metadata.uid).digest('base64url').slice(0, 8);

export function tests(cluster) {
  const { api } = cluster;
  const { tree, begin, expectEnded } = sceneOf(cluster);
  const resuming = (namespace, flags = '') => `--resume -n ${namespace} ${UNATTENDED} -o json ${flags}`;
  const holderIn = async (namespace) => (await leasesOf(api, namespace))[0]?.spec.holderIdentity;

  /** Kills the run once `object` is marked. */
  async function abandon(args, object, options) {
    const run = await begin(args, object, options);
    run.kill('SIGKILL');
    await run.done;
    await ageLeases(api, object.metadata.namespace);
  }

  /** Starts `--resume`, and gives the run once it has the namespace's Lease. */
  async function takeOver(namespace, flags, options) {
    const holder = await holderIn(namespace);
    const run = cluster.start(resuming(namespace, flags), options);
    await run.until(
      async () => (await holderIn(namespace)) !== holder || void (await ageLeases(api, namespace)),
    );
    return run;
  }

  it('is finished in order, with its keeps, under its ID, and then there is nothing to do', async () => {
    const { namespace, root, middle, key, leaf, command } = await tree();
    const order = await cluster.record([...FAMILY, Secret], { namespace });
    await abandon(`${command()} --keep secret/key`, root);
    const id = idOn(await api.get(root));
    const planned = await audited(cluster, () => cluster.run(resuming(namespace, '--dry-run'), { exit: 0 }));
    expect([statesOf(planned), planned.writes]).to.deep.equal([['planned'], []]);
    await cluster.run(`--resume -n ${namespace}`, { exit: 3 });

    const run = await takeOver(namespace, '--reason unplugged', { exit: 0 });
    await expectUnmarked(api, middle, leaf);
    await api.removeFinalizer(root, CLEAN_UP);
    const done = await run.done;

    await order.sync();
    order.assertOrder([root, 'cleared'], [leaf, 'gone'], [middle, 'gone'], [root, 'gone']);
    expect(await api.remaining([root, middle, key, leaf])).to.deep.equal(['Secret/key']);
    expect([statesOf(done), done.json.teardowns[0].ids]).to.deep.equal([['finished'], [id]]);
    await expectEnded(namespace, key);
    const history = await cluster.run(`--history ${id}`, { home: done.home, exit: 0 });
    expect(history.stdout).to.include('unplugged');
    const again = await audited(cluster, () => cluster.run(`--resume -n ${namespace}`, { exit: 0 }));
    expect(again.stdout).to.include(`Nothing to resume in namespace ${namespace}`);
    expect(again.writes).to.deep.equal([]);
  });

  it('is left alone while its run is alive, and a run that was only suspended stops once it is taken over', async () => {
    const { namespace, root, middle, command } = await tree();
    const first = await begin(`${command()} -o json`, root, { exit: 4, ownProcess: true });
    const holder = await holderIn(namespace);
    expect(statesOf(await cluster.run(resuming(namespace), { exit: 0 }))).to.deep.equal(['running']);
    expect(await holderIn(namespace)).to.equal(holder);

    first.kill('SIGSTOP');
    const second = await takeOver(namespace, '', { exit: 0 });
    first.kill('SIGCONT');

    expect((await first.done).json.warnings.join()).to.include('has taken over');
    expect(isHeld(await api.get(middle))).to.equal(true);
    await api.removeFinalizer(root, CLEAN_UP);
    expect(statesOf(await second.done)).to.deep.equal(['finished']);
  });

  it('holds up no other when it is stuck, and gives way to a run that names its root', async () => {
    const { namespace, root, command } = await tree();
    const others = await api.createAll(
      Array.from({ length: 5 }, (_, n) => Parent(`other-${n}`, { namespace, finalizers: [CLEAN_UP] })),
    );
    const children = await api.createAll(others.map((one, n) => Secret(`of-${n}`, { controller: one })));
    await Promise.all([root, ...others].map((one) => abandon(command(`parent ${one.metadata.name}`), one)));
    // More are stuck than begin at once, and the one that can finish has the last turn.
    const all = await Promise.all([root, ...others].map(api.get));
    const [last, ...stuck] = all.sort((a, b) => (idOn(a) < idOn(b) ? 1 : -1));
    await api.removeFinalizer(last, CLEAN_UP);

    const run = cluster.start(`--resume -n ${namespace} --yes --stall-after 1s -o json`);
    await run.untilOutput(`Teardown ${idOn(last)} was resumed.`);
    await run.untilOutput(`Teardown ${idOn(stuck[0])} waits for Parent/${stuck[0].metadata.name}`);
    const stripping = `--strip-finalizer ${CLEAN_UP} --strip-after 0s`;
    await cluster.run(`${command(`parent ${stuck[0].metadata.name}`)} ${stripping}`, { exit: 0 });
    for (const one of stuck.slice(1)) await api.removeFinalizer(one, CLEAN_UP);

    expect(statesOf(await run.done).filter((state) => state === 'finished')).to.have.length.of.at.least(5);
    expect(await api.remaining([root, ...others, ...children])).to.deep.equal([]);
  });

  it('loses its other holds, and is left for the original command where a root was not deleted yet', async () => {
    const { namespace, root, middle, leaf, command } = await tree();
    const shared = await api.create(Secret('shared', { namespace }));
    const below = await api.create(ConfigMap('below', { controller: shared }));
    const args = command('parent/root secret/shared');
    await abandon(args, root);
    expect(isHeld(await api.get(shared))).to.equal(true);
    await api.removeFinalizer(root, CLEAN_UP);

    const { stdout } = await cluster.run(`--resume -n ${namespace} ${UNATTENDED}`, { exit: 0 });

    expect(await api.remaining([root, middle, leaf])).to.deep.equal([]);
    await expectUnmarked(api, shared, below);
    expect(isHeld(await api.get(shared))).to.equal(false);
    expect(unwrapped(stdout))
      .to.include(`only the original command can delete: Secret/shared`)
      .and.include('kubectl safe-delete parent/root secret/shared');
    expect(statesOf(await cluster.run(resuming(namespace), { exit: 0 }))).to.deep.equal(['idle']);
    await cluster.run(args, { exit: 0 });
    expect(await api.remaining([shared, below])).to.deep.equal([]);
    await expectEnded(namespace);
  });

  it('names what --with-unused had yet to take, and leaves the teardown open for that', async () => {
    const namespace = await cluster.namespace();
    const set = StatefulSet('db', { namespace, finalizers: [CLEAN_UP] });
    set.spec.replicas = 1;
    const { spec } = PersistentVolumeClaim('data');
    set.spec.volumeClaimTemplates = [{ metadata: { name: 'data' }, spec }];
    const root = await api.create(set);
    const claim = await api.until(PersistentVolumeClaim('data-db-0', { namespace }));
    await api.until(Pod('db-0', { namespace }));
    const args = `statefulset db -n ${namespace} --with-unused --allow=data-loss ${UNATTENDED}`;
    await abandon(args, root);
    await api.removeFinalizer(root, CLEAN_UP);

    const { json } = await cluster.run(resuming(namespace), { exit: 0 });

    expect(json.teardowns[0].left.map(({ name }) => name)).to.deep.equal(['data-db-0']);
    await cluster.run(args, { exit: 0 });
    expect(await api.remaining([root, claim])).to.deep.equal([]);
    await expectEnded(namespace);
  });

  it('is no failure if another run has finished it during the prompt', async () => {
    const { namespace, root, command } = await tree();
    await abandon(command(), root);
    await api.removeFinalizer(root, CLEAN_UP);
    const run = cluster.terminal(`--resume -n ${namespace}`);
    await run.untilOutput('Resume 1 teardown, and delete 4 objects?');
    await cluster.run(resuming(namespace), { exit: 0 });
    run.type(`y${KEYS.enter}`);
    const { code, output } = await run.done;
    expect(code, output).to.equal(0);
  });

  it('deletes nothing that was not going, whatever a Lease or a label says', async () => {
    const namespace = await cluster.namespace();
    const id = 'f0f0f0f0f0f0';
    const bait = await api.create(Parent('bait', { namespace }));
    const live = await api.create(Parent('live', { namespace }));
    const [first, shared, owned, loose, role] = await api.createAll([
      Child('first', { controller: bait }),
      Secret('shared', { namespace, owners: [bait, live] }),
      Secret('owned', { controller: live }),
      Secret('loose', { namespace }),
      // The collector never takes this.
      ClusterRole(namespace, { owners: [bait] }),
    ]);
    // Nor objects that own each other.
    const second = await api.create(Child('second', { controller: first }));
    await api.update(first, ({ metadata }) => {
      const { apiVersion, kind } = second;
      metadata.ownerReferences.push({ apiVersion, kind, name: 'second', uid: second.metadata.uid });
    });
    const going = await api.create(Secret('going', { controller: bait }));
    const tag = createHash('sha256').update(`parents.family.example.com/${namespace}/bait`).digest('hex');
    const victims = [live, first, second, shared, owned, loose, role, await api.get(Namespace(namespace))];
    for (const object of [bait, ...victims.slice(0, -1)]) {
      // The server tracks no field manager on an object that has none yet.
      await api.update(object, ({ metadata }) => {
        const fieldsV1 = { 'f:metadata': { 'f:generateName': {} } };
        const { apiVersion } = object;
        metadata.managedFields = [
          { manager: 'maker', operation: 'Update', apiVersion, fieldsType: 'FieldsV1', fieldsV1 },
        ];
      });
      const body = await api.get(object);
      body.metadata.finalizers = [HOLD];
      body.metadata.labels = { 'safe-delete.dev/root': `${tag.slice(0, 32)}.ruled` };
      const forged = await api.request('PUT', `${await api.pathOf(object)}?fieldManager=safe-delete/${id}`, {
        body,
      });
      expect(idOn(forged)).to.equal(id);
    }
    await api.delete(bait);
    const named = [
      `parents.family.example.com/${namespace} ${[bait, live].map(fingerprint).join(' ')}`,
      `secrets/${namespace} ${[shared, owned, loose].map(fingerprint).join(' ')}`,
      `clusterroles.rbac.authorization.k8s.io/ ${fingerprint(role)}`,
      `namespaces/ ${fingerprint(victims.at(-1))}`,
    ].join('\n');
    const annotations = {
      'safe-delete.dev/roots': named,
      'safe-delete.dev/unlabelled': named,
      'safe-delete.dev/allowed': 'data-loss\nin-use\nprotected\nkept',
      'safe-delete.dev/user': HOSTILE,
      'safe-delete.dev/command': HOSTILE,
    };
    await api.create(Lease(`safe-delete-${id}`, { namespace, labels: { [TEARDOWN]: id }, annotations }));

    const { output } = await cluster.run(`--resume -n ${namespace} ${UNATTENDED}`, { exit: 0 });

    expect(await api.remaining([bait, going])).to.deep.equal([]);
    await expectUnmarked(api, ...victims);
    expect((await Promise.all(victims.map(api.get))).filter(isHeld)).to.deep.equal([]);
    expect(output).not.to.match(UNSAFE);
    await Promise.all([api.delete(role), api.delete(Lease(`safe-delete-${id}`, { namespace }))]);
  });

  it('has the consent of its user, and no more', async () => {
    const reading = (name, namespace) => {
      const user = Deployment(name, { namespace });
      user.spec.template.spec.containers[0].envFrom = [{ secretRef: { name: 'key' } }];
      return api.create(user);
    };
    await concurrently({
      async 'a hazard that was accepted at the prompt'() {
        const { namespace, root, key } = await tree();
        await reading('early', namespace);
        const run = cluster.terminal(`parent root -n ${namespace} --stall-after 10m`);
        await run.untilOutput('to go on');
        run.type(`root${KEYS.enter}`);
        await api.until(root, isMarked);
        run.kill('SIGKILL');
        await run.done;
        await Promise.all([ageLeases(api, namespace), api.removeFinalizer(root, CLEAN_UP)]);
        await cluster.run(resuming(namespace), { exit: 0 });
        expect(await api.remaining([root, key])).to.deep.equal([]);
      },
      async 'one that came after the stop'() {
        const { namespace, root, key, command } = await tree();
        await abandon(command(), root);
        await Promise.all([reading('late', namespace), api.removeFinalizer(root, CLEAN_UP)]);
        const refused = await cluster.run(resuming(namespace), { exit: 4 });
        expect(statesOf(refused)).to.deep.equal(['refused']);
        expect(refused.json.teardowns[0].why.at(-1)).to.match(/--resume .*--allow=in-use/);
        await expectUnmarked(api, key);
        await cluster.run(resuming(namespace, '--allow=in-use'), { exit: 0 });
        expect(await api.remaining([root, key])).to.deep.equal([]);
      },
    });
  });

  it("keeps what a pack of its user's kept, without having that pack", async () => {
    const { namespace, root, key, leaf, command } = await tree();
    const pack = join(scratchDirectory('pack'), 'keys.json');
    const rule = {
      name: 'keys',
      because: 'it opens the backups',
      for: { kind: 'Secret', name: 'key' },
      keep: true,
    };
    writeFileSync(
      pack,
      JSON.stringify({ apiVersion: 'safe-delete.dev/v1', kind: 'RulePack', name: 'ours', rules: [rule] }),
    );
    // The root's finalizer would make the first run detach it at once.
    await api.removeFinalizer(root, CLEAN_UP);
    await api.update(leaf, ({ metadata }) => (metadata.finalizers = [CLEAN_UP]));
    await abandon(`${command()} --rules ${pack}`, leaf);
    await api.removeFinalizer(leaf, CLEAN_UP);

    await cluster.run(resuming(namespace), { exit: 0 });

    expect(await api.remaining([root, key, leaf])).to.deep.equal(['Secret/key']);
    await expectEnded(namespace, key);
  });

  it('is presumed alive while it has no Lease, unless its Namespace is being deleted', async () => {
    await concurrently({
      async 'a user with no rights on Leases'() {
        const { namespace, root, middle, command } = await tree();
        await abandon(command(), root, NO_LEASES);
        await api.removeFinalizer(root, CLEAN_UP);
        expect(statesOf(await cluster.run(resuming(namespace), { exit: 0 }))).to.deep.equal(['unknown']);
        await expectUnmarked(api, middle);
        await cluster.run(resuming(namespace, '--older-than 0s'), { exit: 0 });
        expect(await api.remaining([root, middle])).to.deep.equal([]);
      },
      async "a colleague's kubectl delete of the Namespace"() {
        const { namespace, root, command } = await tree();
        await abandon(command(), root);
        await api.removeFinalizer(root, CLEAN_UP);
        await api.delete(Namespace(namespace));
        await waitFor(async () => (await leasesOf(api, namespace)).length === 0);
        await cluster.run(resuming(namespace), { exit: 0 });
        await api.untilGone(Namespace(namespace));
      },
    });
  });
}
