import { appendFile, readFile, stat, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { TEARDOWN_ID } from '../../../src/model/run.ts';
import { journalPath, lineOf } from '../../../src/runs/journal-file.ts';
import { journalStore as store } from '../../../src/runs/journal-store.ts';
import { began, ended, ORDERS, useStateDirectory } from '../../support/state.js';

const ID = '0123456789ab';
const path = () => journalPath(ID, 'entries');

describe('a journal on disk', () => {
  useStateDirectory();

  it('gives back its entries and names in the order of the calls, from private files', async () => {
    const entries = [began(), ...Array.from({ length: 9 }, (_, doneCount) => ended({ doneCount }))];
    const names = [{ members: [{ ...ORDERS, uid: 'u' }] }, { deleted: ['u'], lifted: ['u'] }];
    await Promise.all([
      ...entries.map((one) => store.add(ID, one)),
      ...names.map((one) => store.addNames(ID, one)),
    ]);
    expect(await store.list()).to.deep.equal([{ id: ID, entries }]);
    expect(await store.readNames(ID)).to.deep.equal({ entries: names });
    const modes = [dirname(path()), path(), journalPath(ID, 'names')].map(
      async (one) => (await stat(one)).mode & 0o777,
    );
    expect(await Promise.all(modes)).to.deep.equal([0o700, 0o600, 0o600]);
  });

  it('is absent until something is added', async () => {
    const id = store.newId();
    expect(id).to.match(TEARDOWN_ID);
    expect([await store.read(id), await store.readNames(id), await store.list()]).to.deep.equal([
      undefined,
      { entries: [] },
      [],
    ]);
  });

  it('takes no path for an ID', async () => {
    expect(await store.add('../../up', began()).catch(String)).to.include('not the ID of a teardown');
  });

  it('loses only the line that a kill cut short, wherever the cut is', async () => {
    const [first, last] = [began({ reason: '{"journal":1}\n' }), ended()];
    const cut = Buffer.from(lineOf(began({ reason: 'é {"journal":1}' })));
    await store.add(ID, first);
    const whole = await readFile(path());
    const lengths = fc.array(fc.integer({ min: 1, max: cut.length - 2 }), { minLength: 1, maxLength: 2 });
    await fc.assert(
      fc.asyncProperty(lengths, async (kills) => {
        await writeFile(path(), Buffer.concat([whole, ...kills.map((length) => cut.subarray(0, length))]));
        expect(await store.read(ID)).to.deep.equal({ id: ID, entries: [first] });
        await store.add(ID, last);
        expect(await store.read(ID)).to.deep.equal({ id: ID, entries: [first, last] });
      }),
      { seed: 5, numRuns: 60 },
    );
  });

  for (const [what, line] of Object.entries({
    'is not JSON': '{"journal":1,"type":\n',
    'is other text': 'hello',
    'lacks a field': lineOf({ type: 'ended' }),
    'is of a later format': lineOf({ ...ended(), journal: 2 }),
  })) {
    it(`is damaged by a line that ${what}, and keeps the others`, async () => {
      const entries = [began(), ended()];
      await store.add(ID, entries[0]);
      await appendFile(path(), line);
      await store.add(ID, entries[1]);
      expect(await store.read(ID)).to.deep.equal({ id: ID, entries, isDamaged: true });
    });
  }
});
