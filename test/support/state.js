// A state directory for tests that call the stores in their own process, and entries to put in a journal.
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchDirectory } from './scratch.js';

export function useStateDirectory() {
  const usual = process.env.XDG_STATE_HOME;
  beforeEach(() => (process.env.XDG_STATE_HOME = scratchDirectory('state')));
  after(() =>
    usual === undefined ? delete process.env.XDG_STATE_HOME : (process.env.XDG_STATE_HOME = usual),
  );
}

export const PROD = { context: 'prod', server: 'https://prod.invalid', clusterUid: 'uid-of-prod' };
export const ORDERS = {
  apiVersion: 'db.example.com/v1',
  kind: 'Database',
  namespace: 'shop',
  name: 'orders',
};

export const began = (fields) => ({
  type: 'began',
  at: new Date().toISOString(),
  operation: 'teardown',
  user: 'admin',
  cluster: PROD,
  consent: 'yes',
  title: 'Database/orders',
  roots: [ORDERS],
  rootCount: 1,
  objectCount: 3,
  hazards: [],
  hazardCount: 0,
  number: 1,
  ...fields,
});

export const ended = (fields) => ({
  type: 'ended',
  at: new Date().toISOString(),
  ending: 'verified',
  exitCode: 0,
  doneCount: 3,
  ...fields,
});

/** Writes a journal into the home of a run of the program, in the format that docs/history.md gives. */
export function writeJournal(home, id, entries, names = []) {
  const directory = join(home, '.local/state/kubectl-safe-delete/@history');
  const text = (lines) => lines.map((line) => `${JSON.stringify({ journal: 1, ...line })}\n`).join('');
  mkdirSync(directory, { recursive: true });
  writeFileSync(join(directory, `${id}.jsonl`), text(entries));
  writeFileSync(join(directory, `${id}.names.jsonl`), text(names));
}
