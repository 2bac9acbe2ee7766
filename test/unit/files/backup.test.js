import { readFile, readdir, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { expect } from 'chai';
import { parse } from 'yaml';
import { writeBackup } from '../../../src/files/backup.ts';
import { saveCopy } from '../../../src/files/copy.ts';
import { member, object, plan } from '../../support/plan-values.js';
import { scratchDirectory } from '../../support/scratch.js';

const NAMES = ['../../up', '..', 'a:b', 'a_b', 'A_b', '-rf', 'x'.repeat(300)];
const roles = NAMES.map((name) => member(object('Role', name)));
const read = async ({ type, name }) => ({ apiVersion: 'v1', kind: type.kind, metadata: { name } });
const nameIn = async (path) => parse(await readFile(path, 'utf8')).metadata.name;

describe('a backup', () => {
  it('gives every object a file of its own inside the directory, whatever its name', async () => {
    const { directory, count } = await writeBackup(scratchDirectory('backup'), plan(roles), read);
    const files = (await readdir(directory)).filter((name) => name.endsWith('.yaml'));
    expect(count).to.equal(NAMES.length);
    expect(await Promise.all(files.map((name) => nameIn(join(directory, name))))).to.have.members(NAMES);
    for (const name of files) expect(name).to.match(/^\d+-role-[\w.-]+$/);
  });

  it('never writes among earlier files', async () => {
    const parent = scratchDirectory('backup');
    const backups = [];
    for (const members of [roles, roles.slice(0, 1), []])
      backups.push(await writeBackup(parent, plan(members), read));
    expect(new Set(backups.map(({ directory }) => directory)).size).to.equal(3);
    expect((await readdir(parent)).filter((name) => name.endsWith('.yaml'))).to.have.length(NAMES.length);
  });

  it('fails, and does not look complete, if a member cannot be read', async () => {
    const directory = scratchDirectory('backup');
    const error = await writeBackup(directory, plan(roles), () =>
      Promise.reject(new Error('forbidden')),
    ).catch((e) => e);
    expect(error.message).to.match(/Role\/.* could not be read: forbidden/);
    expect(await readdir(directory)).not.to.include('README.txt');
  });
});

describe('the copy before a strip', () => {
  const usual = process.env.XDG_STATE_HOME;
  const save = async (role) => saveCopy({ context: '../prod' }, role.object, await read(role.object));
  beforeEach(() => (process.env.XDG_STATE_HOME = scratchDirectory('state')));
  after(() =>
    usual === undefined ? delete process.env.XDG_STATE_HOME : (process.env.XDG_STATE_HOME = usual),
  );

  it('is private, stays in the state directory, and replaces no earlier copy', async () => {
    const paths = await Promise.all([...roles, ...roles].map(save));
    expect(new Set(paths).size).to.equal(paths.length);
    expect(await Promise.all(paths.map(nameIn))).to.deep.equal([...NAMES, ...NAMES]);
    for (const path of paths) {
      expect(dirname(dirname(path))).to.equal(join(process.env.XDG_STATE_HOME, 'kubectl-safe-delete'));
      expect((await stat(path)).mode & 0o777).to.equal(0o600);
    }
  });

  it('says what to set when it cannot be saved', async () => {
    await writeFile(join(process.env.XDG_STATE_HOME, 'kubectl-safe-delete'), '');
    const error = await save(roles[0]).catch((thrown) => thrown);
    expect(error.message).to.include('nothing was stripped');
    expect(error.suggestions.join()).to.include('XDG_STATE_HOME');
  });
});
