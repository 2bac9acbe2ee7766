import { expect } from 'chai';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { hang, loseResponse } from '../../support/faults.js';
import {
  ConfigMap,
  Deployment,
  isHeld,
  isMarked,
  KEYS,
  Pod,
  scratchDirectory,
  Secret,
} from '../../support/index.js';
import { DATA, Database, sceneOf, SNAPSHOT } from './scene.js';

export const title = 'stops and waits';

export function tests(cluster) {
  const { api } = cluster;
  const { tree, backUp, restore, confirm, expectOwners, podsIn } = sceneOf(cluster);

  it('waits for a name that is still terminating, within --timeout', async () => {
    const { namespace, root, secret, args } = await tree();
    const directory = await backUp(args);
    const squatter = await api.create(Secret('login', { namespace, finalizers: [SNAPSHOT] }));
    await api.delete(squatter);

    // The result is the same however little has been done by then.
    const late = await restore(directory, '--timeout 1s', { exit: 4 });
    expect(late.ending).to.equal('timeout');
    expect(late.of(secret)).to.include({ outcome: 'pending', problem: 'its name is still terminating' });
    expect(await api.get(root)).to.equal(undefined);

    const run = cluster.start(`--restore ${directory} --yes`, { exit: 0 });
    await run.untilOutput('for Secret/login to finish terminating');
    await api.removeFinalizer(squatter, SNAPSHOT);
    await run.done;
    expect((await api.get(secret)).data).to.deep.equal(DATA);
    await expectOwners(secret, root);
  });

  it('carries on after a kill, a signal and a lost answer', async () => {
    const { root, secret, args } = await tree();
    const directory = await backUp(args);
    const proxy = await startFaultProxy(cluster);
    async function stopAt(match, signal) {
      const fault = proxy.inject(match, hang);
      const run = cluster.start(`--restore ${directory} --yes`, { kubeconfig: proxy.kubeconfig });
      await run.until(() => fault.hits > 0);
      run.kill(signal);
      return run.done;
    }

    const { code, stdout } = await stopAt({ verb: 'create', resource: 'databases' }, 'SIGINT');
    expect(code).to.equal(130);
    expect(stdout).to.match(/Not restored yet[^]*Database\/orders[^]*To carry on:\n.*--restore/);
    const first = await api.get(secret);
    proxy.inject({ verb: 'create', resource: 'databases' }, loseResponse);
    await stopAt({ verb: 'patch', resource: 'secrets' }, 'SIGKILL');
    expect((await api.get(secret)).metadata).not.to.have.property('ownerReferences');

    expect((await restore(directory)).of(secret)).to.include({
      action: 'mend',
      outcome: 'restored',
      uid: first.metadata.uid,
    });
    await expectOwners(secret, root);
  });

  it('takes back a teardown that Ctrl-C stopped, and what was not deleted yet lives on', async () => {
    const { namespace, root, secret, args } = await tree({ finalizers: [SNAPSHOT] });
    const web = await api.create(Deployment('web', { controller: root }));
    const settings = await api.create(ConfigMap('settings', { controller: web }));
    await podsIn(namespace, 1);
    const [pod] = await api.list(Pod, { namespace });
    const run = await confirm(args);
    await api.until(root, isMarked);
    run.type(KEYS.ctrlC);
    const { code, output, home } = await run.done;
    expect(code).to.equal(130);
    expect(output.trimEnd().split('\n').at(-1)).to.include('--undo');
    expect(isHeld(await api.get(root))).to.equal(true);

    await cluster.finalizer(Database, SNAPSHOT, { namespace });
    await cluster.run('--undo --yes', { home, exit: 0 });
    expect(await api.remaining([root, secret, web, settings, pod]))
      .to.have.length(4)
      .and.not.include('Database/orders');
    await expectOwners(secret, root);
    await expectOwners(web, root);
    expect((await api.get(web)).metadata).not.to.have.property('finalizers');
    expect((await api.get(root)).metadata)
      .to.deep.include({ finalizers: [SNAPSHOT] })
      .and.not.have.property('deletionTimestamp');
  });

  it('spares a dependent that is not in the backup when it lifts the hold of a stopped teardown', async () => {
    const { namespace, root, secret, args } = await tree({}, { finalizers: [SNAPSHOT] });
    const directory = scratchDirectory('backup');
    const run = cluster.start(`${args} --yes --backup ${directory}`);
    await run.until(async () => isMarked(await api.get(secret)));
    run.kill('SIGKILL');
    await run.done;
    const unsaved = await api.create(ConfigMap('unsaved', { controller: root }));
    await cluster.finalizer(Secret, SNAPSHOT, { namespace });

    expect((await restore(directory)).of(unsaved)).to.include({ action: 'mend', uid: unsaved.metadata.uid });
    await expectOwners(unsaved, root);
  });

  it('fails, and does not claim success, when something deletes an object again', async () => {
    const { namespace, root, args } = await tree();
    const directory = await backUp(args);
    const proxy = await startFaultProxy(cluster);
    const deleteFirst = async ({ pass }) => {
      await api.delete(Database('orders', { namespace }), { propagationPolicy: 'Background' });
      await pass();
    };
    proxy.inject({ verb: 'get', resource: 'databases' }, deleteFirst, Infinity);
    const { ending, of } = await restore(directory, '--stall-after 2s', {
      kubeconfig: proxy.kubeconfig,
      exit: 4,
    });
    expect(ending).to.equal('failed');
    expect(of(root).problem).to.equal('something deletes it each time that it is restored');
  });
}
