// The two promises about order. Each check yields a line for each breach.
import { finalizersOf, HOLD, isContainer, isHeld, isInside, isPassive, ROOT_CA } from './kinds.js';
import { LABELS } from './pack.js';
import { existsAt, hasTaken, isFinalizingAt, isHandedOver, nameOf, shownAs } from './record.js';
import { STALL_AFTER_MS, STRIP_AFTER_MS } from './scenario.js';

/** A deletion timestamp is in whole seconds, so the tool may take a wait for up to this much longer than it is. */
export const ROUNDING_MS = 1000;

/** The docs say after how long a finalizer is taken to wait for a child that it has deleted. */
const AWAITING_MS = 1000;

export function* leafFirst(record) {
  for (const write of record.writes) {
    const { object: owner, version, verb, before, after } = write;
    if (isHandedOver(write)) continue;
    const left = record.objects.filter(
      (object) => existsAt(object, version) && record.isGoing(object, version),
    );
    if (isContainer(owner) && verb === 'delete') {
      for (const object of left.filter(
        (other) => isInside(other, owner) && !mayGoWithContainer(record, other, write),
      ))
        yield `${nameOf(owner)} was marked with ${nameOf(object)} still in it`;
    }
    // No hold sticks: its operator has taken it off twice.
    if (owner.changes.filter((change) => change.verb === 'revert' && change.version < version).length >= 2)
      continue;
    const lifts = owner.marked?.version < version && isHeld(before) && !isHeld(after);
    const marksUnheld = verb === 'delete' && !isHeld(after) && !isContainer(owner);
    if (!(lifts && !mayLift(record, write)) && !(marksUnheld && !mayGoUnheld(record, write))) continue;
    for (const dependent of left.filter((object) => record.ownersOf(object, version).includes(owner))) {
      if (mayOutlive(record, dependent, write)) continue;
      yield `${nameOf(owner)} was ${lifts ? 'released' : 'marked without a hold'} before ${nameOf(dependent)} had gone`;
    }
  }
}

const hasHadFinalizer = ({ changes }) =>
  changes.some(({ after }) => finalizersOf(after).some((name) => name !== HOLD));

/** A controller of the control plane has made it since the plan was shown. */
const isRemade = (object, run) => !shownAs(run, object) && object.created.by.endsWith('controller');

function mayGoWithContainer(record, object, write) {
  // It would be made again for as long as the Namespace lives.
  if (object.name === ROOT_CA || object.template.recreated || isRemade(object, write.request.run))
    return true;
  // Admission denies a delete in there, and the plan left this to the Namespace.
  const denied = record.named(record.scenario.admission.denyDelete);
  const [shown, container] = [object, write.object].map((one) => shownAs(write.request.run, one));
  const isLeft = shown?.deletedBy === 'cluster' || shown?.wave >= container?.wave;
  if (
    denied &&
    isInside(denied, write.object) &&
    (isLeft || (!shown && waitsForDenied(record, object, write)))
  )
    return true;
  return cameDuringLastRead(record, object.created, write);
}

/**
 * A late arrival is left to the Namespace along with its owner. So is one without a finalizer, where a finalizer that the
 * plan left to the Namespace may need it.
 */
function waitsForDenied(record, object, { object: namespace, version, request: { run } }) {
  const isLeftFinalizing = (other) =>
    isInside(other, namespace) &&
    shownAs(run, other)?.deletedBy === 'cluster' &&
    existsAt(other, version) &&
    hasHadFinalizer(other);
  const hasLeftOwner = record
    .ancestorsOf(object)
    .some((owner) => shownAs(run, owner)?.deletedBy === 'cluster');
  return hasLeftOwner || (!object.template.finalizers && record.objects.some(isLeftFinalizing));
}

