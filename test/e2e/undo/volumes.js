import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { after, hang, refuse } from '../../support/faults.js';
import {
  ClusterRole,
  Deployment,
  isMarked,
  PersistentVolume,
  PersistentVolumeClaim,
  scratchDirectory,
} from '../../support/index.js';
import { expectUnmarked } from '../../support/outcomes.js';
import { expectValid } from '../../support/schemas.js';
import { DATA, Database, rule, sceneOf, SNAPSHOT } from './scene.js';

export const title = 'volumes';

const DRIVER = 'disks.example.com';
const policyOf = ({ spec }) => spec.persistentVolumeReclaimPolicy;

export function tests(cluster) {
  const { api } = cluster;
  const { tree, backUp, restore, confirmed, expectOwners, podsIn, userWith } = sceneOf(cluster);

  // As a CSI provisioner does, it deletes a volume that is released and whose policy says so.
  beforeEach(() =>
    cluster.operator(PersistentVolume, async (volume) => {
      const { resourceVersion } = volume.metadata;
      if (volume.status.phase === 'Released' && policyOf(volume) === 'Delete' && !isMarked(volume))
        await api.delete(volume, { preconditions: { resourceVersion } });
    }),
  );

  async function provision(root, policy, name = 'data', volumeFields = {}) {
    const storageClassName = `${root.metadata.namespace}-${name}`;
    const volume = await api.create(
      PersistentVolume(storageClassName, {
        annotations: { 'pv.kubernetes.io/provisioned-by': DRIVER },
        spec: { storageClassName, persistentVolumeReclaimPolicy: policy },
        ...volumeFields,
      }),
    );
    const claim = await api.create(
      PersistentVolumeClaim(name, { controller: root, spec: { storageClassName } }),
    );
    await api.until(claim, ({ status }) => status.phase === 'Bound');
    return { volume, claim };
  }

  async function expectBound(claim, volume, policy) {
    const [liveClaim, liveVolume] = await Promise.all([claim, volume].map(api.get));
    expect([liveClaim.status.phase, liveClaim.spec.volumeName]).to.deep.equal([
      'Bound',
      volume.metadata.name,
    ]);
    expect(liveVolume.spec.claimRef.uid).to.equal(liveClaim.metadata.uid);
    expect(policyOf(liveVolume)).to.equal(policy);
    expect(JSON.stringify({ ...liveVolume.metadata, managedFields: undefined })).not.to.include(
      'safe-delete',
    );
  }

  it('brings back a Namespace that was deleted by mistake, with its owners, data, Pods and volumes', async () => {
    const { namespace, root, secret } = await tree();
    const web = await api.create(Deployment('web', { controller: root, spec: { replicas: 3 } }));
    const [retained, endangered] = [await provision(root, 'Retain'), await provision(root, 'Delete', 'logs')];
    await podsIn(namespace, 3);

    const { output, home } = await confirmed(`namespace ${namespace} --keep-data`);
    expect(output).to.include('Keeps data').and.not.include('Destroys data');
    expect(policyOf(await api.get(endangered.volume))).to.equal('Retain');
    await confirmed('--undo', { home });

    for (const object of [secret, web, retained.claim]) await expectOwners(object, root);
    expect((await api.get(secret)).data).to.deep.equal(DATA);
    await expectBound(retained.claim, retained.volume, 'Retain');
    await expectBound(endangered.claim, endangered.volume, 'Delete');
    expect(await api.remaining([retained.volume, endangered.volume])).to.have.length(2);
    await podsIn(namespace, 3);
  });

  it('retains each volume before the first delete, and prints the command that frees it', async () => {
    const { root, args } = await tree();
    const { volume } = await provision(root, 'Delete');
    const { name } = volume.metadata;
    expect((await cluster.run(`${args} --yes`, { exit: 3 })).stderr).to.match(
      /is deleted too\. --keep-data spares it/,
    );
    const plan = expectValid(
      'document',
      (await cluster.run(`${args} --keep-data --dry-run=server -o json`, { exit: 0 })).json,
    );
    expect(plan.hazards).to.deep.equal([]);
    expect(plan.keptVolumes.map((kept) => [kept.name, kept.policy])).to.deep.equal([[name, 'Delete']]);
    expect(policyOf(await api.get(volume))).to.equal('Delete');

    const saved = join(scratchDirectory('plan'), 'plan.json');
    await cluster.run(`${args} --keep-data --save-plan ${saved}`, { exit: 0 });
    const proxy = await startFaultProxy(cluster);
    let atFirstDelete;
    proxy.inject(
      { verb: 'delete', dryRun: false },
      after(async () => (atFirstDelete = policyOf(await api.get(volume)))),
    );
    const run = await cluster.run(`--plan ${saved} --yes -o json`, { kubeconfig: proxy.kubeconfig, exit: 0 });
    expect(atFirstDelete).to.equal('Retain');
    const { spared } = expectValid('document', run.json);
    expect(spared.volumes).to.deep.equal([
      { name, policy: 'Delete', exists: true, claim: { namespace: root.metadata.namespace, name: 'data' } },
    ]);
    expect(run.stderr)
      .to.include(`Volumes kept, with their data:\n  ${name}, of claim data in namespace test-`)
      .and.include(spared.freeCommands[0]);

    await api.until(volume, ({ status }) => status.phase === 'Released');
    const command = spared.freeCommands[0].replace(/^kubectl/, cluster.binaries.kubectl);
    await cluster.run(['-c', command], { command: ['/bin/sh'], exit: 0 });
    await api.untilGone(volume);
  });

  it('gives a result, with the volume that it has retained, if the next cannot be', async () => {
    const { root, args } = await tree();
    const [first, second] = [await provision(root, 'Delete'), await provision(root, 'Delete', 'logs')];
    const proxy = await startFaultProxy(cluster);
    const name = second.volume.metadata.name;
    proxy.inject({ verb: 'patch', name, dryRun: false }, refuse(403, 'Forbidden'), Infinity);
    const { json } = await cluster.run(`${args} --keep-data --yes -o json`, {
      kubeconfig: proxy.kubeconfig,
      exit: 4,
    });
    expect(expectValid('document', json).ending).to.equal('failed');
    expect(json.warnings.join()).to.include(`Volume ${name} could not be set to Retain`);
    expect(policyOf(await api.get(first.volume))).to.equal('Retain');
    expect(json.spared.volumes.map((one) => one.name)).to.deep.equal([first.volume.metadata.name]);
    await expectUnmarked(api, root, first.claim, second.claim);
  });

  it('spares the volume of a late claim, and lists those of the run that it carries on from', async () => {
    const { namespace, root } = await tree({ finalizers: [SNAPSHOT] });
    const stuck = await api.create(Database('billing', { namespace, finalizers: ['db.example.com/stuck'] }));
    const args = `database orders billing -n ${namespace}`;
    const first = await provision(root, 'Delete');
    let late;
    await cluster.finalizer(
      Database,
      SNAPSHOT,
      async () => void (late = await provision(root, 'Delete', 'late')),
      { namespace },
    );
    const run = cluster.start(`${args} --yes --keep-data`);
    await run.until(async () => late && !(await api.exists(late.claim)) && !(await api.exists(first.claim)));
    run.kill('SIGKILL');
    await run.done;

    const again = cluster.start(`${args} --yes --keep-data -o json`, { exit: 0 });
    await again.untilOutput('to delete');
    await api.removeFinalizer(stuck, 'db.example.com/stuck');
    const names = [first, late].map(({ volume }) => volume.metadata.name);
    expect((await again.done).json.spared.volumes.map(({ name }) => name)).to.have.members(names);
    expect(await api.remaining([first.volume, late.volume])).to.have.length(2);
  });

  describe('the command that erases kept volumes', () => {
    const MANIFEST = [Database('orders'), Database('billing')];
    const namesOf = (...stored) => stored.map(({ volume }) => volume.metadata.name);
    const erasedBy = ({ freeCommands }) =>
      freeCommands.flatMap((one) => / pv (.*) -p /.exec(one)[1].split(' '));

    /** Applies the manifest. `orders` has a claim. */
    async function install(namespace, claim) {
      const orders = await api.create(Database('orders', { namespace }));
      await api.create(Database('billing', { namespace }));
      return { orders, ...(await provision(orders, 'Delete', claim)) };
    }
    const start = (namespace, manifest = MANIFEST, options = undefined) =>
      cluster.start(`-f - -n ${namespace} --yes --keep-data -o json`, {
        input: JSON.stringify({ apiVersion: 'v1', kind: 'List', items: manifest }),
        ...options,
      });
    async function uninstall(namespace, manifest) {
      const { json, stderr } = await start(namespace, manifest, { exit: 0 }).done;
      return { ...expectValid('document', json).spared, stderr };
    }
    /** Kills a run once `orders` has gone, while the manifest's other root is still there. */
    async function stopAfter(namespace, { orders }, manifest = MANIFEST) {
      const proxy = await startFaultProxy(cluster);
      proxy.inject({ verb: 'delete', name: manifest[1].metadata.name, dryRun: false }, hang);
      const run = start(namespace, manifest, { kubeconfig: proxy.kubeconfig });
      await run.stopWhen(async () => !(await api.exists(orders)), 'SIGKILL');
    }

    it('leaves out those of the same manifest in another namespace', async () => {
      const [prod, staging] = [await cluster.namespace(), await cluster.namespace()];
      const [theirs, ours] = [await install(prod, 'data'), await install(staging, 'data')];
      await uninstall(prod);
      const spared = await uninstall(staging);

      expect(erasedBy(spared)).to.deep.equal(namesOf(ours));
      expect(spared.stderr)
        .to.include(`${namesOf(ours)}, of claim data in namespace ${staging}`)
        .and.not.include(namesOf(theirs)[0]);
    });

    it('leaves out those of a stopped teardown with which it shares a root', async () => {
      const [prod, staging] = [await cluster.namespace(), await cluster.namespace()];
      const shared = ClusterRole(prod);
      await api.create(shared);
      const [theirs, ours] = [await install(prod, 'data'), await install(staging, 'data')];
      await stopAfter(prod, theirs, [Database('orders'), shared]);

      expect(erasedBy(await uninstall(staging, [Database('orders'), shared]))).to.deep.equal(namesOf(ours));
    });

    it('leaves out those of an earlier root of the same name, also when it carries on', async () => {
      const namespace = await cluster.namespace();
      const earlier = await install(namespace, 'old');
      await uninstall(namespace);
      const ours = await install(namespace, 'new');
      await stopAfter(namespace, ours);

      const spared = await uninstall(namespace);
      expect(erasedBy(spared)).to.deep.equal(namesOf(ours));
      expect(spared.earlier.map(({ name }) => name)).to.deep.equal(namesOf(earlier));
      expect(spared.stderr).to.match(
        new RegExp(`Kept by an earlier run.*\\n  ${namesOf(earlier)}, of claim old`),
      );
    });

    it('knows the volumes that release 0.1.0 kept', async () => {
      const fixture = new URL('../../fixtures/0.1.0/kept-volume.json', import.meta.url);
      const asKept = {
        metadata: JSON.parse(readFileSync(fixture)),
        spec: { persistentVolumeReclaimPolicy: 'Retain' },
      };
      const namespace = await cluster.namespace();
      const bound = await install(namespace, 'data');
      const released = await provision(bound.orders, 'Delete', 'logs');
      for (const { volume } of [bound, released]) await api.patch(volume, asKept);
      await api.delete(released.claim);
      await api.untilGone(released.claim);
      await stopAfter(namespace, bound);

      const spared = await uninstall(namespace);
      expect(erasedBy(spared)).to.deep.equal(namesOf(bound));
      expect(spared.freeCommands[0]).to.include('"Delete"');
      expect(spared.earlier.map(({ name }) => name)).to.deep.equal(namesOf(released));
    });
  });

  it('refuses --keep-data without the right to patch volumes', async () => {
    const { root, args } = await tree();
    const { claim, volume } = await provision(root, 'Delete');
    const as = await userWith(
      rule(['get', 'list', 'watch', 'delete']),
      rule(['patch'], ['databases', 'secrets', 'persistentvolumeclaims']),
    );
    const { stderr } = await cluster.run(`${args} --yes --keep-data --allow data-loss ${as}`, { exit: 3 });
    expect(stderr).to.include(
      `--keep-data cannot spare volume ${volume.metadata.name}: you may not patch it`,
    );
    await expectUnmarked(api, root, claim);
  });

  it('creates a volume again that was itself deleted with --keep-data, and none whose storage was erased', async () => {
    const { namespace, root } = await tree();
    const { claim, volume } = await provision(root, 'Delete');
    const args = `pvc/data pv/${volume.metadata.name} -n ${namespace}`;
    await restore(await backUp(`${args} --keep-data`));
    await expectBound(claim, volume, 'Delete');

    const { of, losses } = await restore(await backUp(`${args} --allow data-loss`));
    expect(of(volume)).to.include({ outcome: 'skipped', reason: 'its storage was erased' });
    expect(losses[0]).to.match(/^The data of PersistentVolumeClaim\/data: volume \S+ was deleted/);
  });

  it('says that the data in a deleted volume is lost, and takes no volume from another claim', async () => {
    const { namespace, root, args } = await tree();
    const [erased, reused] = [await provision(root, 'Delete'), await provision(root, 'Retain', 'logs')];
    const directory = await backUp(`${args} --allow data-loss`);
    await api.patch(reused.volume, { spec: { claimRef: { namespace, name: 'other', uid: null } } });

    const { losses } = await restore(directory);
    expect(losses.join('\n'))
      .to.include('was deleted. The claim comes back empty')
      .and.include('now belongs to another claim');
    expect((await api.get(erased.claim)).spec).not.to.have.property('volumeName');
    expect((await api.get(reused.volume)).spec.claimRef.name).to.equal('other');
  });

  it('saves the volume of a claim that is still terminating', async () => {
    const { namespace, root, args } = await tree();
    const { claim, volume } = await provision(root, 'Delete');
    await api.addFinalizer(claim, SNAPSHOT);
    const directory = scratchDirectory('backup');
    const run = cluster.start(`${args} --yes --allow data-loss --backup ${directory}`);
    await run.until(async () => isMarked(await api.get(claim)));
    run.kill('SIGINT');
    await run.done;

    const undo = cluster.start(`--restore ${directory} --yes`, { exit: 0 });
    await undo.untilOutput('to finish terminating');
    await cluster.finalizer(PersistentVolumeClaim, SNAPSHOT, { namespace });
    expect((await undo.done).output).not.to.include('The data of');
    await expectBound(claim, volume, 'Delete');
  });

  it('restores a claim whose volume the user cannot see only with --allow=data-loss', async () => {
    const { root, args } = await tree();
    const { claim, volume } = await provision(root, 'Delete');
    const directory = await backUp(`${args} --allow data-loss`);
    const as = await userWith(rule(['*'], ['databases', 'secrets', 'persistentvolumeclaims', 'namespaces']));
    const { hazards } = await restore(directory, as, { exit: 3 });
    expect(hazards.map(({ type }) => type)).to.deep.equal(['data-loss']);
    expect(hazards[0].message).to.include(`kubectl patch pv ${volume.metadata.name}`);
    await restore(directory, `${as} --dry-run`, { exit: 3 });
    const rest = await restore(directory, `${as} --skip-refused`, { exit: 4 });
    expect(rest.refusals.map(({ code }) => code)).to.deep.equal(['hazard']);
    expect(await api.get(claim)).to.equal(undefined);
    await restore(directory, `${as} --allow data-loss`);
    expect((await api.get(claim)).spec).not.to.have.property('volumeName');
  });

  it('is not verified while a claim waits for a volume that only an administrator may free', async () => {
    const { root, args } = await tree();
    const { claim, volume } = await provision(root, 'Retain');
    const directory = await backUp(args);
    const as = await userWith(
      rule(['get']),
      rule(['*'], ['databases', 'secrets', 'persistentvolumeclaims', 'namespaces']),
    );
    const { of } = await restore(directory, `${as} --stall-after 1s`, { exit: 4 });
    expect(of(claim).problem).to.include(`kubectl patch pv ${volume.metadata.name}`);

    await restore(directory);
    await expectBound(claim, volume, 'Retain');
    await expectOwners(claim, root);
  });
}
