import { cpSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { admissionIn, ruleFor } from '../../support/admission.js';
import { concurrently, ConfigMap, scratchDirectory, Secret } from '../../support/index.js';
import { copiesIn, DATA, PASSWORD, rule, sceneOf } from './scene.js';

export const title = 'what a restore refuses';

function edit(directory, name, change) {
  const path = join(directory, name);
  writeFileSync(path, change(readFileSync(path, 'utf8')));
}

export function tests(cluster) {
  const { api } = cluster;
  const { tree, backUp, restore, confirm, confirmed, userWith, expectOwners } = sceneOf(cluster);
  const expectAbsent = async (...objects) =>
    expect(await Promise.all(objects.map(api.get))).to.deep.equal(objects.map(() => undefined));

  it('needs consent', async () => {
    const { root, secret, args } = await tree();
    const directory = await backUp(args);
    expect((await cluster.run(`--restore ${directory}`, { exit: 3 })).stderr).to.match(
      /no terminal[^]*--yes/,
    );
    expect((await (await confirm(`--restore ${directory}`, {}, 'n')).done).code).to.equal(3);
    const { stdout } = await cluster.run(`--restore ${directory} --dry-run=server -o name`, { exit: 0 });
    expect(stdout).to.equal('database.db.example.com/orders\nsecret/login\n');
    await expectAbsent(root, secret);
  });

  it("refuses another cluster's backup, unless told, and --undo does not see it", async () => {
    const { root, secret, args } = await tree();
    const { home } = await confirmed(args);
    const [directory] = copiesIn(home);
    const { teardown, clusterUid } = JSON.parse(readFileSync(join(directory, 'backup.info'), 'utf8'));
    for (const path of ['backup.info', `../../../@history/${teardown}.jsonl`])
      edit(directory, path, (text) => text.replace(clusterUid, 'another'));

    expect((await cluster.run('--undo --yes', { home, exit: 1 })).stderr).to.include('There is no copy');
    const { stderr } = await cluster.run(`--restore ${directory} --yes`, { exit: 3 });
    expect(stderr).to.match(/another cluster[^]*--other-cluster/);
    await expectAbsent(root, secret);
    await restore(directory, '--other-cluster');
    await expectOwners(secret, root);
  });

  it('writes nothing from a damaged backup, and does not fall back to an older copy', async () => {
    const home = scratchDirectory('home');
    const [older, { root, secret, args }] = [await tree(), await tree()];
    for (const each of [older.args, args]) await confirmed(each, { home });
    const whole = copiesIn(home).find((copy) =>
      readFileSync(join(copy, 'originals.jsonl'), 'utf8').includes(root.metadata.uid),
    );
    const damages = {
      'originals.jsonl has 1 of its': (directory) =>
        edit(directory, 'originals.jsonl', (text) => text.split('\n')[0]),
      'of originals.jsonl is cut short': (directory) =>
        edit(directory, 'originals.jsonl', (text) => text.replace(`${DATA.password}"`, DATA.password)),
      'README.txt, which is written last, is missing': (directory) => rmSync(join(directory, 'README.txt')),
    };
    await concurrently(damages, async (damage, message) => {
      const directory = join(scratchDirectory('backup'), 'damaged');
      cpSync(whole, directory, { recursive: true });
      damage(directory);
      const { output } = await cluster.run(`--restore ${directory} --yes`, { exit: 1 });
      expect(output).to.include('damaged or incomplete').and.include(message).and.not.include(DATA.password);
    });

    writeFileSync(join(whole, 'backup.info'), '{');
    expect((await cluster.run('--undo --yes', { home, exit: 1 })).stderr).to.match(/damaged[^]*--history/);
    await expectAbsent(root, secret, older.root);
  });

  it('refuses before any write what the user may not create, and --skip-refused restores the rest', async () => {
    const { root, secret, args } = await tree();
    const settings = await api.create(ConfigMap('settings', { controller: root }));
    const directory = await backUp(args);
    const as = await userWith(rule(['get', 'list']), rule(['create', 'patch'], ['configmaps', 'secrets']));

    const { stderr } = await cluster.run(`--restore ${directory} --yes ${as}`, { exit: 3 });
    expect(stderr)
      .to.include('Database/orders: you may not create databases.db.example.com')
      .and.include('--skip-refused');
    await expectAbsent(root, secret, settings);

    const { of } = await restore(directory, `${as} --skip-refused`, { exit: 4 });
    expect([root, secret].map((object) => of(object).outcome)).to.deep.equal(['failed', 'pending']);
    await restore(directory);
    await expectOwners(settings, root);
  });

  it('holds an owner back when its Secret is denied, and does not quote the denial', async () => {
    const { namespace, root, secret, args } = await tree();
    const directory = await backUp(args);
    await admissionIn(cluster, namespace).webhook(
      'strength',
      [ruleFor(Secret, 'CREATE')],
      () => `${PASSWORD} is weak`,
    );

    expect((await restore(directory, '--dry-run=server', { exit: 3 })).of(secret).action).to.equal('refused');
    const { of, ending } = await restore(directory, '', { exit: 4 });
    expect(ending).to.equal('failed');
    expect(of(secret)).to.include({ outcome: 'failed', problem: 'webhook strength.example.com denied it' });
    expect(of(root)).to.include({ outcome: 'pending', problem: 'the data that it owns comes first' });
    await expectAbsent(root);
  });
}
