// The fixtures are as release 0.1.0 wrote or shipped them. They are never edited.
import { readdirSync, readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import Ajv from 'ajv';
import { expect } from 'chai';
import { parse } from 'yaml';
import { loadPlan } from '../../../src/files/saved-plan.ts';
import { readPacks } from '../../../src/rules/read.ts';
import { createRuleSet } from '../../../src/rules/rule-set.ts';
import { readSchema } from '../../support/schemas.js';
import { names, object, world } from '../rules/world.js';

const fixture = (path) => fileURLToPath(new URL(`../../fixtures/0.1.0/${path}`, import.meta.url));
const textOf = (path) => readFileSync(fixture(path), 'utf8');

describe('what release 0.1.0 stored', () => {
  it('opens whole as a saved plan', async () => {
    expect(await loadPlan(fixture('saved-plan.json'))).to.deep.equal(JSON.parse(textOf('saved-plan.json')));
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
