import { execFileSync } from 'node:child_process';
import { expect } from 'chai';
import fc from 'fast-check';
import { kubectlOn, safeDeleteCommands } from '../../../src/diagnose/wording.ts';

const type = { group: 'rbac.authorization.k8s.io', plural: 'roles' };

describe('a fix', () => {
  it('reaches kubectl word for word, whatever the name and the context', () => {
    const word = fc.string({ unit: fc.constantFrom(...'a-$`\'" ;*\\\n\x1b(é'), minLength: 1 });
    const samples = fc.sample(fc.tuple(word, word), { seed: 7, numRuns: 100 });
    const script = samples.map(([context, name]) =>
      kubectlOn({ context }, 'describe', { type, namespace: 'shop', name }),
    );
    const input = ['kubectl() { printf "%s\\0" "$@"; }', ...script].join('\n');
    const words = execFileSync('bash', { input, encoding: 'utf8' }).split('\0').slice(0, -1);
    expect(words).to.deep.equal(
      samples.flatMap(([context, name]) => [
        'describe',
        `roles.${type.group}/${name}`,
        '-n',
        'shop',
        '--context',
        context,
      ]),
    );
  });

  it('has one command for each namespace, and no context where there is none', () => {
    const pod = (namespace, name) => ({ type: { group: '', plural: 'pods' }, namespace, name });
    expect(
      safeDeleteCommands({ context: '' }, [pod('a', 'x'), pod('b', 'y'), pod('a', 'z')], '--release'),
    ).to.deep.equal([
      'kubectl safe-delete pods/x pods/z --release -n a',
      'kubectl safe-delete pods/y --release -n b',
    ]);
  });
});
