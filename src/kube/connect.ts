import { type KubeObject, scopeKey } from '../model/object.js';
import { managerOf } from '../model/run.js';
import type { ConnectionOptions, KubeClient, User } from './client.js';
import { discover } from './discovery.js';
import { follow } from './follow.js';
import { ACCEPT_METADATA, toObject, toWhole } from './metadata.js';
import { listMetadata, listWhole, readOne } from './read.js';
import { Requester } from './requester.js';
import { Resources } from './resources.js';
import { may, whoAmI } from './self-review.js';
import { resolveSettings } from './settings.js';
import { StoredVersions } from './stored-version.js';
import { Transport } from './transport.js';
import { watchOnce } from './watch.js';
import { createObject, deleteObject, finalizeNamespace, patchObject, type WriteResponse } from './write.js';

/** Sends no request. An exec plugin runs now, so that it can prompt before anything else has the terminal. */
export async function connect(options: ConnectionOptions): Promise<KubeClient> {
  const { kubeConfig, signal: closing } = options;
  closing?.throwIfAborted();
  const settings = kubeConfig
    ? (await import('./client-node.js')).clientNodeSettings(kubeConfig, options.namespace)
    : resolveSettings(options);
  const transport = new Transport(settings, options);
  const requester = new Requester(transport, options);
  const close = (): void => {
    requester.abortPending();
    transport.close();
  };
  closing?.addEventListener('abort', close);
  const credential = await transport.credential();
  closing?.throwIfAborted();
  const resources = new Resources(requester);
  const versions = new StoredVersions(requester);

  // A write that changes something must produce a watch event. Recording its time lets a watch notice that it is dead.
  const writtenAt = new Map<string, number>();
  const noted = async (object: KubeObject, writing: Promise<WriteResponse>): Promise<WriteResponse> => {
    const sentAt = performance.now();
    const written = await writing;
    const changed = typeof written === 'string' || written.resourceVersion !== object.resourceVersion;
    if (changed && written !== 'conflict') {
      writtenAt.set(scopeKey(object), sentAt).set(scopeKey({ type: object.type }), sentAt);
    }
    return written;
  };

  let user: Promise<User | undefined> | undefined;
  let fieldManager: string | undefined;
  return {
    cluster: settings.info,
    now: () => transport.now(),
    multiplexes: () => transport.multiplexes,
    async connected({ multiplexes }) {
      if (!multiplexes) await transport.openAhead(credential, requester.scanLimiter.run.concurrency);
      await transport.connected;
    },
    discover: async () => versions.note(await discover(requester)),
    storedType: (type) => versions.of(type),
    list: (query, onPage) => listMetadata(resources, query, onPage),
    listWhole: (query) => listWhole(resources, query, (whole) => whole),
    listParts: (query, take, readOptions) => listWhole(resources, query, take, readOptions),
    async get(ref) {
      const body = await readOne(resources, ref, { accept: ACCEPT_METADATA });
      return body === undefined ? undefined : toObject(ref.type, body);
    },
    async getWhole(ref, readOptions) {
      const body = await readOne(resources, ref, readOptions);
      return body === undefined ? undefined : toWhole(ref.type, body);
    },
    follow(scope, resourceVersion, follower, until) {
      const signal = AbortSignal.any([until, transport.closed]);
      const lastWrite = (): number => writtenAt.get(scopeKey(scope)) ?? 0;
      void follow(resources, { scope, follower, signal, lastWrite }, resourceVersion);
    },
    watchConcurrency: () => requester.scanLimiter.run.concurrency,
    watchOnce: (scope, resourceVersion, follower, signal) =>
      watchOnce(resources, { scope, follower, signal }, resourceVersion),
    create: (scope, body, writeOptions) => createObject(requester, scope, body, writeOptions),
    delete(object, deleteOptions = {}) {
      const writing = deleteObject(resources, object, deleteOptions);
      return deleteOptions.dryRun ? writing : noted(object, writing);
    },
    patch(object, operations, patchOptions = {}) {
      const writing = patchObject(resources, versions, object, operations, { fieldManager, ...patchOptions });
      return patchOptions.dryRun ? writing : noted(object, writing);
    },
    finalizeNamespace: (namespace, finalizers) => finalizeNamespace(resources, namespace, finalizers),
    may: (verb, scope) => may(requester, verb, scope),
    whoAmI: () => (user ??= whoAmI(requester, credential).catch(() => undefined)),
    actFor(id, keeps) {
      fieldManager = managerOf(id, keeps);
      transport.nameTeardown(id);
    },
    abortPending: () => requester.abortPending(),
    close,
  };
}
