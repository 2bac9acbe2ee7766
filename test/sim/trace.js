// A seed's scenario and timeline, as text.
import { finalizersOf, GROUP, HOLD, KEEP, referencesOf, ROOT_CA } from './kinds.js';
import { nameOf } from './record.js';
import { START_MS } from './world.js';

const MOST_LINES = 120;

export function traceOf(record) {
  const lines = timeline(record);
  const shown =
    lines.length > MOST_LINES ? [...lines.slice(0, MOST_LINES - 20), '…', ...lines.slice(-20)] : lines;
  return [...describeScenario(record.scenario), '', ...shown].join('\n').replaceAll(`${GROUP}/`, '');
}

export function describeScenario({
  objects,
  command,
  troubles,
  stops,
  admission,
  timing,
  user,
  handOverAfterMs,
  release,
}) {
  const flags = Object.entries(command.flags).map(
    ([name, value]) => `--${name}${value === true ? '' : `=${value}`}`,
  );
  return [
    ['safe-delete', ...command.words, ...flags].join(' '),
    ...objects
      .filter(({ name }) => name !== 'home' && name !== 'outsider')
      .map((object) => `  ${describeObject(object)}`),
    ...(release
      ? [`release: revisions=${release.revisions}`, ...release.hooks.map((hook) => `  ${pairs(hook)}`)]
      : []),
    ...troubles.map(
      ({ type, object, ...rest }) =>
        `trouble: ${type} ${object ? `${describeObject(object)}; ` : ''}${pairs(rest)}`,
    ),
    ...stops.map((stop) => `stop: ${pairs(stop)}`),
    pairs({ ...timing, ...admission, ...user, handOverAfterMs }),
  ];
}

function describeObject(object) {
  const { namespace, owners = [], finalizers = [], labels, annotations, content, recreated } = object;
  const { bystander, terminating, churns, meddles, reads } = object;
  const traits = [
    namespace && namespace !== 'home' && `in ${namespace}`,
    ...owners.map(({ name, controller }) => `${controller ? 'managed' : 'owned'} by ${name}`),
    ...finalizers.map(
      ({ name, makes, ...rest }) => `${name}(${pairs({ ...rest, makes: makes && describeObject(makes) })})`,
    ),
    recreated && `re-created until ${recreated.by} is ${recreated.until}`,
    pairs({
      ...labels,
      keep: annotations?.[KEEP],
      retain: content?.spec?.retain,
      uses: content?.spec?.uses?.map(({ name }) => name).join(),
      bystander,
      terminating,
      churns,
      meddles,
      reads,
      policy: content?.spec?.persistentVolumeReclaimPolicy,
    }),
  ];
  return `${nameOf(object)}: ${traits.filter(Boolean).join(', ')}`;
}

function pairs(fields) {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return given.map(([key, value]) => (value === true ? key : `${key}=${value}`)).join(' ');
}

function timeline({ cluster, aside, runs, failures, faults }) {
  const changes = cluster.changes.filter(
    ({ time, verb, object }) => time >= START_MS && verb !== 'churn' && object.name !== ROOT_CA,
  );
  const entries = [
    ...changes.map((change) => [change, `${change.by} ${describeChange(change)}`]),
    ...aside.cluster.changes
      .filter(
        ({ object, before, after }) =>
          object.kind === 'Lease' &&
          (object.gone?.after === after || before?.spec.holderIdentity !== after.spec.holderIdentity),
      )
      .map(({ time, by, verb, object, after }) => [
        { time },
        `${by} ${verb}s ${nameOf(object)} ${after.spec.holderIdentity}`,
      ]),
    ...failures.map((failure) => [
      failure,
      `the finalizer of ${nameOf(failure.object)} FAILS without ${failure.needed}`,
    ]),
    ...faults.begun.map(({ from, type, kind, status }) => [
      { time: from },
      `trouble: ${pairs({ [type]: true, kind, status })}`,
    ]),
    ...runs.flatMap(runEntries),
  ];
  return entries
    .sort(([a], [b]) => a.time - b.time || (a.version ?? 0) - (b.version ?? 0))
    .map(([{ time }, text]) => `${((time - START_MS) / 1000).toFixed(3).padStart(8)}  ${text}`);
}

function describeChange(change) {
  const { verb, object, before, after, request } = change;
  const outcome = change === object.gone ? ', gone' : '';
  if (verb !== 'update')
    return `${verb}s ${nameOf(object)}${request?.anyVersion ? ' by UID alone' : ''}${outcome}`;
  const difference = (read) => [
    ...read(after)
      .filter((item) => !read(before).includes(item))
      .map((item) => `+${item}`),
    ...read(before)
      .filter((item) => !read(after).includes(item))
      .map((item) => `-${item}`),
  ];
  const edits = difference((body) => [
    ...finalizersOf(body).map((name) => (name === HOLD ? 'hold' : name)),
    ...referencesOf(body).map(({ name }) => `owner:${name}`),
    ...(object.template.revision ? [body.metadata.labels.status] : []),
    ...(object.template.hook && body.status ? [body.status.phase] : []),
    ...Object.keys({ ...body.metadata.labels, ...body.metadata.annotations, ...body.spec }),
  ]);
  return `updates ${[nameOf(object), ...edits].join(' ').replaceAll('safe-delete.dev/', '')}${outcome}`;
}

function runEntries(run, index) {
  const { started, shown, signalled, ended, events, answers, ending, handOverAfterMs, command, rights } = run;
  const { allow, keep } = command.flags;
  const waves = shown?.plan.members
    .toSorted((a, b) => a.wave - b.wave)
    .map(({ object, wave, hold }) => `${wave}:${object.name}${hold ? '(held)' : ''}`);
  const kept = shown?.plan.kept.map(({ object }) => `kept:${object.name}`);
  const refusals = shown?.plan.refusals.map(({ message }) => `refused: ${message}`);
  const entries = [
    [
      started,
      `starts ${command.words.join(' ')} ${pairs({ handOverAfterMs, allow: allow?.join(), keep: keep?.join(), rights })}`,
    ],
    shown && [shown, `shows ${[...waves, ...kept, ...refusals].join(' ')}`],
    ...events.map((entry) => [entry, describeEvent(entry.event)]),
    ...answers
      .filter(({ answer }) => answer !== 'wait')
      .map((entry) => [entry, `is answered: ${entry.answer}`]),
    signalled && [signalled, `gets ${signalled.signal}`],
    [
      ended,
      `exits ${ended.code} ${[ending ?? ended.error?.message ?? '', run.result?.plan.helm?.failure?.message ?? []].flat().join(': ')}`,
    ],
  ];
  return entries.filter((entry) => entry?.[1]).map(([moment, text]) => [moment, `RUN ${index + 1} ${text}`]);
}

function describeEvent({ type, message, object, diagnosis, member, kept }) {
  if (type === 'stalled') return `stalled: ${diagnosis.objects.map(({ name }) => name)} (${diagnosis.cause})`;
  if (type === 'joined' || type === 'kept') return `${type}: ${(member ?? kept).object.name}`;
  if (type === 'failed') return `failed: ${object.name}: ${message}`;
  if (type === 'warning') return `warning: ${message}`;
  return type === 'handed-over' || type === 'verifying' ? type : undefined;
}
