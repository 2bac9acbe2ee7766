// The fixtures are as release 0.1.0 wrote or shipped them. They are never edited.
import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import Ajv from 'ajv';
import { expect } from 'chai';
import { parse } from 'yaml';
import { loadPlan } from '../../../src/runs/saved-plan.ts';
import { uncovered } from '../../../src/verdict/coverage.ts';
import { readPacks } from '../../../src/rules/read.ts';
import { createRuleSet } from '../../../src/rules/rule-set.ts';
import { member, object as valueOf, plan } from '../../support/plan-values.js';
import { readSchema } from '../../support/schemas.js';
import { names, object, world } from '../rules/world.js';

const fixture = (path) => fileURLToPath(new URL(`../../fixtures/0.1.0/${path}`, import.meta.url));
const textOf = (path) => readFileSync(fixture(path), 'utf8');

describe('what release 0.1.0 stored', () => {
  it('opens whole as a saved plan', async () => {
    for (const name of ['saved-plan.json', 'saved-plan-with-hazard.json'])
      expect(await loadPlan(fixture(name))).to.deep.equal(JSON.parse(textOf(name)));
  });

  it('still covers the hazard that its saved plan showed, which names no users', async () => {
    const saved = await loadPlan(fixture('saved-plan-with-hazard.json'));
    const [{ kind, name, namespace, uid }] = saved.objects;
    const members = [member(valueOf(kind, name, { namespace, uid }))];
    const under = (type) =>
      uncovered(saved, plan(members, { hazards: [{ type, uid, affects: ['pods/released/web'] }] }));
    expect([under('in-use').length, under('protected').length]).to.deep.equal([0, 1]);
  });

  it('opens whole as packs with strict blocks, and with destroys that says nothing of data', async () => {
    const written = ['crossplane', 'rook'].map((name) =>
      parse(textOf(`packs-with-advice/${name}.yaml`), { merge: true }),
    );
    expect(await readPacks(fixture('packs-with-advice'))).to.deep.equal(written);
  });

  it('opens whole as rule packs, which fit the published schema and still match', async () => {
    const written = readdirSync(fixture('packs'))
      .sort()
      .map((name) => parse(textOf(`packs/${name}`), { merge: true }));
    const packs = await readPacks(fixture('packs'));
    expect(packs).to.have.length(11).and.deep.equal(written);

    const fits = new Ajv({ strict: false }).compile(readSchema('rule-pack'));
    expect(packs.filter((pack) => !fits(pack))).to.deep.equal([]);
    const service = object('Service', 'shop/web');
    const { matcher } = world(createRuleSet(packs), [service, object('Endpoints', 'shop/web')]);
    expect(names(matcher.membersOf(service))).to.deep.equal(['web']);
  });
});