/** A Namespace or CRD is marked straight after a full read that began once its contents had gone. */
export function cameDuringLastRead(record, change, write) {
  const { run } = write.request;
  const emptiedAt = Math.max(
    ...record.objects
      .filter(
        (object) =>
          isInside(object, write.object) && object.marked?.request && hasTaken(object, 'gone', write.version),
      )
      .map(({ gone }) => gone.time),
  );
  const longestReadMs = 8 * record.scenario.timing.latencyMs + 500;
  return run.reads.some(
    ({ kind, namespace, name, served, time }) =>
      kind === change.object.kind &&
      (!namespace || namespace === change.object.namespace) &&
      !name &&
      served &&
      // After a hand-over it does not wait for its contents.
      time >= (isHandedOver(write) ? run.handedOver.time : emptiedAt) &&
      time <= change.time &&
      (write.time - time <= longestReadMs || record.wasDisturbed(run, time, write.time)),
  );
}

function mayGoUnheld(record, { object, request: { run } }) {
  // The plan said so. An owner that was not in the plan has no place in the order that was shown.
  if (!shownAs(run, object)?.hold) return true;
  // Showing a hold that admission refuses is a breach of another promise.
  return record.scenario.admission.denyHold === object.kind;
}

function mayLift(record, write) {
  const { object, version, request } = write;
  const asked = ({ answer, diagnosis }) =>
    answer === 'lift' && diagnosis.objects.some(({ uid }) => uid === object.uid);
  if (request.run.answers.some(asked)) return true;
  // Its finalizer may be waiting to be the last, and none below it that the tool can know of may need it.
  const isUnread = (other) => !shownAs(request.run, other) && record.wasUnseen(other.created, write);
  const mayNeedIt = (other) =>
    other !== object && isFinalizingAt(other, version) && record.isGoing(other, version) && !isUnread(other);
  return (
    record.stalledFor(STRIP_AFTER_MS - ROUNDING_MS, write).includes(object) &&
    !record.atOrBelow(object).some(mayNeedIt)
  );
}

function mayOutlive(record, dependent, write) {
  const { run } = write.request;
  const shown = shownAs(run, dependent);
  // The plan showed it as an exception.
  if (
    shown?.exceptions.length > 0 &&
    (dependent.template.recreated || record.parentsOf(dependent).length > 1)
  )
    return true;
  if (shown?.exceptions.some(({ text }) => text.startsWith(`goes after its ${write.object.kind}`)))
    return true;
  if (shown?.exceptions.length > 0 && shown.wave >= shownAs(run, write.object)?.wave) return true;
  // The plan showed its owner without a hold, and before it. A hold that a late keep has brought changes nothing in that.
  if (
    dependent.template.recreated &&
    shownAs(run, write.object)?.hold === false &&
    shown?.wave > shownAs(run, write.object).wave
  )
    return true;
  // What its controller makes again is swept after the owner.
  if ((!shown && dependent.template.recreated) || isRemade(dependent, run)) return true;
  // It came too late to be seen, or cannot be told from a replacement for a sibling that the run has deleted.
  const isReplaced = ({ object, request, version }) =>
    request.run === run &&
    object.kind === dependent.kind &&
    record.parentsOf(object).includes(write.object) &&
    version < dependent.created.version;
  const isLate = !shown && dependent.created.by === 'somebody';
  if (isLate && (record.wasUnread(dependent.created, write) || record.deletes.some(isReplaced))) return true;
  // A stalled controller waits for this owner, while the dependent waits for another owner of its own.
  return (
    record.parentsOf(dependent).length > 1 &&
    record
      .stalledFor(STALL_AFTER_MS - ROUNDING_MS, write)
      .some((top) => record.isAtOrBelow(write.object, top))
  );
}

export function* orderShown(record) {
  for (const write of record.deletes) {
    if (isHandedOver(write) || !write.request.run.shown) continue;
    const shown = isCollectedAnyway(record, write) ? [] : unmetWaits(record, write);
    const waits = [...neededBy(record, write), ...shown];
    const broken = waits.find(
      (wait) => record.isGoing(wait.first, write.version) && !gaveWay(record, wait, write),
    );
    if (broken) yield `the tool deleted ${nameOf(write.object)} ${broken.text}`;
  }
}

