// Leases and Events. They have a store and a random stream of their own, so that the checks of the members' record see
// none of them, and a failed request for one excuses nothing.
import { createClient } from './client.js';
import { Cluster, EPOCH } from './cluster.js';
import { NAMESPACE_DELAY_MS } from './controllers.js';
import { ASIDE_TYPES } from './kinds.js';
import { randomOf } from './random.js';

/** The docs say how long a Lease lasts. */
export const TERM_MS = 15_000;

export function asideOf(cluster, seed) {
  const store = new Cluster(cluster.clock, { uidPrefix: 'aside' });
  cluster.listeners.add(({ verb, object: { kind, name } }) => {
    if (verb !== 'delete' || kind !== 'Namespace') return;
    cluster.clock.after(NAMESPACE_DELAY_MS, () => {
      for (const object of store.live)
        if (object.namespace === name) store.delete('namespace controller', object);
    });
  });
  return { cluster: store, random: randomOf(seed, 6) };
}

export const leasesOf = ({ aside }) => aside.cluster.objects.filter(({ kind }) => kind === 'Lease');

/** As if the last renewal were long ago, so that the next run has no lapse to wait for. */
export function ageLeases(world) {
  for (const lease of leasesOf(world).filter(({ body }) => body.spec.holderIdentity)) {
    const spec = { ...lease.body.spec, renewTime: new Date(EPOCH).toISOString() };
    world.aside.cluster.update('somebody', lease, { ...lease.body, spec });
  }
}

/**
 * A client for both stores. With the `run.rights` of `read`, its user may only list Leases, as with the least RBAC. With
 * `none`, they are where the user may not look.
 */
export function clientWithLeases(program, world, run) {
  const main = createClient(program, world, run);
  const admit = ({ kind }, namespace) => {
    if (run.rights !== 'all' && kind === 'Lease') return 403;
    const home = world.cluster.find(namespace);
    return home?.marked ? 403 : home || namespace === 'default' ? undefined : 404;
  };
  const aside = createClient(program, { ...world, ...world.aside, admit }, run, { reads: [], errors: [] });
  const forbidden = () => Promise.reject(new program.ApiError('Leases are forbidden', 403));
  const mayUse = (method, { labelSelector }) =>
    run.rights === 'all' ||
    ['create', 'follow', 'watchOnce'].includes(method) ||
    (method.startsWith('list') && (run.rights === 'read' || !labelSelector));
  const routed = [
    'get',
    'getWhole',
    'list',
    'listWhole',
    'listParts',
    'follow',
    'watchOnce',
    'create',
    'delete',
    'patch',
  ];
  const route =
    (method) =>
    (target, ...rest) => {
      if (!(target.type.kind in ASIDE_TYPES)) return main[method](target, ...rest);
      return mayUse(method, target) ? aside[method](target, ...rest) : forbidden();
    };
  const abortPending = () => [main, aside].forEach((client) => client.abortPending());
  return {
    ...main,
    ...Object.fromEntries(routed.map((method) => [method, route(method)])),
    abortPending,
    close: abortPending,
  };
}
