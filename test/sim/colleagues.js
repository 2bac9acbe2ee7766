// Other people's runs of the same teardown: with other rights, without its keeps, spelled otherwise, or at the same time.
import { isHeld, KEEP, TYPES } from './kinds.js';
import { ageLeases } from './leases.js';
import { randomOf } from './random.js';
import { LONGEST_RUN_MS, startCommand } from './run-command.js';

const RIGHTS = ['all', 'all', 'all', 'all', 'read', 'none'];
const MOST_RUNS = 12;

/**
 * A scenario's `colleagues`:
 *   rights         each run's rights on Leases: `all`, `read` or `none`
 *   forgetKeeps    a run that carries on lacks --keep and --keep-data
 *   waitForLapse   the Lease of a killed run is not aged
 */
export function colleaguesOf(seed) {
  const { chance, pick } = randomOf(seed, 7);
  const usual = pick(RIGHTS);
  return {
    rights: Array.from({ length: MOST_RUNS }, () => (chance(0.7) ? usual : pick(RIGHTS))),
    forgetKeeps: chance(0.7),
    waitForLapse: chance(0.5),
  };
}

/** Lets the time between two runs pass. */
export async function pauseBetweenRuns(world, ms) {
  await world.clock.pass(ms);
  if (!world.scenario.colleagues?.waitForLapse) ageLeases(world);
}

/**
 * The keeps bind once a run of all the roots has deleted something, or has left a hold. Until then, whoever comes next
 * repeats them.
 */
export function colleaguesCommand({ scenario, cluster }, command) {
  const hasBegun = cluster.changes.some(
    ({ request, verb, object, after }) =>
      request?.run.command.words === scenario.command.words &&
      (verb === 'delete' || (isHeld(after) && isHeld(object.body))),
  );
  if (!scenario.colleagues?.forgetKeeps || !hasBegun) return command;
  return { ...command, flags: { ...command.flags, keep: undefined, 'keep-data': undefined } };
}

export const SPELLINGS = ['same', 'names', 'one root', 'child'];

/**
 * The scenario's command with other words for its roots, or for a part of them. `index` chooses among the roots or the
 * children that are left. Where the spelling has nothing to name, the words stay.
 */
export function respelled({ scenario, cluster }, spelling, index = 0) {
  const { command, roots } = scenario;
  const live = [...cluster.live].filter(({ template }) => !template.bystander);
  const tops = live.filter(({ name }) => roots.includes(name));
  const isChild = ({ name, template, namespace, kind }) =>
    !roots.includes(name) &&
    !template.recreated &&
    scenario.objects.includes(template) &&
    (template.owners?.length === 1
      ? roots.includes(template.owners[0].name)
      : !template.owners && (roots.includes(namespace) || kind === 'Widget'));
  const children = live.filter(isChild).filter((object) => !isKept(object, command));
  const one = (objects) => (objects.length > 0 ? [objects[index % objects.length]] : []);
  const named = { same: [], names: tops, 'one root': one(tops), child: one(children) }[spelling];
  if (named.length === 0) return command;
  return {
    words: named.map(({ kind, name }) => `${TYPES[kind].plural}/${name}`),
    flags: { ...command.flags, selector: undefined, 'ignore-not-found': true },
    namespace: named.find(({ namespace }) => namespace)?.namespace,
  };
}

/** To name an object that an annotation or a rule keeps is to ask for it to go. */
function isKept({ kind, name, body }, { flags }) {
  return Boolean(
    body.metadata.annotations?.[KEEP] ??
    body.spec.retain ??
    flags.keep?.includes(`${TYPES[kind].plural}/${name}`),
  );
}

/** Starts a run for each of these settings of `runCommand`, each `afterMs` from now, and gives them once all have ended. A run's own `world` stands for another machine. */
export async function runOverlapping(program, world, settings) {
  const { clock } = world;
  const runs = [];
  for (const [index, { afterMs = 0, world: there = world, ...rest }] of settings.entries()) {
    clock.after(afterMs, () => {
      clock.awaitPromises();
      runs[index] = startCommand(program, there, rest);
    });
  }
  const haveEnded = () => settings.every((_, index) => runs[index]?.ended);
  await clock.run(LONGEST_RUN_MS * settings.length, haveEnded);
  for (const run of runs) if (!run.ended) run.crash(new Error('the run never ends'));
  return runs;
}
