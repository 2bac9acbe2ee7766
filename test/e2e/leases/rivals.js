import { expect } from 'chai';
import { CLEAN_UP, FAMILY } from '../../support/family.js';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { after } from '../../support/faults.js';
import { concurrently, isHeld, KEYS, Lease, Secret, waitFor } from '../../support/index.js';
import { ageLeases, leasesOf, TEARDOWN } from '../../support/leases.js';
import { expectUnmarked } from '../../support/outcomes.js';
import { HOSTILE, UNSAFE } from '../../support/schemas.js';
import { copiesIn } from '../undo/scene.js';
import { idOn, NO_LEASES, sceneOf, unwrapped } from './scene.js';

export const title = 'that two runs meet in';

export function tests(cluster) {
  const { api } = cluster;
  const { tree, begin, expectEnded } = sceneOf(cluster);
  const holderIn = async (namespace) => (await leasesOf(api, namespace))[0].spec.holderIdentity;

  it('refuses a second run while the first is alive, and says whose it is', async () => {
    const { namespace, root, middle, command } = await tree();
    const first = await begin(command(), root, { exit: 0 });
    const holder = await holderIn(namespace);

    const [same, child, limited, explained] = await Promise.all([
      cluster.run(`${command()} -o json`, { exit: 3 }),
      cluster.run(command('secret leaf'), { exit: 3 }),
      cluster.run(command(), { exit: 3, ...NO_LEASES }),
      cluster.run(`parent root -n ${namespace} --explain -o json`, { exit: 0 }),
    ]);

    const who = new RegExp(`admin's run of teardown ${idOn(await api.get(root))} \\(begun \\d+s ago\\)`);
    expect(same.json.refusals.map(({ code }) => code)).to.deep.equal(['running']);
    for (const { output } of [same, child, limited]) expect(unwrapped(output)).to.match(who);
    expect(explained.json.diagnoses.find(({ cause }) => cause === 'hold').summary).to.include(
      'is still going',
    );
    expect(await holderIn(namespace)).to.equal(holder);
    await api.removeFinalizer(root, CLEAN_UP);
    await first.done;
    expect(await api.remaining([root, middle])).to.deep.equal([]);
    await expectEnded(namespace);
  });

  it('is taken over once its Lease lapses, and a run that was only suspended then stops and leaves the holds', async () => {
    const { namespace, root, middle, command } = await tree();
    const first = await begin(`${command()} -o json`, root, { exit: 4, ownProcess: true });
    const holder = await holderIn(namespace);
    first.kill('SIGSTOP');
    const order = await cluster.record(FAMILY, { namespace });

    const second = cluster.start(command(), { exit: 0 });
    await second.untilOutput('Waiting to see whether');
    await second.until(
      async () => (await holderIn(namespace)) !== holder || void (await ageLeases(api, namespace)),
    );
    first.kill('SIGCONT');
    const { json } = await first.done;

    expect([json.ending, isHeld(await api.get(middle))]).to.deep.equal(['stopped', true]);
    expect(json.warnings.join()).to.match(/Stopped, since admin's run of teardown \w{12} .* has taken over/);
    await order.sync();
    expect(order.at(middle, 'released')).to.equal(undefined);
    expect(await holderIn(namespace)).to.match(/^admin_/);
    await api.removeFinalizer(root, CLEAN_UP);
    await second.done;
  });

  it('lets exactly one of two terminals go on, and the other leaves nothing', async () => {
    const { namespace, root } = await tree();
    const proxy = await startFaultProxy(cluster);
    const creates = { verb: 'create', resource: 'leases' };
    // Neither Lease is made before both runs have sent theirs.
    const both = proxy.inject(
      creates,
      after(() => waitFor(() => both.hits === 2)),
      2,
    );
    const runs = ['parent root', 'parents -l app=shop'].map((words) =>
      cluster.terminal(`${words} -n ${namespace} --stall-after 10m`, { kubeconfig: proxy.kubeconfig }),
    );
    for (const run of runs) await run.untilOutput('(y/N)');

    for (const run of runs) run.type(`y${KEYS.enter}`);
    const loser = await Promise.race(runs.map(({ done }) => done));

    expect(loser.code, loser.output).to.equal(3);
    expect(unwrapped(loser.output)).to.include("This is being deleted already, by admin's run");
    expect(await leasesOf(api, namespace)).to.have.length(1);
    expect(copiesIn(loser.home)).to.deep.equal([]);
    expect(
      (await cluster.run('--history -o json', { home: loser.home, exit: 0 })).json.teardowns,
    ).to.deep.equal([]);
    await api.removeFinalizer(root, CLEAN_UP);
    const winner = await runs.find(({ home }) => home !== loser.home).done;
    expect(winner.code, winner.output).to.equal(0);
  });

  it('takes over a Lease whose version has changed, though no run has used it', async () => {
    const { namespace, root, command } = await tree();
    const first = await begin(command(), root);
    first.kill('SIGINT');
    await first.done;
    const [lease] = await leasesOf(api, namespace);
    const proxy = await startFaultProxy(cluster);
    const touch = () => api.patch(lease, { metadata: { labels: { touched: 'yes' } } });
    proxy.inject({ verb: 'patch', resource: 'leases' }, after(touch));

    const second = cluster.start(command(), { kubeconfig: proxy.kubeconfig, exit: 0 });

    const { spec } = await api.until(lease, ({ spec }) => spec.leaseTransitions === 1);
    expect(spec.holderIdentity).to.match(/^admin_/);
    await api.removeFinalizer(root, CLEAN_UP);
    await second.done;
  });

  it('leaves no Lease if Ctrl-C comes while it is being taken', async () => {
    const { namespace, root, command } = await tree();
    const proxy = await startFaultProxy(cluster);
    const run = cluster.start(`${command()} -o json`, {
      kubeconfig: proxy.kubeconfig,
      exit: 130,
      ownProcess: true,
    });
    proxy.inject(
      { verb: 'create', resource: 'leases' },
      after(() => run.kill('SIGINT')),
    );

    expect((await run.done).json.ending).to.equal('SIGINT');

    await expectUnmarked(api, root);
    await expectEnded(namespace);
  });

  it('refuses a plan that was shown before another run began and stopped', () =>
    concurrently({ 'with a Lease': undefined, 'without one': NO_LEASES }, async (options) => {
      const { namespace, root, key, command } = await tree();
      const waiting = cluster.terminal(`parent root -n ${namespace}`);
      await waiting.untilOutput('(y/N)');
      const other = await begin(`${command()} --keep secret/key`, root, options);
      other.kill('SIGINT');
      await other.done;

      waiting.type(`y${KEYS.enter}`);

      const { code, output } = await waiting.done;
      expect(code, output).to.equal(3);
      expect(unwrapped(output)).to.include(`teardown ${idOn(await api.get(root))}`);
      expect(await leasesOf(api, namespace)).to.have.length(options ? 0 : 1);
      expect(await api.exists(key)).to.equal(true);
    }));

  it('is stopped by --release, whichever of the two has no rights on Leases, and puts no hold back', () =>
    concurrently(
      { 'the run': [NO_LEASES, {}], 'the release': [{}, NO_LEASES] },
      async ([runner, releaser]) => {
        const { root, middle, command } = await tree();
        const run = await begin(`${command()} -o json`, root, { exit: 4, ...runner });

        await cluster.run(`${command()} --release`, { exit: 0, ...releaser });

        const { json } = await run.done;
        expect([json.ending, isHeld(await api.get(middle))]).to.deep.equal(['stopped', false]);
        expect(json.warnings.join()).to.include('--release');
      },
    ));

  it('is stopped by --release through its Lease, where it has no hold', async () => {
    const { namespace, root, command } = await tree();
    const run = await begin(`${command()} --no-hold`, root, { exit: 4 });
    const explained = await cluster.run(`parent root -n ${namespace} --explain`, { exit: 0 });

    const { output } = await cluster.run(`${command()} --release`, { exit: 0 });

    expect(unwrapped(explained.output)).to.match(/admin's run of teardown \w{12} .* is still going/);
    expect(output).to.match(/Teardown \w{12} has ended/);
    expect(unwrapped((await run.done).output)).to.include('another command has released teardown');
    await expectEnded(namespace);
  });

  it('takes only keeps from a forged Lease, as text, and nothing from one in an unrelated namespace', async () => {
    const [{ namespace, root, key, leaf, command }, elsewhere] = await Promise.all([
      tree(),
      cluster.namespace(),
    ]);
    const first = await begin(command(), root);
    const [real] = await leasesOf(api, namespace);
    await cluster.run(`${command()} --release`, { exit: 0 });
    await first.done;
    const forge = (id, where, keeps, renewTime) =>
      api.create(
        Lease(`safe-delete-${id.toLowerCase()}`, {
          namespace: where,
          labels: { [TEARDOWN]: id },
          annotations: {
            'safe-delete.dev/roots': `${real.metadata.annotations['safe-delete.dev/roots']}\n../.. x\nsecrets/a/../b x`,
            'safe-delete.dev/keeps': keeps,
            'safe-delete.dev/user': HOSTILE,
          },
          spec: {
            holderIdentity: HOSTILE,
            leaseDurationSeconds: 2 ** 31 - 1,
            leaseTransitions: 2 ** 31 - 1,
            renewTime,
          },
        }),
      );
    await forge(
      '0123456789ab',
      namespace,
      `nonsense\n${HOSTILE}\nsecrets/key`,
      '2999-01-01T00:00:00.000000Z',
    );
    await forge('NO-ID', namespace, 'secrets');
    await forge('ba9876543210', elsewhere, 'secrets');
    const late = await api.create(Secret('late', { controller: root }));
    await api.update(root, ({ metadata }) => void (metadata.labels = {}));

    const { output } = await cluster.run(`${command()} --dry-run -o name`, { exit: 0 });

    expect(output).not.to.match(UNSAFE);
    expect(output).to.include(`secret/${leaf.metadata.name}`).and.include(`secret/${late.metadata.name}`);
    expect(output).not.to.include(`secret/${key.metadata.name}\n`);
  });
}
