// The simulator's property of an undo, with the built program on a real control plane.
import { join } from 'node:path';
import { apiVersionOf, TYPES } from '../sim/kinds.js';
import { runScenario } from '../sim/run-seed.js';
import { scenarioOf } from '../sim/scenario.js';
import { describeAll, differences } from '../sim/undo.js';
import { scratchDirectory } from '../support/index.js';
import { onRealCluster, untilQuiet } from './run-for-real.js';

/** The first `count` scenarios, without their troubles, whose teardown finishes in the simulator. */
export async function chooseUndoScenarios(program, count, firstSeed = 1) {
  const chosen = [];
  for (let seed = firstSeed; chosen.length < count; seed++) {
    const { objects, command, ...rest } = scenarioOf(seed);
    const scenario = {
      ...rest,
      objects: objects.map((object) => ({ ...object, terminating: false })),
      command: { ...command, flags: { ...command.flags, yes: true, 'dry-run': undefined } },
      user: undefined,
      troubles: [],
      stops: [],
    };
    const { runs } = (await runScenario(program, scenario)).record;
    if (runs.length === 1 && runs[0].ended.code === 0) chosen.push({ scenario, ending: { code: 0 } });
  }
  return chosen;
}

/** Gives a line for each difference between before the teardown and after the restore, and what the runs printed. */
export function compareUndo({ scenario }) {
  const backup = join(scratchDirectory('backup'), 'saved');
  const command = { ...scenario.command, flags: { ...scenario.command.flags, backup } };
  return onRealCluster({ ...scenario, command }, async ({ cluster, mirror, run }) => {
    const before = await describeCluster(cluster, scenario);
    const teardown = await run({ handOverAfterMs: scenario.handOverAfterMs });
    await untilQuiet(mirror);
    const between = await describeCluster(cluster, scenario);
    const restore = await cluster.run(`--restore ${backup} --yes --timeout 90s`);
    await untilQuiet(mirror);
    return {
      differences: [
        ...(teardown.code === 0 && restore.code === 0
          ? []
          : [`the runs ended with ${teardown.code} and ${restore.code}`]),
        ...(differences(before, between).length > 0 ? [] : ['the teardown changed nothing']),
        ...differences(before, await describeCluster(cluster, scenario)),
      ],
      output: teardown.output + restore.output,
    };
  });
}

/** All that is in the scenario's namespaces, and what it has outside of them. */
async function describeCluster({ api }, { objects }) {
  const names = new Set(objects.map(({ name }) => name));
  const bodies = [];
  const hasWidgets = (await api.request('GET', '/apis/sim.example.com/v1')).resources.some(
    ({ kind }) => kind === 'Widget',
  );
  for (const type of Object.values(TYPES)) {
    if (type.kind.includes('Admission') || (type.kind === 'Widget' && !hasWidgets)) continue;
    const listed = await api.list({ apiVersion: apiVersionOf(type), kind: type.kind });
    bodies.push(...listed.filter(({ metadata }) => names.has(metadata.namespace ?? metadata.name)));
  }
  return describeAll(bodies);
}
