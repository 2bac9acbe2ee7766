// What several tests ask of a run, and of the cluster after it.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'chai';
import { nameOf } from './api.js';
import { scratchDirectory } from './scratch.js';

/** Ends a run that would otherwise outlast its test, so that the failure shows its output. */
export const DEADLINE = '--timeout 90s';

/** The events of one type that a run with `-o jsonl` has printed so far. */
export function eventsOf({ stdout }, type) {
  const lines = stdout.split('\n').slice(0, -1);
  return lines.map((line) => JSON.parse(line)).filter((event) => event.type === type);
}

export const resultOf = (run) => eventsOf(run, 'result')[0].document;

/** The object lives, and has nothing left that the garbage collector or a later delete would trip over. */
export async function expectSpared(api, object) {
  const metadata = (await api.get(object))?.metadata;
  expect(metadata?.uid, `the UID of ${nameOf(object)}`).to.equal(object.metadata.uid);
  expect(metadata, nameOf(object)).to.not.have.any.keys('ownerReferences', 'deletionTimestamp', 'finalizers');
}

export async function expectUnmarked(api, ...objects) {
  for (const object of objects) {
    const metadata = (await api.get(object))?.metadata;
    expect(metadata, nameOf(object)).to.be.an('object').that.does.not.have.property('deletionTimestamp');
  }
}

/** Writes a pack with this one rule, and gives the flag that loads it. */
export function ruleFlag(...rules) {
  return packFlag({ rules });
}

export function packFlag(content) {
  const file = join(scratchDirectory('pack'), 'pack.json');
  const pack = { apiVersion: 'safe-delete.dev/v1', kind: 'RulePack', name: 'test', ...content };
  writeFileSync(file, JSON.stringify(pack));
  return `--rules ${file}`;
}
