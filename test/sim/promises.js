// Holds the cluster's record against the program's promises. Each check yields a line for each breach.
import { cannotBeKept, independentRoots, isOutOfReach, neverWorse } from './finishing.js';
import { finalizersOf, HOLD, isContainer, isHeld, isInside, VOLUME } from './kinds.js';
import { leasesInPlans, leftForLaterRuns } from './lease-promises.js';
import { keptMeansKept, orderDestroysNothing } from './laws.js';
import { cameDuringLastRead, leafFirst, orderShown, ROUNDING_MS } from './order.js';
import { doNotDisturb } from './reactions.js';
import { bodyAt, existsAt, FRESH_MS, hasTaken, nameOf, shownAs } from './record.js';
import { SIGNAL_CODES } from './run-command.js';
import { STRIP_AFTER_MS } from './scenario.js';
import { causeOfMark, nothingUnasked } from './unasked.js';
import { isHelms, RELEASE_CHECKS } from './uninstall.js';

/** The first delete of what keeps coming back, and its re-creations, come to no more than this. */
const MOST_DELETES = 6;
/** A write that keeps failing is tried less and less often, so no run of these few objects gets near this. */
const MOST_REFUSALS = 1000;
/** A write that still fails is tried at least this often. */
const LAST_TRY_MS = 15_000;

