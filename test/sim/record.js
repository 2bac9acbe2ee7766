// Questions about what happened, answered from the cluster's own record. A moment is given by its version.
import { foreignFinalizersOf, isContainer, isInside, KEEP, referencesOf, TYPES } from './kinds.js';
import { sourceOf } from './pack.js';

/** The docs say for how long a list of every type may be relied on. */
export const FRESH_MS = 1000;

export const nameOf = ({ kind, name }) => `${kind}/${name}`;
export const hasTaken = (object, step, version) => object[step]?.version <= version;
export const existsAt = (object, version) =>
  hasTaken(object, 'created', version) && !hasTaken(object, 'gone', version);
export const bodyAt = (object, version) =>
  (object.changes.findLast((change) => change.version <= version) ?? object.created).after;
export const isFinalizingAt = (object, version) =>
  existsAt(object, version) && foreignFinalizersOf(bodyAt(object, version)).length > 0;
export const shownAs = (run, { uid }) => run.shown?.plan.members.find(({ object }) => object.uid === uid);

export class Record {
  #going = new Map();

  constructor(world) {
    Object.assign(this, world);
    const { objects, changes, version } = world.cluster;
    this.objects = objects;
    this.end = version;
    this.writes = changes.filter(({ request }) => request);
    this.deletes = this.writes.filter(({ verb }) => verb === 'delete');
    this.roots = objects.filter(({ name }) => world.scenario.roots.includes(name));
  }

  named(name) {
    return this.objects.findLast((object) => object.name === name);
  }

  ownersOf(object, version) {
    return referencesOf(bodyAt(object, version)).map(({ uid }) => this.cluster.byUid.get(uid));
  }

  /** Its owners from the start, and what a rule makes it go with. */
  parentsOf(object) {
    const source = sourceOf(object.template);
    if (!source) return this.ownersOf(object, 0);
    // An upgrade may have made the source anew since.
    const wasThere = ({ name, created }) => name === source && created.version <= object.created.version;
    return [this.objects.findLast(wasThere) ?? this.named(source)];
  }

  ancestorsOf(object) {
    const found = new Set(this.parentsOf(object));
    for (const each of found) for (const parent of this.parentsOf(each)) found.add(parent);
    return [...found];
  }

  isAtOrBelow(object, top) {
    return (
      object === top ||
      isInside(object, top) ||
      this.parentsOf(object).some((up) => this.isAtOrBelow(up, top))
    );
  }

  atOrBelow(top) {
    return this.objects.filter((object) => this.isAtOrBelow(object, top));
  }

  rootAround(object) {
    return this.roots.find((root) => isContainer(root) && isInside(object, root));
  }

  /** The change since which the object itself has had a reason to stay, if it has one at that moment. */
  keptSince(object, version) {
    const isRoot = this.roots.includes(object);
    if (isRoot && !this.scenario.command.flags.selector) return undefined;
    const flagged = this.scenario.command.flags.keep?.includes(`${TYPES[object.kind].plural}/${object.name}`);
    const isOutside = ({ uid }) => this.cluster.byUid.get(uid).template.bystander && !this.rootAround(object);
    const keeps = ({ after }) =>
      flagged ||
      after.metadata.annotations?.[KEEP] ||
      after.spec.retain ||
      (!isRoot && referencesOf(after).some(isOutside));
    return object.changes.find((change) => change.version <= version && keeps(change));
  }

  /** Whether the command asks for the object to go. This is worked out without the planner. */
  isGoing(object, version) {
    const key = `${object.uid} ${version}`;
    if (!this.#going.has(key)) this.#going.set(key, this.#isGoing(object, version));
    return this.#going.get(key);
  }

  #isGoing(object, version) {
    const around = this.rootAround(object);
    if (around && this.isGoing(around, version)) return true;
    if (this.keptSince(object, version)) return false;
    if (this.roots.includes(object)) return true;
    const parents = this.parentsOf(object);
    return parents.length > 0 && parents.every((parent) => this.isGoing(parent, version));
  }

  remaining(version) {
    return this.objects.filter((object) => existsAt(object, version) && this.isGoing(object, version));
  }

  /** What is left at the end that a run may have waited for. A keep that lands on a marked object comes too late. */
  outstanding() {
    return [...this.cluster.live].filter((object) => object.marked || this.isGoing(object, this.start));
  }

  /** The objects whose own finalizers had been at work for at least `ms` by that change, as far as could be read. */
  stalledFor(ms, { time }) {
    const isHidden = ({ kind }) =>
      this.faults.begun.some(
        (one) => one.kind === kind && one.access.includes('read') && one.from <= time && time < one.until,
      );
    const doneAt = (object) => (isHidden(object) ? time : Math.min(object.cleared?.time ?? time, time));
    return this.objects.filter((object) => object.marked && doneAt(object) - object.marked.time >= ms);
  }

  /** Whether requests failed or watches were down at any time in that span. */
  wasDisturbed(run, from, until) {
    return (
      run.errors.some(({ time }) => time >= from && time <= until) ||
      this.faults.begun.some((trouble) => trouble.from <= until && trouble.until >= from - 3000)
    );
  }

  /** Whether a change to another object can have been still on its way to the tool when it made a write. */
  wasUnseen(change, write, run = write.request.run) {
    const { latencyMs, watchLagMs } = this.scenario.timing;
    const windowMs = watchLagMs + 3 * latencyMs;
    return write.time - change.time <= windowMs || this.wasDisturbed(run, change.time, write.time);
  }

  /** The same for a new object, whose type need not be watched while a list of it is recent. */
  wasUnread(change, write) {
    const { run, sentAt } = write.request;
    const isRecentList = ({ kind, name, served, time }) =>
      kind === change.object.kind && !name && served && time <= change.time && sentAt - time <= FRESH_MS;
    return this.wasUnseen(change, write) || run.reads.some(isRecentList);
  }
}

export const isHandedOver = ({ request: { run, sentAt } }) => run.handedOver?.time <= sentAt;
