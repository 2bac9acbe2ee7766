// The API server's store, and its record of every change.
import { apiVersionOf, CRD_FINALIZER, finalizersOf, HOLD, ORPHAN, isContainer, isInside } from './kinds.js';
import { ADMISSION, CLAIM, TAG_FINALIZER, TYPES, VOLUME, WIDGET_CRD } from './kinds.js';
import { managedFieldsOf } from './managed-fields.js';

export const EPOCH = Date.UTC(2030, 0, 1);
const POD_GRACE_SECONDS = 30;

/**
 * An object is `{ uid, kind, name, namespace, body, changes }`, and keeps its place in `objects` once it has gone.
 * Its `created`, `marked`, `cleared` and `gone` are the changes that took those steps. A body is never altered.
 *
 * A change is `{ version, time, by, verb, object, before, after, request }`. `by` names who made it, and
 * `request` is there when that is the tool.
 */
export class Cluster {
  version = 0;
  objects = [];
  live = new Set();
  byUid = new Map();
  changes = [];
  listeners = new Set();

  constructor(clock, { hasStorage = false, uidPrefix = 'uid' } = {}) {
    this.uidPrefix = uidPrefix;
    this.clock = clock;
    this.hasStorage = hasStorage;
  }

  /** A scenario uses each name once, so only an object that every Namespace has needs its namespace given. */
  find(name, namespace) {
    for (const object of this.live)
      if (object.name === name && (!namespace || object.namespace === namespace)) return object;
    return undefined;
  }

  serves(kind) {
    if (kind === ADMISSION.policy || kind === ADMISSION.binding) return this.find('guard') !== undefined;
    if (kind === CLAIM || kind === VOLUME) return this.hasStorage;
    return kind !== 'Widget' || this.find(WIDGET_CRD) !== undefined;
  }

  referenceTo({ name, controller }) {
    const { kind, uid } = this.objects.findLast((object) => object.name === name);
    return { apiVersion: apiVersionOf(TYPES[kind]), kind, name, uid, ...(controller && { controller }) };
  }

  /** Takes an object as a scenario describes it. */
  manifestOf({
    kind,
    name,
    namespace,
    generateName,
    labels,
    annotations,
    owners,
    finalizers,
    meddles,
    content,
  }) {
    const names = finalizers?.map((finalizer) => finalizer.name);
    const metadata = {
      name,
      namespace,
      generateName,
      labels,
      annotations,
      ownerReferences: owners?.map((owner) => this.referenceTo(owner)),
      finalizers: meddles && meddles !== 'add' ? [TAG_FINALIZER, ...(names ?? [])] : names,
    };
    return { apiVersion: apiVersionOf(TYPES[kind]), kind, metadata, ...content };
  }

  /** Gives nothing where the server would refuse. */
  create(by, template, { body, request } = {}) {
    const { kind, name, namespace } = template;
    const isClosed = (other) =>
      isContainer(other) &&
      other.marked &&
      isInside(template, other) &&
      (this.find(other.name)?.marked || !this.find(other.name));
    if (this.find(name, namespace) || this.objects.some(isClosed)) return undefined;
    const uid = `${this.uidPrefix}-${this.objects.length + 1}`;
    const object = { uid, kind, name, namespace, template, body: undefined, changes: [] };
    const manifest = body ?? this.manifestOf(template);
    const metadata = { ...manifest.metadata, uid, creationTimestamp: this.#timestamp() };
    this.objects.push(object);
    this.live.add(object);
    this.byUid.set(uid, object);
    const spec = kind === 'Namespace' ? { finalizers: ['kubernetes'] } : {};
    this.#store(by, 'create', object, { spec, ...manifest, metadata }, request);
    return object;
  }

  /** Says whether the server accepted it. */
  update(by, object, body, { verb = 'update', request } = {}) {
    if (object.gone || !this.accepts(object, body)) return false;
    this.#store(by, verb, object, body, request);
    return true;
  }

  accepts(object, body) {
    return !object.marked || finalizersOf(body).every((name) => finalizersOf(object.body).includes(name));
  }

  updateMetadata(by, object, metadata, options) {
    const body = { ...object.body, metadata: { ...object.body.metadata, ...metadata } };
    return this.update(by, object, body, options);
  }

  removeFinalizer(by, object, name) {
    this.updateMetadata(by, object, {
      finalizers: finalizersOf(object.body).filter((other) => other !== name),
    });
  }

  delete(by, object, { gracePeriodSeconds = POD_GRACE_SECONDS, orphan, request } = {}) {
    const orphaning = orphan && !finalizersOf(object.body).includes(ORPHAN) ? [ORPHAN] : [];
    if (object.marked) {
      // Unlike an update, a second delete may add this finalizer.
      const metadata = { ...object.body.metadata, finalizers: [...finalizersOf(object.body), ...orphaning] };
      if (orphaning.length > 0) this.#store(by, 'delete', object, { ...object.body, metadata }, request);
      return;
    }
    const grace = object.kind === 'Pod' ? gracePeriodSeconds : 0;
    const cleanUp = object.kind === 'CustomResourceDefinition' ? [CRD_FINALIZER] : [];
    const metadata = {
      ...object.body.metadata,
      deletionTimestamp: this.#timestamp(grace),
      deletionGracePeriodSeconds: grace,
      finalizers: [...finalizersOf(object.body), ...cleanUp, ...orphaning],
    };
    this.#store(by, 'delete', object, { ...object.body, metadata }, request);
  }

  #store(by, verb, object, body, request) {
    const version = ++this.version;
    const metadata = { ...body.metadata, resourceVersion: String(version) };
    // The server leaves out empty lists and maps, which a JSON Patch can tell.
    for (const key of ['labels', 'annotations', 'ownerReferences', 'finalizers'])
      if (metadata[key] && Object.keys(metadata[key]).length === 0) metadata[key] = undefined;
    const managedFields = managedFieldsOf(object.body, body, request?.manager, () => this.#timestamp());
    if (managedFields || metadata.managedFields) metadata.managedFields = managedFields;
    const after = { ...body, metadata };
    const change = { version, time: this.clock.time, by, verb, object, before: object.body, after, request };
    object.body = after;
    object.created ??= change;
    if (metadata.deletionTimestamp) {
      object.marked ??= change;
      if (finalizersOf(after).every((name) => name === HOLD)) object.cleared ??= change;
      if (!metadata.finalizers && !metadata.deletionGracePeriodSeconds && !after.spec.finalizers?.length) {
        object.gone = change;
        this.live.delete(object);
      }
    }
    object.changes.push(change);
    this.changes.push(change);
    for (const listener of this.listeners) listener(change);
  }

  /** Calls `reconcile` a while after each change, as a controller that watches would be. */
  control(lagMs, reconcile) {
    let due = false;
    const wake = () => {
      if (due) return;
      due = true;
      this.clock.after(lagMs, () => {
        due = false;
        reconcile();
      });
    };
    this.listeners.add(({ verb }) => verb === 'churn' || wake());
    wake();
    return wake;
  }

  #timestamp(laterSeconds = 0) {
    const seconds = Math.floor(this.clock.time / 1000) + laterSeconds;
    return new Date(EPOCH + seconds * 1000).toISOString().replace('.000', '');
  }
}
