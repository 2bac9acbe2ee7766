// Scenarios written by hand, for the simulator's own tests.
import { FINALIZERS } from './pack.js';
import { scenarioOf } from './scenario.js';

export const object = (kind, name, fields) => ({ kind, name, namespace: 'home', ...fields });
export const under = (name, fields) => ({ owners: [{ name, controller: true }], ...fields });
export const finalizer = (traits) => ({ finalizers: [{ name: FINALIZERS.plain, ms: 1000, ...traits }] });

export function deployment(name, fields) {
  const spec = { replicas: 1, template: { metadata: { labels: { app: name } } } };
  return object('Deployment', name, { content: { spec }, ...fields });
}

/** A quiet cluster with these objects, and the command that deletes the App `app`. */
export function example(objects, { words = ['apps/app'], flags, timing, ...rest } = {}) {
  const { timeout, 'stall-after': stallAfter, 'strip-after': stripAfter } = scenarioOf(1).command.flags;
  const waits = { timeout, 'stall-after': stallAfter, 'strip-after': stripAfter };
  const lags = { latencyMs: 2, watchLagMs: 1, collectorLagMs: 5, controllerLagMs: 5, podStopMs: 100 };
  return {
    seed: 1,
    objects: [{ kind: 'Namespace', name: 'home', bystander: true }, ...objects],
    roots: words.map((word) => word.split('/')[1]),
    command: { words, flags: { yes: true, ...waits, ...flags } },
    timing: { ...lags, lostReplies: 0, staleCacheMs: 0, ...timing },
    admission: {},
    troubles: [],
    stops: [],
    features: [],
    ...rest,
  };
}
