import { expect } from 'chai';
import { ReadCache } from '../../../src/cluster/read-cache.ts';
import { ApiError } from '../../../src/kube/api-error.ts';

const type = { group: '', plural: 'pods' };
const refs = (length, namespaces) =>
  Array.from({ length }, (_, index) => ({ type, namespace: `n${index % namespaces}`, name: `p${index}` }));

function shelfOf(items, error) {
  const calls = [];
  const answer = (call, value) => {
    calls.push(call);
    return error ? Promise.reject(error) : Promise.resolve(value);
  };
  const cache = new ReadCache({
    get: ({ name }) =>
      answer(
        `get ${name}`,
        items.find((item) => item.name === name),
      ),
    list: ({ namespace }) =>
      answer(
        `list ${namespace ?? 'all'}`,
        items.filter((item) => !namespace || item.namespace === namespace),
      ),
    refOf: (item) => item,
  });
  const ask = async (questions) => {
    for (const ref of questions) cache.find(ref);
    await cache.read();
    return questions.map((ref) => cache.find(ref));
  };
  return { cache, calls, ask };
}

describe('reading evidence', () => {
  for (const [length, namespaces, expected] of [
    [2, 1, ['get p0', 'get p1']],
    [50_000, 2, ['list n0', 'list n1']],
    [50_000, 5000, ['list all']],
  ]) {
    it(`reads ${length} objects in ${namespaces} namespaces once, with ${expected.join(', ')}`, async () => {
      const asked = refs(length, namespaces);
      const { cache, calls, ask } = shelfOf(asked.slice(1));
      await ask(asked);
      const [first, ...rest] = await ask(asked);
      expect(first).to.equal('gone');
      expect(rest.every((item, index) => item === asked[index + 1])).to.equal(true);
      expect(calls).to.deep.equal(expected);
      expect(cache.settled).to.equal(true);
    });

    it(`never takes ${length} objects in ${namespaces} namespaces for gone when they are forbidden`, async () => {
      const { cache, calls, ask } = shelfOf([], new ApiError('no', 403));
      expect(new Set(await ask(refs(length, namespaces)))).to.deep.equal(new Set([undefined]));
      expect(cache.settled).to.equal(true);
      expect(calls).to.deep.equal(expected);
      expect([...cache.failures]).to.deep.equal([['pods', 'forbidden']]);
    });
  }

  it('does not take an object for gone because a selector left it out', async () => {
    const { cache } = shelfOf([]);
    cache.list({ type, labelSelector: 'a=b' });
    await cache.read();
    expect(cache.find(refs(1, 1)[0])).to.equal(undefined);
    expect(cache.settled).to.equal(false);
  });
});
