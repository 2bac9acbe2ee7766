import { expect } from 'chai';
import fc from 'fast-check';
import { HOLD } from '../../../src/model/object.ts';
import { waitLines } from '../../../src/ui/live.ts';
import { tallyRoots } from '../../../src/ui/root-tally.ts';
import { widthOf } from '../../../src/ui/style.ts';
import { Tally } from '../../../src/ui/tally.ts';
import { namerFor } from '../../../src/ui/words.ts';
import { kept, member, object, plan, times } from '../../support/plan-values.js';
import { UNSAFE } from '../../support/schemas.js';

const marked = ({ object }, ...finalizers) => ({
  type: 'marked',
  object: { ...object, deletionTimestamp: '2030-01-01T00:00:00Z', finalizers },
});
const root = member(object('Database', 'orders'));

describe('the live view', () => {
  it('shows what is waited for and for how long, with held owners last', () => {
    const pods = times(50_000, (i) => member(object('Pod', `p-${i}`), root));
    const value = plan([root, ...pods]);
    const tally = new Tally(value, 0);
    tally.record(marked(root, HOLD), 0);
    for (const pod of pods) tally.record(marked(pod, 'a.b/c'), 20_000);
    tally.record({ type: 'gone', object: pods[0].object }, 21_000);

    expect(waitLines(tally, namerFor(value), 65_000, 77, 20)).to.deep.equal([
      '45s   Pod × 49,999     finalizer a.b/c',
      '1m5s  Database/orders  waits for its dependents',
    ]);
    expect([tally.gone, tally.total]).to.deep.equal([1, 50_001]);
  });

  it('counts late arrivals in, and kept objects out', () => {
    const [early, late] = ['early', 'late'].map((name) => member(object('Pod', name), root));
    const tally = new Tally(plan([root, early]), 0);
    tally.record({ type: 'joined', member: late }, 0);
    expect(tally.total).to.equal(3);
    tally.record({ type: 'kept', kept: kept(early.object, root) }, 0);
    expect([tally.gone, tally.total]).to.deep.equal([0, 2]);
  });

  it('counts the waits that a short terminal has no room for', () => {
    const members = times(5, (i) => member(object('Role', `r${i}`)));
    const tally = new Tally(plan(members), 0);
    members.forEach((each, i) => tally.record(marked(each, `a.b/${i}`), 0));
    expect(waitLines(tally, namerFor(plan(members)), 0, 77, 3)).to.deep.equal([
      '0s   Role/r0  finalizer a.b/0',
      '0s   Role/r1  finalizer a.b/1',
      '… and 3 more',
    ]);
  });

  it('follows the largest roots one by one, and the others together', () => {
    const roots = times(200, (i) => member(object('Database', `d${i}`)));
    const pods = [7, 7, 9, 150].map((owner, i) => member(object('Pod', `p${i}`), roots[owner]));
    const value = plan([...roots, ...pods]);
    const tallies = tallyRoots(value, namerFor(value), 3);
    const events = [
      ...[pods[0], pods[3], roots[0]].map(({ object }) => ({ type: 'gone', object })),
      { type: 'joined', member: member(object('Secret', 'late'), pods[1]) },
      { type: 'kept', kept: kept(pods[2].object, roots[9]) },
    ];
    for (const event of events) for (const tally of tallies) tally.record(event);
    expect(tallies.map(({ name, gone, total }) => [name, gone, total])).to.deep.equal([
      ['Database/d7', 1, 4],
      ['Database/d9', 0, 1],
      ['198 more roots', 2, 199],
    ]);
  });

  it('stays within its rows and its width, whatever the names', () => {
    const text = fc.string({ unit: 'binary', maxLength: 120, size: 'max' });
    const property = fc.property(
      fc.array(fc.tuple(text, text), { maxLength: 15 }),
      fc.integer({ min: 20, max: 120 }),
      fc.integer({ min: 0, max: 15 }),
      (pairs, width, rows) => {
        const members = pairs.map(([name], i) => member(object('Role', name, { uid: `u${i}` })));
        const tally = new Tally(plan(members), 0);
        members.forEach((each, i) => tally.record(marked(each, pairs[i][1]), 0));
        const lines = waitLines(tally, namerFor(plan(members)), 1000, width, rows);
        expect(lines.length).to.be.at.most(rows);
        for (const line of lines) {
          expect(widthOf(line), line).to.be.at.most(width);
          expect(line).not.to.match(UNSAFE);
        }
      },
    );
    fc.assert(property, { seed: 1, numRuns: 40 });
  });
});
