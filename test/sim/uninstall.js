// What the promises mean for a release's hooks and records. Each check yields a line for each breach.
import { KEEP } from './kinds.js';
import { bodyAt, existsAt, hasTaken, nameOf } from './record.js';
import { releaseIn } from './releases.js';

export const isHelms = ({ template }) => template.revision !== undefined || template.hook !== undefined;

const recordsAt = ({ objects }, version) =>
  objects.filter((one) => one.template.revision && existsAt(one, version));
const runsOf = ({ objects }, hook) =>
  objects.filter(({ template, created }) => template.hook?.name === hook.name && created.request);

/** The hooks of that event which this run was to run, and which had not succeeded by then. */
function unfinished(record, event, run, version) {
  const hasSucceeded = (object) =>
    hasTaken(object, 'created', version) &&
    (object.kind !== 'Pod' || bodyAt(object, version).status?.phase === 'Succeeded');
  const skips = record.runs
    .slice(0, record.runs.indexOf(run) + 1)
    .some(({ command }) => command.flags['no-hooks']);
  const hooks = skips ? [] : record.scenario.release.hooks;
  return hooks.filter((hook) => hook.event === event && !runsOf(record, hook).some(hasSucceeded));
}

/** The members that a run has shown, and that were still there. */
function membersLeft(record, { shown }, version) {
  return record
    .remaining(version)
    .filter(({ uid }) => shown.plan.members.some(({ object }) => object.uid === uid));
}

export const RELEASE_CHECKS = {
  *'Order shown'(record) {
    for (const {
      object,
      verb,
      version,
      request: { run },
    } of record.writes) {
      const { hook, revision } = object.template;
      const what = `the tool ${verb}d ${nameOf(object)}`;
      const followsMembers = verb === 'create' ? hook.event === 'post-delete' : verb === 'delete' && revision;
      for (const member of followsMembers ? membersLeft(record, run, version) : [])
        yield `${what} before ${nameOf(member)} had gone`;
      if (verb !== 'delete' || hook) continue;
      for (const { name } of unfinished(record, revision ? 'post-delete' : 'pre-delete', run, version))
        yield `${what} before ${name} had succeeded`;
      const older = recordsAt(record, version).find(({ template }) => template.revision < revision);
      if (older && object.uid === run.shown.plan.helm.records.at(-1).uid)
        yield `${what} before ${nameOf(older)}`;
    }
  },

  *'Only what was shown'(record) {
    for (const {
      object,
      verb,
      version,
      before,
      request: { run },
    } of record.writes.filter(({ object }) => isHelms(object))) {
      const { records, replaced } = run.shown.plan.helm;
      const what = `the tool ${verb}d ${nameOf(object)}`;
      if (!object.created.request && ![...records, ...replaced].some(({ uid }) => uid === object.uid))
        yield `${what}, which was not in the plan`;
      if (verb === 'delete' && before.metadata.annotations?.[KEEP]) yield `${what}, which was to be kept`;
      const isOthers = (change) =>
        !change.request && change.version > run.shown.version && change.version < version;
      if (object.template.revision && object.changes.some(isOthers))
        yield `${what}, which somebody had changed`;
    }
  },

  *'Honest exit'(record) {
    for (const run of record.runs.filter(
      ({ ended, command }) => ended.code === 0 && !command.flags['dry-run'],
    )) {
      // What begins after the last write is a new install.
      const { version } = record.writes.findLast(({ request }) => request.run === run) ?? run.started;
      const left = recordsAt(record, version);
      const statuses = left.map((object) => releaseIn(bodyAt(object, version)).info.status);
      const isKeptWell = statuses.at(-1) === 'uninstalled' && !statuses.includes('deployed');
      if (run.command.flags['keep-history'] ? !isKeptWell : left.length > 0)
        yield `exit 0, with records that are ${statuses.join(', ') || 'gone'}`;
      for (const { name } of unfinished(record, 'post-delete', run, version))
        yield `exit 0, and ${name} has not succeeded`;
    }
  },

  *Resumable(record) {
    const { hooks } = record.scenario.release;
    for (const { object, verb, request } of record.writes)
      if (verb === 'create' && request.sentAt > request.run.signalled?.time)
        yield `${nameOf(object)} was created after a signal`;
    // As in Helm, a failure starts all hooks again, and a new revision has its own.
    const notesFailure = ({ object, after }) =>
      object.template.revision && releaseIn(after).hooks.some((hook) => hook.last_run?.phase === 'Failed');
    if (
      hooks.some(({ fails }) => fails) ||
      record.writes.some(notesFailure) ||
      record.objects.some(({ template, created }) => template.revision && created.by === 'somebody')
    )
      return;
    for (const hook of hooks)
      if (hook.kind === 'Pod' && runsOf(record, hook).length > 1) yield `${hook.name} was run twice`;
  },
};
