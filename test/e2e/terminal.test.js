import { readFile, stat, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { expect } from 'chai';
import { parse } from 'yaml';
import {
  ClusterRole,
  ConfigMap,
  HOLD,
  KEYS,
  PROGRAM,
  RoleBinding,
  customType,
  finalizersOf,
  grant,
  isHeld,
  isMarked,
  scratchDirectory,
  useCluster,
} from '../support/index.js';
import { parseEvents } from '../support/schemas.js';

const Database = customType('db.example.com', 'Database');
const Snapshot = customType('db.example.com', 'Snapshot');
const STUCK = 'db.example.com/snapshot';
const CONFIRM = '(y/N)';
const QUESTION = 'Enter to answer';

describe('at a terminal', () => {
  const cluster = useCluster({ crds: [Database, Snapshot] });
  const { api } = cluster;

  /** A Database that manages a Snapshot for each entry of `children`, which gives its finalizers. */
  async function tree(children = [[]], fields = {}) {
    const namespace = await cluster.namespace();
    const root = await api.create(Database('orders', { namespace, ...fields }));
    const snapshots = await api.createAll(
      children.map((finalizers, i) => Snapshot(`s${i}`, { controller: root, finalizers })),
    );
    return { namespace, root, snapshots, all: [root, ...snapshots], args: `database orders -n ${namespace}` };
  }

  async function confirmed(args, options) {
    const terminal = cluster.terminal(args, options);
    await terminal.untilOutput(CONFIRM);
    terminal.type(`y${KEYS.enter}`);
    return terminal;
  }

  async function choose(terminal, label) {
    await terminal.untilOutput(QUESTION);
    const choices = terminal
      .output()
      .split('What now?')
      .at(-1)
      .match(/^[› ] (Keep|Strip|Lift|Hand|Stop)/gm);
    const index = choices.findIndex((choice) => choice.endsWith(label));
    expect(index, `${label} among ${choices}`).to.be.at.least(0);
    terminal.type(KEYS.down.repeat(index) + KEYS.enter);
  }

  async function expectExit(terminal, expected) {
    const { code, output, raw } = await terminal.done;
    expect(code, output).to.equal(expected);
    expect(raw.lastIndexOf('\x1b[?25h'), 'the cursor is shown').to.be.at.least(raw.lastIndexOf('\x1b[?25l'));
    return output;
  }

  async function expectUntouched(objects) {
    expect(await Promise.all(objects.map(api.get))).to.deep.equal(objects);
  }

  describe('the confirmation', () => {
    it('leads with the context and the server, and deletes on yes', async () => {
      const { args, all } = await tree();
      const terminal = cluster.terminal(args);
      await terminal.untilOutput(CONFIRM);
      expect(terminal.output())
        .to.match(/^Context .*\n[^]*\n2 to delete.\n\n\? Delete 2 objects\?/m)
        .and.include(cluster.server);
      await expectUntouched(all);
      terminal.type(`y${KEYS.enter}`);
      expect(await expectExit(terminal, 0)).to.include('2 objects gone');
      expect(await api.remaining(all)).to.deep.equal([]);
    });

    for (const [name, keys, code] of [
      ['no', `n${KEYS.enter}`, 3],
      ['Ctrl-D', KEYS.ctrlD, 3],
      ['Ctrl-C', KEYS.ctrlC, 130],
    ]) {
      it(`changes nothing on ${name}`, async () => {
        const { args, all } = await tree();
        const terminal = cluster.terminal(args);
        await terminal.untilOutput(CONFIRM);
        terminal.type(keys);
        await expectExit(terminal, code);
        await expectUntouched(all);
      });
    }

    it('ignores a yes that was typed ahead, and takes Enter alone for no', async () => {
      const { args, all } = await tree();
      const terminal = cluster.terminal(args);
      terminal.type(`y${KEYS.enter}y`);
      await terminal.untilOutput(CONFIRM);
      terminal.type(KEYS.enter);
      await expectExit(terminal, 3);
      await expectUntouched(all);
    });

    it('takes only the name of the root for a hazard', async () => {
      const { args, all } = await tree([[]], { annotations: { 'safe-delete.dev/protect': 'true' } });
      const answer = async (text) => {
        const terminal = cluster.terminal(args);
        await terminal.untilOutput('Type "orders"');
        terminal.type(text + KEYS.enter);
        return terminal;
      };
      expect(await expectExit(await answer('y'), 3)).to.match(/Protected\n +Database\/orders is annotated/);
      await expectUntouched(all);
      await expectExit(await answer('orders'), 0);
      expect(await api.remaining(all)).to.deep.equal([]);
    });

    it('says again where it acts, after a plan that has scrolled', async () => {
      const { args } = await tree(Array.from({ length: 60 }, (_, i) => [`${STUCK}-${i}`]));
      const terminal = cluster.terminal(args);
      await terminal.untilOutput(CONFIRM);
      expect(terminal.output()).to.match(/\nContext .*\n\? Delete 61 objects\?/);
      terminal.type(KEYS.enter);
      await expectExit(terminal, 3);
    });

    it('takes a yes, after one line on what could not be seen, from a user with the edit role', async () => {
      const namespace = await cluster.namespace();
      const settings = await api.create(ConfigMap('settings', { namespace }));
      const role = { kind: 'ClusterRole', metadata: { name: 'edit' } };
      await api.create(RoleBinding('edit', { namespace, ...grant(role, 'limited') }));
      await api.until(ClusterRole('edit'), ({ rules }) => rules?.length > 0);

      const terminal = await confirmed(`configmap settings -n ${namespace}`, { user: 'limited' });

      expect(await expectExit(terminal, 0)).to.match(
        /you named it\n\nCould not be checked for .*\n\nA copy is saved .*\n1 to delete/,
      );
      expect(await api.exists(settings)).to.equal(false);
    });

    it('reads the terminal when manifests come from a pipe', async () => {
      const { namespace, all } = await tree();
      const cwd = scratchDirectory('manifests');
      await writeFile(join(cwd, 'db.json'), JSON.stringify(Database('orders', { namespace })));
      const command = ['/bin/sh', '-c', 'cat db.json | node "$0" "$@"', PROGRAM];
      await expectExit(await confirmed('-f -', { command, cwd }), 0);
      expect(await api.remaining(all)).to.deep.equal([]);
    });
  });

  describe('a stall', () => {
    const stalling = (args, options) => confirmed(`${args} --stall-after 1s`, options);

    it('is diagnosed once, and one answer strips every object that shares it, after saving a copy', async () => {
      const { args, all, snapshots } = await tree([[STUCK], [STUCK], [STUCK]]);
      const terminal = await stalling(args);
      await terminal.untilOutput(QUESTION);
      expect(terminal.output()).to.match(
        /3 objects have waited \d+s on finalizer db.example.com\/snapshot\n[^]*Cause[^]*What now/,
      );
      expect(await api.remaining(all)).to.have.length(4);
      await choose(terminal, 'Strip');

      const output = await expectExit(terminal, 0);
      expect(output.match(/have waited/g)).to.have.length(1);
      expect(await api.remaining(all)).to.deep.equal([]);
      const paths = [...output.matchAll(/^ +copy: (.*)$/gm)].map(([, path]) => path);
      const copies = await Promise.all(paths.map(async (path) => parse(await readFile(path, 'utf8'))));
      expect(copies.map(({ metadata }) => metadata.uid)).to.have.members(
        snapshots.map(({ metadata }) => metadata.uid),
      );
      for (const copy of copies) expect(finalizersOf(copy)).to.include(STUCK);
      for (const path of paths) {
        expect(path).to.include(join(terminal.home, '.local/state'));
        expect((await stat(path)).mode & 0o777).to.equal(0o600);
      }
    });

    it('strips nothing on waiting, asks again, and keeps the hold on a stop', async () => {
      const { args, root, snapshots } = await tree([[STUCK]]);
      const terminal = await stalling(args, { env: { NO_COLOR: '1' } });
      await terminal.untilOutput(QUESTION);
      // A letter selects nothing, so that "s" for Stop can never strip.
      terminal.type(`s${KEYS.enter}`);
      await terminal.untilOutput(/Answer: Keep waiting[^]*Enter to answer/);
      await choose(terminal, 'Stop');

      const output = await expectExit(terminal, 4);
      expect(output).to.match(/To carry on:\n {2}kubectl safe-delete .*orders[^]*--release/);
      expect(output.match(/^ {2}Cause /gm), 'the diagnosis').to.have.length(1);
      expect(terminal.raw(), 'colour').not.to.match(/\[[\d;]*m/);
      expect(finalizersOf(await api.get(snapshots[0]))).to.deep.equal([STUCK]);
      expect(finalizersOf(await api.get(root))).to.deep.equal([HOLD]);
    });

    it('ends with 130 on Ctrl-C at the question', async () => {
      const { args, root } = await tree([[STUCK]]);
      const terminal = await stalling(args);
      await terminal.untilOutput(QUESTION);
      terminal.type(KEYS.ctrlC);
      expect(await expectExit(terminal, 130)).to.include('To carry on');
      expect(isHeld(await api.get(root))).to.equal(true);
    });

    it('ends with 143 on SIGTERM at the question', async () => {
      const terminal = await stalling((await tree([[STUCK]])).args);
      await terminal.untilOutput(QUESTION);
      terminal.kill('SIGTERM');
      expect(await expectExit(terminal, 143)).to.include('To carry on');
    });

    it('goes on elsewhere while it asks, and withdraws a question whose object has gone', async () => {
      const { args, root, all } = await tree([]);
      const branches = await api.createAll(['a', 'b'].map((name) => Database(name, { controller: root })));
      const leaves = await api.createAll(
        branches.map((controller, i) => Snapshot(`s${i}`, { controller, finalizers: [`${STUCK}-${i}`] })),
      );
      const terminal = await stalling(args);
      await terminal.untilOutput(QUESTION);
      const asked = Number(/Strip \S+-(\d)/.exec(terminal.output())[1]);
      const free = (i) => api.removeFinalizer(leaves[i], `${STUCK}-${i}`);

      await free(1 - asked);
      await api.untilGone(branches[1 - asked]);
      expect(terminal.output()).not.to.include('withdrawn');
      await free(asked);
      expect(await expectExit(terminal, 0))
        .to.include('withdrawn')
        .and.not.include('Stripped');
      expect(await api.remaining(all)).to.deep.equal([]);
    });

    it('lifts the hold for a controller that waits to be the last finalizer', async () => {
      const last = 'db.example.com/last';
      const { args, all, namespace } = await tree([[]], { finalizers: [last] });
      await cluster.finalizer(Database, last, (object) => finalizersOf(object).length === 1, { namespace });
      const terminal = await stalling(args);
      await choose(terminal, 'Lift');
      expect(await expectExit(terminal, 0)).not.to.include('Stripped');
      expect(await api.remaining(all)).to.deep.equal([]);
    });

    it('keeps the prompt off stdout, which stays a stream of events', async () => {
      const { args } = await tree([[STUCK]]);
      const terminal = await stalling(`${args} -o jsonl`, {
        command: ['/bin/sh', '-c', 'exec node "$0" "$@" > events', PROGRAM],
      });
      await choose(terminal, 'Strip');
      await expectExit(terminal, 0);
      const events = parseEvents(await readFile(join(terminal.home, 'events'), 'utf8'));
      expect(events.map(({ type }) => type)).to.include.members(['plan', 'stalled', 'stripped', 'result']);
    });
  });

  it('shows a task for each root, within a small terminal, while stdout is a file', async () => {
    const { namespace, snapshots } = await tree([[STUCK]]);
    await api.create(Database('quick', { namespace }));
    const odd = await api.create(ClusterRole(`a\x1b[2J${'z'.repeat(80)}`));
    const terminal = cluster.terminal(
      ['database/orders', 'database/quick', `clusterrole/${odd.metadata.name}`, '-n', namespace, '--yes'],
      { columns: 60, rows: 11, command: ['/bin/sh', '-c', 'exec node "$0" "$@" > result', PROGRAM] },
    );
    const frame = [
      /. Deleting: 1 of 4 gone, \d+s(\n {4}.*){2,4}/,
      / {2}. Database\/orders: 0 of 2 gone/,
      / {2}[✔√] Database\/quick: 1 of 1 gone/,
      /(?=.{58}\n) {2}. ClusterRole\/a\\u001b\[2Jz+…z+: 0 of 1 gone/,
      /. Verifying/,
    ];
    await terminal.untilOutput(new RegExp(frame.map(({ source }) => source).join('\n')));
    await api.removeFinalizer(snapshots[0], STUCK);
    await expectExit(terminal, 0);
    expect(terminal.raw()).not.to.include('\x1b[2J');
  });

  it('shows what it waits for, stops on Ctrl-C in mid-run, and asks before --release lifts the hold', async () => {
    const { args, root, snapshots } = await tree([[STUCK]]);
    const terminal = await confirmed(args);
    await terminal.untilOutput(/0 of 2 gone.*\n +\d+s +Snapshot\/s0 +finalizer db.example.com\/snapshot/);
    terminal.type(KEYS.ctrlC);
    expect(await expectExit(terminal, 130)).to.include('Interrupted');
    expect(isMarked(await api.get(snapshots[0]))).to.equal(true);
    expect(isHeld(await api.get(root))).to.equal(true);

    expect(await expectExit(await confirmed(`${args} --release`), 0)).to.include('Lifted 1 hold');
    expect(await api.exists(root)).to.equal(false);
  });
});
