import { expect } from 'chai';
import { freshProgram } from './fresh-program.js';
import { protectedScenarioOf, runProtectedScenario } from './protected-teardown.js';

const RARE = [
  2481, // A finalizer deletes a protected object while a run that was stopped is putting its protection back.
  23568, // An owner without a hold goes, and the collector takes what a protected dependent's finalizer needs.
];
const SEEDS = [...Array.from({ length: 150 - RARE.length }, (_, index) => index + 1), ...RARE];

describe('--allow=protected, in the simulator', () => {
  let program;
  before(async () => void (program = await freshProgram()));

  it('lifts only what it deletes, and puts the rest back, in 150 seeds', async () => {
    const [broken, features] = [[], new Set()];
    for (const seed of SEEDS) {
      const result = await runProtectedScenario(program, protectedScenarioOf(seed));
      broken.push(...result.breaches.map(({ text }) => `seed ${seed}: ${text}`));
      for (const feature of result.features) features.add(feature);
    }
    expect(broken.slice(0, 20), 'for a trace: npm run simulate -- SEED --protected').to.eql([]);
    expect([...features]).to.include.members([
      'lift: undone',
      ...[0, 130, 137].map((code) => `lift: exit ${code}`),
    ]);
  });

  const withPatch = (change) => (client) => ({
    patch: (object, operations, options) => client.patch(object, change(operations, object), options),
  });
  /** Each gives what it changes in the client. */
  const FAULTS = {
    'has no sign of its protection': withPatch((operations) =>
      operations.map((one) => (one.value === 'lifted' ? { op: 'remove', path: one.path } : one)),
    ),
    'is not annotated': (client) => ({
      patch(object, operations, options) {
        const putsBack =
          Object.values(object.annotations).includes('lifted') &&
          operations.some(({ value }) => value === 'true');
        return client.patch(object, operations, putsBack ? { dryRun: true } : options);
      },
    }),
    'lost its guard': withPatch((operations) =>
      operations.map((one) => (one.path.endsWith('guards') ? { ...one, op: 'add', value: 'nothing' } : one)),
    ),
    'where nothing is protected': withPatch((operations) =>
      operations.filter(({ value }) => value !== 'lifted'),
    ),
  };
  for (const [text, change] of Object.entries(FAULTS)) {
    it(`is caught by "${text}"`, async () => {
      const faulty = { ...program, alterClient: (client) => ({ ...client, ...change(client) }) };
      let found;
      for (const seed of SEEDS) {
        const { breaches } = await runProtectedScenario(faulty, protectedScenarioOf(seed));
        if ((found = breaches.find((breach) => breach.text.includes(text)))) break;
      }
      expect(found, text).not.to.equal(undefined);
    });
  }
});
