import { readdirSync, readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { Child, CLEAN_UP, entryOf, FAMILY, Parent } from '../../support/family.js';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { ConfigMap, finalizersOf, HOLD, isHeld, isMarked, Secret } from '../../support/index.js';
import { hasStalled, timeOutWhen } from '../../support/timeouts.js';

export const title = 'a run that stops';

export function tests(cluster) {
  const { api } = cluster;
  const finalizers = [CLEAN_UP];
  let namespace, order, command;

  beforeEach(async () => {
    namespace = await cluster.namespace();
    order = await cluster.record([...FAMILY, Secret, ConfigMap], { namespace });
    command = `parent p -n ${namespace} --yes`;
  });

  const finalize = (type, cleanUp) => cluster.finalizer(type, CLEAN_UP, cleanUp, { namespace });
  const finalizeWith = (type, options) => cluster.finalizer(type, CLEAN_UP, { namespace, ...options });
  const reached = (run, object, step) =>
    run.until(() => order.at(object, step), `${object.metadata.name} was ${step}`);

  describe("while a marked owner's controller is still deleting things", () => {
    let parent, middle, leaf;

    beforeEach(async () => {
      parent = await api.create(Parent('p', { namespace, finalizers }));
      middle = await api.create(ConfigMap('middle', { controller: parent }));
      leaf = await api.create(Child('leaf', { controller: middle, finalizers }));
    });

    async function expectHeldAndResumable({ output }) {
      expect(output).to.include('kubectl safe-delete parent p').and.include('--release');
      await finalize(Parent, async () => !(await api.delete(middle)));
      await finalizeWith(Child, { needs: [middle] });
      expect(finalizersOf(await api.until(middle, isMarked))).to.deep.equal([HOLD]);
      expect(isHeld(await api.get(parent))).to.equal(true);

      await cluster.run(command, { exit: 0 });
      await order.sync();
      order.assertOrder([leaf, 'gone'], [middle, 'gone'], [parent, 'gone']);
    }

    for (const [signal, exit, viaKubectl] of [
      ['SIGINT', 130, true],
      ['SIGTERM', 143, false],
      ['SIGHUP', 129, false],
    ]) {
      it(`exits with ${exit} on ${signal}, leaves the holds, and is finished by the same command`, async () => {
        const run = cluster.start(command, { exit, viaKubectl, ownProcess: true });
        await reached(run, parent, 'marked');
        run.kill(signal);
        await expectHeldAndResumable(await run.done);
      });
    }

    it('exits with 4 on a timeout, and names what remains', async () => {
      const result = await timeOutWhen(cluster, `${command} -o json`, ({ seen }) =>
        /waiting +Parent\/p: finalizer/.test(seen.stderr),
      );
      expect(entryOf(result.json, parent).outcome).to.equal('stuck');
      expect(entryOf(result.json, leaf).outcome).to.equal('pending');
      await expectHeldAndResumable(result);
    });

    it('advises --release, and no delete, when --release is stopped', async () => {
      const first = cluster.start(command);
      await reached(first, parent, 'marked');
      first.kill('SIGKILL');
      await first.done;

      const proxy = await startFaultProxy(cluster);
      const run = cluster.start(`${command} --release`, { kubeconfig: proxy.kubeconfig, exit: 130 });
      proxy.inject({ verb: 'patch', dryRun: false }, () => run.kill('SIGINT'));
      const advised = (await run.done).output.match(/kubectl safe-delete .*/g);
      expect(advised).to.have.length(1);
      expect(advised[0]).to.include('--release');
    });

    it('has its holds, and nothing else, lifted by --release', async () => {
      const stranger = await api.create(Secret('stranger', { namespace, finalizers: [HOLD] }));
      const run = cluster.start(command);
      await reached(run, parent, 'marked');
      run.kill('SIGKILL');
      await run.done;

      await cluster.run(`parent p -n ${namespace} --release`, { exit: 3 });
      expect(isHeld(await api.get(parent))).to.equal(true);
      await cluster.run(`${command} --release`, { exit: 0 });

      const after = await Promise.all([parent, middle, leaf, stranger].map(api.get));
      expect(after.map(finalizersOf)).to.deep.equal([finalizers, [], finalizers, [HOLD]]);
      expect(after.map(isMarked)).to.deep.equal([true, false, false, false]);
    });
  });

  it('takes the holds off owners that nothing has marked', async () => {
    const parent = await api.create(Parent('p', { namespace }));
    const early = await api.create(Child('early', { owners: [parent], finalizers }));
    const middle = await api.create(ConfigMap('middle', { controller: parent }));
    await api.create(Secret('leaf', { controller: middle }));
    const run = cluster.start(`${command} --stall-after 10m`, { exit: 130, ownProcess: true });
    await reached(run, early, 'marked');
    run.kill('SIGINT');
    await run.done;

    await order.sync();
    order.assertOrder([[parent, middle], 'held'], [early, 'marked'], [[parent, middle], 'released']);
    expect(order.that('marked')).to.have.length(1);
  });

  it('spares a kept child when --release lets its owner go', async () => {
    const parent = await api.create(Parent('p', { namespace, finalizers }));
    const annotations = { 'safe-delete.dev/keep': 'true' };
    const kept = await api.create(Secret('kept', { controller: parent, annotations }));
    const child = await api.create(Child('c', { controller: parent }));
    const run = cluster.start(command, { exit: 130 });
    await reached(run, parent, 'marked');
    run.kill('SIGINT');
    await run.done;
    await api.removeFinalizer(parent, CLEAN_UP);

    await cluster.run(`${command} --release`, { exit: 0 });

    await api.untilGone(child);
    expect((await api.get(kept))?.metadata)
      .to.be.an('object')
      .and.not.have.any.keys('ownerReferences', 'deletionTimestamp');
  });

  describe('by SIGKILL', () => {
    it('is finished by the same command when a root that took no hold has gone', async () => {
      const parent = await api.create(Parent('p', { namespace }));
      const child = await api.create(Child('c', { controller: parent, finalizers }));
      const leaf = await api.create(Secret('leaf', { controller: child }));
      const first = cluster.start(`${command} --no-hold --ignore-not-found`);
      await reached(first, parent, 'gone');
      first.kill('SIGKILL');
      await first.done;

      const second = cluster.start(`${command} --no-hold --ignore-not-found`, { exit: 0 });
      await second.untilOutput('Child/c');
      await finalize(Child);
      await second.done;
      expect(await api.remaining([child, leaf])).to.deep.equal([]);
    });

    for (const [name, step] of [
      ['p', 'held'],
      ['early', 'gone'],
      ['p', 'cleared'],
      ['middle', 'marked'],
      ['leaf', 'gone'],
    ]) {
      it(`is finished by the same command when ${name} has just been ${step}`, async () => {
        const p = await api.create(Parent('p', { namespace, finalizers }));
        const early = await api.create(Child('early', { owners: [p], finalizers }));
        const middle = await api.create(Child('middle', { controller: p }));
        const leaf = await api.create(Child('leaf', { controller: middle, finalizers }));
        const last = await api.create(Child('last', { controller: p, finalizers }));
        const secret = await api.create(Secret('secret', { controller: p }));
        let killed = false;
        await finalize(Parent);
        await finalize(Child, (child) => killed || child.metadata.name !== 'last');

        const run = cluster.start(command);
        await reached(run, { p, early, middle, leaf }[name], step);
        run.kill('SIGKILL');
        expect((await run.done).signal).to.equal('SIGKILL');
        killed = true;
        await cluster.run(command, { exit: 0 });

        await order.sync();
        order.assertOrder([early, 'gone'], [p, 'cleared'], [leaf, 'gone'], [middle, 'gone'], [p, 'gone']);
        order.assertOrder([last, 'gone'], [secret, 'gone'], [p, 'gone']);
      });
    }
  });

  describe('on a stuck finalizer', () => {
    const STUCK = 'family.example.com/stuck';
    const OTHER = 'family.example.com/other';

    it('strips nothing under --yes alone, nor before --strip-after, and names the finalizer', async () => {
      const parents = await api.createAll(
        ['p', 'q'].map((name) => Parent(name, { namespace, finalizers: [STUCK] })),
      );
      const flags = `-n ${namespace} --yes --stall-after 1s`;
      const outlast = (args) => timeOutWhen(cluster, args, hasStalled, { thenMs: 2000 });
      const results = await Promise.all([
        outlast(`parent p ${flags} --strip-after 1s`),
        outlast(`parent q ${flags} --strip-finalizer ${STUCK}`),
      ]);
      for (const { stderr } of results) expect(stderr).to.include(STUCK);
      for (const parent of parents) expect(finalizersOf(await api.get(parent))).to.deep.equal([STUCK]);
    });

    it('strips only the named one, although the list keeps changing, after saving a copy', async () => {
      const parent = await api.create(Parent('p', { namespace }));
      const bystander = await api.create(Child('bystander', { namespace, finalizers: [STUCK] }));
      await api.delete(bystander);
      const child = await api.create(
        Child('c', { controller: parent, finalizers: [CLEAN_UP, STUCK, OTHER], spec: { size: 'xl' } }),
      );
      const run = cluster.start(`${command} --strip-finalizer ${STUCK} --strip-after 1s`, { exit: 0 });
      await reached(run, child, 'marked');
      await api.removeFinalizer(child, CLEAN_UP);
      const reverse = ({ metadata }) => metadata.finalizers.reverse();
      await run.until(
        async () => !finalizersOf(await api.update(child, reverse)).includes(STUCK),
        'the strip',
      );
      expect(finalizersOf(await api.get(child))).to.deep.equal([OTHER]);
      await api.removeFinalizer(child, OTHER);

      const { home, output } = await run.done;
      const state = join(home, '.local/state');
      const copies = readdirSync(state, { recursive: true })
        .map((file) => join(state, file))
        .filter((file) => statSync(file).isFile());
      const copy = copies.find((file) => output.includes(file));
      expect(copy, `one of ${copies} in ${output}`).to.be.a('string');
      expect(statSync(copy).mode & 0o777).to.equal(0o600);
      expect(readFileSync(copy, 'utf8')).to.include(STUCK).and.include('xl');
      expect(finalizersOf(await api.get(bystander))).to.deep.equal([STUCK]);
    });
  });
}
