// What real runs put in the history.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { isMarked, scratchDirectory } from '../../support/index.js';
import { expectValid, HOSTILE, parseEvents, UNSAFE } from '../../support/schemas.js';
import { DATA, sceneOf, SNAPSHOT } from './scene.js';

export const title = 'the history';

export function tests(cluster) {
  const { api } = cluster;
  const { tree, confirmed } = sceneOf(cluster);
  const history = async (home, id = '') =>
    expectValid('history', (await cluster.run(`--history ${id} -o json`, { home, exit: 0 })).json).teardowns;

  it('tells an auditor who deleted what, when and why, and who brought it back', async () => {
    const { namespace, root, secret, args } = await tree({
      finalizers: [SNAPSHOT],
      annotations: { 'safe-delete.dev/protect': 'true' },
    });
    const home = scratchDirectory('home');
    const flags = `--allow protected --strip-finalizer ${SNAPSHOT} --strip-after 0s --stall-after 100ms --backup saved`;
    const as = '--as alice --as-group system:masters';
    const before = new Date().toISOString();
    const { json } = await cluster.run(`${args} ${flags} ${as} --reason OPS-7 --yes -o json`, {
      home,
      exit: 0,
    });
    const { id, ...record } = expectValid('document', json).record;
    const times = [before, record.startedAt, record.endedAt, new Date().toISOString()];
    expect(times).to.deep.equal(times.toSorted());
    expect(record.user).to.equal('alice');

    const [{ runs, members, canUndo }] = await history(home, id);
    const orders = { apiVersion: root.apiVersion, kind: 'Database', namespace, name: 'orders' };
    expect(runs).to.have.length(1);
    expect(runs[0]).to.deep.include({
      ...record,
      reason: 'OPS-7',
      roots: [orders],
      ending: 'verified',
      doneCount: 2,
      backup: join(home, 'saved'),
    });
    expect(runs[0].hazards.map(({ type }) => type)).to.deep.equal(['protected']);
    expect(runs[0].strips.map(({ object, finalizer }) => [object, finalizer])).to.deep.equal([
      [orders, SNAPSHOT],
    ]);
    expect(members.map(({ uid, deleted }) => [uid, deleted])).to.have.deep.members(
      [root, secret].map(({ metadata }) => [metadata.uid, true]),
    );
    expect(canUndo).to.equal(true);

    const { stdout } = await cluster.run(`--restore ${id.slice(0, 6)} --reason mistake --yes -o jsonl`, {
      home,
      exit: 0,
    });
    const restored = parseEvents(stdout).at(-1).document.record;
    expect(restored).to.include({ id, user: 'admin' });
    const [undone, ...others] = await history(home);
    expect([undone.whyNoUndo, others]).to.deep.equal(['undone', []]);
    expect(undone.runs[1]).to.include({
      operation: 'restore',
      reason: 'mistake',
      endedAt: restored.endedAt,
      doneCount: 2,
    });

    const journals = join(home, '.local/state/kubectl-safe-delete/@history');
    for (const name of readdirSync(journals))
      expect(readFileSync(join(journals, name), 'utf8')).not.to.include(DATA.password);
  });

  it('has a stopped run and its --release under one ID, and the reason as it was given', async () => {
    const { secret, args } = await tree({}, { finalizers: [SNAPSHOT] });
    const words = [...args.split(' '), '--yes', '--reason', HOSTILE];
    const { home, output } = await cluster.start(words).stopWhen(async () => isMarked(await api.get(secret)));
    expect(output).to.include("$'--reason=\\x1b[2J").and.not.match(UNSAFE);
    const { json } = await cluster.run([...words, '--release', '-o', 'json'], { home, exit: 0 });

    const [{ id, runs, whyNoUndo }, ...others] = await history(home);
    expect([json.record.id, whyNoUndo, others]).to.deep.equal([id, 'names-only', []]);
    expect(runs.map(({ operation, ending, reason }) => [operation, ending, reason])).to.deep.equal([
      ['teardown', 'SIGTERM', HOSTILE],
      ['release', 'released', HOSTILE],
    ]);
  });

  it('has its ID once in the text of a teardown and of a restore', async () => {
    const { home, output } = await confirmed((await tree()).args);
    const undone = await confirmed('--undo', { home });
    const [{ id }] = await history(home);
    expect(output.split(id)).to.have.length(2);
    expect(undone.output.split('verified by a fresh read')[1].split(id)).to.have.length(2);
  });

  it('has nothing of a dry run, a refused run, or one with nothing to do', async () => {
    const { args } = await tree();
    const { home } = await cluster.run(`${args} --dry-run --yes`, { exit: 0 });
    await cluster.run(args, { home, exit: 3 });
    await cluster.run(`${args} --release --yes`, { home, exit: 0 });
    await cluster.run('database absent --ignore-not-found --yes', { home, exit: 0 });
    expect(await history(home)).to.deep.equal([]);
  });
}
