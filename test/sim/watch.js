import { setMaxListeners } from 'node:events';

const RELIST_MS = 3000;

export function isInScope(object, { type, namespace }) {
  return object.kind === type.kind && (!namespace || !type.namespaced || object.namespace === namespace);
}

/** A watch that lags, breaks and expires, with the relisting that the real client does about it. */
export function follow({ world, run, list, toObject, scope, follower, signal }, from) {
  const { cluster, clock, faults, scenario, random } = world;
  const { latencyMs, watchLagMs } = scenario.timing;
  let seen = from ? Number(from) : undefined;
  /** Stands for the open connection. Events that were under way on an earlier one are lost. */
  let connection;
  let lastArrival = 0;

  function deliver({ object, version, after }) {
    if (!connection || !isInScope(object, scope)) return;
    const sentOn = connection;
    lastArrival = Math.max(lastArrival, clock.time + latencyMs / 2 + random.next() * watchLagMs);
    run.at(lastArrival, () => {
      if (connection !== sentOn) return;
      seen = version;
      const metadata = toObject({ kind: object.kind, body: after });
      follower.whole?.({ object: metadata, body: after });
      follower[object.gone?.version === version ? 'deleted' : 'changed'](metadata);
    });
  }

  function connect() {
    if (signal.aborted) return;
    if (seen === undefined || faults.failing('read', scope.type.kind)) return void relist();
    const opening = (connection = {});
    run.after(latencyMs / 2, () => connection === opening && follower.opened?.());
    for (const change of cluster.changes.slice(seen)) deliver(change);
  }

  async function relist() {
    let listing;
    try {
      listing = await list(scope);
    } catch (error) {
      if (!signal.aborted && error.status) follower.blind(error);
    }
    if (signal.aborted) return;
    if (listing) follower.relisted(listing);
    seen = Number(listing?.resourceVersion) || undefined;
    run.after(seen ? latencyMs / 2 : RELIST_MS, connect);
  }

  function breakOff({ ms, expired }) {
    if (!connection) return;
    connection = undefined;
    run.after(0, () => follower.closed?.());
    if (expired) seen = undefined;
    run.after(ms, connect);
  }

  function close() {
    connection = undefined;
    cluster.listeners.delete(deliver);
    faults.watches.delete(breakOff);
  }

  cluster.listeners.add(deliver);
  faults.watches.add(breakOff);
  // One signal ends all of a run's watches.
  setMaxListeners(0, signal);
  signal.addEventListener('abort', close);
  run.after(latencyMs / 2, connect);
}

/** One watch that lags like any other, and ends when it breaks. */
export function watchOnce({ world, run, toObject, scope, watcher, signal }, from) {
  const { cluster, clock, faults, scenario, random } = world;
  const { latencyMs, watchLagMs } = scenario.timing;
  let seen = from;
  let lastArrival = 0;
  let isOpen = true;

  return new Promise((resolve) => {
    function deliver({ object, version, after }) {
      if (!isInScope(object, scope)) return;
      lastArrival = Math.max(lastArrival, clock.time + latencyMs / 2 + random.next() * watchLagMs);
      run.at(lastArrival, () => {
        if (!isOpen) return;
        seen = String(version);
        watcher[object.gone?.version === version ? 'deleted' : 'changed'](
          toObject({ kind: object.kind, body: after }),
        );
      });
    }

    function end({ expired }) {
      isOpen = false;
      cluster.listeners.delete(deliver);
      faults.watches.delete(end);
      resolve({ how: expired ? 'expired' : 'failed', resourceVersion: seen });
    }

    signal.addEventListener('abort', end);
    run.after(latencyMs / 2, () => {
      if (signal.aborted || faults.failing('read', scope.type.kind)) return end({});
      cluster.listeners.add(deliver);
      faults.watches.add(end);
      run.after(latencyMs / 2, () => isOpen && watcher.opened());
      for (const change of cluster.changes.slice(Number(from))) deliver(change);
    });
  });
}
