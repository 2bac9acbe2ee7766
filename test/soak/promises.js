// Holds what was recorded against the program's promises. Each check yields a line for each breach.
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { finalizersOf, isHeld, isMarked } from '../support/index.js';
import { dependentsOf, descendantsOf, managedBy } from './scenario.js';

export const PATIENCE_MS = 3000;

/** `outcome` has `plan` (of a dry run), `dryRunWrites`, `runs`, `live` (read after the last run) and `home`. */
export function breachesOf(scenario, world, outcome) {
  const at = (node, step) => world.order.at(world.objects.get(node.name), step) ?? Infinity;
  const context = { scenario, world, at, ...outcome, members: scenario.nodes.filter((node) => node.member) };
  return Object.entries(CHECKS).flatMap(([promise, check]) =>
    [...check(context)].map((line) => `${promise}: ${line}`),
  );
}

const CHECKS = {
  *'Leaf-first'(context) {
    const { scenario, members, at } = context;
    for (const owner of members) {
      for (const dependent of dependentsOf(scenario, owner).filter((node) => node.member)) {
        if (at(dependent, 'gone') <= at(owner, 'gone') || isExcused(context, owner, dependent)) continue;
        yield `${owner.name} was gone before its dependent ${dependent.name}`;
      }
    }
  },

  *'Never worse'({ scenario, world, members, at, runs }) {
    if (runs.at(-1).code !== 0) yield `the run that was left to finish ended with ${runs.at(-1).code}`;
    for (const owner of members.filter(({ habit }) => habit === 'needs-children')) {
      for (const child of managedBy(scenario, owner)) {
        if (at(child, 'marked') < at(owner, 'cleared'))
          yield `${child.name} was marked while ${owner.name} needed it`;
      }
    }
    const replicas = members.filter(({ replica }) => replica).length;
    const comebacks = world.order.that('created').filter(({ kind }) => kind === 'Child').length;
    if (comebacks > 6 * replicas * runs.length) yield `a controller was fought: ${comebacks} re-creations`;
  },

  *'Only what was shown'({ scenario, world, members, at, plan, live }) {
    const shown = plan.objects.filter(({ action }) => action === 'delete').map(({ name }) => name);
    const expected = members.map(({ name }) => name);
    if (String(shown.toSorted()) !== String(expected.toSorted()))
      yield `the plan has ${shown}, not ${expected}`;
    const uids = new Set(live.map(({ metadata }) => metadata.uid));
    const names = new Set(expected);
    for (const node of scenario.nodes.filter(({ member }) => !member)) {
      const object = world.objects.get(node.name);
      if (at(node, 'marked') < Infinity) yield `${node.name} should stay, and was marked`;
      const latest = live.find(({ metadata }) => metadata.uid === object.metadata.uid);
      const owners = latest?.metadata.ownerReferences ?? [];
      if (owners.length > 0 && !owners.some(({ uid }) => uids.has(uid)))
        yield `${node.name} is left to the collector`;
      const reached = node.owners.some(({ name }) => names.has(name));
      if (!reached && world.order.writesTo(object) > 0) yield `${node.name} was written to`;
    }
  },

  *'Look first'({ dryRunWrites }) {
    for (const { verb, name } of dryRunWrites) yield `the dry run sent a ${verb} for ${name}`;
  },

  *'Honest exit'({ world, members, runs }) {
    for (const { code, remaining } of runs.filter((run) => run.code === 0)) {
      for (const { name } of members) {
        if (remaining.has(world.objects.get(name).metadata.uid))
          yield `exit ${code}, although ${name} remains`;
      }
    }
    for (const { code, signal, sent } of runs.slice(0, -1)) {
      const expected = { SIGKILL: null, SIGINT: 130, SIGTERM: 143 }[sent];
      if (code !== expected && code !== 0)
        yield `${sent ?? 'no signal'} was sent, and the exit was ${code ?? signal}`;
    }
  },

  *'Consent to strip'({ world, members, at, home }) {
    const copies = readdirSync(home, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .map((entry) => readFileSync(join(entry.parentPath, entry.name), 'utf8'));
    for (const node of members.filter((member) => member.habit && at(member, 'cleared') < Infinity)) {
      if (node.habit !== 'stuck') {
        if (!world.cleanedUp.has(node.name)) yield `${node.name} lost a finalizer that was not named`;
      } else if (
        !copies.some((copy) =>
          new RegExp(`^  uid: "?${world.objects.get(node.name).metadata.uid}`, 'm').test(copy),
        )
      ) {
        yield `${node.name} was stripped, and no copy was saved`;
      }
    }
  },

  *Resumable({ live, runs }) {
    if (runs.at(-1).code !== 0) return;
    for (const object of live.filter(isHeld))
      yield `${object.metadata.name} still has ${finalizersOf(object)}`;
  },
};

/** The documented departures from leaf-first. */
function isExcused({ scenario, world, members, at }, owner, dependent) {
  if (owner.twin === dependent.name) return true;

  // A controller may wait for this owner, while the dependent waits for another owner of its own.
  const deleters = members.filter(({ habit }) => habit === 'deletes-children');
  const awaited = deleters.some(
    (deleter) =>
      descendantsOf(scenario, deleter).includes(owner) && at(owner, 'gone') < at(deleter, 'cleared'),
  );
  if (awaited && (dependent.owners.length > 1 || dependent.twin) && dependent.habit !== 'needs-owners')
    return true;

  // A held owner that stalls may be waiting to be last, and loses its hold if no finalizer below can need it.
  const { uid } = world.objects.get(owner.name).metadata;
  const history = world.order.changes.filter(({ object }) => object.metadata.uid === uid && isMarked(object));
  const lift = history.find(({ object }) => !isHeld(object));
  if (!lift || lift.version >= at(owner, 'cleared') || lift.time - history[0].time < PATIENCE_MS / 2)
    return false;
  return !descendantsOf(scenario, owner).some(
    (node) => node.member && node.habit && at(node, 'cleared') > lift.version,
  );
}
