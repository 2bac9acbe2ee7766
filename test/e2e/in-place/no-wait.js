import { expect } from 'chai';
import { findHelms, hook, writeChart } from '../../support/helm.js';
import {
  ConfigMap,
  Deployment,
  finalizersOf,
  isMarked,
  Namespace,
  PersistentVolume,
  PersistentVolumeClaim,
  Secret,
  Service,
} from '../../support/index.js';
import { leasesOf } from '../../support/leases.js';
import { expectSpared, expectUnmarked, ruleFlag } from '../../support/outcomes.js';
import { expectValid, parseEvents } from '../../support/schemas.js';
import { BACKUP, Database, podOf, SECRET_RULE, unwrapped, workload } from './scene.js';

export const title = '--wait=false';

export function tests(cluster) {
  const { api } = cluster;

  async function noWait(words, namespace, options = { exit: 0 }) {
    const result = await cluster.run(`${words} -n ${namespace} --wait=false --yes`, options);
    expect(result.output).to.not.match(/verif/i);
    expect(await leasesOf(api, namespace)).to.deep.equal([]);
    return result;
  }

  /** Its finalizer never finishes. */
  const stuckDatabase = async () =>
    api.create(Database('orders', { namespace: await cluster.namespace(), finalizers: [BACKUP] }));

  it('ends while a finalizer runs, with no hold, and leaves the dependents to the collector', async () => {
    const root = await stuckDatabase();
    const child = await api.create(ConfigMap('child', { controller: root }));
    const { stdout, home } = await noWait('database orders -o jsonl', root.metadata.namespace);
    expect(parseEvents(stdout).at(-1).document).to.deep.include({ ending: 'accepted', held: [] });
    expect(await api.get(root))
      .to.satisfy(isMarked)
      .and.have.deep.nested.property('metadata.finalizers', [BACKUP]);
    expect(await api.get(child)).to.deep.equal(child);
    const { json } = await cluster.run('--history -o json', { home, exit: 0 });
    expect(JSON.stringify(expectValid('history', json))).to.include('"ending":"accepted"');
    await api.removeFinalizer(root, BACKUP);
    await api.untilGone(child);
  });

  it('raises no alarm for an everyday workload, whose Pods it does not wait for', async () => {
    const namespace = await cluster.namespace();
    const root = await api.create(workload(Deployment, 'web', namespace));
    await api.create(Service('web', { namespace }));
    const pod = await podOf(api, root);
    const { output } = await noWait('deployment/web service/web', namespace);
    expect(output)
      .to.include('Every delete was accepted')
      .and.not.match(/warning/i);
    await api.until(pod, isMarked);
  });

  it('marks a Namespace at once, and says which finalizer that may strand', async () => {
    const root = await stuckDatabase();
    const { namespace } = root.metadata;
    await api.create(Secret('login', { namespace }));
    const { json } = await noWait(`namespace ${namespace} -o json`, namespace);
    expect(expectValid('document', json).warnings.join()).to.match(
      /gives up an order that the finalizer db.example.com\/backup may need: .*Secret\/login.* on Database\/orders/,
    );
    expect(await api.get(Namespace(namespace))).to.satisfy(isMarked);
  });

  it('still stops at a hazard, and keeps what --keep and --keep-data name', async () => {
    const namespace = await cluster.namespace();
    const root = await api.create(ConfigMap('root', { namespace }));
    const middle = await api.create(ConfigMap('middle', { controller: root }));
    const kept = await api.create(Secret('kept', { controller: middle }));
    const spec = { persistentVolumeReclaimPolicy: 'Delete', claimRef: { namespace, name: 'data' } };
    const volume = await api.create(PersistentVolume(namespace, { spec }));
    await api.until(volume, ({ status }) => status.phase === 'Available');
    const claim = await api.create(
      PersistentVolumeClaim('data', { controller: root, spec: { volumeName: namespace } }),
    );
    await api.until(claim, ({ status }) => status.phase === 'Bound');

    expect((await noWait('cm root', namespace, { exit: 3 })).stderr).to.include('--wait=false --');
    await expectUnmarked(api, root);
    await noWait('cm root --keep secret/kept --keep-data', namespace);
    expect((await api.get(volume)).spec.persistentVolumeReclaimPolicy).to.equal('Retain');
    expect(await api.remaining([root, middle])).to.deep.equal([]);
    await api.untilGone(claim);
    await expectSpared(api, kept);
    expect((await api.get(kept)).metadata.labels).to.equal(undefined);
  });

  it('says that it waits where a keep lies two levels below a finalizer', async () => {
    const root = await stuckDatabase();
    const middle = await api.create(ConfigMap('middle', { controller: root }));
    const kept = await api.create(Secret('kept', { controller: middle }));
    await cluster.finalizer(Database, BACKUP, {
      namespace: root.metadata.namespace,
      needsUnmarked: [middle],
    });
    const { output } = await noWait('database orders --keep secret', root.metadata.namespace);
    expect(unwrapped(output)).to.include('the run waits for the finalizers of Database/orders');
    await expectSpared(api, kept);
  });

  it('deletes what only a rule adds', async () => {
    const namespace = await cluster.namespace();
    const objects = await api.createAll([Database('orders', { namespace }), Secret('orders', { namespace })]);
    await noWait(`database orders ${ruleFlag(SECRET_RULE)}`, namespace);
    expect(await api.remaining(objects)).to.deep.equal([]);
  });

  it('leaves that in place for a finalizer, and gives the command that deletes it', async () => {
    const root = await stuckDatabase();
    const { namespace } = root.metadata;
    const login = await api.create(Secret('orders', { namespace }));
    const { stdout, output } = await noWait(`database orders ${ruleFlag(SECRET_RULE)}`, namespace);
    expect(unwrapped(output))
      .to.include('it is its login; left in place')
      .and.include('--wait=false leaves Secret/orders in place')
      .and.include('1 to delete, 1 left in place.');
    expect(await api.get(login)).to.deep.equal(login);
    await api.removeFinalizer(root, BACKUP);
    await cluster.run(`${/^ +kubectl safe-delete (.*)/m.exec(stdout)[1]} --yes`, { exit: 0 });
    expect(await api.exists(login)).to.equal(false);
  });

  it('is part of a saved plan', async () => {
    const root = await stuckDatabase();
    const { home } = await noWait('database orders --save-plan plan.json', root.metadata.namespace);
    const { json } = await cluster.run('--plan plan.json --yes -o json', { home, exit: 0 });
    expect(json.ending).to.equal('accepted');
  });

  it('lifts the holds of a run that was stopped', async () => {
    const namespace = await cluster.namespace();
    const root = await api.create(ConfigMap('root', { namespace }));
    const child = await api.create(Database('child', { controller: root, finalizers: [BACKUP] }));
    await cluster.start(`cm root -n ${namespace} --yes`).stopWhen(async () => isMarked(await api.get(child)));
    expect(finalizersOf(await api.get(root))).to.have.length(1);
    await noWait('cm root', namespace);
    expect(await api.exists(root)).to.equal(false);
  });

  it('saves the copy, so that --undo brings back what the collector took afterwards', async () => {
    const root = await stuckDatabase();
    const child = await api.create(Secret('child', { controller: root, data: { key: btoa('value') } }));
    const { home, code } = await cluster.terminal(
      `database orders -n ${root.metadata.namespace} --wait=false --yes`,
    ).done;
    expect(code).to.equal(0);
    const undoing = cluster.start('--undo --yes', { home, exit: 0 });
    await undoing.untilOutput('terminating');
    await api.removeFinalizer(root, BACKUP);
    await undoing.done;
    const [newRoot, newChild] = [await api.get(root), await api.get(child)];
    expect(newChild.data).to.deep.equal(child.data);
    expect(newChild.metadata.ownerReferences.map(({ uid }) => uid)).to.deep.equal([newRoot.metadata.uid]);
  });

  it("runs a release's hooks and removes its records", async () => {
    const [namespace, helm] = [await cluster.namespace(), await findHelms(cluster)];
    const chart = writeChart([
      Database('orders', { finalizers: [BACKUP] }),
      ConfigMap('after', hook('post-delete')),
    ]);
    await helm[4](`install shop ${chart} -n ${namespace}`);
    expect((await noWait('--helm shop', namespace)).stdout).to.include('Release shop is uninstalled');
    expect(await api.get(Database('orders', { namespace }))).to.satisfy(isMarked);
    expect(await api.exists(ConfigMap('after', { namespace }))).to.equal(true);
    expect(await api.list(Secret, { namespace })).to.deep.equal([]);
  });
}
