import { join } from 'node:path';
import { expect } from 'chai';
import { loadPlan, savePlan } from '../../../src/runs/saved-plan.ts';
import { uncovered } from '../../../src/verdict/coverage.ts';
import { kept, member, object, plan } from '../../support/plan-values.js';
import { scratchDirectory } from '../../support/scratch.js';

const OPTIONS = { keep: [], childrenFirst: false, noHold: false, leftovers: false };
const TERMINATING = { deletionTimestamp: '2030-01-01T00:00:00Z' };

async function objections(before, after) {
  const path = join(scratchDirectory('plan'), 'plan.json');
  await savePlan(path, before, OPTIONS, undefined);
  return uncovered(await loadPlan(path), after).map(({ message }) => message);
}

describe('what a saved plan covers', () => {
  const root = member(object('Database', 'orders'));
  const set = member(object('ReplicaSet', 'proxy'), root);
  const pod = (name, owner = set, more = {}) =>
    member(object('Pod', name, { generateName: 'proxy-', ...more }), owner);
  const saved = plan([root, set, pod('a')], { kept: [kept(object('Secret', 'shared'), root)] });

  it('covers fewer objects than it showed', async () => {
    expect(await objections(saved, plan([root]))).to.deep.equal([]);
  });

  it('covers a replacement, also while the one that it replaces is terminating', async () => {
    expect(await objections(saved, plan([root, set, pod('b')]))).to.deep.equal([]);
    expect(await objections(saved, plan([root, set, pod('a', set, TERMINATING), pod('b')]))).to.deep.equal(
      [],
    );
  });

  it('covers what replaces a dependent under an owner that was itself replaced', async () => {
    const again = member(object('ReplicaSet', 'proxy', { uid: 'new' }), root);
    expect(await objections(saved, plan([root, again, pod('b', again)]))).to.deep.equal([]);
  });

  it('does not cover one more than it showed', async () => {
    const refused = ['Pod/c in shop would go, but is not in the saved plan'];
    expect(await objections(saved, plan([root, set, pod('a'), pod('c')]))).to.deep.equal(refused);
    expect(await objections(saved, plan([root, set, pod('b'), pod('c')]))).to.deep.equal(refused);
  });

  it('does not cover a new kind of dependent, or a like one under another owner', async () => {
    const claim = member(object('Claim', 'x', { generateName: 'proxy-' }), set);
    expect(await objections(saved, plan([root, set, claim, pod('b', root)]))).to.have.length(2);
  });

  it('does not cover what it kept', async () => {
    expect(await objections(saved, plan([root, member(object('Secret', 'shared'), root)]))).to.deep.equal([
      'Secret/shared in shop would go, but the saved plan keeps it',
    ]);
  });

  it('does not cover a root that was replaced, or that has come back', async () => {
    const again = plan([member(object('Database', 'orders', { uid: 'new' }))]);
    const leftovers = plan([], { roots: [{ ...root.object, gone: true }] });
    for (const before of [saved, leftovers])
      expect(await objections(before, again)).to.match(/was made since/);
  });

  it('covers a namesake in a Namespace only if the control plane regenerates it', async () => {
    const namespace = member(object('Namespace', 'shop', { namespace: undefined }));
    const contents = (uid) => [
      member(object('Secret', 'mine', { uid: `s${uid}` }), namespace),
      member(object('ServiceAccount', 'default', { uid: `a${uid}` }), namespace, { deletedBy: 'cluster' }),
    ];
    expect(
      await objections(plan([namespace, ...contents(1)]), plan([namespace, ...contents(2)])),
    ).to.deep.equal(['Secret/mine in shop would go, but is not in the saved plan']);
  });
});