export const CHECKS = {
  'Leaf-first': leafFirst,
  'Order shown': orderShown,
  'Independent roots': independentRoots,
  'Nothing unasked': nothingUnasked,
  'Kept means kept': keptMeansKept,
  'The order destroys nothing': orderDestroysNothing,
  'Do not disturb': doNotDisturb,

  *'Never worse'(record, plain) {
    yield* neverWorse(record, plain);
    for (const run of record.runs) {
      const names = record.deletes
        .filter(({ request }) => request.run === run)
        .map(({ object }) => nameOf(object));
      const fought = names.find((name) => names.filter((other) => other === name).length > MOST_DELETES);
      if (fought) yield `${fought} was deleted more than ${MOST_DELETES} times in one run`;
      if (run.errors.filter(({ access, final }) => access === 'write' && final).length > MOST_REFUSALS)
        yield `more than ${MOST_REFUSALS} writes were refused in one run`;
    }
  },

  *'Only what was shown'(record) {
    for (const write of record.writes.filter(({ object }) => !isHelms(object))) {
      const { object, verb, version, request } = write;
      const isRetained =
        object.kind === VOLUME && record.scenario.command.flags['keep-data'] && verb === 'update';
      const subject = isRetained ? record.named(object.body.spec.claimRef.name) : object;
      const isReached = record.roots.some((root) => record.isAtOrBelow(subject, root));
      if (!isReached) yield `${nameOf(object)} has nothing to do with the roots, and was written to`;
      if (verb !== 'delete') continue;
      // What is new since the read that the plan was made from may join the run.
      const isLate = object.created.version > request.run.started.version;
      if (!shownAs(request.run, object) && !isLate)
        yield `${nameOf(object)} was deleted, and was not in the plan`;
      const kept = record.keptSince(object, version - 1);
      if (kept && !cameAfterReread(record, kept, write))
        yield `${nameOf(object)} was to be kept, and the tool deleted it`;
      for (const owner of record.rootAround(object) ? [] : record.parentsOf(object)) {
        const since = !hasTaken(owner, 'marked', version) && record.keptSince(owner, version);
        if (since && !record.wasUnseen(since, write))
          yield `${nameOf(object)} was to stay with ${nameOf(owner)}, and the tool deleted it`;
      }
      if (isContainer(object)) yield* keptInside(record, write);
    }
    yield* keptAndCollected(record);
    yield* keptAndCleanedUp(record);
    yield* leasesInPlans(record);
  },

  *'Look first'(record) {
    const { command, admission } = record.scenario;
    for (const run of record.runs) {
      const first = record.writes.find(({ request }) => request.run === run);
      if (!first) continue;
      const wrote = `${nameOf(first.object)} was written to`;
      if (command.flags['dry-run']) yield `${wrote} in a dry run`;
      else if (!(run.consented?.time <= first.request.sentAt)) yield `${wrote} before consent`;
      if (run.ended.code === 3) yield `${wrote}, and the exit says that nothing was changed`;
      const { version } = run.started;
      const isUnmarked = (object) => existsAt(object, version) && !hasTaken(object, 'marked', first.version);
      const obstacle =
        record.roots.find((root) => isUnmarked(root) && record.faults.deniesDelete(root)) ??
        record.objects.find(
          (kept) => isUnmarked(kept) && record.rootAround(kept) && cannotBeKept(record, kept, version),
        );
      if (obstacle) yield `${wrote}, although a refusal over ${nameOf(obstacle)} could be foreseen`;
      const unholdable = run.shown?.plan.members.find(
        ({ hold, object }) =>
          hold &&
          object.type.kind === admission.denyHold &&
          existsAt(record.cluster.byUid.get(object.uid), run.shown.version),
      );
      if (unholdable && !run.errors.some(({ time, trouble }) => trouble && time <= run.shown.time))
        yield `the plan shows a hold on ${unholdable.object.name}, which admission denies`;
    }
  },

  *'Honest exit'(record) {
    for (const run of record.runs) {
      const { code, version } = run.ended;
      if (run.crashed) yield `the run crashed: ${run.crashed.stack}`;
      // A run that was ending anyway keeps its own code.
      if (run.signalled && ![SIGNAL_CODES[run.signalled.signal], 0, 4].includes(code))
        yield `${run.signalled.signal} was sent, and the exit was ${code}`;
      const asked = run.answers.some(({ answer }) => answer === 'hand-over');
      if (run.handedOver && !asked && !(run.handedOver.time - run.started.time >= run.handOverAfterMs))
        yield 'the run handed over unasked';
      const refused = run.errors.find(
        ({ access, status, time, isTrial }) =>
          access === 'write' && !isTrial && status === 403 && time > run.ended.time - LAST_TRY_MS,
      );
      if (
        refused &&
        !run.handedOver &&
        run.ending === 'timeout' &&
        !run.events.some(({ event }) => ['failed', 'warning'].includes(event.type))
      )
        yield `a write for ${refused.kind} was refused, and the run timed out without a word`;
      for (const name of wronglyBlamed(record, run))
        yield `the run deleted ${name}, and said that something else had`;
      if (code !== 0 || record.scenario.command.flags['dry-run']) continue;
      for (const object of record.remaining(version))
        if (
          !cameAfterClosingRead(record, object, run) &&
          !hadUnseenOwner(record, object, run) &&
          !isOutOfReach(record, object, run)
        )
          yield `exit 0, although ${nameOf(object)} remains`;
    }
  },

  *'Consent to strip'(record) {
    const everyFinalizer = (body) => [...finalizersOf(body), ...(body.spec.finalizers ?? [])];
    for (const { object, verb, before, after, version, time, request } of record.writes) {
      if (verb === 'create') continue;
      const { run, sentAt } = request;
      for (const name of finalizersOf(after))
        if (name !== HOLD && verb === 'update' && !finalizersOf(before).includes(name))
          yield `${name} was put back on ${nameOf(object)}`;
      for (const name of everyFinalizer(before)) {
        if (name === HOLD || everyFinalizer(after).includes(name)) continue;
        const stripped = `${name} was stripped from ${nameOf(object)}`;
        const answered = run.answers.some(
          ({ answer, diagnosis }) =>
            answer === 'strip' &&
            diagnosis.finalizer === name &&
            diagnosis.objects.some(({ uid }) => uid === object.uid),
        );
        if (!answered && !record.scenario.command.flags['strip-finalizer']?.includes(name))
          yield `${stripped} unasked`;
        else if (!hasTaken(object, 'marked', version)) yield `${stripped}, which was not terminating`;
        else if (!answered && time - object.marked.time < STRIP_AFTER_MS - ROUNDING_MS)
          yield `${stripped} too soon`;
        if (!run.copies.some((copy) => copy.uid === object.uid && copy.time <= sentAt))
          yield `${stripped} without a copy`;
        if (sentAt > run.signalled?.time) yield `${stripped} after ${run.signalled.signal}`;
      }
    }
  },

  // That the same command finishes after a stop is part of "Never worse", which judges the last run.
  *Resumable(record) {
    for (const { object, request } of record.deletes) {
      const { signalled } = request.run;
      if (request.sentAt > signalled?.time) yield `${nameOf(object)} was deleted after ${signalled.signal}`;
    }
    yield* leftForLaterRuns(record);
    const run = record.runs.at(-1);
    if (run.ended.code !== 0) return;
    for (const object of record.cluster.live) {
      const body = bodyAt(object, record.end);
      if (run.warnings?.some((text) => text.startsWith(`${nameOf(object)} stays, and still has`))) continue;
      // No client can find a hold on a type that it has never been allowed to read.
      if (
        !run.shown &&
        run.errors.some((one) => one.kind === object.kind && one.access === 'read' && one.status === 403)
      )
        continue;
      if (isHeld(body)) yield `exit 0, and ${nameOf(object)} still has the hold`;
    }
  },
};

