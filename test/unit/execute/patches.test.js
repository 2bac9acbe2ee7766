import { expect } from 'chai';
import { detachPatch, finalizerPatch, holdPatch, releasePatch } from '../../../src/execute/patches.ts';
import { toObject } from '../../../src/kube/metadata.ts';
import { applyPatch } from '../../sim/json-patch.js';
import { finalizersOf, HOLD, referencesOf, TYPES } from '../../sim/kinds.js';
import { randomOf } from '../../sim/random.js';

/** Two versions of one object: what was judged, and what the patch meets, which is often the same. */
function* versions() {
  for (let seed = 1; seed <= 500; seed++) {
    const { chance, next } = randomOf(seed);
    const some = (values) => {
      const chosen = values.filter(() => chance(0.6)).sort(() => next() - 0.5);
      return chosen.length > 0 ? chosen : undefined;
    };
    const draw = () => ({
      metadata: {
        name: 'a',
        uid: 'a',
        finalizers: some(['one', 'two', HOLD]),
        ownerReferences: some(['x', 'y', 'z'])?.map((uid) => ({
          apiVersion: 'v1',
          kind: 'K',
          name: uid,
          uid,
        })),
        annotations: chance(0.5) ? { theirs: 'kept' } : undefined,
        deletionTimestamp: chance(0.3) ? '2030-01-01T00:00:00Z' : undefined,
      },
    });
    const read = draw();
    const met = chance(0.5) ? { ...read, status: { changed: true } } : draw();
    yield { seed: `seed ${seed}`, read: toObject(TYPES.App, read), met, isSame: 'status' in met };
  }
}

const without = (values, unwanted) => values.filter((value) => value !== unwanted);
const ownersOf = (body) => referencesOf(body).map(({ uid }) => uid);

describe('a patch', () => {
  for (const [what, patchOf, valuesOf, unwanted] of [
    ['strips', (read) => finalizerPatch(read, 'one'), finalizersOf, 'one'],
    ['releases', releasePatch, finalizersOf, HOLD],
    ['detaches', (read) => detachPatch(read, ['y']), ownersOf, 'y'],
  ]) {
    it(`that ${what} lands whatever the status, and never removes another entry`, () => {
      for (const { seed, read, met, isSame } of versions()) {
        const after = applyPatch(met, patchOf(read));
        if (isSame) expect(valuesOf(after), seed).to.eql(without(valuesOf(met), unwanted));
        else if (after)
          expect(without(valuesOf(after), unwanted), seed).to.eql(without(valuesOf(met), unwanted));
      }
    });
  }

  it('that holds adds one hold, loses nothing, and fails when it is sent again', () => {
    for (const { seed, read, met, isSame } of versions()) {
      if (read.finalizers.includes(HOLD)) continue;
      const after = applyPatch(met, holdPatch(read));
      if (!after && !isSame) continue;
      expect(finalizersOf(after), seed).to.eql([...finalizersOf(met), HOLD]);
      expect(after.metadata.annotations, seed).to.include({ ...met.metadata.annotations });
      expect(applyPatch(after, holdPatch(read)), seed).to.equal(undefined);
    }
  });
});
