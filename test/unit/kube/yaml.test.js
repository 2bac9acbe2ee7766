import { expect } from 'chai';
import { parseMappings } from '../../../src/kube/yaml.ts';

const read = (text) => parseMappings(Buffer.from(text)).map(({ values, flaw }) => values ?? flaw);

describe('the YAML of a kubeconfig, a kuberc or a login plugin', () => {
  it('may be JSON with tabs, repeat a key, or have a quoted string that is not indented', () => {
    expect(read('{\n\t"a": {\n\t\t"b": "c\\/d"\n\t}\n}')).to.deep.equal([{ a: { b: 'c/d' } }]);
    expect(read('a: 1\na:\n  b: "c\nd"')).to.deep.equal([{ a: { b: 'c d' } }]);
  });

  it('may leave a value empty', () => {
    expect(read('current-context:\nclusters:\n- name: a\nusers:\n')).to.deep.equal([
      { 'current-context': null, clusters: [{ name: 'a' }], users: null },
    ]);
  });

  it('has each document read by itself, with the line of a fault counted from the top', () => {
    const documents = read('# a\r\n---\r\nb: 1\r\n---\r\n---\r\nc: d: e\r\n--- {f: 2}');
    expect(documents).to.deep.equal([{ b: 1 }, {}, 'line 6 is not valid YAML', { f: 2 }]);
  });

  it('is refused where its aliases multiply', () => {
    const levels = Array.from({ length: 30 }, (_, n) => `a${n + 1}: &a${n + 1} [${`*a${n}, `.repeat(9)}]`);
    expect(read(['a0: &a0 x', ...levels].join('\n'))).to.deep.equal(['line 8 is not valid YAML']);
  });
});
