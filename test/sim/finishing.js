// The promises that a run gets to its end. Each check yields a line for each breach.
import { finalizersOf, HOLD, isHeld, isPassive } from './kinds.js';
import { wouldLoseKept } from './laws.js';
import { FINALIZERS, OPERATOR_LABELS, sourceOf } from './pack.js';
import { isUnholdable } from './reactions.js';
import { bodyAt, existsAt, hasTaken, nameOf, shownAs } from './record.js';

export function* neverWorse(record, plain) {
  const run = record.runs.at(-1);
  const left = record.remaining(record.end);
  if ((run.ended.code === 0 && left.length === 0) || isStoppedForGoodReason(record)) return;
  // Once everything has gone, the same command finds no root.
  if (run.ended.code === 1 && !run.shown && isRootMissingForGoodReason(record, run)) return;
  if (left.length === 0 && wasStoppedByGuard(record, run)) return;
  if (wasDeniedUntilTheEnd(record, run)) return;
  if (record.outstanding().some((object) => isObstacle(record, plain, object))) return;
  // Another promise judges an exit 0 with something left.
  if (run.ended.code === 0) return;
  const what = left.length > 0 ? `leaving ${left.map(nameOf).join(', ')}` : 'although all has gone since';
  yield `the run that was left to finish ended with ${run.ended.code} (${run.ending ?? run.ended.error?.message}), ${what}`;
}

/** A denied delete rightly stopped the run. Somebody deleted a root afterwards, which left nothing to hand over. */
function wasStoppedByGuard({ objects, roots, faults }, { ended: { code, version } }) {
  return (
    code === 4 &&
    objects.some((object) => faults.deniesDelete(object) && !hasTaken(object, 'marked', version)) &&
    roots.some(({ marked }) => marked?.by === 'somebody' && marked.version > version)
  );
}

/** Somebody else deleted what this user may not, too late for the run to hear of it before it stopped. */
function wasDeniedUntilTheEnd(record, run) {
  const { marked } = record.named(record.scenario.admission.denyDelete) ?? {};
  const { latencyMs, watchLagMs } = record.scenario.timing;
  return (
    run.ended.code === 4 &&
    marked?.by === 'somebody' &&
    Math.abs(run.ended.time - marked.time) <= watchLagMs + 3 * latencyMs
  );
}

/** Roots of one kind do not wait for each other, so one that cannot go keeps no other. Those of one manifest do. */
export function* independentRoots(record, plain) {
  const { roots, scenario } = record;
  if (scenario.release) return;
  if (roots.length < 2 || roots.some(({ kind }) => kind !== roots[0].kind) || isStoppedForGoodReason(record))
    return;
  const run = record.runs.at(-1);
  if (run.ended.code !== 4) return;
  const left = record.remaining(record.end);
  const obstacles = record.outstanding().filter((object) => isObstacle(record, plain, object));
  // The binding shows that an operator under one root may clear the finalizers under any other.
  const binding = scenario.objects.find(({ kind }) => kind === 'ClusterRoleBinding');
  const operator = binding && record.named(binding.content.subjects[0].name);
  for (const root of obstacles.length > 0 ? roots : []) {
    const isUnder = (object) => record.isAtOrBelow(object, root);
    // So do the labels that the pack gives for an operator, also of a finalizer that has yet to run below an obstacle.
    const isOperated = obstacles
      .flatMap((obstacle) => record.atOrBelow(obstacle))
      .some(({ gone, template }) => !gone && template.finalizers?.at(-1).operator);
    const isOperator = (object) =>
      object === operator || (isOperated && object.template.labels?.role === OPERATOR_LABELS.role);
    if (left.some(isUnder) && !obstacles.some(isUnder) && !record.atOrBelow(root).some(isOperator))
      yield `${nameOf(root)} is still there, and only ${nameOf(obstacles[0])} under another root is stuck`;
  }
}

