import { expect } from 'chai';
import { admissionIn, ruleFor } from '../../support/admission.js';
import { Child, CLEAN_UP, Parent } from '../../support/family.js';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { refuse } from '../../support/faults.js';
import {
  ClusterRole,
  concurrently,
  Deployment,
  HOLD,
  isHeld,
  KEYS,
  ownerReference,
  PersistentVolume,
  PersistentVolumeClaim,
  Secret,
} from '../../support/index.js';
import { ageLeases, leasesOf } from '../../support/leases.js';
import { expectSpared, expectUnmarked } from '../../support/outcomes.js';
import { idOn, KEPT_BY, manifestOf, NO_LEASES, sceneOf, UNATTENDED, unwrapped } from './scene.js';

export const title = 'that a colleague carries on';

export function tests(cluster) {
  const { api } = cluster;
  const { tree, begin, expectEnded } = sceneOf(cluster);

  /** Gives the teardown's ID. */
  async function kill({ command, root, namespace }, flags, options) {
    const run = await begin(`${command()} ${flags}`, root, options);
    run.kill('SIGKILL');
    await run.done;
    await ageLeases(api, namespace);
    return idOn(await api.get(root));
  }

  it('has one ID and one set of keeps, whoever carries on and however they spell it', () =>
    concurrently(
      {
        'by name': {},
        'by a selector': { words: () => 'parents -l app=shop' },
        'by a manifest': { words: ({ root }) => `-f ${manifestOf(root)}` },
        'with no rights on Leases': { second: NO_LEASES },
        'after a user with no rights on Leases': { first: NO_LEASES },
        'where neither has them': { first: NO_LEASES, second: NO_LEASES },
      },
      async ({ words, first, second }) => {
        const scene = await tree();
        const { namespace, root, middle, key, leaf, command } = scene;
        const id = await kill(scene, '--keep secret/key', first);
        await api.removeFinalizer(root, CLEAN_UP);

        const { json, stderr } = await cluster.run(`${command(words?.(scene))} -o json`, {
          exit: 0,
          ...second,
        });

        expect(await api.remaining([root, middle, leaf])).to.deep.equal([]);
        await expectSpared(api, key);
        expect(json.record.id).to.equal(id);
        expect(json.warnings).to.deep.equal([]);
        expect(JSON.stringify(json.objects.find(({ name }) => name === 'key'))).to.include(
          `--keep of teardown ${id}`,
        );
        expect(stderr).to.include(`Carrying on teardown ${id}`);
        expect((await api.get(key)).metadata.labels).to.equal(undefined);
        if (!second) await expectEnded(namespace);
      },
    ));

  it('says who and what in its Lease, counts its runs, and goes on after a run of only a part', async () => {
    const scene = await tree();
    const { namespace, root, middle, key, command } = scene;
    const first = await begin(`${command()} --keep secrets/key --token ${cluster.tokens.admin}`, root);
    const [running] = await leasesOf(api, namespace);
    first.kill('SIGINT');
    await first.done;
    const [stopped] = await leasesOf(api, namespace);

    const child = await cluster.run(`${command('secret leaf')} -o json`, { exit: 0 });
    const kept = await cluster.run(command('secret key'), { exit: 3 });
    const parent = await cluster.run(`namespace ${namespace} --yes`, { exit: 3 });

    const id = idOn(await api.get(root));
    expect(running.metadata.annotations).to.include({
      'safe-delete.dev/user': 'admin',
      'safe-delete.dev/keeps': 'secrets/key',
    });
    expect(running.metadata.annotations['safe-delete.dev/command']).to.match(
      /^kubectl safe-delete parent root /,
    );
    expect(JSON.stringify(running)).not.to.include(cluster.tokens.admin);
    expect([running.spec.holderIdentity.slice(0, 6), stopped.spec.holderIdentity]).to.deep.equal([
      'admin_',
      '',
    ]);
    expect(child.json.record.id).to.equal(id);
    expect(child.stderr).not.to.include('Waiting');
    expect(unwrapped(kept.output)).to.include(`--keep of teardown ${id}`);
    expect(unwrapped(parent.output)).to.include(`Secret/key cannot be kept (--keep of teardown ${id})`);
    const [{ spec }] = await leasesOf(api, namespace);
    expect([spec.leaseTransitions, spec.holderIdentity]).to.deep.equal([1, '']);
    expect((await api.get(key)).metadata.labels).to.deep.equal({ [KEPT_BY]: id });
    await expectUnmarked(api, middle, key);
  });

  it('binds a late arrival by the patterns in its Lease', async () => {
    const scene = await tree();
    await kill(scene, '--keep secrets');
    const late = await api.create(Secret('late', { controller: scene.middle }));
    await api.removeFinalizer(scene.root, CLEAN_UP);

    await cluster.run(scene.command(), { exit: 0 });

    await expectSpared(api, late);
    await expectEnded(scene.namespace, late, scene.key);
  });

  it('binds without a Lease, though a controller has overwritten the keep label', () =>
    concurrently(
      {
        'of a name': 'secret/key',
        'of a type': 'secrets',
        'of the first among many': ['key', ...'abcdefghijklmn']
          .map((name) => `secret/${name}`)
          .join(' --keep '),
      },
      async (pattern) => {
        const scene = await tree();
        const { root, middle, key, leaf, command } = scene;
        const id = await kill(scene, `--keep ${pattern}`, NO_LEASES);
        for (const secret of [key, leaf]) await api.patch(secret, { metadata: { labels: null } });
        await api.removeFinalizer(root, CLEAN_UP);

        const { stderr } = await cluster.run(command(), { exit: 0 });

        expect(await api.remaining([root, middle, key, leaf])).to.have.length(pattern === 'secrets' ? 2 : 1);
        await expectSpared(api, key);
        expect(unwrapped(stderr)).to.include(`Carrying on teardown ${id}. This run obeys its --keep.`);
      },
    ));

  it('binds --release, which ends it', () =>
    concurrently({ 'with a Lease': undefined, 'without one': NO_LEASES }, async (options) => {
      const scene = await tree();
      const { namespace, root, middle, key, leaf, command } = scene;
      const id = await kill(scene, '--keep secret/key', options);

      const { json } = await cluster.run(`${command()} --release -o json`, { exit: 0, ...options });

      await api.removeFinalizer(root, CLEAN_UP);
      for (const object of [root, middle, leaf]) await api.untilGone(object);
      await expectSpared(api, key);
      await expectEnded(namespace, key);
      expect(json.record.id).to.equal(id);
    }));

  it('binds by its --keep-data, for a claim that came since too', () =>
    concurrently({ 'a run': '', 'a release': '--release' }, async (flag) => {
      const scene = await tree();
      const { namespace, root, middle, command } = scene;
      await kill(scene, '--keep-data');
      const spec = { storageClassName: namespace };
      const volume = await api.create(
        PersistentVolume(namespace, { spec: { ...spec, persistentVolumeReclaimPolicy: 'Delete' } }),
      );
      const claim = await api.create(PersistentVolumeClaim('data', { controller: middle, spec }));
      await api.until(claim, ({ status }) => status.phase === 'Bound');
      await api.removeFinalizer(root, CLEAN_UP);

      const { output } = await cluster.run(`${command()} ${flag}`, { exit: 0 });

      await api.untilGone(claim);
      expect((await api.get(volume)).spec.persistentVolumeReclaimPolicy).to.equal('Retain');
      expect(unwrapped(output))
        .to.include('This run obeys its --keep-data')
        .and.include('Volumes kept, with their data');
    }));

  it('has its own ID in each namespace, though a ClusterRole is shared, and when a root is made again', async () => {
    const shared = await api.create(ClusterRole('shared'));
    const [here, there] = await Promise.all([tree(), tree()]);
    const run = await begin(`-f ${manifestOf(here.root, shared)} ${UNATTENDED}`, here.root);
    run.kill('SIGINT');
    await run.done;
    const finish = async ({ root }, ...more) => {
      await api.removeFinalizer(root, CLEAN_UP);
      const args = `-f ${manifestOf(root, ...more)} ${UNATTENDED} --ignore-not-found -o json`;
      return (await cluster.run(args, { exit: 0 })).json.record.id;
    };

    const ids = [idOn(await api.get(here.root)), await finish(there, shared), await finish(here, shared)];
    const root = await api.create(Parent('root', { namespace: here.namespace }));
    await api.create(Child('middle', { controller: root }));
    ids.push(await finish({ root }));

    expect(ids[2]).to.equal(ids[0]);
    expect(new Set(ids).size).to.equal(3);
    await expectEnded(here.namespace);
  });

  it('obeys the keeps of every teardown that it meets, and ends them all', async () => {
    const scene = await tree();
    const { namespace, root, key, command } = scene;
    const other = await api.create(Parent('other', { namespace, finalizers: [CLEAN_UP] }));
    const child = await api.create(Child('other', { controller: other }));
    const token = await api.create(Secret('token', { controller: child }));
    await kill(scene, '--keep secret/key');
    await kill({ namespace, root: other, command: () => command('parent other') }, '--keep secret/token');
    for (const object of [root, other]) await api.removeFinalizer(object, CLEAN_UP);

    await cluster.run(command('parents --all'), { exit: 0 });

    for (const object of [key, token]) await expectSpared(api, object);
    await expectEnded(namespace, key, token);
  });

  it('says in the plan that a keep can be recorded nowhere', async () => {
    const { root, key, command } = await tree({ secretVerbs: ['get', 'delete'] });
    const args = `${command(`-f ${manifestOf(root, key)}`)} --keep secret/key --dry-run -o json`;
    const other = await api.create(Parent('other', { namespace: root.metadata.namespace }));
    await api.patch(key, { metadata: { ownerReferences: [ownerReference(other)] } });

    const [limited, admin] = await Promise.all(
      [NO_LEASES, {}].map((user) => cluster.run(args, { exit: 0, ...user })),
    );

    expect(limited.json.warnings.join()).to.include('--keep cannot be recorded for Secret/key');
    expect(admin.json.warnings.join()).not.to.include('--keep');
  });

  it('deletes nothing without the label of a keep that the plan took to be recordable', async () => {
    const { root, middle, key, leaf, command } = await tree();
    await api.removeFinalizer(root, CLEAN_UP);
    const proxy = await startFaultProxy(cluster);
    const label = { verb: 'patch', resource: 'secrets', name: 'key', dryRun: false };
    proxy.inject(label, refuse(403, 'Forbidden'), Infinity);

    const { stderr } = await cluster.run(`${command()} --keep secret/key`, {
      kubeconfig: proxy.kubeconfig,
      exit: 4,
    });

    expect(unwrapped(stderr)).to.include('Secret/key could not be labelled as kept');
    for (const object of [root, middle, key, leaf]) await expectUnmarked(api, object);
  });

  it('goes on without a root that has gone, where the other has a hold and no label, but not with a typo', async () => {
    const namespace = await cluster.namespace();
    const command = (words) => `${words} -n ${namespace} ${UNATTENDED}`;
    const root = await api.create(Parent('root', { namespace, labels: { app: 'shop' } }));
    const child = await api.create(Child('child', { controller: root, finalizers: [CLEAN_UP] }));
    const annotations = { 'safe-delete.dev/keep': 'true' };
    const web = await api.create(Deployment('web', { controller: root, annotations, spec: { replicas: 0 } }));
    const other = await api.create(Parent('other', { namespace }));
    const run = await begin(command('parents root other'), child);
    await run.until(async () => (await api.remaining([other])).length === 0);
    run.kill('SIGKILL');
    await run.done;
    for (const lease of await leasesOf(api, namespace)) await api.delete(lease);
    await api.removeFinalizer(child, CLEAN_UP);
    expect((await api.get(root)).metadata.labels).to.deep.equal({ app: 'shop' });

    await cluster.run(command('parents root ohter'), { exit: 1 });
    const { stderr } = await cluster.run(command('parents root other'), { exit: 0 });

    expect(unwrapped(stderr)).to.include('Parent/other is gone already');
    expect(await api.remaining([root])).to.deep.equal([]);
    await expectSpared(api, web);
  });

  it("goes on by this machine's history, where the root that is left has neither a hold nor a label", async () => {
    const namespace = await cluster.namespace();
    const command = `parents root other -n ${namespace} --no-hold ${UNATTENDED}`;
    const root = await api.create(Parent('root', { namespace, finalizers: [CLEAN_UP] }));
    const other = await api.create(Parent('other', { namespace }));
    const run = await begin(command, root);
    await run.until(async () => (await api.remaining([other])).length === 0);
    run.kill('SIGKILL');
    const { home } = await run.done;
    for (const lease of await leasesOf(api, namespace)) await api.delete(lease);
    await api.patch(root, { metadata: { labels: null } });

    await cluster.run(command, { exit: 1 });
    await cluster.run(command.replace('other', 'ohter'), { home, exit: 1 });
    const again = cluster.start(command, { home, exit: 0 });
    await again.until(async () => (await api.get(root)).metadata.labels);
    await api.removeFinalizer(root, CLEAN_UP);

    expect(unwrapped((await again.done).stderr)).to.include('Parent/other is gone already');
  });

  it('leaves nothing if it is stopped before it has deleted anything', async () => {
    const { namespace, root, key } = await tree();
    const admission = admissionIn(cluster, namespace);
    await admission.policy('no-delete', [ruleFor(Parent, 'DELETE')], 'request.dryRun');

    await cluster.run(`parent root -n ${namespace} --yes --keep secret/key --stall-after 1s`, { exit: 4 });

    expect(isHeld(await api.get(root))).to.equal(false);
    await expectEnded(namespace, key);
  });

  it('is ended by an undo, which is refused while its run is alive', async () => {
    const { namespace, root, key } = await tree();
    const run = cluster.terminal(`parent root -n ${namespace} --keep secret/key --stall-after 10m`);
    await run.untilOutput('(y/N)');
    run.type(`y${KEYS.enter}`);
    await api.until(root, ({ metadata }) => metadata.deletionTimestamp);
    const { home } = run;

    const { stderr } = await cluster.run('--undo --yes', { home, exit: 3 });
    run.kill('SIGINT');
    await run.done;
    await api.removeFinalizer(root, CLEAN_UP);
    await cluster.run('--undo --yes', { home, exit: 0 });

    expect(unwrapped(stderr)).to.match(/Not restored: admin's run of teardown \w{12} .* is still going/);
    await expectEnded(namespace, key);
  });

  it('takes no annotation, so a policy that forbids removing one traps no hold, even an earlier version’s', async () => {
    const { namespace, root, middle, command } = await tree();
    const annotations = { 'safe-delete.dev/held-by': 'Held by admin at 2026-01-01T00:00:00Z' };
    await api.patch(middle, { metadata: { annotations, finalizers: [HOLD] } });
    await api.removeFinalizer(root, CLEAN_UP);
    const kept =
      'oldObject.metadata.?annotations.orValue({}).all(key, key in object.metadata.?annotations.orValue({}))';
    const rules = [Parent, Child].map((type) => ruleFor(type, 'UPDATE'));
    await admissionIn(cluster, namespace).policy('annotations', rules, kept);

    const { json } = await cluster.run(`${command()} -o json`, { exit: 0 });

    expect(json.objects.find(({ name }) => name === 'root').hold).to.equal(true);
  });
}
