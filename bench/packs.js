import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { packDefinitions } from '../scripts/packs.js';
import { runProgram, scratchDirectory } from '../test/support/index.js';
import { difference, duration, middleRound } from './measure.js';

/** What a run does with the packs before its first plan of a workload: load them, and find each type's rules. */
const ENTRY = `
  import { createRuleSet } from './src/rules/rule-set.ts';
  const rules = createRuleSet(JSON.parse(BUILT_IN_PACKS));
  const types = ['Deployment.apps', 'ReplicaSet.apps', 'Pod', 'Service', 'Secret'].map((name) => {
    const [kind, group = ''] = name.split('.');
    return { kind, group, plural: kind.toLowerCase() + 's', namespaced: true, verbs: ['list'], categories: [] };
  });
  const blank = { name: 'web', namespace: 'shop', labels: {}, annotations: {}, owners: [], finalizers: [] };
  const members = new Map(types.map((type) => [type.kind, { ...blank, type, uid: type.kind }]));
  const matcher = rules.on({ types, list: () => [], find() {}, body() {}, dependentsOf: () => [] });
  const all = { members, roots: new Set(['Deployment']) };
  for (const object of members.values()) {
    matcher.membersOf(object);
    matcher.keeps(object, all);
    rules.isPassive(object);
  }
  matcher.effects(all);
  matcher.advice(all);
`;
const GENERAL = ['kubernetes', 'annotations'];
/** The goal is for these: the add-ons that people fail to uninstall. */
const ADD_ONS =
  `aws-controllers cert-manager cloudnative-pg config-connector external-secrets gateway-api karpenter
  keda knative kyverno longhorn rook strimzi volume-snapshots`.split(/\s+/);

/** Gives a function that loads these packs in a new process, and gives the time that it took there. */
async function loader(packs) {
  const outfile = join(scratchDirectory('packs'), 'load.mjs');
  await build({
    stdin: { contents: ENTRY, resolveDir: fileURLToPath(new URL('..', import.meta.url)) },
    define: { BUILT_IN_PACKS: JSON.stringify(JSON.stringify(packs)) },
    ...{ outfile, bundle: true, format: 'esm', platform: 'node' },
  });
  const timing = `const t = performance.now(); await import(process.argv[1]); console.log(performance.now() - t)`;
  const command = [process.execPath, '--input-type=module', '-e', timing];
  return async () => Number((await runProgram([outfile], { command, exit: 0 })).stdout);
}

export const packs = {
  async measure() {
    const all = JSON.parse(JSON.parse((await packDefinitions()).BUILT_IN_PACKS));
    const general = all.filter(({ name }) => GENERAL.includes(name));
    const others = all.filter(({ name }) => !ADD_ONS.includes(name));
    const [whole, without, least] = await middleRound(
      21,
      await Promise.all([all, others, general].map(loader)),
      difference,
    );
    return {
      work: `Load all ${all.length} built-in packs, and apply them to a workload`,
      measured: duration(whole),
      beside: `without the ${ADD_ONS.length} for add-ons: ${duration(without)}; only ${GENERAL.join(' and ')}: ${duration(least)}`,
      result: `${Math.round(whole - without)} ms for the add-ons`,
      goal: 'under 20 ms',
      met: whole - without < 20,
    };
  },
};
