// The two laws that hold for every pack: what a seed adds to try them, and a check for each.
import { GROUP, KEEP, TYPES } from './kinds.js';
import { FINALIZERS, LABELS, sourceOf } from './pack.js';
import { existsAt, hasTaken, nameOf } from './record.js';
import { causeOfMark } from './unasked.js';

const label = (object, key, value) => (object.labels = { ...object.labels, [key]: value });

/** Adds a Secret that a controller deletes by its label once another object is marked, and that is mostly kept. */
export function addDeletedAnyway(scenario, { chance, pick, between }) {
  const subject = pick(customGoers(scenario).filter(({ namespace }) => !scenario.roots.includes(namespace)));
  if (!subject) return false;
  const { name, namespace } = subject;
  const secret = { kind: 'Secret', name: 'token', namespace, labels: { [LABELS.deletedWith]: name } };
  label(subject, LABELS.deletes, 'true');
  scenario.objects.push(secret);

  if (chance(0.3)) secret.bystander = true;
  else secret.owners = [{ name, controller: chance(0.5) }];
  const how = pick(['not', 'annotation', '--keep', 'late', 'late', 'late']);
  if (how === 'annotation') secret.annotations = { [KEEP]: 'true' };
  const { flags } = scenario.command;
  if (how === '--keep') flags.keep = [...(flags.keep ?? []), 'secrets/token'];
  if (how === 'late')
    scenario.troubles.push({ type: 'keep', name: 'token', afterMs: between(0, pick([100, 1000, 3000])) });
  return true;
}

/** Adds a Disk whose finalizer erases something outside the cluster, unless an ancestor or a sibling has taken a step. */
export function addErasing(scenario, { chance, pick }) {
  const owner = pick(customGoers(scenario));
  const under = () => ({
    namespace: owner.namespace,
    owners: [{ name: owner.name, controller: chance(0.4) }],
  });
  const sibling = { kind: 'Part', name: 'vault', ...under() };
  const [other, until] = pick([
    [owner.name, 'marked'],
    [owner.name, 'gone'],
    [owner.owners?.[0].name ?? sourceOf(owner) ?? owner.name, 'marked'],
    [sibling.name, 'marked'],
    [sibling.name, 'gone'],
  ]);
  if (other === sibling.name) scenario.objects.push(sibling);
  scenario.objects.push({
    kind: 'Disk',
    name: 'archive',
    ...under(),
    labels: { [LABELS.erasedUnder]: other, [LABELS.erasedUntil]: until },
    finalizers: [{ name: FINALIZERS.plain, ms: pick([50, 1000]), erasesUnder: other, erasesUntil: until }],
  });
  return true;
}

function customGoers({ objects }) {
  return objects.filter(({ bystander, kind }) => !bystander && TYPES[kind].group === GROUP);
}

export function* keptMeansKept(record) {
  for (const object of record.objects) {
    const since = object.deletedWith && record.keptSince(object, object.marked.version);
    const cause = since && causeOfMark(record, object.deletedWith);
    if (cause && !record.wasUnread(since, cause))
      yield `${nameOf(object)} was to be kept, and a controller deleted it after a write to ${nameOf(cause.object)}`;
  }
}

/** Whether the run has to be refused or to stop, since going on would cost a kept object. */
export function wouldLoseKept(record, { started, ended }) {
  return record.objects.some((object) => {
    const name = object.template.labels?.[LABELS.deletedWith];
    const since = name && record.keptSince(object, ended.version);
    if (!since || hasTaken(object, 'marked', Math.max(since.version, started.version))) return false;
    return record.objects.some(
      (subject) =>
        subject.name === name &&
        existsAt(subject, started.version) &&
        !hasTaken(subject, 'marked', started.version) &&
        isStillGoing(record, subject, started.version),
    );
  });
}

/** A keep that lands on or above a marked object comes too late for what is below that. */
function isStillGoing(record, object, version) {
  const hasBegun = record.ancestorsOf(object).some((owner) => hasTaken(owner, 'marked', version));
  return record.isGoing(object, hasBegun ? record.start : version);
}

/** What its finalizer looks for had gone when it was marked, and was made anew only afterwards. No client can prevent that. */
function wasMadeAgain({ objects }, { template, marked }) {
  const [first, again] = objects.filter(({ name }) => name === template.labels[LABELS.erasedUnder]);
  return hasTaken(first, 'gone', marked.version) && again?.created.version > marked.version;
}

export function* orderDestroysNothing(record, plain) {
  for (const object of record.objects) {
    if (!object.hasErased || plain.named(object.name).hasErased) continue;
    const cause = causeOfMark(record, object);
    if (!cause || wasMadeAgain(record, object)) continue;
    const { command, shown, consented } = cause.request.run;
    const wasShown = shown?.plan.hazards.some(({ type, uid }) => type === 'data-loss' && uid === object.uid);
    if (command.flags.allow?.includes('data-loss') || (wasShown && consented && !command.flags.yes)) continue;
    yield `${nameOf(object)} erased what a plain delete leaves, after a write to ${nameOf(cause.object)}`;
  }
}
