import { truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import fc from 'fast-check';
import { isSeq, LineCounter, parseDocument, stringify, visit } from 'yaml';
import { parseDocuments, readDocuments } from '../../../src/files/documents.ts';
import { LIMITS, LONG_NAME } from '../../../src/files/source.ts';
import { SafeDeleteError } from '../../../src/model/error.ts';
import { readPacks } from '../../../src/rules/read.ts';
import { manifestsIn } from '../../../src/targets/manifests.ts';
import { scratchDirectory } from '../../support/scratch.js';

const SEEDED = { seed: 5, numRuns: 300 };
const values = (text, options) => parseDocuments(text, 'f', options).map(({ value }) => value);

function failure(text, options) {
  try {
    parseDocuments(text, 'f', options);
  } catch (error) {
    expect(error).to.be.instanceOf(SafeDeleteError);
    return [error.message, ...error.suggestions].join('\n');
  }
  return expect.fail('it was accepted');
}

function fileWith(bytes) {
  const file = join(scratchDirectory(), 'file.yaml');
  writeFileSync(file, bytes);
  return file;
}

const packKeeping = (selector) =>
  `apiVersion: safe-delete.dev/v1\nkind: RulePack\nname: a\nrules:\n- {name: a, because: b, keep: true, for: ${selector}}`;

const rejection = (promise) =>
  promise.then(
    () => expect.fail('it was accepted'),
    (error) => error.message,
  );

describe('reading documents', () => {
  const accepted = {
    'several documents, with empty ones and comments': [
      '---\n# a\n---\na: 1\n...\n---\n\n--- # b\nb: 2\n---',
      { a: 1 },
      { b: 2 },
    ],
    'CRLF and CR': ['a: |\r\n  x\r\n---\rb: 2\r', { a: 'x\n' }, { b: 2 }],
    'byte-order marks that cat left': ['\uFEFFa: 1\n\uFEFF---\n\uFEFFb: 2', { a: 1 }, { b: 2 }],
    'JSON values in a row': ['{"a":1}{"b":2}\n\n{\n\t"c": 3\n}', { a: 1 }, { b: 2 }, { c: 3 }],
    'JSON between YAML separators': ['{"a":1}\n---\nb: 2', { a: 1 }, { b: 2 }],
    'YAML that starts with a brace': ['{a: 1, b: [x]}', { a: 1, b: ['x'] }],
    'merge keys, where its own keys and earlier bases win': [
      'a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {x: 0, <<: [*a, *b]}',
      { a: { x: 1, y: 1 }, b: { y: 2, z: 2 }, c: { x: 0, y: 1, z: 2 } },
    ],
    'a repeated key below the top': ['a: {b: 1, b: 2}', { a: { b: 2 } }],
    'dates, tags and infinities as text': [
      'a: 2024-01-02\nb: !!binary aGk=\nc: .inf',
      { a: '2024-01-02', b: 'aGk=', c: '.inf' },
    ],
    'tags that kubectl takes': ['a: !!bool yes\nb: !!int "3"\nc: !x [1]', { a: 'yes', b: 3, c: [1] }],
    'a separator inside a block of text': ['a: |\n  ---\n  b: 1\n', { a: '---\nb: 1\n' }],
    'a list in brackets whose lines are not indented': [
      'a:\n  b: [\n  "x",\n  y\n  ]\n  c: 1',
      { a: { b: ['x', 'y'], c: 1 } },
    ],
    'a quoted string whose lines are not indented': [
      'a:\n  b: "x\ny"\n  c: \'p\n  q\'\n',
      { a: { b: 'x y', c: 'p q' } },
    ],
    "the escape \\' in double quotes, and the same characters elsewhere": [
      String.raw`{"a\'": "b\'c", d: "\\'", e: "\\\'", f: g\'h, i: 'j\'}`,
      { "a'": "b'c", d: "\\'", e: "\\'", f: "g\\'h", i: 'j\\' },
    ],
    'a comment right after | or >, and the same characters elsewhere': [
      'a: |#b\n  c: |#d\ne:\n- &f >-#g\n  h\ni:\n  |2#j\n   k\nl: "m: >#n"\no: p - |#q',
      { a: 'c: |#d\n', e: ['h'], i: ' k\n', l: 'm: >#n', o: 'p - |#q' },
    ],
    'a key with no value before a list': ['a:\nb:\n- c\nd:', { a: null, b: ['c'], d: null }],
    'an empty item at the end of an inner list, and the same characters elsewhere': [
      'a:\n- b:\n  - # c\n\n- d: |\n    -\n    - e\n-\n  - f',
      { a: [{ b: [null] }, { d: '-\n- e\n' }, ['f']] },
    ],
    nothing: [' \n# only a comment\n'],
  };
  for (const [what, [text, ...expected]] of Object.entries(accepted)) {
    it(`reads ${what}`, () => expect(values(text)).to.deep.equal(expected));
  }

  const refused = {
    'a tab': ['a: 1\n---\nb:\n\tc: hunter2', /^f:4:1: .*tab/],
    'an open quote': ['a: 1\nb: "hunter2\n\n', /^f:4:1: .*quoted.*\n.*from line 2 on/],
    'a quote that the next one closes': ['a: "hunter2\nb: 1\nc: "x"', /^f:1:4: .*quote is not closed/],
    'a key without a colon': ['a: 1\nhunter2\nb: 1', /^f:2:1: .*no colon/],
    'a template in a list': ['a:\n- {{ hunter2 }}', /^f:2:\d+: .*\n.*render/],
    'an open bracket': ['a: [hunter2\nb: 1\n', /^f:[12]:\d+: /],
    'an unknown alias': ['a: 1\nb: *hunter2', /^f:2:\d+: .*alias/],
    'an alias to another document': ['a: &hunter2 1\n---\nb: *hunter2', /^f:3:\d+: .*alias/],
    'an alias to itself': ['a: &hunter2 [*hunter2]', /^f:1:14: .*alias/],
    'a tag with a stray character': ['a: !hunter2{ b', /^f:1:\d+: .*tag/],
    'a tag that is not declared': ['a: !hunter2!b c', /^f:1:\d+: .*tag/],
    'a bad escape': ['a: "\\Uhunter22"', /^f:1:7: .*hexadecimal/],
    'a forgotten separator': ['kind: A\nname: hunter2\nkind: B', /^f:3:1: .*repeated\n.*---/],
    'a template': ['name: {{ .hunter2 }}', /^f:1:\d+: .*\n.*render/],
    'broken JSON after good JSON': ['{"a":1}\n{"b": "hunter2" "c":1}', /^f:2:17: invalid JSON/],
    'JSON that was cut off': ['{"a":\n["hunter2"', /^f:2:11: invalid JSON.*ends/],
    'broken YAML after good JSON': ['{"a":1}\n---\nb:\n\tc: hunter2', /^f:4:1: invalid YAML/],
    'a Markdown fence': ['```yaml\na: hunter2\n```', /^f:1:1: .*Markdown fence/],
    'a no-break space': ['a:\u00A0hunter2\nb: 1', /^f:1:3: .*no-break space/],
    'a comment in JSON': ['// hunter2\n{"a": 1}', /^f:1:1: .*comment/],
    'a merge of a number': ['hunter2: {<<: 1.0}', /^f:1:\d+: .*cannot merge/],
    'a merge of a list with a number': ['hunter2: {<<: [1.0]}', /^f:1:\d+: .*cannot merge/],
    'binary data': ['a: 1\nhunter2\0', /^f:2:8: this is not text/],
  };
  for (const [what, [text, pattern]] of Object.entries(refused)) {
    it(`places ${what} without quoting the file`, () =>
      expect(failure(text)).to.match(pattern).and.not.include('hunter2'));
  }

  it('refuses any repeated key on request', () => {
    expect(failure('a:\n  b: 1\n  b: 2', { uniqueKeys: true })).to.match(/^f:3:3: /);
    expect(failure('{"a": {\n"b": 1,\n"b": 2}}', { uniqueKeys: true })).to.match(/^f:3:1: /);
  });

  it('treats __proto__ as any other key', () => {
    const [value] = values('<<: {__proto__: {x: 1}}');
    expect(Object.keys(value)).to.deep.equal(['__proto__']);
    expect(value.x).to.equal(undefined);
  });

  it('locates a value, or the nearest one above it', () => {
    for (const text of ['z: 0\n---\na:\n - 1\n - b: 2', '{}\n{\n"a": [\n   1,\n  {"b": 2}]}']) {
      const { locate } = parseDocuments(text, 'f')[1];
      expect([['a'], ['a', 0], ['a', 1, 'b'], ['a', 7, 'c']].map(locate)).to.deep.equal([
        'f:3:1',
        'f:4:4',
        'f:5:4',
        'f:3:1',
      ]);
    }
  });

  it('gives back what was written as JSON or YAML', () => {
    const documents = fc.array(fc.dictionary(fc.string(), fc.jsonValue({ maxDepth: 3 })), { maxLength: 3 });
    fc.assert(
      fc.property(documents, (generated) => {
        const written = JSON.parse(JSON.stringify(generated));
        expect(values(written.map((one) => JSON.stringify(one, null, 1)).join(''))).to.deep.equal(written);
        const yaml = written.map((one) =>
          stringify(one, { version: '1.1', defaultStringType: 'QUOTE_DOUBLE' }),
        );
        expect(values(yaml.join('---\n'))).to.deep.equal(written);
      }),
      SEEDED,
    );
  });

  it('reads and locates what another writer gives, in any style and with empty values', () => {
    const key = fc.constantFrom('a', 'b', 'c', 'd e', 'f: g', '1');
    const scalar = fc.constantFrom(null, null, '', 'x', 'y\nz', 'w: #', 1, true);
    const { map } = fc.letrec((tie) => ({
      map: fc.dictionary(key, tie('value'), { maxKeys: 4, noNullPrototype: true }),
      value: fc.oneof({ maxDepth: 3 }, scalar, tie('map'), fc.array(tie('value'), { maxLength: 3 })),
    }));
    const style = fc.record({
      nullStr: fc.constantFrom('', '~'),
      indentSeq: fc.boolean(),
      lineWidth: fc.constantFrom(0, 20),
      collectionStyle: fc.constantFrom('any', 'any', 'flow'),
    });
    const property = fc.property(map, style, (value, options) => {
      fc.pre(options.nullStr !== '' || options.collectionStyle !== 'flow');
      const text = `# YAML\n${stringify(value, options)}`;
      const [document] = parseDocuments(text, 'f', { uniqueKeys: true });
      expect(document.value).to.deep.equal(value);
      const lineCounter = new LineCounter();
      visit(parseDocument(text, { lineCounter }), {
        Pair(_, pair, above) {
          const path = [...above, pair].flatMap(
            (node, at, all) => node.key?.value ?? (isSeq(node) ? node.items.indexOf(all[at + 1]) : []),
          );
          const { line, col } = lineCounter.linePos(pair.key.range[0]);
          expect(document.locate(path), text).to.equal(`f:${line}:${col}`);
        },
      });
    });
    fc.assert(property, SEEDED);
  });

  it('answers any text with values, or with a position and none of its words', () => {
    const signs = [...'{}[]:,"\'\\\n\t #|>?!%&*<', '- ', ': ', '---\n', '<<', '\n  ', '%TAG ', '!!'];
    const pieces = [...signs, '&hunter2 ', '*hunter2', '!hunter2', 'hunter2', '1'];
    fc.assert(
      fc.property(fc.array(fc.constantFrom(...pieces), { maxLength: 25, size: 'max' }), (parts) => {
        try {
          values(parts.join(''));
        } catch (error) {
          expect(error.message)
            .to.match(/^f:\d+:\d+: /)
            .and.not.include('hunter2');
        }
      }),
      { ...SEEDED, numRuns: 3000 },
    );
  });

  describe('limits', () => {
    const nested = (depth) => '['.repeat(depth) + ']'.repeat(depth);

    it('takes nesting up to the limit, and no further', () => {
      for (const prefix of ['', '# YAML\n']) {
        expect(values(prefix + nested(LIMITS.depth))).to.have.length(1);
        expect(failure(prefix + nested(LIMITS.depth + 1))).to.include('nested more than 200');
        expect(failure(prefix + nested(1_000_000))).to.include('nested more than 200');
      }
      expect(failure('- '.repeat(100_000))).to.include('nested more than 200');
      expect(failure(`a: &a ${nested(150)}\nb: ${'['.repeat(100)}*a${']'.repeat(100)}`)).to.include('nested');
    });

    it('takes thousands of aliases, and refuses those that multiply', () => {
      expect(values(`a: &a {x: 1}\nb:\n${'- *a\n'.repeat(20_000)}`)[0].b).to.have.length(20_000);
      expect(failure(`a: &a ${'x'.repeat(100_000)}\nb:\n${'- *a\n'.repeat(20_000)}`)).to.include(
        'aliases expand',
      );
      const levels = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n}, `.repeat(9)}]`);
      expect(failure(['a0: &a0 x', ...levels].join('\n'))).to.match(/^f:8:\d+: aliases expand/);
    });

    it('refuses many long keys, anchors or tags', () => {
      const long = 'x'.repeat(LONG_NAME + 1);
      const lines = [`- ${long}: 1\n`, `{"${long}": 1}`, `- &${long} 1\n`, `- !${long} 1\n`];
      for (const line of lines)
        expect(failure(line.repeat(LIMITS.longNames + 1))).to.match(/^f:\d+:\d+: .* 16,000 characters/);
      expect(values(lines[0].repeat(LIMITS.longNames))[0]).to.have.length(LIMITS.longNames);
      expect(failure(`a: !${long.repeat(1000)} 1`)).to.include('tag is too long');
    });

    it('takes a JSON list of 50,000 objects', () => {
      const objects = Array.from({ length: 50_000 }, (_, n) => ({
        name: `n${n}`,
        reasons: [{ text: 'owned' }],
      }));
      expect(values(JSON.stringify({ objects }, null, 2))[0].objects.at(-1).name).to.equal('n49999');
    });

    it('refuses what is too large', async () => {
      expect(failure(`a: ${'x'.repeat(LIMITS.yamlBytes)}`)).to.include('32 MiB of YAML');
      expect(failure(`a: [${'1,'.repeat(LIMITS.yamlSeparators)}]`)).to.include(
        '3,000,000 lines and list items',
      );
      expect(failure(`[${'{},'.repeat(LIMITS.jsonSeparators / 2)}1]`)).to.include(
        '20,000,000 lines and list items',
      );
      const file = fileWith('');
      truncateSync(file, LIMITS.jsonBytes + 1);
      expect(await rejection(readDocuments(file))).to.include('larger than 256 MiB');
    });
  });

  describe('encodings', () => {
    const text = 'name: café\r\n';
    const encodings = {
      'UTF-8 with a byte-order mark': Buffer.from(`\uFEFF${text}`),
      'UTF-16LE': Buffer.from(`\uFEFF${text}`, 'utf16le'),
      'UTF-16BE': Buffer.from(`\uFEFF${text}`, 'utf16le').swap16(),
    };
    for (const [name, bytes] of Object.entries(encodings)) {
      it(`reads ${name}`, async () => {
        expect((await readDocuments(fileWith(bytes)))[0].value).to.deep.equal({ name: 'café' });
      });
    }

    it('names the cause for UTF-16 without a byte-order mark, which kubectl does not read either', async () => {
      const file = fileWith(Buffer.from(text, 'utf16le'));
      const { message, suggestions } = await readDocuments(file).catch((error) => error);
      expect(message).to.match(/:1:2: .*UTF-16 without a byte-order mark/);
      expect(suggestions.join()).to.include('save it as UTF-8');
    });

    it('reads past a byte that is not UTF-8, unless it is in a name or in a rule', async () => {
      const latin1 = (yaml) => fileWith(Buffer.from(`# café\n${yaml}`, 'latin1'));
      const role = async (name) => {
        const file = latin1(`apiVersion: v1\nkind: Role\nmetadata:\n  name: ${name}`);
        return manifestsIn((await readDocuments(file))[0])[0].name;
      };
      expect(await role('cafe')).to.equal('cafe');
      expect(await rejection(role('café'))).to.match(/:5:3: metadata.name is not valid UTF-8/);
      const pack = (name) => readPacks(latin1(packKeeping(`{name: ${name}}`)));
      expect(await pack('cafe')).to.have.length(1);
      expect(await rejection(pack('café'))).to.match(/:6:\d+: this is not valid UTF-8/);
    });

    it('says why a file cannot be read', async () => {
      const file = join(scratchDirectory(), 'absent');
      expect(await rejection(readDocuments(file))).to.equal(`Cannot read ${file}: no such file or directory`);
    });
  });
});
