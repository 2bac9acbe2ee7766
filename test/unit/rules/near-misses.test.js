// A file in near-misses/ is named after a pack, and maps each of its `member` rules to a function that gives cases:
// a `subject`, what `goes` with it by that rule, look-alikes that have to stay (`stays`), and `others` that exist.
import { existsSync } from 'node:fs';
import { expect } from 'chai';
import { BUILT_IN, builtInRules } from '../../support/built-in-packs.js';
import { membership, names, world } from './world.js';

const rules = builtInRules();
const tables = new Map();
for (const { name } of BUILT_IN) {
  const file = new URL(`near-misses/${name}.js`, import.meta.url);
  tables.set(name, existsSync(file) ? (await import(file)).default : {});
}

function going({ subject, goes = [], stays = [], others = [] }) {
  const { matcher } = world(rules, [subject, ...goes, ...stays, ...others]);
  const added = matcher.membersOf(subject);
  const all = membership([subject, ...added.map(({ object }) => object)]);
  return added.filter(({ object }) => matcher.keeps(object, all).length === 0);
}

describe('a built-in rule that adds members leaves its near misses', () => {
  for (const pack of BUILT_IN) {
    for (const { name } of (pack.rules ?? []).filter(({ member }) => member)) {
      it(`${pack.name}/${name}`, () => {
        const cases = tables.get(pack.name)[name]?.() ?? [];
        for (const side of ['goes', 'stays']) {
          expect(
            cases.flatMap((each) => each[side] ?? []),
            `${side}, in near-misses/${pack.name}.js`,
          ).not.to.have.length(0);
        }
        for (const each of cases) {
          const members = going(each);
          const byRule = members.filter((member) => member.pack === pack.name && member.rule === name);
          const among = (added) => (object) => added.some((member) => member.object === object);
          const { goes = [], stays = [] } = each;
          expect(names(goes.filter(among(byRule))), 'what goes').to.deep.equal(names(goes));
          expect(names(stays.filter(among(members))), 'near misses that go').to.deep.equal([]);
        }
      });
    }
  }
});
