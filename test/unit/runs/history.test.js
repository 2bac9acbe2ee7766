import { rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'chai';
import { stateDirectory } from '../../../src/files/private-file.ts';
import { backupStore as backups } from '../../../src/runs/backup-store.ts';
import { findSummary, idOfBackup, listSummaries } from '../../../src/runs/history.ts';
import { journalPath } from '../../../src/runs/journal-file.ts';
import { journalStore as journals } from '../../../src/runs/journal-store.ts';
import { FIXTURES, installCopies } from '../../support/released.js';
import { began, ended, ORDERS, PROD, useStateDirectory } from '../../support/state.js';

const ID = '0123456789ab';
const backup = join(FIXTURES, '0.1.0-0ac1060/backup');
const list = () => listSummaries({ journals, backups });
const add = (id, ...entries) => Promise.all(entries.map((entry) => journals.add(id, entry)));
const saving = (number) => began({ backup, number });
const restore = (isUndone, cluster = PROD) => [
  began({ operation: 'restore', backup, cluster }),
  ended({ isUndone }),
];

describe('the history', () => {
  useStateDirectory();

  const elsewhere = { ...PROD, clusterUid: 'another' };
  for (const [what, obstacle, entries] of [
    ['was saved', undefined, [saving(1), ended()]],
    ['was killed, and carried on twice without a Lease', undefined, [saving(1), saving(2), saving(2)]],
    ['had its holds lifted', undefined, [saving(1), began({ operation: 'release' }), ended()]],
    ['was restored', 'undone', [saving(1), ...restore(true)]],
    ['was restored in part', undefined, [saving(1), ...restore(false)]],
    ['was restored to another cluster', undefined, [saving(1), ...restore(true, elsewhere)]],
    ['ran again after its restore', undefined, [saving(1), ...restore(true), saving(2)]],
    [
      'ran again after its restore, unsaved',
      'names-only',
      [saving(1), ...restore(true), began({ number: 2 })],
    ],
    ['saved names only', 'names-only', [began(), ended()]],
    ['saved names only at first', 'partly-names-only', [began(), saving(2)]],
    ['began on another machine', 'partly-elsewhere', [saving(2)]],
    ['had a run on another machine', 'partly-elsewhere', [saving(1), saving(3)]],
    ['has an absurd run number', 'partly-elsewhere', [saving(2 ** 50)]],
    ['is only known from a restore', 'elsewhere', restore(false)],
    ['lost its directory', 'gone', [began({ backup: join(backup, 'absent') })]],
  ]) {
    it(`finds ${obstacle ?? 'no obstacle'} for a teardown that ${what}`, async () => {
      await add(ID, ...entries);
      expect(findSummary(await list(), ID)).to.include({ obstacle, isUndone: obstacle === 'undone' });
    });
  }

  it('tells a copy that has expired from one that was removed', async () => {
    const copy = (time) => began({ backup: join(stateDirectory(), `@copies/00000000/${time}T000000Z-a`) });
    await add('a'.repeat(12), copy('20200101'));
    await add('b'.repeat(12), copy('29990101'));
    expect((await list()).map(({ obstacle }) => obstacle)).to.deep.equal(['gone', 'expired']);
  });

  it('orders by the last teardown run, and not by a restore', async () => {
    const on = (day, fields) => began({ at: `2030-01-0${day}T00:00:00.000Z`, ...fields });
    await add('a'.repeat(12), on(1), on(4, { number: 2 }));
    await add('b'.repeat(12), on(2), on(5, { operation: 'restore' }));
    await add('c'.repeat(12), on(3));
    expect((await list()).map(({ id }) => id[0])).to.deep.equal(['a', 'c', 'b']);
  });

  it('finds a teardown by a start of its ID that is unique', async () => {
    for (const id of [ID, '01ffffffffff']) await add(id, began());
    const all = await list();
    expect(findSummary(all, '01F').id).to.equal('01ffffffffff');
    expect(() => findSummary(all, '01'))
      .to.throw('starts several IDs')
      .with.property('code', 'usage');
    expect(() => findSummary(all, '2'))
      .to.throw('no teardown with the ID "2"')
      .with.property('code', 'not-found');
  });

  it('never gives a run the ending or the strips of a later one whose first line is lost', async () => {
    const strip = { type: 'stripped', at: ended().at, object: ORDERS, finalizer: 'x' };
    await add(ID, began(), ended({ ending: 'timeout' }), strip, ended());
    expect((await list())[0].runs.map((run) => [run.ended.ending, run.strips])).to.deep.equal([
      ['timeout', []],
    ]);
  });

  it('keeps a journal that cannot be read in sight', async () => {
    await add(ID, began());
    await writeFile(journalPath(ID, 'entries'), 'x\n');
    expect(findSummary(await list(), ID)).to.include({ obstacle: 'damaged', cluster: undefined });
  });

  describe('with the copies of release 0.1.0', () => {
    it('lists them, and joins each to what is later done with it', async () => {
      const { finished, stopped } = installCopies(process.env.XDG_STATE_HOME, PROD);
      const [first, second] = [finished, stopped].map((directory) => idOfBackup({ directory }));
      const told = async () => (await list()).map(({ id, runs, obstacle }) => [id, runs.length, obstacle]);
      expect(await told()).to.deep.equal([
        [second, 1, undefined],
        [first, 1, undefined],
      ]);
      await add(first, ...restore(true));
      await add(second, began({ backup: stopped, number: 2 }));
      expect(await told()).to.deep.equal([
        [second, 2, undefined],
        [first, 2, 'undone'],
      ]);
    });

    it('lists none twice, and keeps a damaged one in sight', async () => {
      const { finished, stopped } = installCopies(process.env.XDG_STATE_HOME, PROD);
      await add(ID, began({ backup: finished }));
      await rm(join(stopped, 'backup.info'));
      expect((await list()).map((one) => [one.backup, one.obstacle])).to.deep.equal([
        [finished, undefined],
        [stopped, 'damaged'],
      ]);
    });
  });
});