/** Whether the record shows one of the documented cases where only handing over gets further. */
export function needsHandingOver(record) {
  return record.outstanding().some((object) => {
    // A denial may be a guard, which letting the owner go would get round.
    if (record.faults.deniesDelete(object) && !object.marked && !record.roots.includes(object)) return true;
    const finalizer = pendingFinalizer(record, object);
    // A hold is not lifted unasked while a finalizer below may need the object.
    if (finalizer?.name === FINALIZERS.last)
      return record.atOrBelow(object).some((other) => other !== object && hasOperatorsFinalizer(other));
    // It waits for something that it has deleted, and that the order keeps for a finalizer which is yet to run.
    const isNeeded = ({ name, marked, gone }) =>
      marked &&
      !gone &&
      [...record.cluster.live].some((other) => {
        const { operator, needsAlive } = other.template.finalizers?.at(-1) ?? {};
        return !other.marked && (operator ?? needsAlive) === name;
      });
    if (finalizer?.deletesChildren)
      return record.atOrBelow(object).some((other) => other !== object && isNeeded(other));
    // From outside, waiting for these looks like a slow clean-up that needs them.
    const awaited = finalizer?.waitsForGone && record.named(finalizer.waitsForGone);
    return awaited && !awaited.gone && (isPassive(awaited) || record.parentsOf(object).includes(awaited));
  });
}

const hasOperatorsFinalizer = ({ gone, body }) => !gone && finalizersOf(body).some((name) => name !== HOLD);

/** What has stopped the whole run, and rightly. */
function isStoppedForGoodReason(record) {
  const run = record.runs.at(-1);
  const { version } = run.ended;
  if (record.scenario.command.flags['dry-run'] || run.answers.some(({ answer }) => answer === 'stop'))
    return true;
  // The tool reads and writes more types than a plain delete, and may not go on without them.
  if (run.errors.some(({ trouble }) => trouble?.until === Infinity)) return true;
  if (record.roots.some((root) => record.faults.deniesDelete(root) && !hasTaken(root, 'marked', version)))
    return true;
  return wouldLoseKept(record, run) || record.objects.some((object) => cannotBeKept(record, object, version));
}

/** Keeping is refused inside a Namespace or CRD that goes, and under an owner that takes no hold. */
export function cannotBeKept(record, object, version) {
  const since = record.keptSince(object, version);
  if (!since || hasTaken(object, 'marked', since.version)) return false;
  if (record.rootAround(object)) return true;
  const owners = record.ownersOf(object, since.version);
  const { command, admission } = record.scenario;
  const takesNoHold = (owner) =>
    command.flags['no-hold'] ||
    admission.denyHold === owner.kind ||
    isUnholdable(record, owner) ||
    owner.template.finalizers?.some(({ name }) => name === FINALIZERS.knownLast) ||
    owner.changes.some(
      (change) =>
        change.version <= version &&
        owner.marked?.version <= change.version &&
        !isHeld(change.after) &&
        change !== owner.gone,
    );
  return (
    owners.length > 0 &&
    owners.every((owner) => record.isGoing(owner, since.version)) &&
    owners.some(takesNoHold)
  );
}

function isRootMissingForGoodReason(record, run) {
  const { version } = run.ended;
  const missing = record.roots.filter((root) => hasTaken(root, 'gone', version));
  const isLost = (object) => isOutOfReach(record, object, run);
  return (
    missing.some(({ marked }) => marked.by === 'somebody') ||
    (record.roots.every((root) => missing.includes(root) || isUntraceable(record, root, run)) &&
      missing.length < record.roots.length) ||
    (missing.length > 0 && record.remaining(version).every(isLost))
  );
}

/** A rule allows it no label or its operator removes that, and no earlier run could name it in a Lease that this one can read. */
function isUntraceable(record, object, run) {
  const earlier = record.runs.filter((other) => other !== run && other.consented && shownAs(other, object));
  const hasLease = run.rights !== 'none' && earlier.some(({ rights }) => rights === 'all');
  return isUnholdable(record, object) && earlier.length > 0 && !hasLease;
}

/** Whether an owner went before this run began, in a way that left the tool no chance to label what was below it. */
export function isOutOfReach(record, object, run) {
  if (shownAs(run, object)) return false;
  const refusesLabels = ({ kind, access, trouble }) =>
    kind === object.kind && access === 'write' && trouble?.until === Infinity;
  if (record.runs.some(({ errors }) => errors.some(refusesLabels)) && !run.shown) return true;
  const wasShown = record.runs.some((other) => shownAs(other, object));
  return record.ancestorsOf(object).some((owner) => {
    if (!hasTaken(owner, 'gone', (run.shown ?? run.ended).version)) return false;
    const blanked = owner.changes.some(
      ({ by, before, after }) => by !== 'tool' && isHeld(before) && !isHeld(after),
    );
    const overtaken = owner.marked.by !== 'tool' && !isHeld(owner.marked.after);
    const isHidden = [object, ...record.ancestorsOf(object)].some(
      (one) => record.parentsOf(one).includes(owner) && isUntraceable(record, one, run),
    );
    return !wasShown || isHidden || blanked || overtaken || record.scenario.admission.denyHold === owner.kind;
  });
}

