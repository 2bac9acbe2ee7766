// `--history`, on a machine that has done much.
import { randomUUID } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { runProgram, scratchDirectory } from '../test/support/index.js';
import { began, ended, ORDERS, writeJournal } from '../test/support/state.js';
import { CACHED, difference, duration, middleRound, timed } from './measure.js';

const GOAL_MS = 500;

const idOf = (index) => index.toString(16).padStart(12, '0');

/** Each has a copy that has not expired, and two runs. One in a hundred has 10,000 members. */
function fill(home, teardowns) {
  const savedAt = new Date().toISOString();
  const copies = join(home, '.local/state/kubectl-safe-delete/@copies/00000000');
  for (let index = 0; index < teardowns; index++) {
    const backup = join(copies, `${savedAt.replace(/[-:]|\.\d+/g, '')}-${index}`);
    mkdirSync(backup, { recursive: true });
    writeFileSync(join(backup, 'backup.info'), JSON.stringify({ savedAt }));
    writeFileSync(join(backup, 'originals.jsonl'), '');
    const members = Array.from({ length: index % 100 === 0 ? 10_000 : 20 }, (_, n) => ({
      ...ORDERS,
      name: `db-${n}`,
      uid: randomUUID(),
    }));
    const hazards = [{ type: 'data-loss', message: 'PersistentVolumeClaim/data: its volume is deleted too' }];
    const run = { backup, reason: `OPS-${index}`, objectCount: members.length, hazards, hazardCount: 1 };
    writeJournal(
      home,
      idOf(index),
      [began(run), ended({ ending: 'SIGINT', exitCode: 130 }), began({ ...run, number: 2 }), ended()],
      [{ members }, { deleted: members.map(({ uid }) => uid), lifted: members.map(({ uid }) => uid) }],
    );
  }
}

async function among(teardowns) {
  const home = scratchDirectory('home');
  fill(home, teardowns);
  const running = (args, options) => () =>
    timed(() => runProgram(args, { exit: 0, env: CACHED, ...options }));
  const [list, none, json, one] = await middleRound(
    9,
    [
      running('--history', { home }),
      running('--history'),
      running('--history -o json', { home }),
      running(`--history ${idOf(0)}`, { home }),
    ],
    difference,
  );
  return {
    work: `\`--history\` among ${teardowns.toLocaleString('en')} teardowns, each with a copy`,
    measured: `${duration(list)}. As JSON: ${duration(json)}. One of 10,000 members in full: ${duration(one)}`,
    beside: `Among none: ${duration(none)}`,
    result: `${Math.round(list - none)} ms more`,
    goal: `under ${GOAL_MS} ms`,
    met: Math.max(list, json, one) < GOAL_MS,
  };
}

export const history = { measure: async () => [await among(10), await among(1000)] };
