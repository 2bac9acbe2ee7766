// The KubeClient of one run. Each request takes time both ways, and is retried by the real client's policy.
import { isDeepStrictEqual } from 'node:util';
import { EPOCH } from './cluster.js';
import { applyPatch } from './json-patch.js';
import { ACCOUNT_TYPES, apiVersionOf, ASIDE_TYPES, HOLD, TYPES } from './kinds.js';
import { churn, meddle } from './operators.js';
import { hookTemplate } from './releases.js';
import { follow, isInScope, watchOnce } from './watch.js';

const TROUBLES = {
  0: 'disconnected',
  403: 'final',
  404: 'final',
  422: 'final',
  429: 'throttled',
  500: 'failing',
  503: 'failing',
};
const DENIED = "ValidatingAdmissionPolicy 'guard' with binding 'guard' denied request";

/** Notes in `log.reads` each read that reached the server, and in `log.errors` each request that failed. */
export function createClient(program, world, run, log = run) {
  const { cluster, clock, faults, scenario, random } = world;
  const { latencyMs, lostReplies } = scenario.timing;
  const pending = new Set();
  const oneWay = () => latencyMs * (0.25 + random.next() / 2);

  /** `serve` gives `{ value }` or `{ status, message }`. A request that is under way arrives even if the run has ended. */
  function send(access, kind, serve, { beforeRetry, read, isTrial } = {}) {
    return new Promise((resolve, reject) => {
      if (run.ended) return;
      pending.add(reject);
      const settle = (how, value) => pending.delete(reject) && how(value);
      const attempt = (retries) => {
        const sentAt = clock.time;
        clock.after(oneWay(), () => {
          const trouble = faults.failing(access, kind);
          if (read) log.reads.push({ ...read, kind, time: clock.time, served: !trouble });
          let reply = trouble ? { status: trouble.status ?? 0 } : serve({ run, sentAt });
          if (access === 'write' && random.chance(lostReplies)) reply = { status: 0 };
          run.after(oneWay(), () => {
            if (reply.status === undefined)
              return settle((value) => (reply.onArrival?.(), resolve(value)), reply.value);
            if (!pending.has(reject)) return;
            const { status, message = `the request for ${kind ?? 'the server'} failed with ${status}` } =
              reply;
            const error = new program.ApiError(message, status);
            const final = !program.mayRetry(TROUBLES[status], retries);
            log.errors.push({ time: clock.time, access, kind, status, trouble, final, isTrial });
            if (final) return settle(reject, error);
            run.after(program.backoffMs(retries, 0, random.next()), () => {
              if (!pending.has(reject)) return;
              try {
                beforeRetry?.(error);
              } catch (thrown) {
                return settle(reject, thrown);
              }
              attempt(retries + 1);
            });
          });
        });
      };
      attempt(0);
    });
  }

  const allTypes = { ...TYPES, ...ASIDE_TYPES, ...world.moreTypes };
  const toObject = ({ kind, body }) => program.toObject(allTypes[kind], body);
  const toWhole = (object) => ({ object: toObject(object), body: object.body });

  function lookUp({ type, namespace, name }) {
    const object = cluster.find(name, namespace);
    if (object?.kind !== type.kind) return undefined;
    churn(cluster, object);
    return object;
  }

  function readOne(ref, convert) {
    const serve = () => {
      const object = lookUp(ref);
      return { value: object && convert(object) };
    };
    return send('read', ref.type.kind, serve, { read: { name: ref.name } });
  }

  function readAll(query, convert) {
    const serve = () => {
      const objects = [];
      for (const object of cluster.live) {
        if (!isInScope(object, query) || !isSelected(object, query)) continue;
        churn(cluster, object);
        objects.push(convert(object));
      }
      return {
        value: { objects, resourceVersion: cluster.serves(query.type.kind) ? String(cluster.version) : '' },
      };
    };
    return send('read', query.type.kind, serve, { read: { namespace: query.namespace } });
  }

  /** `change` gives a refusal, or nothing once it has made the write. */
  function write(target, options, change) {
    const serve = (request) => {
      const object = lookUp(target);
      if (!object) return { value: 'gone' };
      if (object.uid !== target.uid) return { value: 'conflict' };
      return change(object, request) ?? { value: toObject(object) };
    };
    return send('write', target.type.kind, serve, options);
  }

  function createAside({ type, namespace }, given, options, request) {
    const status = world.admit?.(type, namespace);
    if (status) return { status };
    const body = { ...given, metadata: { ...given.metadata, namespace } };
    const { kind, metadata } = body;
    if (cluster.find(metadata.name, namespace)) return { value: 'taken' };
    if (options?.dryRun) return { value: toObject({ kind, body }) };
    const object = cluster.create('tool', { kind, ...metadata }, { body, request });
    return object
      ? { value: toObject(object) }
      : { status: 403, message: 'its namespace is being terminated' };
  }

  const isStale = (target, object) => target.resourceVersion !== object.body.metadata.resourceVersion;
  const answer = (value) => send('read', undefined, () => ({ value: value() }));

  const client = {
    cluster: { context: 'sim', server: 'https://sim.invalid', namespace: 'home' },
    now: () => EPOCH + Math.floor(clock.time / 1000) * 1000,
    multiplexes: () => true,
    connected: async () => {},
    discover: () =>
      answer(() => {
        const types = Object.values(allTypes).filter(({ kind }) => cluster.serves(kind));
        return {
          types,
          failed: [],
          served: new Set(types.map((type) => `${apiVersionOf(type)}/${type.kind}`)),
        };
      }),
    storedType: async (type) => type,
    may: () => answer(() => true),
    whoAmI: () => answer(() => ({ name: 'admin', groups: ['system:masters'] })).catch(() => undefined),
    get: (ref) => readOne(ref, toObject),
    getWhole: (ref) => readOne(ref, toWhole),
    list: (query) => readAll(query, toObject),
    listWhole: async (query) => (await readAll(query, toWhole)).objects,
    listParts: async (query, take) => (await client.listWhole(query)).map(take),
    follow: (scope, version, follower, signal) =>
      follow({ world, run, list: client.list, toObject, scope, follower, signal }, version),
    watchConcurrency: () => program.DEFAULT_LIMITS.concurrency,
    watchOnce: (scope, version, watcher, signal) =>
      watchOnce({ world, run, toObject, scope, watcher, signal }, version),

    create(scope, given, options) {
      // A hook's manifest is sent as text, and names no namespace.
      const body = typeof given === 'string' ? JSON.parse(given) : given;
      if (body !== given) body.metadata.namespace = scope.namespace;
      const serve = (request) => {
        if (world.admit || body.kind in ACCOUNT_TYPES) return createAside(scope, body, options, request);
        const { name, namespace } = body.metadata;
        if (!cluster.serves(body.kind) || (namespace && !cluster.find(namespace))) return { status: 404 };
        if (cluster.find(name, namespace)) return { value: 'taken' };
        // It keeps the habits of the object that had its name.
        const template =
          hookTemplate(scenario, name) ?? cluster.objects.findLast((object) => object.name === name).template;
        const object = cluster.create('tool', template, { body, request });
        return object
          ? { value: toObject(object) }
          : { status: 403, message: 'its namespace is being terminated' };
      };
      return send('write', scope.type.kind, serve, options);
    },

    delete: (target, options = {}) =>
      write(target, options, (object, request) => {
        const { dryRun, anyVersion, gracePeriodSeconds, orphan } = options;
        if (!dryRun && !anyVersion && isStale(target, object)) return { value: 'conflict' };
        const message = faults.deniesDelete(object) ? DENIED : world.denialOf?.(object);
        if (message) return { status: 403, message };
        if (!dryRun)
          cluster.delete('tool', object, { gracePeriodSeconds, orphan, request: { ...request, anyVersion } });
        return object.gone && { value: 'gone' };
      }),

    patch: (target, operations, options = {}) =>
      write(target, { ...options, isTrial: options.dryRun && isStrip(operations) }, (object, request) => {
        const edit = operations.find(
          ({ op, path }) => op !== 'test' && path.startsWith('/metadata/finalizers'),
        );
        if (edit && !options.dryRun) meddle(cluster, object, edit.op);
        if (object.gone) return { value: 'gone' };
        const body = applyPatch(object.body, operations);
        if (!body) return { value: 'conflict' };
        if (!cluster.accepts(object, body))
          return { status: 422, message: 'no new finalizers can be added if the object is being deleted' };
        if (faults.deniesUpdate(object, body)) return { status: 403, message: DENIED };
        if (options.dryRun) return { value: toObject({ kind: object.kind, body }) };
        const manager = run.teardown && [`safe-delete/${run.teardown}`, ...run.keeps].join('.');
        if (!isDeepStrictEqual(body, object.body))
          cluster.update('tool', object, body, { request: { ...request, manager } });
        return { value: toObject(object), onArrival: options.whole?.bind(undefined, toWhole(object)) };
      }),

    finalizeNamespace: ({ object: target }, finalizers) =>
      write(target, {}, (object, request) => {
        if (isStale(target, object)) return { value: 'conflict' };
        cluster.update('tool', object, { ...object.body, spec: { finalizers } }, { request });
        return { value: 'done' };
      }),

    actFor: (teardown, keeps = []) => void Object.assign(run, { teardown, keeps }),
    abortPending() {
      for (const reject of pending) reject(new program.Aborted());
      pending.clear();
    },
    close: () => client.abortPending(),
  };
  return client;
}

/** A diagnosis tries the removal of a stalled object's finalizer as a dry run. The run does not depend on that. */
const isStrip = (operations) =>
  operations.some(({ op, path, value }) => op === 'test' && /finalizers\/\d/.test(path) && value !== HOLD);

function isSelected({ body }, { labelSelector }) {
  const [key, value] = labelSelector?.split('=') ?? [];
  return (
    !key ||
    (key in (body.metadata.labels ?? {}) &&
      (value ?? body.metadata.labels[key]) === body.metadata.labels[key])
  );
}
