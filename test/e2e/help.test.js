import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { expect } from 'chai';
import { FLAG_NAMES, FLAGS, isRepeatable } from '../../src/cli/flags.ts';
import { EXAMPLES, flagSynopsis, USAGE } from '../../src/cli/help.ts';
import { LIMITS, MIB } from '../../src/files/source.ts';
import { EXIT } from '../../src/model/error.ts';
import { OUTPUT_FORMATS } from '../../src/model/options.ts';
import { HAZARD_TYPES } from '../../src/model/plan.ts';
import { copyCheckout, ROOT } from '../support/checkout.js';
import { runProgram } from '../support/index.js';

describe('the program without a cluster', () => {
  it('prints help that leads with ten common flags and examples, has every flag once and fits 80 columns', async () => {
    const { stdout, stderr } = await runProgram('pod -h', { exit: 0 });
    expect(stderr).to.equal('');
    const [, common, examples] = stdout.split('\n\n');
    const flagsIn = (text) => [...text.matchAll(/^ {2}(?:-\w, )?--([\w-]+)/gm)].map(([, name]) => name);
    expect(common).to.match(/^Common flags:\n/);
    expect(flagsIn(common).join(' ')).to.equal(
      'namespace filename selector helm dry-run keep yes allow explain undo',
    );
    expect(examples).to.match(/^Examples:\n/);
    expect(flagsIn(stdout)).to.have.members(FLAG_NAMES);
    for (const name of FLAG_NAMES) expect(stdout).to.include(`\n  ${flagSynopsis(name)} `);
    expect(stdout.split('\n').filter((line) => line.length > 80)).to.deep.equal([]);
  });

  it('has examples that get as far as looking for a kubeconfig', async () => {
    for (const { command } of EXAMPLES) {
      const { stderr } = await runProgram(command.replace('kubectl safe-delete ', ''), { exit: 1 });
      expect(stderr, command).to.match(/kubeconfig/i);
    }
  });

  it('says what to do when it has not been built', async () => {
    const command = [process.execPath, join(copyCheckout({ tools: false }), 'bin/kubectl-safe_delete')];
    expect((await runProgram('--help', { command, exit: 1 })).stderr).to.include('run npm install');
  });

  it('gives up completing when the server never answers', async () => {
    const server = createServer((socket) => socket.resume().on('error', () => {})).unref();
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const args = `__complete --server=https://127.0.0.1:${server.address().port} --token=x po`;
    const [{ output }] = await Promise.all([runProgram(args, { exit: 0 }), once(server, 'connection')]);
    server.close();
    expect(output).to.equal(':4\n');
  });

  it('prints its version', async () => {
    const { version } = JSON.parse(readFileSync(join(ROOT, 'package.json'), 'utf8'));
    expect((await runProgram('--version', { exit: 0 })).stdout).to.equal(`kubectl-safe-delete ${version}\n`);
  });

  it('reports a usage error on stderr, as plain text with no stack', async () => {
    for (const args of [[], ['pod', 'a', '--\x1b[2Jflag'], ['pod', 'a', '-o', '\x1b[2J']]) {
      const { stdout, stderr } = await runProgram(args, {
        exit: 2,
        input: 'pod a\n',
        env: { NODE_ENV: 'development' },
      });
      expect(stdout).to.equal('');
      expect(stderr)
        .to.not.include('\x1b')
        .and.not.match(/^\s+at |Warning/m);
    }
  });
});

describe('docs/flags.md', () => {
  const page = readFileSync(join(ROOT, 'docs/flags.md'), 'utf8');

  /** The rows of the table under a heading, without its header. */
  function table(heading) {
    const section = page.split(/^#+ /m).find((text) => text.startsWith(`${heading}\n`));
    const rows = section.split('\n').filter((line) => line.startsWith('|'));
    return rows.slice(2).map((row) =>
      row
        .split(/(?<!\\)\|/)
        .slice(1, -1)
        .map((cell) => cell.trim().replace(/[`\\]/g, '')),
    );
  }

  it('has exactly the flags, with their spellings, defaults and choices', () => {
    const rows = [...new Set(FLAG_NAMES.map((name) => FLAGS[name].helpGroup))].flatMap(table);
    expect(
      rows.map(([flag, initial, meaning]) => [flag, initial, meaning.endsWith('Repeatable')]),
    ).to.deep.equal(
      FLAG_NAMES.map((name) => [flagSynopsis(name), FLAGS[name].default ?? '', isRepeatable(name)]),
    );
    for (const [name, choices] of Object.entries({ output: OUTPUT_FORMATS, allow: HAZARD_TYPES })) {
      for (const text of [rows[FLAG_NAMES.indexOf(name)][2], FLAGS[name].summary]) {
        expect(text.split(/[ ,]+/)).to.include.members([...choices]);
      }
    }
    for (const usage of USAGE) expect(page).to.include(usage);
  });

  it('has the exit codes and the limits', () => {
    expect(table('Exit codes').map(([code]) => Number(code))).to.deep.equal(Object.values(EXIT));
    expect(table('Input files').map(([, limit]) => limit)).to.deep.equal([
      `${LIMITS.jsonBytes / MIB} MiB`,
      `${LIMITS.yamlBytes / MIB} MiB`,
      ...[
        LIMITS.jsonSeparators,
        LIMITS.yamlSeparators,
        LIMITS.depth,
        LIMITS.longNames,
        LIMITS.aliasedValues,
        LIMITS.aliasedPackParts,
      ].map((limit) => limit.toLocaleString('en')),
    ]);
  });
});
