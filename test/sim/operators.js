// Carries out what a scenario says of its objects' finalizers, re-creation and churn. scenario.js has the grammar.
import { finalizersOf, GROUP, referencesOf, TAG_FINALIZER } from './kinds.js';
import { LABELS } from './pack.js';

const BY = 'operator';
export const CHURN_MS = 40;

/** Gives the finalizers that have failed for good, each as `{ time, version, object, needed }`. */
export function startOperators(cluster, lagMs) {
  const { clock } = cluster;
  const failures = [];
  const jobs = new Map();

  function finalize(object, finalizer) {
    const key = `${object.uid} ${finalizer.name}`;
    if (!jobs.has(key)) jobs.set(key, {});
    const job = jobs.get(key);
    if (job.failed || finalizer.stuck) return;
    const fail = (needed) => {
      job.failed = true;
      failures.push({ time: clock.time, version: cluster.version, object, needed });
    };

    if (finalizer.needsAlive && !cluster.find(finalizer.needsAlive)) return fail(finalizer.needsAlive);
    if (finalizer.operator && !hasRunningPod(cluster, finalizer.operator)) {
      // The work starts again if the Pod is replaced, which it never is once its Deployment is on its way out.
      job.doneAt = undefined;
      const deployment = cluster.find(finalizer.operator);
      if (!deployment || deployment.marked) fail(finalizer.operator);
      return;
    }
    if (finalizer.erasesUnder) {
      const other = cluster.find(finalizer.erasesUnder);
      object.hasErased ??= other !== undefined && !other[finalizer.erasesUntil];
    }
    if (finalizer.makes && !job.made) {
      job.made = cluster.create(BY, finalizer.makes);
      if (!job.made) return fail(object.namespace);
    }
    if (finalizer.deletesChildren) {
      const children = [...cluster.live].filter(({ body }) =>
        referencesOf(body).some(({ uid, controller }) => uid === object.uid && controller),
      );
      for (const child of children) cluster.delete(BY, child);
      if (children.length > 0) return;
    }
    if (isWaiting(cluster, object, finalizer)) return;

    if (job.doneAt === undefined) {
      job.doneAt = clock.time + finalizer.ms;
      clock.at(job.doneAt, wake);
    }
    if (clock.time < job.doneAt) return;
    if (finalizer.blanks) cluster.updateMetadata(BY, object, { finalizers: [] });
    else cluster.removeFinalizer(BY, object, finalizer.name);
  }

  const wake = cluster.control(lagMs, () => {
    for (const object of cluster.objects) {
      const { finalizers, recreated } = object.template;
      if (recreated && object.gone) recreate(cluster, object);
      if (object.marked && finalizersOf(object.body).includes(TAG_FINALIZER))
        cluster.removeFinalizer(BY, object, TAG_FINALIZER);
      if (object.marked && object.template.labels?.[LABELS.deletes]) deleteLabelled(cluster, object);
      if (!finalizers || !object.marked || object.gone) continue;
      for (const finalizer of finalizers)
        if (finalizersOf(object.body).includes(finalizer.name)) finalize(object, finalizer);
    }
  });
  return failures;
}

function isWaiting(cluster, object, { waitsForMarked, waitsForGone, waitsToBeLast }) {
  if (waitsToBeLast) return finalizersOf(object.body).length > 1;
  if (waitsForGone) return cluster.find(waitsForGone) !== undefined;
  const awaited = waitsForMarked && cluster.find(waitsForMarked);
  return awaited && !awaited.marked;
}

function hasRunningPod(cluster, deployment) {
  return [...cluster.live].some(
    ({ kind, marked, body }) => kind === 'Pod' && !marked && body.metadata.labels?.app === deployment,
  );
}

/** It goes by a label, so detaching saves nothing from it. */
function deleteLabelled(cluster, subject) {
  for (const object of cluster.live) {
    if (object.marked || object.template.labels?.[LABELS.deletedWith] !== subject.name) continue;
    object.deletedWith = subject;
    cluster.delete('cleaner', object);
  }
}

function recreate(cluster, { template }) {
  const { by, until } = template.recreated;
  const source = cluster.find(by);
  if (until === 'never' || (source && !source[until])) cluster.create(BY, template);
}

/**
 * The server calls it before each patch of the object's finalizers, which is the worst moment for the list to change.
 * It meddles with the first patch that adds one and the first that removes one, so a second try gets through.
 */
export function meddle(cluster, object, op) {
  const { meddles } = object.template;
  if (!meddles || object.meddledWith?.includes(op)) return;
  object.meddledWith = [...(object.meddledWith ?? []), op];
  const names = finalizersOf(object.body);
  const others = names.filter((name) => name !== TAG_FINALIZER);
  const finalizers = { add: [TAG_FINALIZER, ...others], remove: others, reorder: names.toReversed() }[
    meddles
  ];
  if (finalizers.join() !== names.join()) cluster.updateMetadata(BY, object, { finalizers });
}

/**
 * Catches up on an object that changes every `CHURN_MS`. The server calls it before each request about the
 * object, so every pinned write meets a new version without the cost of all those in between.
 */
export function churn(cluster, object) {
  const { body, template, changes } = object;
  const beat = Math.floor(cluster.clock.time / CHURN_MS);
  if (!template.churns || object.gone || beat === Math.floor(changes.at(-1).time / CHURN_MS)) return;
  if (template.churns === 'status')
    cluster.update(BY, object, { ...body, status: { beat } }, { verb: 'churn' });
  else {
    const annotations = { ...body.metadata.annotations, [`${GROUP}/beat`]: String(beat) };
    cluster.updateMetadata(BY, object, { annotations }, { verb: 'churn' });
  }
}
