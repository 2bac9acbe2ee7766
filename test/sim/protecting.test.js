import { expect } from 'chai';
import { freshProgram } from './fresh-program.js';
import { protectingScenarioOf, runProtectingScenario } from './protecting.js';

const SEEDS = Array.from({ length: 200 }, (_, index) => index + 1);

describe('--protect and --unprotect, in the simulator', () => {
  let program;
  before(async () => void (program = await freshProgram()));

  it('complete after kills and failing requests, and leave nothing, in 200 seeds', async () => {
    const [broken, features] = [[], new Set()];
    for (const seed of SEEDS) {
      const result = await runProtectingScenario(program, protectingScenarioOf(seed));
      broken.push(...result.breaches.map(({ text }) => `seed ${seed}: ${text}`));
      for (const feature of result.features) features.add(feature);
    }
    expect(broken.slice(0, 20), 'for a trace: npm run simulate -- SEED --protect').to.eql([]);
    for (const verb of ['protect', 'unprotect'])
      expect([...features]).to.include.members([0, 4, 130, 137].map((code) => `${verb}: exit ${code}`));
  });

  const withoutOwners = (listing) => ({
    ...listing,
    objects: listing.objects.map((one) => ({ ...one, owners: [] })),
  });
  /** Each gives what it changes in the client. */
  const FAULTS = {
    'is not guarded': (client) => ({ list: (query) => client.list(query).then(withoutOwners) }),
    'a record is left': () => ({ delete: async () => 'gone' }),
    'is still annotated': (client) => ({
      patch: (object, ...rest) =>
        object.type.kind === 'ReplicaSet' ? 'gone' : client.patch(object, ...rest),
    }),
  };
  for (const [text, change] of Object.entries(FAULTS)) {
    it(`are caught where something ${text.replace('a record ', '')}`, async () => {
      const faulty = { ...program, alterClient: (client) => ({ ...client, ...change(client) }) };
      let found;
      for (const seed of SEEDS) {
        const { breaches } = await runProtectingScenario(faulty, protectingScenarioOf(seed));
        if ((found = breaches.find((breach) => breach.text.includes(text)))) break;
      }
      expect(found, text).not.to.equal(undefined);
    });
  }
});
