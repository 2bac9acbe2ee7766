// `--history` needs no cluster. What real runs put there is tested in undo/history.js.
import { appendFileSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { parse } from 'yaml';
import { runProgram, scratchDirectory } from '../support/index.js';
import { FIXTURES, installCopies } from '../support/released.js';
import { expectValid, HOSTILE, UNSAFE } from '../support/schemas.js';
import { began, ended, ORDERS, PROD, writeJournal } from '../support/state.js';
import { startTerminal } from '../support/terminal.js';

const [FIRST, SECOND] = ['3fa9c1d20b7e', '3f00000000aa'];
const backup = join(FIXTURES, '0.1.0-0ac1060/backup');
const at = (time) => `2030-01-31T${time}:00.000Z`;

describe('the history', () => {
  let home;
  const run = (args, exit = 0) => runProgram(args, { home, exit });
  beforeEach(() => (home = scratchDirectory('home')));

  function record() {
    const hazards = [{ type: 'data-loss', message: 'its volume is deleted too' }];
    const members = ['orders', 'replica'].map((name) => ({ ...ORDERS, name, uid: name }));
    writeJournal(
      home,
      FIRST,
      [
        began({ at: at('09:00'), user: 'alice', reason: 'OPS-7', hazards, hazardCount: 1, backup }),
        { type: 'stripped', at: at('09:01'), object: ORDERS, finalizer: 'db.example.com/x' },
        ended({ at: at('09:02'), ending: 'SIGINT', exitCode: 130, doneCount: 1 }),
        began({ at: at('11:00'), operation: 'restore', user: 'bob', backup }),
        ended({ at: at('11:01'), isUndone: true, doneCount: 1 }),
      ],
      [{ members }, { deleted: ['replica'], lifted: [] }, { members: members.slice(0, 1) }],
    );
    writeJournal(home, SECOND, [began({ at: at('10:00'), cluster: { ...PROD, context: 'test' } })]);
  }

  it('says so when it is empty, and makes no directory', async () => {
    expect((await run('--history')).output).to.equal('No teardown is recorded on this machine.\n');
    expect(expectValid('history', (await run('--history -o json')).json).teardowns).to.deep.equal([]);
    expect(existsSync(join(home, '.local'))).to.equal(false);
  });

  it('lists each teardown with its runs, the latest first', async () => {
    record();
    expect((await run('--history')).stdout).to.equal(`${FIRST}  Database/orders, context prod
  2030-01-31 09:00  teardown by alice: 1 gone, interrupted
                    Reason: OPS-7
                    Accepted: data-loss
                    Stripped: db.example.com/x from Database/orders in shop
  2030-01-31 11:00  restore by bob: 1 restored, verified
  Undone already

${SECOND}  Database/orders, context test
  2030-01-31 10:00  teardown by admin: killed, or still running
  Cannot be undone: only names were saved

Times are UTC. To see one in full: kubectl safe-delete --history ID
`);
  });

  it('is narrowed by --context', async () => {
    record();
    const { teardowns } = expectValid(
      'history',
      parse((await run('--history --context test -o yaml')).stdout),
    );
    expect(teardowns.map(({ id, whyNoUndo }) => [id, whyNoUndo])).to.deep.equal([[SECOND, 'names-only']]);
    expect((await run('--history --context pord')).stdout).to.include(
      'for context pord. The history has test, prod.',
    );
  });

  it('shows one in full by a start of its ID, with its members', async () => {
    record();
    const [{ runs, members }] = expectValid('history', (await run('--history=3fa -o json')).json).teardowns;
    expect(runs[0]).to.deep.include({ user: 'alice', roots: [ORDERS], endedAt: at('09:02'), exitCode: 130 });
    expect(members.map(({ name, deleted }) => [name, deleted])).to.deep.equal([
      ['orders', false],
      ['replica', true],
    ]);
    expect((await run('--history 3fa')).stdout)
      .to.include('Accepted  data-loss: its volume is deleted too')
      .and.include('Deleted: 1 object\n  Database/replica in shop');
  });

  it('says what is wrong with an ID', async () => {
    record();
    expect((await run('--history 3f', 2)).stderr)
      .to.include(FIRST)
      .and.include(SECOND);
    expect((await run('--history ../x', 1)).stderr).to.include('no teardown with the ID "../x"');
    expect((await run(['--history', ''], 2)).stderr).to.include('The ID is empty');
  });

  it('shows what is left of a damaged record, and says that it is', async () => {
    record();
    appendFileSync(join(home, `.local/state/kubectl-safe-delete/@history/${FIRST}.jsonl`), 'oops\n');
    expect((await run('--history')).stdout).to.match(/by bob.*\n {2}Cannot be undone: its record is damaged/);
  });

  it('warns that the members may not be all, if their list is damaged or a run was killed', async () => {
    record();
    expect((await run(`--history ${FIRST} -o json`)).json.warnings).to.deep.equal([]);
    appendFileSync(join(home, `.local/state/kubectl-safe-delete/@history/${FIRST}.names.jsonl`), 'oops\n');
    expect((await run(`--history ${FIRST}`)).stdout).to.include('The list of members is damaged');
    expect((await run(`--history ${SECOND} -o json`)).json.warnings.join()).to.include(
      'More may have been deleted',
    );
  });

  it('shows the ten latest at a terminal, within its width', async () => {
    const reason = 'the payments team has moved to the new cluster '.repeat(3);
    for (let index = 10; index < 35; index++)
      writeJournal(home, `${index}`.repeat(6), [began({ at: at(`09:${index}`), reason }), ended()]);
    const { output } = await startTerminal('--history', { home }).done;
    expect(output)
      .to.match(/^343434343434 /)
      .and.include('… and 15 older');
    expect(output.split('\n').filter((line) => line.length > 80)).to.deep.equal([]);
    expect((await run('--history')).stdout).to.include('101010101010');
  });

  it('prints what a record holds as text', async () => {
    const object = { ...ORDERS, name: HOSTILE };
    const fields = { user: HOSTILE, reason: HOSTILE, title: HOSTILE, roots: [object], backup };
    const entries = [
      began({
        ...fields,
        cluster: { context: HOSTILE, server: HOSTILE },
        hazards: [{ type: 'in-use', message: HOSTILE }],
      }),
      { type: 'stripped', at: at('09:00'), object, finalizer: HOSTILE },
    ];
    writeJournal(home, FIRST, entries, [{ members: [{ ...object, uid: 'u' }] }]);
    for (const args of ['--history', '--history 3', '--history --context x', '--history 3 -o json'])
      expect((await run(args)).output, args)
        .to.include('\\u001b[2J')
        .and.not.match(UNSAFE);
  });

  it('completes IDs, and for --restore those that can be undone, or else directories', async () => {
    record();
    writeJournal(home, 'ab'.repeat(6), [began({ backup })]);
    const offered = async (...words) => (await run(['__complete', ...words])).stdout;
    expect(await offered('--history', '3fa')).to.equal(`${FIRST}\tDatabase/orders\n:4\n`);
    expect(await offered('--restore', '')).to.equal('abababababab\tDatabase/orders\n:4\n');
    expect(await offered('--restore', './')).to.equal(':16\n');
  });

  it('lists the copies of release 0.1.0', async () => {
    const { finished, stopped } = installCopies(join(home, '.local/state'), {});
    const { teardowns } = expectValid('history', (await run('--history -o json')).json);
    expect(teardowns.map((one) => [one.backup, one.canUndo])).to.deep.equal([
      [stopped, true],
      [finished, true],
    ]);
    expect((await run(`--history ${teardowns[1].id}`)).stdout)
      .to.include('Database/orders in finished')
      .and.include(`--restore ${teardowns[1].id} --context lab`);
  });

  const library = JSON.stringify(new URL('../../dist/index.js', import.meta.url));
  for (const [use, args, options] of [
    ['--history', '--history', { exit: 0 }],
    ['--help', '--help', { exit: 0 }],
    ['--version', '--version', { exit: 0 }],
    ['an unknown flag', '--nothing', { exit: 2 }],
    ['flags that conflict', '--undo --all', { exit: 2 }],
    [
      'the library',
      ['-e', `import(${library}).then(({ history }) => history())`],
      { exit: 0, command: [process.execPath] },
    ],
  ]) {
    it(`keeps its journals, while ${use} removes the copies that have expired`, async () => {
      const copies = installCopies(join(home, '.local/state'), {}, { ageMs: 7.1 * 86_400_000 });
      writeJournal(home, FIRST, [began({ backup: copies.finished }), ended()]);
      await runProgram(args, { home, ...options });
      expect(Object.values(copies).filter(existsSync)).to.deep.equal([]);
      expect((await run('--history')).stdout).to.include('its copy expired after 7 days');
    });
  }
});