/** Its owners have all gone, so no client could make it wait. */
function isCollectedAnyway(record, { object, version }) {
  const owners = record.ownersOf(object, version);
  return owners.length > 0 && owners.every((owner) => hasTaken(owner, 'gone', version));
}

/** The finalizers that really need what was deleted, and that the waves put first. This reads no edge of the plan. */
function* neededBy(record, { object, version, request: { run } }) {
  const lineage = [object, ...record.ancestorsOf(object)];
  for (const first of record.objects) {
    const { needsAlive, operator } = first.template.finalizers?.at(-1) ?? {};
    const needed = object.kind === 'Pod' ? operator : needsAlive;
    const then = needed && lineage.find(({ name }) => name === needed);
    if (!then || (then !== object && object.kind !== 'Pod') || !isFinalizingAt(first, version)) continue;
    // Marking an owner does not remove it, and a finalizer that has failed already needs nothing more.
    if (record.isAtOrBelow(first, then)) continue;
    if (record.failures.some((failure) => failure.object === first && failure.version < version)) continue;
    // A wave is only a depth. The plan said that it goes after an owner, and so after that owner's other dependents.
    const isOutlived = (owner) =>
      record.isAtOrBelow(then, owner) &&
      shownAs(run, first)?.exceptions.some(({ text }) => text.startsWith(`goes after its ${owner.kind}`));
    if (record.parentsOf(first).some(isOutlived)) continue;
    const wave = (shownAs(run, then) ?? shownAs(run, object))?.wave;
    if (shownAs(run, first)?.wave < wave || (lineage.includes(first) && shownAs(run, first)))
      yield { first, then, text: `while the finalizer of ${nameOf(first)} needed it` };
  }
}

/** What the shown plan has the object wait for, and what it has each of its ancestors wait for. */
function* unmetWaits(record, { object, version, request: { run } }) {
  for (const then of [object, ...record.ancestorsOf(object)]) {
    const isInherited = then !== object;
    if (isInherited && (!hasTaken(then, 'marked', version) || isRemade(object, run))) continue;
    // Once a shared object's owner has gone, the collector removes the reference.
    if (isInherited && hasTaken(then, 'gone', version) && record.parentsOf(object).length > 1) continue;
    // An ancestor waits for its early children, so they cannot wait for its turn.
    const isEarly = ({ first }) => record.isAtOrBelow(first, then) && record.isAtOrBelow(object, first);
    if (isInherited && waitsOf(record, run, then, 0).some(isEarly)) continue;
    for (const { first, step } of waitsOf(record, run, then, version - 1)) {
      if (isInherited && record.isAtOrBelow(first, then)) continue;
      // What is marked while its owner's finalizer runs is taken to be deleted by that finalizer.
      // Two marks of different types can reach the tool in either order.
      const seemsLater = () =>
        first.marked.version < then.marked.version || record.wasUnseen(then.marked, first.marked, run);
      if (isInherited && step === 'cleared' && hasTaken(first, 'marked', version) && seemsLater()) continue;
      if (step === 'gone' && wentFirstForFinalizers(record, { first, then }, run, version)) continue;
      // An ancestor was to go after one of its two owners. Others have marked it, so now that owner waits for it.
      const isShared = (other) =>
        other.marked &&
        !other.marked.request &&
        record.parentsOf(other).length > 1 &&
        record
          .parentsOf(other)
          .some((owner) => record.isAtOrBelow(first, owner) && !record.roots.includes(owner));
      if (step === 'gone' && record.ancestorsOf(object).some(isShared)) continue;
      // It was left to its Namespace for the sake of an object that has gone since.
      const denied = record.named(record.scenario.admission.denyDelete);
      if (isContainer(first) && step === 'marked' && denied && hasTaken(denied, 'gone', version)) continue;
      if (waitedForOperatorsSake(record, { first, then }, version)) continue;
      // A late arrival with a finalizer moves what is above it to the front, and so does a finalizer that is new.
      const isLateAndBusy = (other) =>
        shownAs(run, other)
          ? other.template.meddles === 'add' && other.meddledWith
          : other.template.finalizers && hasTaken(other, 'created', version);
      if (
        [then, first, ...branchOf(record, then, first)].some((top) =>
          record.atOrBelow(top).some(isLateAndBusy),
        )
      )
        continue;
      const whose = isInherited ? `, which its ancestor ${nameOf(then)} waits for` : '';
      yield { first, step, then, text: `before ${nameOf(first)} was ${step}${whose}` };
    }
  }
}

