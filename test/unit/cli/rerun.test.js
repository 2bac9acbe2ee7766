import { execFileSync } from 'node:child_process';
import { expect } from 'chai';
import fc from 'fast-check';
import { readCommandLine } from '../../../src/cli/command-line.ts';
import { rerunCommand } from '../../../src/cli/rerun.ts';

const rerun = (line, change) =>
  rerunCommand(readCommandLine(line.split(' ')), { context: 'prod', ...change }).replace(
    'kubectl safe-delete ',
    '',
  );

describe('the command to run again', () => {
  it('names the context once, and none where there is none', () => {
    expect(rerun('-nshop pod a -y')).to.equal('pod a -n shop --yes --context=prod');
    expect(rerun('pod a --context prod')).to.equal('pod a --context=prod');
    expect(rerun('pod a', { context: '' })).to.equal('pod a');
  });

  it('carries no credentials', () => {
    for (const flags of ['--token hunter2', '--token=hunter2', '-s https://me:hunter2@example.com']) {
      expect(rerun(`pod a ${flags}`)).to.not.include('hunter2');
    }
  });

  it('drops flags with their values, and those that an added one excludes', () => {
    expect(rerun('pod a -yojson --timeout 5s', { drop: ['yes', 'timeout'] })).to.equal(
      'pod a -o json --context=prod',
    );
    expect(rerun('pod a --backup b --no-hold', { add: ['--release'] })).to.equal(
      'pod a --context=prod --release',
    );
  });

  it('keeps the reason, with its terminal codes spelled out', () => {
    expect(rerun('pod a --reason OPS-7\x1b[2J', { add: ['--release'] })).to.equal(
      "pod a $'--reason=OPS-7\\x1b[2J' --context=prod --release",
    );
  });

  it('replaces a flag that is added again', () => {
    const add = ['--yes', '--hand-over-after=0s'];
    expect(rerun('pod a --yes=false --hand-over-after 5m', { add })).to.equal(
      'pod a --context=prod --yes --hand-over-after=0s',
    );
  });

  it('means the same after a shell has read it', () => {
    const text = fc
      .string({ unit: fc.constantFrom(...'a-=$`\'"\\ ;\n\x1b*~é'), minLength: 1 })
      .filter((word) => word.trim());
    fc.assert(
      fc.property(text, text, text, (name, file, context) => {
        const argv = [`--filename=${file}`, `--context=${context}`, '--', 'role', name];
        const script = `kubectl() { shift; printf '%s\\0' "$@"; }; ${rerunCommand(readCommandLine(argv), { context })}`;
        const seen = execFileSync('bash', ['-c', script], { encoding: 'utf8' }).split('\0').slice(0, -1);
        expect(readCommandLine(seen)).to.deep.equal(readCommandLine(argv));
      }),
      { seed: 5, numRuns: 60 },
    );
  });
});
