// Makes a scenario real: its objects in a namespace, and operators that have its habits.
import { Child, CLEAN_UP, Parent } from '../support/family.js';
import {
  ConfigMap,
  ensure,
  finalizersOf,
  isMarked,
  ownerReference,
  Secret,
  sleep,
} from '../support/index.js';
import { startOperator } from '../support/operator.js';
import { startRecorder } from '../support/recorder.js';
import { managedBy } from './scenario.js';

export const STUCK = 'family.example.com/stuck';

const TYPES = { Parent, Child, ConfigMap, Secret };

export async function buildWorld(cluster, scenario) {
  const { api } = cluster;
  const namespace = await cluster.namespace();
  const nodes = new Map(scenario.nodes.map((node) => [node.name, node]));
  /** By name, as they were before any run. */
  const objects = new Map();
  /** The names of the objects whose operator finished its clean-up. */
  const cleanedUp = new Set();

  const manifestOf = ({ kind, name, owners, habit, keep }) =>
    TYPES[kind](name, {
      namespace,
      controller: objects.get(owners.find(({ managed }) => managed)?.name),
      owners: owners.filter(({ managed }) => !managed).map((owner) => objects.get(owner.name)),
      finalizers: habit && [habit === 'stuck' ? STUCK : CLEAN_UP],
      annotations: keep === 'annotation' ? { 'safe-delete.dev/keep': 'true' } : undefined,
    });

  for (const node of scenario.nodes) objects.set(node.name, await api.create(manifestOf(node)));
  for (const { name, twin } of scenario.nodes.filter((node) => node.twin)) {
    const addTwin = ({ metadata }) =>
      (metadata.ownerReferences ??= []).push(ownerReference(objects.get(twin)));
    objects.set(name, await api.update(objects.get(name), addTwin));
  }

  async function reconcile(object) {
    const node = nodes.get(object.metadata.name);
    if (!node) return true;
    if (node.recreates) {
      const replica = manifestOf(nodes.get(`${node.name}-replica`));
      const latest = !(await api.exists(replica)) && (await api.get(object));
      if (latest && (node.recreates === 'until-gone' || !isMarked(latest))) await ensure(api, replica);
    }
    if (!isMarked(object) || !finalizersOf(object).includes(CLEAN_UP)) return true;
    if (node.habit === 'deletes-children') {
      const children = managedBy(scenario, node).map(({ name }) => objects.get(name));
      const live = (await Promise.all(children.map(api.get))).filter(Boolean);
      await Promise.all(live.filter((child) => !isMarked(child)).map((child) => api.delete(child)));
      if (live.length > 0) return false;
    } else await sleep(node.habit === 'slow' ? 400 : 50);
    cleanedUp.add(node.name);
    await api.removeFinalizer(object, CLEAN_UP);
    return true;
  }

  const types = Object.values(TYPES);
  const order = await startRecorder(api, types, { namespace });
  const watches = scenario.nodes.some(({ recreates }) => recreates) ? [Child] : [];
  const operators = await Promise.all(
    types.map((type) => startOperator(api, type, reconcile, { namespace, watches })),
  );

  return {
    namespace,
    objects,
    cleanedUp,
    order,
    live: async () => (await Promise.all(types.map((type) => api.list(type, { namespace })))).flat(),
    stop: () => Promise.all([order, ...operators].map((thing) => thing.stop())),
  };
}