/** The steps that the shown plan has a member's mark wait for, and that had not been taken by that moment. */
function waitsOf({ cluster }, run, member, version) {
  const { nodes, edges, shortcuts } = run.shown.plan.order;
  const into = (pairs, node) => pairs.filter(([, to]) => to === node).map(([from]) => from);
  const unmet = (node) => {
    const { uid, step } = nodes[node];
    const first = cluster.byUid.get(uid);
    if (first) return hasTaken(first, step, version) ? [] : [{ first, step }];
    return into(shortcuts, node).some((from) => unmet(from).length === 0)
      ? []
      : into(edges, node).flatMap(unmet);
  };
  const mark = nodes.findIndex(({ uid, step }) => uid === member.uid && step === 'marked');
  return into(edges, mark).flatMap(unmet);
}

/** Whether the shown plan has that step of `later` wait, however indirectly, until `earlier` has cleared. */
function followsClearing(run, earlier, later, step) {
  const { nodes, edges } = run.shown.plan.order;
  const nodeOf = ({ uid }, wanted) => nodes.findIndex((node) => node.uid === uid && node.step === wanted);
  const reached = new Set([nodeOf(earlier, 'cleared')]);
  for (const node of reached) {
    for (const [from, to] of edges) if (from === node) reached.add(to);
    // An object's own steps are next to each other, and need no edge.
    if (nodes[node]?.uid && nodes[node].step !== 'gone') reached.add(node + 1);
  }
  const target = nodeOf(later, step);
  return target >= 0 && reached.has(target);
}

/** Its place in the order was for the sake of finalizers that have all finished since, or are on what is now kept. */
function wentFirstForFinalizers(record, { first, then }, run, version) {
  const isBusyAt = (top, moment) =>
    record
      .atOrBelow(top)
      .some(
        (object) => shownAs(run, object) && isFinalizingAt(object, moment) && record.isGoing(object, moment),
      );
  return branchOf(record, first, then).some(
    (top) => isBusyAt(top, run.started.version) && !isBusyAt(top, version),
  );
}

/** Roots of one kind wait for each other only for an operator's sake, and it has gone, is kept, or has no more work to do. */
function waitedForOperatorsSake(record, { first, then }, version) {
  const rootOf = (object) => record.roots.find((root) => record.isAtOrBelow(object, root));
  const [one, other] = [first, then].map(rootOf);
  const isRunning = (name) =>
    record.objects.some(
      (pod) =>
        pod.template.labels?.app === name &&
        pod.kind === 'Pod' &&
        record.isAtOrBelow(pod, other) &&
        existsAt(pod, version) &&
        record.isGoing(pod, version),
    );
  const isServed = (object) =>
    isFinalizingAt(object, version) && isRunning(object.template.finalizers.at(-1).operator);
  return one !== other && one.kind === other.kind && !record.atOrBelow(one).some(isServed);
}

/** An object, and those of its ancestors that are not above `other` too. */
function branchOf(record, object, other) {
  return [object, ...record.ancestorsOf(object)].filter((top) => !record.isAtOrBelow(other, top));
}

