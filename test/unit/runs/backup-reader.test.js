import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { MOST_LINE_BYTES, readLineAt, readLines } from '../../../src/files/lines.ts';
import { readBackup } from '../../../src/runs/backup-reader.ts';
import { readBody } from '../../../src/runs/stored-object.ts';
import { scratchDirectory } from '../../support/scratch.js';

const MIB = 1024 * 1024;
const FORMS = [
  (text) => Buffer.from(text),
  (text) => Buffer.from(`\uFEFF${text}`),
  (text) => Buffer.from(`\uFEFF${text}`, 'utf16le'),
  (text) => Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
];

const bodyOf = (name, uid, rest) => ({
  apiVersion: 'example.com/v1',
  kind: 'Widget',
  metadata: { name, uid, resourceVersion: '7' },
  ...rest,
});
const errorOf = (promise) =>
  promise.then(
    () => expect.fail('it was read'),
    (error) => error,
  );

async function backupOf(...lines) {
  const directory = scratchDirectory('backup');
  const texts = lines.map((line) => (typeof line === 'string' ? line : JSON.stringify(line)));
  await writeFile(join(directory, 'originals.jsonl'), texts.join('\n'));
  await writeFile(join(directory, 'README.txt'), '');
  return directory;
}

describe('the lines of a file', () => {
  async function expectLines(text, form) {
    const path = join(scratchDirectory('lines'), 'file');
    await writeFile(path, form(text));
    const read = [];
    for await (const { text: line, place } of readLines(path)) {
      expect(await readLineAt(place)).to.equal(line);
      read.push([place.number, line]);
    }
    const lines = text.split(/\r\n?|\n/).map((line, index) => [index + 1, line.trim()]);
    expect(read).to.deep.equal(lines.filter(([, line]) => line !== ''));
  }

  it('are those of its text, in every encoding, and can be read again', async () => {
    const unit = fc.constantFrom(
      '\n',
      '\r',
      '\r\n',
      ' ',
      'a',
      'é',
      '😀',
      '\u0a0d',
      '\u0a00',
      '\u0d00',
      '\u010a',
    );
    await fc.assert(fc.asyncProperty(fc.string({ unit }), fc.constantFrom(...FORMS), expectLines), {
      seed: 1,
    });
  });

  it('are whole where a character or a line break spans two reads', async () => {
    for (const form of FORMS) {
      const width = form('aa').length - form('a').length;
      const room = (MIB - form('').length) / width;
      for (const rest of ['\r\nb', '😀\nb']) await expectLines('a'.repeat(room - 1) + rest, form);
    }
  });
});

describe('reading a backup', () => {
  it("takes an object's last line in the place of its first, and keeps a namesake apart", async () => {
    const [old, other, namesake] = [bodyOf('a', '1', { v: 1 }), bodyOf('b', '2'), bodyOf('a', '3')];
    const latest = bodyOf('a', '1', { v: 2 });
    const withoutUids = [bodyOf('c', undefined, { v: 1 }), bodyOf('c', undefined, { v: 2 })];
    const { objects } = await readBackup(await backupOf(old, other, namesake, latest, ...withoutUids));
    expect(await Promise.all(objects.map(({ line }) => line()))).to.deep.equal(
      [latest, other, namesake, ...withoutUids].map((body) => JSON.stringify(body)),
    );
    expect(objects[0]).to.include({ uid: '1', resourceVersion: '7' });
  });

  it('holds little of a large object, wherever its bulk is, and reads all of it when asked', async () => {
    const bulk = Array.from({ length: 5000 }, (_, index) => ({ index }));
    const large = bodyOf('a', '1', { spec: { bulk }, status: { bulk }, data: { bulk } });
    Object.assign(large.metadata, {
      annotations: { applied: JSON.stringify(bulk) },
      managedFields: [{ manager: 'm', fieldsV1: { bulk } }],
    });
    const [object] = (await readBackup(await backupOf(large))).objects;
    expect(JSON.stringify(object).length).to.be.below(500);
    expect(await readBody(object)).to.deep.equal(large);
  });

  it('refuses a line that has been edited since the backup was checked', async () => {
    const directory = await backupOf(bodyOf('a', '1', { v: 'old' }));
    const [object] = (await readBackup(directory)).objects;
    const path = join(directory, 'originals.jsonl');
    await writeFile(path, (await readFile(path, 'utf8')).replace('old', 'new'));
    expect((await errorOf(readBody(object))).message).to.match(/^Line 1 of .* has changed/);
  });

  it('refuses a line past the limit', async () => {
    const directory = await backupOf(bodyOf('a', '1'), 'x'.repeat(MOST_LINE_BYTES + 1));
    expect((await errorOf(readBackup(directory))).message).to.match(/^Line 2 of .* is longer than 32 MiB/);
  });
});