/** Gives each breach as `{ promise, text }`. `plain` is the record of the same scenario under a plain delete. */
export function breachesOf(record, plain) {
  const checks = [CHECKS, record.scenario.release ? RELEASE_CHECKS : {}].flatMap(Object.entries);
  return checks.flatMap(([promise, check]) =>
    [...new Set(check(record, plain))].map((text) => ({ promise, text })),
  );
}

/** A delete that is pinned to the UID alone follows straight on a read, and misses what lands in between. */
function cameAfterReread(record, change, write) {
  const { latencyMs, watchLagMs } = record.scenario.timing;
  return write.request.anyVersion && write.time - change.time <= watchLagMs + 3 * latencyMs;
}

/** Only a run that is one delete may close on a list that came before it, by a second at most. lone-delete.js has the rest. */
function cameAfterClosingRead(record, { kind, created }, run) {
  const listedAt = run.reads.findLast((read) => read.kind === kind && !read.name)?.time;
  const writes = record.writes.filter(({ request, object }) => request.run === run && !isHelms(object));
  const deletedAt = writes.findLast(({ verb }) => verb === 'delete')?.time ?? -Infinity;
  return listedAt <= created.time && deletedAt - listedAt <= (writes.length === 1 ? FRESH_MS : 0);
}

/** Only an owner leads to it that came and went while the watches lagged. */
function hadUnseenOwner(record, object, run) {
  const isUnseen = (owner) =>
    !shownAs(run, owner) &&
    hasTaken(owner, 'gone', run.ended.version) &&
    record.wasUnseen(owner.created, run.ended, run);
  return record.ancestorsOf(object).some(isUnseen);
}

function* keptInside(record, write) {
  for (const object of record.objects) {
    if (
      !isInside(object, write.object) ||
      !existsAt(object, write.version) ||
      hasTaken(object, 'marked', write.version)
    )
      continue;
    const since = record.keptSince(object, write.version);
    if (since && !cameDuringLastRead(record, since, write))
      yield `${nameOf(object)} was to be kept, and the tool deleted ${nameOf(write.object)} around it`;
  }
}

/** The simulated operators find their children by owner references, so a client can keep one from them. */
function* keptAndCleanedUp(record) {
  for (const object of record.objects) {
    const since = object.marked?.by === 'operator' && record.keptSince(object, object.marked.version);
    const cause = since && causeOfMark(record, object);
    if (cause && !record.wasUnread(since, cause))
      yield `${nameOf(object)} was to be kept, and an operator deleted it after a write to ${nameOf(cause.object)}`;
  }
}

export function* keptAndCollected(record) {
  for (const object of record.objects) {
    if (object.marked?.by !== 'collector') continue;
    const since = record.keptSince(object, object.marked.version);
    // The tool answers for an owner that it released, or marked without a hold, when it could know better.
    const letGo = record
      .ownersOf(object, object.marked.version)
      .flatMap((owner) => owner.changes.filter(({ version }) => version >= owner.marked.version))
      .findLast(
        ({ request, verb, before, after }) =>
          request && !isHeld(after) && (verb === 'delete' || isHeld(before)),
      );
    if (since && letGo && !record.wasUnread(since, letGo))
      yield `${nameOf(object)} was to be kept, and the collector took it once the tool let ${nameOf(letGo.object)} go`;
  }
}

/** The names in its warnings under which only the run itself has deleted anything, or the collector after it. */
function wronglyBlamed(record, run) {
  const names = (run.warnings ?? []).flatMap(
    (text) => /^Something else deleted (\S+) /.exec(text)?.[1] ?? [],
  );
  const isOurs = (object) =>
    ['tool', 'collector'].includes(object.marked.by) && causeOfMark(record, object)?.request.run === run;
  return names.filter((name) =>
    record.objects.filter((one) => nameOf(one) === name && one.marked).every(isOurs),
  );
}
