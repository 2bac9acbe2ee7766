import { expect } from 'chai';
import { WIDGET_CRD } from './kinds.js';
import { loneScenarioOf, runLoneScenario } from './lone-delete.js';
import { freshProgram } from './fresh-program.js';

const SEEDS = Array.from({ length: 300 }, (_, index) => index + 1);

describe('a run that is one delete, in the simulator', () => {
  let program;
  before(async () => void (program = await freshProgram()));

  it('keeps every promise without its dry run and its closing scan, in 300 seeds', async () => {
    const [broken, features] = [[], []];
    // In this one discovery is slow, and a kept dependent arrives while the early lists wait for it.
    for (const seed of [...SEEDS, 2642]) {
      const result = await runLoneScenario(program, loneScenarioOf(seed));
      broken.push(...result.breaches.map(({ text }) => `seed ${seed}: ${text}`));
      features.push(...result.features);
    }
    expect(broken.slice(0, 20), 'for a trace: npm run simulate -- SEED --lone').to.eql([]);
    for (const feature of ['no closing scan', 'a closing scan', 'the delete itself is refused'])
      expect(features.filter((one) => one === `lone: ${feature}`)).to.have.length.above(20);
  });

  const withClient = (change) => ({ alterClient: (client) => ({ ...client, ...change(client) }) });
  const withCluster = (change) => ({
    openCluster: async (...args) => {
      const cluster = await program.openCluster(...args);
      return { ...cluster, ...change(cluster) };
    },
  });
  const unedited = (object) => (object.name === WIDGET_CRD ? { ...object, resourceVersion: '1' } : object);

  /** Each gives what it changes in the program, for one scenario. */
  const FAULTS = {
    'believes the types that it has cached': [
      /Widget\/\w+ is not/,
      () => {
        let first;
        return withClient((client) => ({ discover: async () => (first ??= await client.discover()) }));
      },
    ],
    'overlooks the edit of a schema': [
      /is not among the impacts/,
      () =>
        withClient((client) => ({
          list: (query) => client.list(query).then((all) => ({ ...all, objects: all.objects.map(unedited) })),
          listParts: (query, take) =>
            client.listParts(query, (whole) => take({ ...whole, object: unedited(whole.object) })),
        })),
    ],
    'takes an old scan for a fresh one': [
      /the scan was old/,
      () => withCluster(({ readSince }) => ({ readSince: readSince + 5000 })),
    ],
    'takes every kind for one without a controller': [
      /its controller may have been at work/,
      () => withCluster(({ rules }) => ({ rules: { ...rules, isPassive: () => true } })),
    ],
    'does not read the object after its delete': [
      /no read found/,
      () =>
        withClient((client) => {
          let hasDeleted = false;
          return {
            delete: (...args) => ((hasDeleted = true), client.delete(...args)),
            get: async (ref) => (hasDeleted ? undefined : client.get(ref)),
          };
        }),
    ],
    'never makes the dry run that it has put off': [
      /the delete is denied, and the exit is 4/,
      () =>
        withClient((client) => ({
          delete: async (object, options) => (options?.dryRun ? object : client.delete(object, options)),
        })),
    ],
    'leaves a refused run in the history': [
      /the history has a run/,
      () => ({
        perform: (request, host) =>
          program.perform(request, { ...host, journals: { ...host.journals, remove: async () => {} } }),
      }),
    ],
  };

  for (const [fault, [pattern, plant]] of Object.entries(FAULTS)) {
    it(`catches a program that ${fault}`, async () => {
      const texts = [];
      for (const seed of SEEDS) {
        const { breaches } = await runLoneScenario({ ...program, ...plant() }, loneScenarioOf(seed));
        texts.push(...breaches.map(({ text }) => text));
        if (texts.some((text) => pattern.test(text))) break;
      }
      expect(texts.join('\n')).to.match(pattern);
    });
  }
});
