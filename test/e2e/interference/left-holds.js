import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { Child, CLEAN_UP, FAMILY, Parent } from '../../support/family.js';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { after } from '../../support/faults.js';
import {
  concurrently,
  finalizersOf,
  HOLD,
  isHeld,
  isMarked,
  nameOf,
  scratchDirectory,
  Secret,
  sleep,
  waitFor,
} from '../../support/index.js';
import { DEADLINE, eventsOf, resultOf } from '../../support/outcomes.js';

export const title = 'a run that is ended from outside';

export function tests(cluster) {
  const { api } = cluster;
  const finalizers = [CLEAN_UP];

  /** A run on this tree waits for the early child, with both owners held and neither marked. */
  async function tree() {
    const namespace = await cluster.namespace();
    const root = await api.create(Parent('p', { namespace }));
    const early = await api.create(Child('early', { owners: [root], finalizers }));
    const middle = await api.create(Child('middle', { controller: root }));
    const leaf = await api.create(Secret('leaf', { controller: middle }));
    const order = await cluster.record(FAMILY, { namespace });
    const command = `parent p -n ${namespace} --yes --stall-after 10m ${DEADLINE}`;
    return { namespace, root, early, middle, leaf, order, command };
  }

  async function kill({ command, early }, flags = '') {
    const run = cluster.start(`${command} ${flags}`);
    await run.until(async () => isMarked(await api.get(early)));
    run.kill('SIGKILL');
    await run.done;
  }

  async function expectNoHolds({ root, middle }) {
    for (const owner of await Promise.all([root, middle].map(api.get)))
      expect(finalizersOf(owner), nameOf(owner)).not.to.include(HOLD);
  }

  it('is carried on although the root goes between its list and its read', async () => {
    const scene = await tree();
    const { root, early, middle, leaf, command } = scene;
    await kill(scene);
    await api.patch(early, { metadata: { finalizers: null } });
    const proxy = await startFaultProxy(cluster);
    const isListed = ({ verb, resource, status }) => verb === 'list' && resource === Parent.plural && status;
    const removeRoot = async () => {
      await waitFor(() => proxy.requests.some(isListed));
      await api.patch(root, { metadata: { finalizers: null } });
      await api.delete(root);
    };
    const read = proxy.inject({ verb: 'get', resource: Parent.plural }, after(removeRoot));

    await cluster.run(command, { kubeconfig: proxy.kubeconfig, exit: 0 });

    expect(read.hits).to.equal(1);
    expect(await api.remaining([root, middle, leaf])).to.deep.equal([]);
  });

  it('winds down on a hang-up as it does on SIGTERM', () =>
    concurrently({
      async 'the signal'() {
        const scene = await tree();
        const run = cluster.start(`${scene.command} -o json`, { exit: 129, ownProcess: true });
        await run.until(() => scene.order.at(scene.early, 'marked'));
        run.kill('SIGHUP');
        expect((await run.done).json.ending).to.equal('SIGHUP');
        await expectNoHolds(scene);
      },

      async 'a terminal that has gone'() {
        const scene = await tree();
        const terminal = cluster.terminal(scene.command);
        await api.until(scene.early, isMarked);
        terminal.pty.destroy();
        const { code, signal } = await terminal.done;
        await expectNoHolds(scene);
        expect(code, `the exit code (signal ${signal})`).to.equal(129);
      },
    }));

  it('annotates nothing, and keeps its holds and labels out of what a backup restores', async () => {
    const scene = await tree();
    const { root, order } = scene;
    await api.create(Secret('kept', { controller: root }));
    await kill(scene, '--keep secret/kept');
    const backup = scratchDirectory('backup');

    const run = cluster.start(`${scene.command} --backup ${backup}`);
    await run.until(() => readdirSync(backup).includes('README.txt'));
    run.kill('SIGKILL');
    await run.done;
    await cluster.run(`${scene.command} --release`, { exit: 0 });

    await expectNoHolds(scene);
    await order.sync();
    const states = order.changes.map(({ object }) => object);
    expect(states.filter(({ metadata }) => metadata.annotations)).to.deep.equal([]);
    const restorable = readdirSync(backup, { recursive: true })
      .filter((file) => file.endsWith('.yaml'))
      .map((file) => readFileSync(join(backup, file), 'utf8'));
    expect(restorable.join()).to.include('name: middle').and.not.include('safe-delete.dev/');
  });

  it('stops when --release is run from another terminal, and does not put the holds back', async () => {
    const scene = await tree();
    const { root, middle, order, command } = scene;
    const live = cluster.start(`${command} -o jsonl`, { exit: 4 });
    await live.until(() => order.at(scene.early, 'marked'));

    await cluster.run(`${command} --release`, { exit: 0 });

    const result = await live.done;
    expect(resultOf(result).ending).to.equal('stopped');
    expect(
      eventsOf(result, 'warning')
        .map(({ message }) => message)
        .join(),
    ).to.include('--release');
    await expectNoHolds(scene);
    await order.sync();
    const heldAgain = order.changes.filter(
      ({ object, version }) => isHeld(object) && version > order.at(object, 'released'),
    );
    expect(heldAgain.map(({ object }) => nameOf(object))).to.deep.equal([]);
    expect([root, middle].map((owner) => order.at(owner, 'marked'))).to.deep.equal([undefined, undefined]);
  });

  it('sends no strip after Ctrl-C, although its read was under way', async () => {
    const { early, order, command } = await tree();
    const proxy = await startFaultProxy(cluster);
    const run = cluster.start(`${command} --strip-finalizer ${CLEAN_UP} --strip-after 1s`, {
      kubeconfig: proxy.kubeconfig,
      exit: 130,
    });
    const interrupt = () => {
      run.kill('SIGINT');
      // Nothing shows that the signal has arrived. A run may also wait for this read before it exits.
      return Promise.race([run.done.catch(() => {}), sleep(1500)]);
    };
    const isRead = ({ verb, name }) => verb === 'get' && name === 'early' && order.at(early, 'marked');
    proxy.inject(isRead, after(interrupt));

    await run.done;

    expect((await api.get(early))?.metadata.finalizers).to.deep.equal(finalizers);
  });
}
