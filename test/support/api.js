// The tests' own client: it shares nothing with the one under test.
// A "type" is anything with `apiVersion` and `kind`. An "object" has `metadata` as well.
import { Agent, request as httpsRequest } from 'node:https';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { createSecureContext } from 'node:tls';
import { createStreams } from './streams.js';
import { sleep, waitFor } from './wait.js';

export function nameOf({ kind, metadata }) {
  return `${kind}/${metadata.name}`;
}

export function createApi({ server, ca, token }) {
  // Given `ca`, an agent parses it for each connection, and copies it into a key for each request.
  const secureContext = createSecureContext({ ca });
  const agent = new Agent({ keepAlive: true, secureContext });
  const streams = createStreams(server, secureContext);
  const identity = { authorization: `Bearer ${token}`, 'user-agent': 'test-support' };
  const resources = new Map();

  function open(method, path, { body, contentType = 'application/json' } = {}) {
    const data = body === undefined ? '' : JSON.stringify(body);
    const headers = {
      ...identity,
      'content-type': contentType,
      'content-length': Buffer.byteLength(data),
    };
    return new Promise((resolve, reject) => {
      httpsRequest(server + path, { method, agent, headers }, resolve)
        .on('error', reject)
        .end(data);
    });
  }

  /** Throws an error with `status` for anything but success. */
  async function request(method, path, options) {
    for (let attempt = 1; ; attempt++) {
      const response = await open(method, path, options);
      const raw = await text(response);
      const body = response.headers['content-type']?.includes('json') ? JSON.parse(raw) : raw;
      if (response.statusCode < 300) return body;
      if (response.statusCode !== 429 || attempt === 100) {
        const message = `${method} ${path}: ${response.statusCode} ${body.message ?? raw}`;
        throw Object.assign(new Error(message), { status: response.statusCode });
      }
      await sleep(100);
    }
  }

  async function collectionPath({ apiVersion, kind }, namespace) {
    const base = apiVersion.includes('/') ? `/apis/${apiVersion}` : `/api/${apiVersion}`;
    const key = `${apiVersion} ${kind}`;
    if (!resources.has(key)) {
      const served = async () =>
        (await unless404(request('GET', base)))?.resources.find(
          (r) => r.kind === kind && !r.name.includes('/'),
        );
      resources.set(key, await waitFor(served, `${key} to be served`, { timeoutMs: 30_000 }));
    }
    const { name, namespaced } = resources.get(key);
    return `${base}${namespaced && namespace ? `/namespaces/${namespace}` : ''}/${name}`;
  }

  async function pathOf(object, subresource) {
    const { namespace = 'default', name } = object.metadata;
    const path = `${await collectionPath(object, namespace)}/${encodeURIComponent(name)}`;
    return subresource ? `${path}/${subresource}` : path;
  }

  async function readList(type, { namespace, ...query }) {
    const list = await request(
      'GET',
      `${await collectionPath(type, namespace)}?${new URLSearchParams(query)}`,
    );
    const items = list.items.map((item) => ({ apiVersion: type.apiVersion, kind: type.kind, ...item }));
    return { items, resourceVersion: list.metadata.resourceVersion };
  }

  /** Reports what exists as ADDED, then each change. It carries on after any break, a restart included. */
  async function watch(type, onEvent, { namespace } = {}) {
    const abort = new AbortController();
    const known = new Map();
    let resourceVersion;
    const report = (change, object) => {
      if (change === 'DELETED') known.delete(object.metadata.uid);
      else known.set(object.metadata.uid, object);
      onEvent(change, object);
    };
    const relist = async () => {
      const list = await readList(type, { namespace });
      ({ resourceVersion } = list);
      const uids = new Set(list.items.map((item) => item.metadata.uid));
      for (const [uid, old] of known) {
        if (!uids.has(uid)) report('DELETED', { ...old, metadata: { ...old.metadata, resourceVersion } });
      }
      for (const item of list.items) report(known.has(item.metadata.uid) ? 'MODIFIED' : 'ADDED', item);
    };
    const follow = async () => {
      if (!resourceVersion) await relist();
      const path = `${await collectionPath(type, namespace)}?watch=1&resourceVersion=${resourceVersion}`;
      const response = await streams.open(path, identity, abort.signal);
      if (response.statusCode !== 200) return void response.resume();
      const lines = createInterface({ input: response });
      response.on('close', () => lines.close());
      for await (const line of lines) {
        const { type: change, object } = JSON.parse(line);
        if (change !== 'ERROR') {
          ({ resourceVersion } = object.metadata);
          report(change, object);
        } else if (object.code === 410) resourceVersion = undefined;
      }
    };
    await relist();
    void (async () => {
      while (!abort.signal.aborted) {
        await follow().catch(() => {});
        await sleep(100);
      }
    })();
    return { known, stop: () => abort.abort() };
  }

  const api = {
    agent,
    streams,
    request,
    pathOf,
    watch,
    close() {
      agent.destroy();
      streams.close();
    },

    /** 34, for Kubernetes 1.34. */
    minorVersion: async () => parseInt((await request('GET', '/version')).minor),

    async create(object) {
      refuseOpenVolume(object);
      const path = await collectionPath(object, object.metadata.namespace ?? 'default');
      return request('POST', path, { body: object });
    },

    /** In order, one by one. */
    async createAll(objects) {
      const created = [];
      for (const object of objects) created.push(await api.create(object));
      return created;
    },

    /** By name; undefined when there is none. */
    get: async (object) => unless404(request('GET', await pathOf(object))),

    /** With a UID, a namesake does not count. */
    async exists(object) {
      const uid = (await api.get(object))?.metadata.uid;
      return uid !== undefined && uid === (object.metadata.uid ?? uid);
    },

    /** The names of those that exist, for `expect(await api.remaining(objects)).to.deep.equal([])`. */
    async remaining(objects) {
      const found = await Promise.all(objects.map(api.exists));
      return objects.filter((_, index) => found[index]).map(nameOf);
    },

    /** Options: `namespace` (all when absent), `labelSelector`, `fieldSelector`. */
    list: async (type, options = {}) => (await readList(type, options)).items,

    /** A merge patch, or a JSON patch when given an array. */
    async patch(object, body, subresource) {
      const contentType = `application/${Array.isArray(body) ? 'json' : 'merge'}-patch+json`;
      return request('PATCH', await pathOf(object, subresource), { body, contentType });
    },

    /** Reads, lets `change` edit in place, and writes, again on a conflict. Undefined once the object is gone. */
    async update(object, change) {
      for (;;) {
        const latest = await api.get(object);
        if (!latest || latest.metadata.uid !== (object.metadata.uid ?? latest.metadata.uid)) return undefined;
        change(latest);
        try {
          return await unless404(request('PUT', await pathOf(object), { body: latest }));
        } catch (error) {
          if (error.status !== 409) throw error;
        }
      }
    },

    addFinalizer: (object, name) =>
      api.update(object, ({ metadata }) => {
        metadata.finalizers = [...new Set([...(metadata.finalizers ?? []), name])];
      }),

    removeFinalizer: (object, name) =>
      api.update(object, ({ metadata }) => {
        metadata.finalizers = metadata.finalizers?.filter((finalizer) => finalizer !== name);
      }),

    /** As kubectl does it, unless `options` (DeleteOptions) say otherwise. Gone already is no error. */
    async delete(object, options) {
      const body = { propagationPolicy: 'Background', ...options };
      return unless404(request('DELETE', await pathOf(object), { body }));
    },

    /** Waits until the object exists and satisfies `check`, and gives it. */
    until: (object, check = () => true) =>
      waitFor(
        async () => {
          const latest = await api.get(object);
          return latest && check(latest) && latest;
        },
        `${nameOf(object)} to satisfy ${check.name || check}`,
      ),

    untilGone: (object) => waitFor(async () => !(await api.exists(object)), `${nameOf(object)} to go`),
  };
  return api;
}

/**
 * At each resync the volume controller gives each pending claim any free volume of its class, even one that a newer claim is
 * about to name. Tests leave claims without a class pending, so such a volume would now and then be lost to one.
 */
function refuseOpenVolume({ kind, metadata, spec }) {
  if (kind !== 'PersistentVolume' || spec.claimRef || spec.storageClassName) return;
  throw new Error(
    `Another test's claim could take PersistentVolume/${metadata.name}. Give it a claimRef, or a storageClassName of its own.`,
  );
}

async function unless404(promise) {
  try {
    return await promise;
  } catch (error) {
    if (error.status !== 404) throw error;
    return undefined;
  }
}
