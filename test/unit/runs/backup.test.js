import { appendFile, cp, mkdir, readFile, readdir, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect } from 'chai';
import { parse } from 'yaml';
import { backupStore } from '../../../src/runs/backup-store.ts';
import { readBody } from '../../../src/runs/stored-object.ts';
import { saveCopy } from '../../../src/runs/strip-copy.ts';
import { object } from '../../support/plan-values.js';
import { scratchDirectory } from '../../support/scratch.js';

const NAMES = ['../../up', '..', 'a:b', 'a_b', 'A_b', '-rf', 'x'.repeat(300)];
const RELEASED = fileURLToPath(new URL('../../fixtures/0.1.0/backup', import.meta.url));
const CLUSTER = { context: 'prod', server: 'https://127.0.0.1', clusterUid: 'uid-of-prod' };

const bodyOf = (name) => ({ apiVersion: 'v1', kind: 'Role', metadata: { name } });
const BODIES = NAMES.map(bodyOf);
const nameIn = async (path) => parse(await readFile(path, 'utf8')).metadata.name;
const manifestOf = (fields) => ({
  ...CLUSTER,
  savedAt: new Date().toISOString(),
  title: 'Role/../../up',
  tag: 'tag',
  unfinished: true,
  missing: [],
  detached: [],
  keptVolumes: [],
  madeByFinalizers: [],
  ...fields,
});
async function write(manifest, bodies, directory) {
  const files = await backupStore.open(manifest, directory && { directory, waves: new Map() });
  for (const body of bodies) files.add(body);
  await files.commit(manifest);
  return files;
}
const backUp = (bodies = BODIES, directory = scratchDirectory('backup')) =>
  write(manifestOf(), bodies, directory);
const bodiesIn = async (directory) => Promise.all((await backupStore.read(directory)).objects.map(readBody));
const errorOf = (directory) =>
  backupStore.read(directory).then(
    () => expect.fail('it was read'),
    (error) => error,
  );

async function edit(directory, name, change) {
  await writeFile(join(directory, name), change(await readFile(join(directory, name), 'utf8')));
}

function useStateDirectory() {
  const usual = process.env.XDG_STATE_HOME;
  beforeEach(() => (process.env.XDG_STATE_HOME = scratchDirectory('state')));
  after(() =>
    usual === undefined ? delete process.env.XDG_STATE_HOME : (process.env.XDG_STATE_HOME = usual),
  );
}

