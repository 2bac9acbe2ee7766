// Runs a scenario twice, for kubectl and for the program, compares the two, and undoes the program's teardown.
import { expect } from 'chai';
import { Application, ARGO_NAMESPACE } from '../../support/argo-cd.js';
import { concurrently, nameOf, scratchDirectory, waitFor } from '../../support/index.js';
import { DEADLINE } from '../../support/outcomes.js';
import { hasForbidden, Scene } from './scene.js';

/** scenarios.js has the grammar. `backup: false` leaves out the undo, and the pause that saving makes. */
export async function compare(cluster, order, id, scenario, { backup = true } = {}) {
  const effects = {};
  await concurrently({
    async kubectl() {
      const scene = new Scene(cluster, order, `${id}k`);
      effects.kubectl = await tearDown(scene, scenario, (words) =>
        cluster.kubectl(`delete ${words}`, { exit: 0 }),
      );
    },
    async program() {
      const scene = new Scene(cluster, order, `${id}p`);
      const directory = backup && scratchDirectory('backup');
      effects.program = await tearDown(scene, scenario, (words) => run(scene, scenario, words, directory));
      if (backup) await undo(scene, scenario, directory);
    },
  });
  expect(effects.program, 'what the program caused, beside kubectl').to.deep.equal(effects.kubectl);
}

const everything = ({ goes, stays = [], returns = [] }) => [
  ...new Set(['Namespace/ID', ...goes, ...stays, ...returns]),
];

async function tearDown(scene, scenario, remove) {
  const { id, api } = scene;
  if (!scenario.deploysNamespace) await scene.cluster.namespace(id);
  await api.createAll([await scenario.create(scene)].flat());
  await scene.settle(everything(scenario));
  await scenario.prepare?.(scene);
  await waitFor(() => scene.isQuiet());
  const since = scene.version();
  const doomed = [...scenario.goes, ...(scenario.returns ?? [])].map(scene.find);
  const words = scenario.words.replaceAll('ID', id);

  await Promise.all([
    remove(words.includes(' -n ') ? words : `${words} -n ${ARGO_NAMESPACE}`),
    scenario.meanwhile?.(scene),
  ]);

  await waitFor(() => doomed.every((object) => scene.order.at(object, 'gone')));
  await scene.settle(everything(scenario).filter((name) => !scenario.goes.includes(name)));
  await scene.catchUp();
  const effects = scene.effects(since);
  expect(effects.synced, 'what synced').to.deep.equal(scenario.synced ?? []);
  expect(effects.finishedHooks, 'the hooks that finished').to.deep.equal(scenario.hooks ?? []);
  const versions = (scenario.order ?? []).map((step) => scene.at(...step.split(' '), since));
  expect(versions, scenario.order?.join(', then ')).to.deep.equal(versions.toSorted((a, b) => a - b));
  return effects;
}

async function run(scene, scenario, words, directory) {
  const { cluster } = scene;
  const before = scene.objects();
  const flags = [DEADLINE, scenario.flags ?? '', directory ? `--backup ${directory}` : ''].join(' ');
  const { json, stderr } = await cluster.run(`${words} --yes -o json ${flags}`, { exit: 0 });

  const planned = new Map(json.objects.map(({ uid, action }) => [uid, action]));
  const namesWhere = (test) =>
    before.filter(({ metadata }) => test(planned.get(metadata.uid))).map((one) => scene.nameOf(one));
  const doomed = [...scenario.goes, ...(scenario.returns ?? [])];
  expect(
    namesWhere((action) => action === 'delete'),
    'what the plan deletes',
  ).to.have.members(doomed);
  const left = await cluster.api.remaining(before);
  const spared = before.filter(({ metadata }) => planned.get(metadata.uid) !== 'delete');
  expect(left, 'what is left as the run ends').to.deep.equal(spared.map(nameOf));
  expect(json.warnings, stderr).to.have.lengthOf(scenario.notes?.length ?? 0);
  for (const note of scenario.notes ?? []) expect(json.warnings.join('\n')).to.include(note);
  expect(stderr).to.not.include('has waited');

  const patched = cluster
    .requests()
    .filter(({ verb, requestURI }) => verb === 'patch' && !requestURI.includes('dryRun'))
    .map(({ objectRef }) => objectRef)
    .filter(
      ({ resource, name, namespace }) => resource !== 'leases' && `${namespace}/${name}`.includes(scene.id),
    )
    .map(({ resource, name }) => scene.nameOf({ kind: resource, metadata: { name } }));
  expect(scenario.patches ?? [], 'what may be patched').to.include.members(patched);
}

async function undo(scene, scenario, directory) {
  await scenario.beforeUndo?.(scene);
  await scene.cluster.run(`--restore ${directory} --yes ${DEADLINE}`, { exit: 0 });
  // An Application comes back with its status, which Argo CD trusts for some minutes.
  for (const application of await scene.api.list(Application))
    if (scenario.beforeUndo && application.metadata.name.includes(scene.id))
      await scene.refreshUntil(application, (now) => !hasForbidden(now));
  await scene.settle(everything(scenario).filter((name) => !scenario.notRestored?.includes(name)));
  for (const { metadata } of scene.objects())
    expect(JSON.stringify([metadata.finalizers, metadata.labels]), metadata.name).to.not.include(
      'safe-delete',
    );
}
