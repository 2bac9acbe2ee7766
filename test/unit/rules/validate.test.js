import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { parseDocuments } from '../../../src/files/documents.ts';
import { SafeDeleteError } from '../../../src/model/error.ts';
import { readSomePacks } from '../../../src/rules/read.ts';
import { validatePack } from '../../../src/rules/validate.ts';
import { scratchDirectory } from '../../support/scratch.js';
import { membership, object, rulesOf, world } from './world.js';

const HEAD = 'apiVersion: safe-delete.dev/v1\nkind: RulePack\nname: mine\n';
const rule = (...lines) =>
  `${HEAD}rules:\n- name: one\n  because: so\n${lines.map((line) => `  ${line}\n`).join('')}`;
const FOR = 'for: { kind: Secret }';

describe('checking a pack', () => {
  const mistakes = [
    ['kind: Deployment\n', 1, 'not a rule pack'],
    [HEAD.replace('/v1', '/v2'), 1, 'unknown apiVersion'],
    [rule('keep: true'), 5, 'rules[0].for: is missing'],
    [rule(FOR), 5, 'exactly one of'],
    [rule(FOR, 'keep: true', 'block: {}'), 5, 'exactly one of'],
    [rule('for: {}', 'keep: true'), 7, 'must not be empty'],
    [rule('for: { kind: secrets }', 'keep: true'), 7, 'must be Kind.group'],
    [rule('for:', '- kind: Secret', '- lables: { a: b }', 'keep: true'), 9, 'for[1].lables: unknown key'],
    [rule('for: { labels: { a: "" } }', 'keep: true'), 7, 'must not be empty'],
    [rule('for: { labels: { a: , b: c } }', 'keep: true'), 7, 'labels.a: has the wrong type'],
    [rule('for: { fields: { a..b: c } }', 'keep: true'), 7, 'is not a path'],
    [rule('for: { is: owner }', 'keep: true'), 7, 'put it under `has`'],
    [rule(FOR, 'member:', '  objects:', '    name: "{name"'), 10, 'lone brace'],
    [rule(FOR, 'member:', '  objects:', '    name: {name}'), 10, 'quote'],
    [rule(FOR, 'member: { objects: { kind: Pod } }'), 8, 'would take every object'],
    [
      rule(FOR, 'member: { objects: { name: a, has: { member: true } } }'),
      8,
      'cannot be used in a member rule',
    ],
    [rule(FOR, 'member: { objects: { ref: { at: a, format: "{kind}" } } }'), 8, 'must have {name}'],
    [rule(FOR, 'block: { related: { kind: Pod } }'), 8, 'needs `by`'],
    [
      rule('for: { listedBy: { holder: { kind: Pod }, at: spec, entry: { a: b* } } }', 'keep: true'),
      7,
      'the entry has the pattern',
    ],
    [rule(FOR, 'before: { step: gone }'), 8, 'needs `first`'],
    [rule(FOR, 'before: { then: { kind: Pod }, step: cleared }'), 8, 'marked'],
    [
      `${rule(FOR, 'keep: true')}- { name: one, because: so, ${FOR}, keep: true }\n`,
      9,
      'another rule has this name',
    ],
    [`${HEAD}passive: { fields: { spec.a: b } }\n`, 4, 'cannot be used under passive'],
  ];
  for (const [text, line, message] of mistakes) {
    it(`points to line ${line}: ${message}`, () => {
      expect(() => validatePack(parseDocuments(text, 'p.yaml')[0]))
        .to.throw(SafeDeleteError, new RegExp(`^p\\.yaml:${line}:\\d+: `))
        .with.property('message')
        .that.includes(message);
    });
  }

  it('either explains what is wrong with a rule, or can run it', () => {
    const text = fc.constantFrom(
      'Secret',
      '*',
      '{name}',
      'spec.a',
      '{',
      'a[b',
      'owner',
      'below',
      'labels[a]',
      '',
    );
    const keys = fc.constantFrom(
      'kind',
      'name',
      'namespace',
      'resource',
      'ref',
      'backRef',
      'is',
      'has',
      'via',
      'unless',
      'fields',
      'labels',
    );
    const { selector } = fc.letrec((tie) => ({
      selector: fc.dictionary(keys, fc.oneof({ maxDepth: 2 }, text, tie('selector')), {
        minKeys: 1,
        maxKeys: 2,
        noNullPrototype: true,
      }),
    }));
    const objects = [object('Secret', 'a/one', { spec: { a: 'two' } }), object('Secret', 'a/two')];
    let ran = 0;
    const property = fc.property(selector, (then) => {
      let rules;
      try {
        rules = rulesOf({ for: { kind: '*' }, before: { then } });
      } catch (error) {
        return void expect(error).to.be.instanceOf(SafeDeleteError);
      }
      world(rules, objects).matcher.effects(membership(objects));
      ran++;
    });
    fc.assert(property, { seed: 1, numRuns: 600 });
    expect(ran).to.be.above(20);
  });
});

describe('reading packs', () => {
  const failure = (path) =>
    readSomePacks(path).then(
      () => 'no error',
      ({ message }) => message,
    );

  it('takes the YAML and JSON files of a directory, and refuses none, a missing path or a name used twice', async () => {
    const directory = scratchDirectory();
    writeFileSync(join(directory, 'README.md'), '# notes');
    expect(await failure(directory)).to.include('holds no rule pack');
    expect(await failure(join(directory, 'absent'))).to.include('Cannot read rules');

    mkdirSync(join(directory, 'old'));
    writeFileSync(join(directory, 'a.yml'), `${HEAD}---\n${HEAD.replace('mine', 'second')}`);
    expect((await readSomePacks(directory)).map(({ name }) => name)).to.deep.equal(['mine', 'second']);

    writeFileSync(join(directory, 'b.yaml'), HEAD);
    expect(await failure(directory)).to.match(/b\.yaml:3:\d+: the pack at .*a\.yml:3/);
  });
});