describe('a backup', () => {
  it('gives every object a file of its own inside the directory, whatever its name', async () => {
    const { directory } = await backUp();
    const files = (await readdir(directory)).filter((name) => name.endsWith('.yaml'));
    expect(await Promise.all(files.map((name) => nameIn(join(directory, name))))).to.have.members(NAMES);
    for (const name of files) expect(name).to.match(/^\d+-role-[\w.-]+$/);
  });

  it('never writes among earlier files', async () => {
    const parent = scratchDirectory('backup');
    const directories = [];
    for (const bodies of [BODIES, BODIES.slice(0, 1), []])
      directories.push((await backUp(bodies, parent)).directory);
    expect((await backupStore.list(parent)).map(({ directory }) => directory)).to.deep.equal(
      directories.toReversed(),
    );
    expect(await bodiesIn(parent)).to.deep.equal(BODIES);
  });

  it('opens with its additions, and without those that a kill cut short', async () => {
    const files = await backUp();
    files.add(bodyOf('late'));
    await files.commit(manifestOf());
    files.add(bodyOf('uncommitted'));
    await appendFile(join(files.directory, 'originals.jsonl'), '{"apiVersion":"v');
    expect(await bodiesIn(files.directory)).to.deep.equal([...BODIES, bodyOf('late')]);
  });

  it("has an object's last version, in its YAML file too", async () => {
    const version = (rules) => ({ ...bodyOf('edited'), metadata: { name: 'edited', uid: 'u' }, rules });
    const files = await backUp([version(['old'])]);
    files.add(version(['new']));
    await files.commit(manifestOf());
    expect(await bodiesIn(files.directory)).to.deep.equal([version(['new'])]);
    const text = await readFile(join(files.directory, '001-role-edited.yaml'), 'utf8');
    expect(parse(text).rules).to.deep.equal(['new']);
  });

  it('gives two commands that start at once a directory each', async () => {
    const parent = scratchDirectory('backup');
    const sets = [BODIES, BODIES.slice(0, 2)];
    const written = await Promise.all(sets.map((bodies) => backUp(bodies, parent)));
    expect(await Promise.all(written.map(({ directory }) => bodiesIn(directory)))).to.deep.equal(sets);
  });

  it('leaves nothing of its own when it is discarded, and all of the others', async () => {
    const parent = scratchDirectory('backup');
    const [first, second, third] = [
      await backUp(BODIES, parent),
      await backUp([], parent),
      await backUp([], parent),
    ];
    await first.discard();
    await third.discard();
    expect((await readdir(parent)).map((name) => join(parent, name))).to.deep.equal([second.directory]);
  });

  it('reads the same after Windows or an editor has saved it again', async () => {
    const forms = [
      (text) => text.replaceAll('\n', '\r\n'),
      (text) => `\uFEFF${text}`,
      (text) => `\n${text.replaceAll('\n', ' \n\n')}`,
      (text) => text.trimEnd(),
      (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
    ];
    for (const form of forms) {
      const { directory } = await backUp();
      for (const name of ['originals.jsonl', 'backup.info', 'README.txt']) await edit(directory, name, form);
      expect(await bodiesIn(directory), String(form)).to.deep.equal(BODIES);
    }
  });

  it('names what is damaged', async () => {
    const damages = {
      'has changed since it was saved': (directory) =>
        edit(directory, 'originals.jsonl', (text) => text.replace('-rf', '-fr')),
      'has 0 of its 7 objects': (directory) => edit(directory, 'originals.jsonl', () => ''),
      'line 2 of originals.jsonl is no Kubernetes object: metadata.name is missing': (directory) =>
        edit(directory, 'originals.jsonl', (text) => text.replace('"name":".."', '')),
      'originals.jsonl is missing': (directory) => rm(join(directory, 'originals.jsonl')),
      'backup.info is missing': (directory) => rm(join(directory, 'backup.info')),
      'backup.info: server': (directory) =>
        edit(directory, 'backup.info', (text) => text.replace('"server"', '"s"')),
      'is of format safe-delete.dev/v9': (directory) =>
        edit(directory, 'backup.info', (text) => text.replace('/v1', '/v9')),
    };
    for (const [message, damage] of Object.entries(damages)) {
      const { directory } = await backUp();
      await damage(directory);
      expect((await errorOf(directory)).message).to.include(message);
    }
  });

  it('opens after an edit, once its checksum is removed as the error says', async () => {
    const { directory } = await backUp();
    await edit(directory, 'originals.jsonl', (text) => text.split('\n')[0]);
    expect((await errorOf(directory)).suggestions.join()).to.include('remove "checksum"');
    await edit(directory, 'backup.info', (text) =>
      JSON.stringify({ ...JSON.parse(text), checksum: undefined }),
    );
    expect(await bodiesIn(directory)).to.deep.equal(BODIES.slice(0, 1));
  });

  it('points to the backups below a directory that is none itself', async () => {
    const parent = scratchDirectory('backup');
    await mkdir(join(parent, 'other'));
    const { directory } = await backUp(BODIES, parent);
    expect((await errorOf(parent)).suggestions).to.include(directory);
    expect((await errorOf(join(directory, 'originals.jsonl'))).message).to.include('is a file');
  });

  it('opens whole as release 0.1.0 wrote it, and not with a line missing', async () => {
    const lines = (await readFile(join(RELEASED, 'originals.jsonl'), 'utf8')).trim().split('\n');
    expect(await bodiesIn(RELEASED)).to.deep.equal(lines.map((line) => JSON.parse(line)));
    const directory = scratchDirectory('backup');
    await cp(RELEASED, directory, { recursive: true });
    await edit(directory, 'originals.jsonl', () => lines.slice(1).join('\n'));
    expect((await errorOf(directory)).message).to.include('has 11 of its 12 objects');
  });
});

describe('the default copies', () => {
  useStateDirectory();
  const listed = async (cluster) => (await backupStore.list(cluster)).map(({ directory }) => directory);

  it('stay in the state directory, each under a name of its own, and are listed by cluster, the newest first', async () => {
    const at = (ms) => new Date(Date.now() + ms).toISOString();
    const written = [];
    for (const fields of [{ savedAt: at(1) }, { savedAt: at(2) }, { clusterUid: 'another' }])
      written.push((await write(manifestOf(fields), BODIES)).directory);
    for (const directory of written)
      expect(join(directory, '../../..')).to.equal(join(process.env.XDG_STATE_HOME, 'kubectl-safe-delete'));
    expect(await listed({ ...CLUSTER, server: 'https://another.invalid' })).to.deep.equal([
      written[1],
      written[0],
    ]);
    expect(await listed({ ...CLUSTER, clusterUid: 'a third' })).to.deep.equal([]);
  });

  it('do not count one that a kill cut short, and that is removed in its time', async () => {
    const { directory } = await write(manifestOf(), BODIES);
    await mkdir(join(dirname(directory), '20200101T000000Z-role.partial'));
    expect(await listed(CLUSTER)).to.deep.equal([directory]);
    await backupStore.removeExpired();
    expect(await readdir(dirname(directory))).to.have.length(1);
  });
});

describe('the copy before a strip', () => {
  useStateDirectory();
  const save = (name) => saveCopy({ context: '../prod' }, object('Role', name), bodyOf(name));

  it('is private, stays in the state directory, and replaces no earlier copy', async () => {
    const paths = await Promise.all([...NAMES, ...NAMES].map(save));
    expect(new Set(paths).size).to.equal(paths.length);
    expect(await Promise.all(paths.map(nameIn))).to.deep.equal([...NAMES, ...NAMES]);
    for (const path of paths) {
      expect(dirname(dirname(path))).to.equal(join(process.env.XDG_STATE_HOME, 'kubectl-safe-delete'));
      expect((await stat(path)).mode & 0o777).to.equal(0o600);
    }
  });

  it('says what to set when it cannot be saved', async () => {
    await writeFile(join(process.env.XDG_STATE_HOME, 'kubectl-safe-delete'), '');
    const error = await save(NAMES[0]).catch((thrown) => thrown);
    expect(error.message).to.include('nothing was stripped');
    expect(error.suggestions.join()).to.include('XDG_STATE_HOME');
  });
});
