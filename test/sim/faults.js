// What other people, admission and the network do to a run. scenario.js has the grammar.
import { isHeld, KEEP, referencesOf } from './kinds.js';
import { upgrade } from './releases.js';

const BY = 'somebody';

export class Faults {
  /** The troubles that have begun, each with its `from` and `until`. */
  begun = [];
  /** Each is told `{ ms, expired }` when the watches break. */
  watches = new Set();

  constructor(cluster, scenario) {
    const { troubles, admission } = scenario;
    Object.assign(this, { cluster, scenario, troubles, admission });
  }

  /** Troubles count their time from the first plan, or from the plain delete, so that they fall within the teardown. */
  start() {
    const { cluster } = this;
    for (const trouble of this.troubles) {
      const begin = () => cluster.clock.after(trouble.afterMs, () => this.#begin(trouble));
      if (!trouble.onceMarked) begin();
      else
        cluster.listeners.add(function listener({ verb, object }) {
          if (verb === 'delete' && object.name === trouble.onceMarked && cluster.listeners.delete(listener))
            begin();
        });
    }
    this.troubles = [];
  }

  /** The trouble that makes a request fail now, if any. */
  failing(access, kind) {
    return this.begun.find(
      (trouble) =>
        this.cluster.clock.time < trouble.until &&
        (trouble.type === 'restart' ||
          (trouble.type === 'errors' && trouble.kind === kind && trouble.access.includes(access))),
    );
  }

  deniesDelete(object) {
    return this.admission.denyDelete === object.name;
  }

  deniesUpdate(object, body) {
    return this.admission.denyHold === object.kind && isHeld(body) && !isHeld(object.body);
  }

  #begin(trouble) {
    const { cluster } = this;
    const { type, forMs = Infinity } = trouble;
    const from = cluster.clock.time;
    if (type === 'errors' || type === 'restart' || type === 'break-watches') {
      this.begun.push({ ...trouble, from, until: from + forMs });
      if (type === 'errors') return;
      for (const breakOff of this.watches)
        breakOff({ ms: forMs, expired: type === 'restart' || trouble.expired });
    } else if (type === 'create') cluster.create(BY, trouble.object);
    else if (type === 'upgrade') upgrade(cluster, this.scenario, trouble);
    else {
      const object = cluster.find(trouble.name);
      if (object) EDITS[type](cluster, object, trouble);
    }
  }
}

const EDITS = {
  delete: (cluster, object) => cluster.delete(BY, object),
  edit: (cluster, object, { value }) =>
    cluster.update(BY, object, { ...object.body, spec: { ...object.body.spec, value } }),
  retain: (cluster, object) =>
    cluster.update(BY, object, { ...object.body, spec: { ...object.body.spec, retain: true } }),
  keep: (cluster, object) =>
    cluster.updateMetadata(BY, object, {
      annotations: { ...object.body.metadata.annotations, [KEEP]: 'true' },
    }),
  share: (cluster, object, { owner }) =>
    cluster.updateMetadata(BY, object, {
      ownerReferences: [...referencesOf(object.body), cluster.referenceTo({ name: owner })],
    }),
};
