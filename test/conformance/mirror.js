// A real control plane behind the simulated cluster's interface, so that the same operators and troubles act on both.
import { Cluster } from '../sim/cluster.js';
import { apiVersionOf, finalizersOf, isContainer, isInside, TYPES } from '../sim/kinds.js';

const WATCHED = ['Namespace', 'CustomResourceDefinition', 'ConfigMap', 'Secret', 'Pod', 'Deployment'];
/** A write that lost a race, or met a Namespace or CRD that is going. */
const OVERTAKEN = [403, 404, 405, 409, 422];

export class RealClock {
  #timers = new Set();

  get time() {
    return performance.now();
  }

  at(time, callback) {
    // A timer may fire a little early by this clock.
    this.after(time - this.time + 2, callback);
  }

  after(ms, callback) {
    this.#timers?.add(setTimeout(callback, ms));
  }

  stop() {
    for (const timer of this.#timers) clearTimeout(timer);
    this.#timers = undefined;
  }
}

/** Reads come from watches. Writes are sent one after another, and show once a watch reports them. */
export class Mirror extends Cluster {
  /** When an object last came, went, was marked or lost a finalizer. */
  movedAt = 0;
  #api;
  #templates = new Map();
  #watches = [];
  #pending = new Set();
  #writes = Promise.resolve();

  constructor(api) {
    super(new RealClock());
    this.#api = api;
  }

  async watch(customKinds) {
    const start = (kind) =>
      this.#api.watch({ apiVersion: apiVersionOf(TYPES[kind]), kind }, (change, body) =>
        this.#observe(kind, body, change === 'DELETED'),
      );
    this.#watches = await Promise.all([...WATCHED, ...customKinds].map(start));
  }

  /** Gives the object once it exists. */
  async setUp(template) {
    this.#templates.set(template.name, template);
    const manifest = this.manifestOf(template);
    const body = (await this.#api.get(manifest)) ?? (await this.#api.create(manifest));
    return this.byUid.get(body.metadata.uid) ?? this.#observe(template.kind, body, false);
  }

  create(by, template) {
    const isClosed = (other) => isContainer(other) && other.marked && isInside(template, other);
    if (this.find(template.name) || this.objects.some(isClosed)) return false;
    this.#templates.set(template.name, template);
    this.#send(`create ${template.name}`, () => this.#api.create(this.manifestOf(template)));
    return true;
  }

  update(by, { uid, body: before }, body) {
    const patch = difference(before, body);
    this.#send(`update ${uid} ${JSON.stringify(patch)}`, () =>
      this.#api.patch(before, { ...patch, metadata: { ...patch.metadata, uid } }),
    );
  }

  removeFinalizer(by, { uid, body }, name) {
    this.#send(`clear ${uid} ${name}`, () => this.#api.removeFinalizer(body, name));
  }

  delete(by, { uid, body, marked }) {
    if (!marked) this.#send(`delete ${uid}`, () => this.#api.delete(body, { preconditions: { uid } }));
  }

  /** Waits for the writes so far. */
  sync() {
    return this.#writes;
  }

  async stop() {
    this.clock.stop();
    for (const watch of this.#watches) watch.stop();
    await this.sync();
  }

  #send(key, write) {
    if (this.#pending.has(key)) return;
    this.#pending.add(key);
    this.#writes = this.#writes
      .then(write)
      .catch((error) => OVERTAKEN.includes(error.status) || Promise.reject(error))
      .finally(() => this.#pending.delete(key));
    // `sync` reports a failure.
    this.#writes.catch(() => {});
  }

  #observe(kind, body, gone) {
    const { uid, name, namespace, deletionTimestamp } = body.metadata;
    let object = this.byUid.get(uid);
    let verb = 'churn';
    if (!object) {
      object = { uid, kind, name, namespace, template: this.#templates.get(name) ?? {}, body };
      this.objects.push(object);
      this.live.add(object);
      this.byUid.set(uid, object);
      verb = 'create';
    }
    if (gone || String(finalizersOf(body)) !== String(finalizersOf(object.body))) verb = 'update';
    if (!object.marked && (gone || deletionTimestamp)) verb = 'delete';
    const change = { version: ++this.version, time: this.clock.time, verb, object };
    object.body = body;
    if (verb === 'delete') object.marked = change;
    if (gone) object.gone = change;
    if (gone) this.live.delete(object);
    if (verb !== 'churn') this.movedAt = change.time;
    for (const listener of this.listeners) listener(change);
    return object;
  }
}

/** A merge patch with what `after` adds or changes. */
function difference(before, after) {
  const isMap = (value) => typeof value === 'object' && !Array.isArray(value);
  return Object.fromEntries(
    Object.entries(after)
      .filter(([key, value]) => value !== before?.[key])
      .map(([key, value]) => [key, isMap(value) ? difference(before?.[key], value) : value]),
  );
}
