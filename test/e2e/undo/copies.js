import { existsSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { startFaultProxy } from '../../support/fault-proxy.js';
import { after, refuse } from '../../support/faults.js';
import { ConfigMap, isMarked, Job, KEYS, scratchDirectory, Secret } from '../../support/index.js';
import { expectUnmarked } from '../../support/outcomes.js';
import { expectValid } from '../../support/schemas.js';
import { copiesIn, DATA, Database, rule, sceneOf, SNAPSHOT, unwrapped } from './scene.js';

export const title = 'the copy';

const originalsIn = (directory) => readFileSync(join(directory, 'originals.jsonl'), 'utf8');

function age(directory, days) {
  const path = join(directory, 'backup.info');
  const savedAt = new Date(Date.now() - days * 86_400_000).toISOString();
  writeFileSync(path, JSON.stringify({ ...JSON.parse(readFileSync(path, 'utf8')), savedAt }));
}

export function tests(cluster) {
  const { api } = cluster;
  const { tree, confirm, confirmed, expectOwners, userWith, backUp, restore } = sceneOf(cluster);

  it('is saved at a terminal, in private, and the last line takes the teardown back', async () => {
    const { root, secret, args } = await tree();
    const { output, home } = await confirmed(args);
    expect(output).to.match(/^A copy, Secrets included, is saved 7 days for --undo.*$/m);
    const [copy] = copiesIn(home);
    expect(statSync(copy).mode & 0o777).to.equal(0o700);
    for (const name of readdirSync(copy))
      expect(statSync(join(copy, name)).mode & 0o777, name).to.equal(0o600);

    const command = output.trimEnd().split('\n').at(-1);
    expect(command).to.match(/kubectl safe-delete --undo --context \S+$/);
    const undone = await confirmed(command.split('safe-delete ')[1], { home });
    expect(undone.output)
      .to.include('Restore 2 objects?')
      .and.match(/2 objects restored in .*verified/);
    expect(output + undone.output).not.to.include(DATA.password);
    expect((await api.get(secret)).data).to.deep.equal(DATA);
    await expectOwners(secret, root);
  });

  it('is not saved with --no-backup, or when the answer is no', async () => {
    const home = scratchDirectory('home');
    const [first, second] = [await tree(), await tree()];
    expect((await (await confirm(first.args, { home }, 'n')).done).code).to.equal(3);
    expect((await cluster.terminal(`${first.args} --yes --no-backup`, { home }).done).output)
      .to.include('verified')
      .and.not.match(/undo/);
    expect((await confirmed(`${second.args} --no-backup`, { home })).output).not.to.match(/undo/);
    expect(copiesIn(home)).to.deep.equal([]);
    expect((await cluster.run('--undo --yes', { home, exit: 3 })).stderr).to.include('saved nothing');
  });

  it('is removed after 7 days by a later run, and a --backup never is', async () => {
    const home = scratchDirectory('home');
    const trees = [await tree(), await tree(), await tree(), await tree()];
    const own = join(home, '.local/state/kubectl-safe-delete/mine');
    await cluster.run(`${trees[0].args} --yes --backup ${own}`, { home, exit: 0 });
    for (const { args } of trees.slice(1, 3)) await confirmed(args, { home });
    const [old, recent] = copiesIn(home).filter((copy) => copy !== own);
    age(own, 400);
    age(old, 6.9);
    age(recent, 6.9);

    const plan = expectValid(
      'restore',
      (await cluster.run('--undo --dry-run -o json', { home, exit: 0 })).json,
    );
    expect(plan.backup.directory).to.equal(recent);
    expect(plan.otherBackups.map(({ directory }) => directory)).to.deep.equal([old]);
    expect(plan.objects.map(({ action }) => action)).to.deep.equal(['create', 'create']);
    expect((await cluster.run('--undo --dry-run', { home, exit: 0 })).stdout).to.match(
      /Other copies.*\n.*Database\/orders.*6d/,
    );
    expect(await api.get(trees[2].root)).to.equal(undefined);

    age(old, 7.1);
    await cluster.run(`${trees[3].args} --yes`, { home, exit: 0 });
    expect([own, old, recent].map(existsSync)).to.deep.equal([true, false, true]);
  });

  it('says at the prompt what it will lack, or that there is none', async () => {
    const { root, args } = await tree();
    const proxy = await startFaultProxy(cluster);
    const isWholeRead = ({ resource, method, verb, headers }) =>
      resource === 'secrets' &&
      ['get', 'list'].includes(verb ?? method) &&
      !headers.accept.includes('PartialObjectMetadata');
    proxy.inject(isWholeRead, refuse(403, 'Forbidden'), Infinity);
    const blocked = scratchDirectory('home');
    mkdirSync(join(blocked, '.local'));
    writeFileSync(join(blocked, '.local/state'), '');

    const none = await (await confirm(args, { home: blocked }, 'n')).done;
    expect(unwrapped(none.output))
      .to.include('No copy can be saved')
      .and.include('Delete 2 objects, with no copy?');

    const { output, home } = await confirmed(args, { kubeconfig: proxy.kubeconfig });
    expect(unwrapped(output))
      .to.match(/Missing from the copy: Secret\/login in \S+ could not be read/)
      .and.include('with a copy that lacks the above?');
    const { stdout } = await cluster.run('--undo --yes', { home, exit: 4 });
    expect(stdout).to.include('Not in the backup: Secret/login');
    expect((await api.get(root)).kind).to.equal('Database');
  });

  it('has what an object held when it was deleted, and not when the plan was shown', async () => {
    const { secret, args } = await tree();
    const run = cluster.terminal(args);
    await run.untilOutput('(y/N)');
    await api.patch(secret, { data: { password: btoa('rotated') } });
    run.type(`y${KEYS.enter}`);
    await cluster.run('--undo --yes', { home: (await run.done).home, exit: 0 });
    expect((await api.get(secret)).data).to.deep.equal({ password: btoa('rotated') });
  });

  it('needs only the right to list a member', async () => {
    const { secret, args } = await tree();
    const as = await userWith(rule(['list', 'watch', 'delete', 'patch']), rule(['get'], ['databases']));
    expect(originalsIn(await backUp(`${args} ${as}`))).to.include(secret.metadata.uid);
  });

  it("takes in a late arrival before it is deleted, and a finalizer's clean-up Job does not come back", async () => {
    const { namespace, root, secret, args } = await tree({ finalizers: [SNAPSHOT] });
    const holder = await api.create(ConfigMap('holder', { controller: root }));
    const directory = join(scratchDirectory('backup'), 'saved');
    const proxy = await startFaultProxy(cluster);
    const unsaved = [];
    const check = ({ name }) => originalsIn(directory).includes(`"name":"${name}"`) || unsaved.push(name);
    const isToMember = ({ verb, dryRun, resource }) => verb === 'delete' && !dryRun && resource !== 'leases';
    proxy.inject(isToMember, after(check), Infinity);
    let late;
    await cluster.finalizer(
      Database,
      SNAPSHOT,
      async () => {
        late = await api.create(Secret('late', { controller: holder, data: DATA }));
        await api.create(Job('clean-up', { controller: root, spec: { suspend: true } }));
      },
      { namespace },
    );

    await cluster.run(`${args} --yes --backup ${directory}`, { kubeconfig: proxy.kubeconfig, exit: 0 });
    expect(proxy.matching({ verb: 'delete', name: ['late', 'clean-up'] })).to.have.length(2);
    expect(unsaved).to.deep.equal([]);

    const { of } = await restore(directory);
    expect(of(Job('clean-up'))).to.include({ outcome: 'skipped', reason: 'made by the teardown' });
    expect(await api.list(Job, { namespace })).to.deep.equal([]);
    await expectOwners(late, holder);
    await expectOwners(secret, root);
  });

  it('leaves a late arrival that it cannot save', async () => {
    const { namespace, root, args } = await tree({ finalizers: [SNAPSHOT] });
    const proxy = await startFaultProxy(cluster);
    const isWholeRead = ({ resource, verb, headers }) =>
      resource === 'configmaps' &&
      ['get', 'list'].includes(verb) &&
      !headers.accept.includes('PartialObjectMetadata');
    proxy.inject(isWholeRead, refuse(403, 'Forbidden'), Infinity);
    const late = ConfigMap('late', { controller: root });
    await cluster.finalizer(Database, SNAPSHOT, () => api.create(late), { namespace });
    const flags = `--yes --stall-after 2s --backup ${scratchDirectory('backup')}`;

    const { output } = await cluster.run(`${args} ${flags}`, {
      kubeconfig: proxy.kubeconfig,
      exit: 4,
    });
    expect(output).to.match(/could not be added.*ConfigMap\/late/);
    await expectUnmarked(api, late);
  });

  it('is whole after a teardown that was killed and carried on', async () => {
    const { namespace, root, secret, args } = await tree({}, { finalizers: [SNAPSHOT] });
    const slow = await api.create(ConfigMap('slow', { controller: root, finalizers: [SNAPSHOT] }));
    await cluster.finalizer(Secret, SNAPSHOT, { namespace });
    const first = await confirm(args);
    await api.untilGone(secret);
    await api.until(slow, isMarked);
    first.kill('SIGKILL');
    const { home } = await first.done;
    const second = await confirm(args, { home });
    await second.untilOutput('Deleting');
    await cluster.finalizer(ConfigMap, SNAPSHOT, { namespace });
    expect((await second.done).code).to.equal(0);

    expect(copiesIn(home)).to.have.length(1);
    await cluster.run('--undo --yes', { home, exit: 0 });
    for (const object of [secret, slow]) await expectOwners(object, root);
    expect((await api.get(slow)).metadata.finalizers).to.deep.equal([SNAPSHOT]);
  });
}
