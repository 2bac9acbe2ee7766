import { execFileSync } from 'node:child_process';
import { expect } from 'chai';
import fc from 'fast-check';
import { shellCommand } from '../../../src/model/kubectl.ts';
import { commandLines } from '../../../src/ui/style.ts';

describe('a command that is broken over lines', () => {
  const style = { width: 40, colour: false };

  it('fits the terminal', () => {
    expect(commandLines(style, 'Fix ', 'kubectl describe deployment db-operator -n ops')).to.deep.equal([
      'Fix kubectl describe deployment \\',
      '      db-operator -n ops',
    ]);
  });

  it('reaches the program with the same words', () => {
    const word = fc.string({ unit: fc.constantFrom(...'ab  \'"\\$#;\n\x1b'), maxLength: 12 });
    const commands = fc.sample(fc.array(word, { minLength: 1, maxLength: 12 }), { seed: 1, numRuns: 200 });
    const script = commands.flatMap((words) => commandLines(style, '', shellCommand(['kubectl', ...words])));
    const input = `kubectl() { printf '%s\\0' "$@"; }\n${script.join('\n')}\n`;
    expect(script.length).to.be.above(commands.length);
    expect(execFileSync('bash', { input, encoding: 'utf8' }).split('\0').slice(0, -1)).to.deep.equal(
      commands.flat(),
    );
  });
});