function pendingFinalizer({ end }, object) {
  if (!object.marked) return undefined;
  return object.template.finalizers?.find(({ name }) => finalizersOf(bodyAt(object, end)).includes(name));
}

/** Only speed can save what goes without a hold. A plain delete finishes by luck, or would not reach the object at all. */
function lostRaceWithoutHold(record, plain, { object, needed, time }) {
  const { command, admission } = record.scenario;
  const takesNoHold = ({ kind, template: { terminating, finalizers = [] } }) =>
    terminating ||
    kind === admission.denyHold ||
    finalizers.some(({ name, blanks }) => blanks || name === FINALIZERS.knownLast);
  const lost = record.named(needed);
  const wasUnheld =
    command.flags['no-hold'] ||
    record.runs.some(({ handedOver }) => handedOver?.time <= time) ||
    [lost, ...record.ancestorsOf(lost)].some(
      (one) => takesNoHold(one) || isUnholdable(record, one) || record.rootAround(one)?.template.terminating,
    );
  const [marked, cleared] = [plain.named(needed)?.marked, plain.named(object.name)?.cleared];
  const isHelped = plain.named(object.name)?.marked?.by === 'somebody';
  // The collector gets both when one owner goes, and takes them in no order.
  const lastOwnerOf = (name) =>
    plain.named(name)?.marked?.by === 'collector' &&
    Math.max(...plain.ownersOf(plain.named(name), 0).map(({ gone }) => gone?.version ?? NaN));
  const isTie = lastOwnerOf(needed) > 0 && lastOwnerOf(needed) === lastOwnerOf(object.name);
  const isLuck = marked && (isHelped || isTie || !(cleared?.version < marked.version));
  const isByRule = [object, ...record.ancestorsOf(object)].some(({ template }) => sourceOf(template));
  return wasUnheld && (isLuck || isByRule);
}

/** Whether an object that is left is one that no order could have removed. */
function isObstacle(record, plain, object) {
  const plainLeft = plain.outstanding();
  if (object.template.recreated?.until === 'never') return true;
  // No owner is there for the collector to take it with.
  if (record.faults.deniesDelete(object) && plainLeft.some(({ name }) => name === object.name)) return true;
  const finalizer = pendingFinalizer(record, object);
  if (!finalizer) return false;
  if (finalizer.stuck) return !record.scenario.command.flags['strip-finalizer'];
  // It waits for something that is kept, which a plain delete does not respect.
  const awaited = finalizer.waitsForGone ?? finalizer.waitsForMarked;
  if (
    awaited &&
    existsAt(record.named(awaited), record.end) &&
    !record.isGoing(record.named(awaited), record.end)
  )
    return true;
  // Somebody else deleted what it needed, or the object itself out of its turn.
  const failure = record.failures.find((each) => each.object === object);
  const involved = failure
    ? [record.named(failure.needed), object].flatMap((one) => [one, ...record.ancestorsOf(one)])
    : [];
  if (involved.some(({ marked, template }) => marked?.by === 'somebody' && !template.terminating))
    return true;
  if (failure && lostRaceWithoutHold(record, plain, failure)) return true;
  // The user lifted the hold of what it needed.
  const lifts = record.runs.flatMap(({ answers }) => answers).filter(({ answer }) => answer === 'lift');
  if (
    lifts.some(({ diagnosis }) =>
      diagnosis.objects.some(({ uid }) => involved.some((one) => one.uid === uid)),
    )
  )
    return true;
  // A plain delete leaves something under the same root too.
  const roots = record.roots
    .filter((root) => record.isAtOrBelow(object, root))
    .map(({ name }) => plain.named(name));
  return plainLeft.some((other) => roots.some((root) => plain.isAtOrBelow(other, root)));
}
