import { expect } from 'chai';
import { bodyForm, readAlike } from '../../../src/cluster/bodies.ts';
import { gather } from '../../../src/cluster/gather.ts';
import { Inventory } from '../../../src/cluster/inventory.ts';
import { ApiError } from '../../../src/kube/api-error.ts';
import { wholeOf } from '../../support/evidence.js';

const type = { group: '', kind: 'Pod', plural: 'pods', namespaced: true };
const refs = (length, namespaces = 1) =>
  Array.from({ length }, (_, index) => ({ type, namespace: `n${index % namespaces}`, name: `p${index}` }));
const bare = (objects) => objects.map((object) => ({ object, body: {} }));
const FORBIDDEN = new ApiError('no', 403);

/** `errors` is by verb. */
function clientOf(wholes, errors = {}) {
  const calls = [];
  const answer = (verb, what, value) => {
    calls.push(`${verb} ${what}`);
    return errors[verb] ? Promise.reject(errors[verb]) : Promise.resolve(value);
  };
  const named = (name) => wholes.find(({ object }) => object.name === name);
  const inside = (namespace) => wholes.filter(({ object }) => !namespace || object.namespace === namespace);
  const client = {
    calls,
    now: () => 0,
    getWhole: ({ name }) => answer('get', name, named(name)),
    listParts: async ({ namespace }, take) =>
      (await answer('list', namespace ?? 'all', inside(namespace))).map(take),
    get: async (ref) => (await client.getWhole(ref))?.object,
    list: async (query) => ({ objects: await client.listParts(query, ({ object }) => object) }),
  };
  return client;
}

const ask = (client, question) => gather(client, { types: [type] }, question);

describe('reading evidence', () => {
  for (const [length, namespaces, expected] of [
    [2, 1, ['get p0', 'get p1']],
    [50_000, 2, ['list n0', 'list n1']],
    [50_000, 5000, ['list all']],
  ]) {
    const asked = refs(length, namespaces);

    it(`reads ${length} objects in ${namespaces} namespaces once, with ${expected.join(', ')}`, async () => {
      const client = clientOf(bare(asked.slice(1)));
      const [first, ...rest] = await ask(client, (evidence) => asked.map(evidence.find));
      expect(first).to.equal('gone');
      expect(rest.every((item, index) => item === asked[index + 1])).to.equal(true);
      expect(client.calls).to.deep.equal(expected);
    });

    it(`never takes ${length} objects in ${namespaces} namespaces for gone when they are forbidden`, async () => {
      const client = clientOf([], { get: FORBIDDEN, list: FORBIDDEN });
      const [found, failures] = await ask(client, (evidence) => [
        asked.map(evidence.find),
        evidence.failures,
      ]);
      expect(new Set(found)).to.deep.equal(new Set([undefined]));
      expect(client.calls).to.deep.equal(expected);
      expect([...failures]).to.deep.equal([['pods', 'forbidden']]);
    });
  }

  it('does not take an object for gone because a selector left it out', async () => {
    const [pod] = refs(1);
    const client = { ...clientOf(bare([pod])), list: async () => ({ objects: [] }) };
    const found = await ask(client, ({ list, find }) => list({ type, labelSelector: 'a=b' }) && find(pod));
    expect(found).to.equal(pod);
  });

  it("keeps who wrote a Secret, but neither its data nor an annotation's copy of it", async () => {
    const annotations = { 'kubectl.kubernetes.io/last-applied-configuration': '{"data":{"key":"aHVzaA=="}}' };
    const metadata = { name: 'login', annotations, managedFields: [{ manager: 'vault' }] };
    const secret = wholeOf({ apiVersion: 'v1', kind: 'Secret', metadata, data: { key: 'aHVzaA==' } });
    for (const read of ['whole', 'listWhole']) {
      const found = await ask(clientOf([secret]), (evidence) => evidence[read](secret.object));
      expect(JSON.stringify(found), read).to.include('vault').and.not.include('aHVzaA');
    }
  });

  it('makes a probe once, and only if it is still asked for after the reads', async () => {
    const probed = [];
    const probe = {
      keyOf: (name) => name,
      answerAll: async (names) => (probed.push(...names), names.map((name) => name.toUpperCase())),
    };
    const pods = refs(2);
    const answers = await ask(clientOf(bare(pods.slice(1))), ({ find }, askProbe) =>
      pods.filter((pod) => find(pod) !== 'gone').map(({ name }) => askProbe(probe, name)),
    );
    expect(answers).to.deep.equal(['P1']);
    expect(probed).to.deep.equal(['p1']);
  });
});

describe('reading objects of one type and namespace', () => {
  const eitherVerb = { eitherVerb: true };
  async function read(count, errors, options) {
    const client = clientOf(bare(refs(30).slice(1)), errors);
    const names = [];
    await readAlike(bodyForm(client), refs(count), ({ object }) => names.push(object.name), options);
    return { names, verbs: [...new Set(client.calls.map((call) => call.split(' ')[0]))] };
  }
  const failure = (reading) => reading.catch((error) => error);

  for (const [count, cheaper, other] of [
    [20, 'get', 'list'],
    [21, 'list', 'get'],
  ]) {
    const names = refs(count)
      .slice(1)
      .map(({ name }) => name);

    it(`gives those of ${count} that exist, and no others, by ${cheaper}`, async () => {
      expect(await read(count)).to.deep.equal({ names, verbs: [cheaper] });
    });

    it(`tries ${other} where ${cheaper} is forbidden, only if it is told to`, async () => {
      const errors = { [cheaper]: FORBIDDEN };
      expect(await read(count, errors, eitherVerb)).to.deep.equal({ names, verbs: [cheaper, other] });
      expect(await failure(read(count, errors))).to.equal(FORBIDDEN);
    });

    it(`reports the denial of ${cheaper} if ${other} fails too, unless the connection is lost`, async () => {
      const lost = new ApiError('lost', 0);
      const after = (second) => failure(read(count, { [cheaper]: FORBIDDEN, [other]: second }, eitherVerb));
      expect(await after(new ApiError('not served', 405))).to.equal(FORBIDDEN);
      expect(await after(lost)).to.equal(lost);
    });
  }
});

describe('an extract', () => {
  it('is read again if it was forgotten while its list was on the way', async () => {
    const answers = [['old'], ['old', 'new']];
    const client = {
      async listParts(_, take) {
        const names = answers.shift();
        await null;
        if (answers.length > 0) inventory.forgetExtracts();
        return names.map((name) => take({ object: { type, namespace: 'n', name }, body: {} }));
      },
    };
    const inventory = new Inventory(client, { types: [type], failed: [] }, { scan: () => 'always' });
    const names = { name: 'names', take: ({ name }) => name };
    expect(await inventory.answer((snapshot) => snapshot.extract({ type }, names))).to.deep.equal([
      'old',
      'new',
    ]);
  });
});
