import { readFile, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'chai';
import { z } from 'zod';
import { savedPlanSchema } from '../../../src/runs/saved-plan-schema.ts';
import { checkCluster, loadPlan, savePlan, savedRoots } from '../../../src/runs/saved-plan.ts';
import { uncovered } from '../../../src/verdict/coverage.ts';
import { member, object, plan, times } from '../../support/plan-values.js';
import { readSchema } from '../../support/schemas.js';
import { scratchDirectory } from '../../support/scratch.js';

const OPTIONS = { keep: ['secrets'], childrenFirst: false, noHold: true, leftovers: false };
const root = member(object('Database', 'orders', { group: 'db.example.com' }));

async function save(value = plan([root])) {
  const path = join(scratchDirectory('plan'), 'plan.json');
  await savePlan(path, value, OPTIONS, 'cluster-1');
  return path;
}

describe('a saved plan', () => {
  it('is read by the schema that is published', () => {
    expect(readSchema('saved-plan')).to.deep.equal(
      z.toJSONSchema(savedPlanSchema, { target: 'draft-7', io: 'input' }),
    );
  });

  it('reads back with 50,000 objects, and covers their replacements', async () => {
    const pods = (age) =>
      times(50_000, (i) => member(object('Pod', `${age}-${i}`, { generateName: 'p-' }), root));
    const saved = await loadPlan(await save(plan([root, ...pods('old')])));
    expect(saved.options).to.deep.equal(OPTIONS);
    expect(saved.objects).to.have.length(50_001);
    expect(uncovered(saved, plan([root, ...pods('new')]))).to.deep.equal([]);
  });

  for (const [fault, edit, expected] of [
    [
      'a wrong value',
      (text) => text.replace('"delete"', '"destroy"'),
      /plan\.json:\d\d:\d+: objects\.0\.action: /,
    ],
    [
      'an option that it does not know',
      (text) => text.replace('"noHold"', '"hurry":true,"noHold"'),
      /plan\.json:7:\d+: options: .*hurry/,
    ],
    [
      'a later version',
      (text) => text.replace('dev/v1', 'dev/v2'),
      /plan\.json:2:\d+: .* not safe-delete.dev\/v2/,
    ],
    [
      'the output of -o json',
      (text) => text.replace('SavedPlan', 'Plan'),
      /plan\.json:3:\d+: this is not a saved plan/,
    ],
    ['a file that was cut short', (text) => text.slice(0, -30), /plan\.json:\d+:\d+: /],
    ['two plans in a file', (text) => text + text, /plan\.json:\d+:\d+: a saved plan is one document/],
    ['an empty file', () => '', /plan\.json is empty/],
  ]) {
    it(`names the place of ${fault}`, async () => {
      const path = await save();
      await writeFile(path, edit(await readFile(path, 'utf8')));
      const error = await loadPlan(path).catch((thrown) => thrown);
      expect(error.message).to.match(expected);
      expect(error.exitCode).to.equal(1);
    });
  }

  it('knows its cluster by UID, and by address only where a UID is unknown', async () => {
    const saved = await loadPlan(await save());
    const here = plan([]).cluster;
    const elsewhere = { ...here, server: 'https://127.0.0.1:1' };
    expect(() => checkCluster(saved, { ...elsewhere, clusterUid: 'cluster-1' })).not.to.throw();
    expect(() => checkCluster(saved, here)).not.to.throw();
    expect(() => checkCluster(saved, { ...here, clusterUid: 'cluster-2' }))
      .to.throw('another cluster')
      .with.property('exitCode', 3);
    expect(() => checkCluster(saved, elsewhere)).to.throw('another cluster');
  });

  it('finds its roots at the version that is served now, and names a type that is not', async () => {
    const saved = await loadPlan(await save());
    const type = { ...root.object.type, version: 'v2' };
    expect(savedRoots(saved, [type])).to.deep.equal([
      { type, namespace: 'shop', name: 'orders', uid: root.object.uid },
    ]);
    expect(() => savedRoots(saved, [])).to.throw('is not served');
  });
});
