import { expect } from 'chai';
import { dryRun, outcomeOfError, SAMPLE_SIZE, trySample } from '../../../src/admission/dry-run.ts';
import { ApiError } from '../../../src/kube/api-error.ts';
import { HOLD } from '../../../src/model/object.ts';
import { object } from '../../support/world.js';

const hold = (id, fields) => ({ kind: 'hold', object: object(id, fields), required: false });

describe('the dry runs of a large plan', () => {
  const many = Array.from({ length: 1000 }, (_, n) => hold(`App/a${n}`));
  async function ask(writes, answer) {
    const asked = [];
    const trials = await trySample(writes, async (write) => {
      asked.push(write.object.uid);
      return { is: answer(write.object) };
    });
    return { asked, trials };
  }

  it('are a bounded sample, with each type and each set of labels in it', async () => {
    const writes = [...many, hold('App/odd', { labels: { odd: 'true' } }), hold('Part/p')];
    const { asked } = await ask(writes, () => 'admitted');
    expect(asked).to.have.length(SAMPLE_SIZE).and.include.members(['App/odd', 'Part/p']);
  });

  it('cover the whole of a type once one of it is denied', async () => {
    const { trials } = await ask(many, ({ name }) => (name.endsWith('7') ? 'denied' : 'admitted'));
    expect(trials.filter(({ outcome }) => outcome.is === 'denied')).to.have.length(100);
  });

  it('do not go on calling a webhook that never answers', async () => {
    const { asked, trials } = await ask(many, () => 'unreachable');
    expect([asked.length, trials.length]).to.deep.equal([SAMPLE_SIZE, many.length]);
  });
});

describe('a dry run', () => {
  it('reads the object again after a conflict', async () => {
    const changed = object('App/a', { finalizers: ['new'] });
    const client = {
      patch: async (one) => (one === changed ? { ...one, finalizers: ['new', HOLD] } : 'conflict'),
    };
    const inventory = { reread: async () => changed };
    expect(await dryRun({ client, inventory }, hold('App/a'), 'note')).to.deep.equal({ is: 'admitted' });
  });

  for (const [status, message, is] of [
    [429, 'admission webhook "a.example.com" denied the request without explanation', 'denied'],
    [
      422,
      "apps \"a\" is forbidden: ValidatingAdmissionPolicy 'p' with binding 'b' denied request: no",
      'denied',
    ],
    [500, 'Internal error occurred: failed calling webhook "a.example.com": EOF', 'unreachable'],
    [400, 'admission webhook "a.example.com" does not support dry run', 'unknown'],
    [503, 'etcdserver: leader changed', 'unknown'],
  ]) {
    it(`takes "${message}" for ${is}`, () => {
      expect(outcomeOfError(new ApiError(message, status)).is).to.equal(is);
    });
  }
});
