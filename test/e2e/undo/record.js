import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { ConfigMap, isMarked, KEYS, scratchDirectory, Secret, waitFor } from '../../support/index.js';
import { copiesIn, DATA, Database, rule, sceneOf, SNAPSHOT, unwrapped } from './scene.js';

export const title = 'the record of a teardown';

const ROTATED = { password: btoa('rotated') };

const WITHOUT_LEASES = ['databases', 'secrets', 'configmaps'];

const filesIn = (home) =>
  readdirSync(home, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && entry.parentPath.includes('.local/state'))
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8'))
    .join();

export function tests(cluster) {
  const { api } = cluster;
  const { tree, confirm, confirmed, expectOwners, userWith, restore } = sceneOf(cluster);
  const undo = (home, exit, flags = '') => cluster.run(`--undo --yes ${flags}`, { home, exit });
  const idOf = async (home) =>
    (await cluster.run('--history -o json', { home, exit: 0 })).json.teardowns[0].id;

  /** A teardown at a terminal that Ctrl-C stops after it has deleted the Secret, while the root waits for its finalizer. */
  async function stoppedHalfway(flags = '', options = undefined) {
    const made = await tree({ finalizers: [SNAPSHOT] });
    const slow = await api.create(ConfigMap('slow', { controller: made.root, finalizers: [SNAPSHOT] }));
    const last = await api.create(ConfigMap('last', { controller: made.root }));
    const args = `${made.args} ${flags}`;
    const run = await confirm(args, options);
    await api.until(made.root, isMarked);
    run.type(KEYS.ctrlC);
    const { home } = await run.done;
    for (const type of [Database, ConfigMap])
      await cluster.finalizer(type, SNAPSHOT, { namespace: made.namespace });
    return { ...made, args, slow, last, home };
  }

  it('is never passed over: after a script that saved nothing, --undo refuses, and an ID still works', async () => {
    const [leaked, scripted] = [await tree(), await tree()];
    const { home } = await confirmed(leaked.args);
    const id = await idOf(home);
    await cluster.run(`${scripted.args} --yes`, { home, exit: 0 });

    expect(unwrapped((await undo(home, 3)).stderr))
      .to.include(`The last teardown, ${await idOf(home)} of Database/orders in ${scripted.namespace}`)
      .and.include('saved nothing but names');
    expect(await api.get(leaked.secret)).to.equal(undefined);
    await cluster.run(`--restore ${id} --yes`, { home, exit: 0 });
    await expectOwners(leaked.secret, leaked.root);
  });

  it('has the objects with --yes at a terminal, and only their names without one, or in CI', async () => {
    const trees = [await tree(), await tree(), await tree()];
    const [atTerminal, inCi, scripted] = await Promise.all([
      cluster.terminal(`${trees[0].args} --yes`).done,
      cluster.terminal(`${trees[1].args} --yes`, { env: { CI: 'true' } }).done,
      cluster.run(`${trees[2].args} --yes`, { exit: 0 }),
    ]);
    for (const { home } of [inCi, scripted])
      expect(filesIn(home)).to.include('login').and.not.include(DATA.password);
    await undo(atTerminal.home, 0);
    expect((await api.get(trees[0].secret)).data).to.deep.equal(DATA);
  });

  it('lets each --undo step back, until nothing is left', async () => {
    const [first, second] = [await tree(), await tree()];
    const { home } = await confirmed(first.args);
    await confirmed(second.args, { home });
    await undo(home, 0);
    expect([await api.get(first.root), (await api.get(second.root)).kind]).to.deep.equal([
      undefined,
      'Database',
    ]);
    expect((await undo(home, 0)).stderr).not.to.include('Warning');
    await expectOwners(first.secret, first.root);
    expect(unwrapped((await undo(home, 1)).stderr)).to.include('every teardown has been undone');
  });

  it('takes the newest whole backup in a directory, and the printed command takes its own', async () => {
    const [first, second] = [await tree(), await tree()];
    const directory = scratchDirectory('backup');
    const backUp = async ({ args }) =>
      (await cluster.run(`${args} --yes --backup ${directory} -o json`, { exit: 0 })).json;
    const { backup } = await backUp(first);
    await backUp(second);
    const cutShort = join(directory, '29990101T000000Z');
    mkdirSync(cutShort);
    writeFileSync(join(cutShort, 'originals.jsonl'), '{"apiVer');

    await restore(directory);
    expect([await api.get(first.root), (await api.get(second.root)).kind]).to.deep.equal([
      undefined,
      'Database',
    ]);
    await cluster.run(`${backup.command.split('safe-delete ')[1]} --yes`, { exit: 0 });
    await expectOwners(first.secret, first.root);
  });

  it('refuses when the backup has gone, is of another teardown, or has a damaged record', async () => {
    const [first, second] = [await tree(), await tree()];
    const directory = scratchDirectory('backup');
    const { home } = await cluster.run(`${first.args} --yes --backup ${directory}`, { exit: 0 });
    rmSync(directory, { recursive: true });
    expect(unwrapped((await undo(home, 3)).stderr)).to.include('no longer holds its backup');
    const other = await cluster.run(`${second.args} --yes --backup ${directory}`, { exit: 0 });
    expect(unwrapped((await undo(home, 3)).stderr)).to.include('now holds another teardown');
    appendFileSync(
      join(other.home, `.local/state/kubectl-safe-delete/@history/${await idOf(other.home)}.jsonl`),
      'x\n',
    );
    expect(unwrapped((await undo(other.home, 1)).stderr)).to.include('has a damaged record');
    expect(await api.get(second.root)).to.equal(undefined);
  });

  it('has the data that was deleted, whether this tool or an operator deleted it', async () => {
    const { namespace, root, secret, args } = await tree({ finalizers: [SNAPSHOT] });
    const operators = await api.create(Secret('operators', { controller: root, data: DATA }));
    const directory = scratchDirectory('backup');
    const proxy = await startFaultProxy(cluster);
    const rotate = (object) => api.patch(object, { data: ROTATED });
    // The edit comes between the tool's last look and its delete.
    proxy.inject(
      { verb: 'delete', name: 'login', dryRun: false },
      async ({ pass }) => (await rotate(secret), pass()),
    );
    const timesSaved = () =>
      readFileSync(join(directory, 'originals.jsonl'), 'utf8').split(ROTATED.password).length - 1;
    const finalize = async () => {
      await rotate(operators);
      await waitFor(() => timesSaved() === 1, 'the edit to be saved');
      await api.delete(operators);
    };
    await cluster.finalizer(Database, SNAPSHOT, finalize, { namespace });

    await cluster.run(`${args} --yes --backup ${directory}`, { kubeconfig: proxy.kubeconfig, exit: 0 });
    await restore(directory);
    for (const object of [secret, operators]) expect((await api.get(object)).data).to.deep.equal(ROTATED);
  });

  it('says so when an edited member went before it could be read again', async () => {
    const { namespace, root, secret, args } = await tree({ finalizers: [SNAPSHOT] });
    const directory = scratchDirectory('backup');
    const proxy = await startFaultProxy(cluster);
    const isWholeRead = ({ resource, verb, headers }) =>
      resource === 'secrets' && verb === 'get' && !headers.accept.includes('PartialObjectMetadata');
    const finalize = async () => {
      proxy.inject(isWholeRead, async ({ pass }) => (await api.delete(secret), pass()));
      await api.patch(secret, { data: ROTATED });
      await api.untilGone(secret);
    };
    await cluster.finalizer(Database, SNAPSHOT, finalize, { namespace });

    await cluster.run(`${args} --yes --backup ${directory}`, { kubeconfig: proxy.kubeconfig, exit: 0 });
    const { stderr } = await restore(directory, '', { exit: 4 });
    expect(unwrapped(stderr)).to.include('Not in the backup: the last edit of Secret/login');
    await expectOwners(secret, root);
  });

  it('is whole although the same names were deleted in another namespace between two runs', async () => {
    const { root, secret, slow, args, home } = await stoppedHalfway();
    const other = await tree();
    await confirmed(other.args, { home });
    await confirmed(args, { home });
    expect(copiesIn(home)).to.have.length(2);
    await undo(home, 0);
    for (const object of [secret, slow]) await expectOwners(object, root);
    expect(await api.get(other.root)).to.equal(undefined);
  });

  for (const [who, rules] of [
    ['with a Lease', undefined],
    ['without one', [rule(['get', 'list', 'watch']), rule(['*'], WITHOUT_LEASES)]],
  ]) {
    it(`says on each machine which part the other has, ${who}`, async () => {
      const { root, last, args, home } = await stoppedHalfway(rules ? await userWith(...rules) : '');
      const colleague = await confirmed(args);

      const there = await undo(colleague.home, 4, '--dry-run');
      expect(unwrapped(there.stdout)).to.include(
        'whatever was deleted before this machine carried the teardown on',
      );
      const here = await undo(home, 4);
      expect(unwrapped(here.stderr)).to.match(
        /Not in the backup: the .* after the run of \S+ stopped: .*ConfigMap\/last/,
      );
      await expectOwners(last, root);
    });
  }

  it('says which run saved only names', async () => {
    const { root, last, args, home } = await stoppedHalfway();
    await cluster.run(`${args} --yes`, { home, exit: 0 });
    expect(unwrapped((await undo(home, 4)).stderr)).to.match(/the run by \S+ at \S+, which saved only names/);
    await expectOwners(last, root);
  });

  it('reads large objects in small pages, and a patched one no second time', async () => {
    const namespace = await cluster.namespace();
    const data = { text: 'x'.repeat(600_000) };
    const names = Array.from({ length: 24 }, (_, index) => `large-${index}`);
    const maps = await Promise.all(names.map((name) => api.create(ConfigMap(name, { namespace, data }))));
    const directory = scratchDirectory('backup');
    const proxy = await startFaultProxy(cluster);
    const isWholeRead = ({ resource, verb, headers }) =>
      resource === 'configmaps' &&
      ['get', 'list'].includes(verb) &&
      !headers.accept.includes('PartialObjectMetadata');

    const flags = `-n ${namespace} --yes --backup ${directory}`;
    await cluster.run(`configmap ${names.join(' ')} ${flags}`, { kubeconfig: proxy.kubeconfig, exit: 0 });
    const limits = proxy.matching(isWholeRead).map(({ url }) => /limit=(\d+)/.exec(url)?.[1]);
    expect([...new Set(limits)]).to.deep.equal(['500', '63', '8']);
    await restore(directory);
    for (const map of maps) expect((await api.get(map)).data).to.deep.equal(data);
  });

  it('lets a run go on where no journal can be written, and says so', async () => {
    const { root, args } = await tree();
    const home = scratchDirectory('home');
    mkdirSync(join(home, '.local'));
    writeFileSync(join(home, '.local/state'), '');
    expect((await cluster.run(`${args} --yes`, { home, exit: 0 })).stderr).to.include('not in the history');
    expect(await api.get(root)).to.equal(undefined);
  });
}