/** The documented ways in which the order gives way to a stall. */
function gaveWay(record, { first, step, then }, write) {
  const { object } = write;
  const stalled = record.stalledFor(STALL_AFTER_MS - ROUNDING_MS, write);
  // The ancestors of a stalled early child are marked.
  if (stalled.some((child) => child !== then && record.isAtOrBelow(child, then))) return true;
  // So are the other owners of an early child that waits below it.
  const isSharedWith = (owner) =>
    first !== owner && record.isAtOrBelow(first, owner) && !record.isAtOrBelow(then, owner);
  if (record.isAtOrBelow(first, then) && stalled.some(isSharedWith)) return true;
  // It is then early no longer, so the siblings that still are do not wait for it.
  const isEarly =
    then.template.owners?.some(({ controller }) => !controller) || then.template.labels?.[LABELS.memberOf];
  const isBusy = record.atOrBelow(then).some(hasHadFinalizer);
  const holdsUpFirst = (child) =>
    record.isAtOrBelow(child, first) ||
    (record.isAtOrBelow(first, child) && !record.isAtOrBelow(then, child));
  if (isEarly && isBusy && stalled.some(holdsUpFirst)) return true;
  // What is below a stalled owner stops waiting for that owner, and for what waits for it.
  const isAboveBoth = (owner) => record.isAtOrBelow(object, owner) && record.isAtOrBelow(first, owner);
  const isOvertaken = record
    .ancestorsOf(object)
    .some(({ marked }) => marked && marked.request?.run !== write.request.run);
  if (isOvertaken && stalled.some(isAboveBoth)) return true;
  // A controller waits for a child that it has deleted, and that step in turn waits for the controller.
  // No client can tell that delete from somebody else's of which it hears only while the finalizer runs, nor from an
  // earlier run's that came while it ran.
  const seemsDeletedBy = (top, { marked }) =>
    marked?.by === 'operator' ||
    (marked?.request && marked.request.run !== write.request.run && marked.version > top.marked.version) ||
    (marked?.by === 'somebody' && record.wasUnseen(marked, top.marked, write.request.run));
  const isAwaitedBy = (top) =>
    record
      .ancestorsOf(object)
      .some(
        (child) =>
          seemsDeletedBy(top, child) &&
          hasTaken(child, 'marked', write.version) &&
          record.parentsOf(child).includes(top),
      );
  const isDeadlocked = (top) => isAwaitedBy(top) && followsClearing(write.request.run, top, first, step);
  const isAtWork = (top) =>
    hasTaken(top, 'marked', write.version) &&
    (!hasTaken(top, 'cleared', write.version) || record.wasUnseen(top.cleared, write));
  if (stalled.some(isDeadlocked) || record.stalledFor(AWAITING_MS, write).filter(isAtWork).some(isDeadlocked))
    return true;
  // A stalled controller may be waiting for a marked owner, which then stops waiting for a dependent that they share.
  const owners = record.parentsOf(first);
  const isMarkedOwner = (owner) =>
    hasTaken(owner, 'marked', write.version) && record.isAtOrBelow(object, owner);
  const sharesFirst = (top) =>
    owners.includes(top) && owners.some((owner) => owner !== top && isMarkedOwner(owner));
  if (stalled.some((top) => isAboveBoth(top) && sharesFirst(top))) return true;
  const mayPass = (top) => !isPassive(top) || hasHadFinalizer(top);
  // Later, siblings go, but for passive ones without a finalizer, and so do the children that a plain delete would have reached directly.
  return record.stalledFor(STRIP_AFTER_MS - ROUNDING_MS, write).some((overdue) => {
    // An owner between them went before this run began, so the run sees siblings.
    const hadGone = (owner) => hasTaken(owner, 'gone', write.request.run.started.version);
    const isMissingLink =
      record.ancestorsOf(object).some((owner) => hadGone(owner) && record.isAtOrBelow(owner, first)) ||
      branchOf(record, first, object).some(hadGone);
    const isCutOff = branchOf(record, object, overdue).some(hadGone);
    if (record.isAtOrBelow(object, overdue) && !isCutOff) return record.rootAround(object) !== undefined;
    if ((record.isAtOrBelow(overdue, first) || record.isAtOrBelow(first, overdue)) && isMissingLink)
      return [object, ...record.ancestorsOf(object)].some(
        (top) => mayPass(top) && (top === object || shownAs(write.request.run, top)?.root === false),
      );
    return (
      record
        .atOrBelow(overdue)
        .flatMap((held) => branchOf(record, held, then))
        .some((top) => record.isAtOrBelow(first, top)) && branchOf(record, then, first).some(mayPass)
    );
  });
}
