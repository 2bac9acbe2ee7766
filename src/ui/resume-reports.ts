// What `--resume` found, and what it did. schemas/resume.schema.json publishes the documents.
import type { Diagnosis } from '../model/diagnosis.js';
import { API_VERSION } from '../model/documents.js';
import { objectName } from '../model/object.js';
import { FORGOTTEN_AFTER_MS } from '../model/overview.js';
import { count, roughDuration, shorten, some } from '../model/words.js';
import { idsOf, type Resumable, type ResumeState, type Resumption } from '../resume/model.js';
import { planDocument, reference, resultDocument } from './document.js';
import { unreadLines } from './overview-text.js';
import { planLines } from './plan-text.js';
import type { Report } from './report.js';
import { commandLines, paragraph, sections, type Style } from './style.js';
import { summaryLines } from './summary.js';
import { membersInOrder, resultReport } from './teardown-reports.js';
import { clusterText, placeText } from './words.js';

const STATES: Record<ResumeState, string> = {
  running: 'is left to another run',
  unknown: `has no Lease that could be read, so its run may be alive. It is left alone until its holds are ${roughDuration(FORGOTTEN_AFTER_MS)} old, or as old as --older-than says`,
  recent: 'has not been idle for --older-than yet, and is left alone',
  idle: 'has no hold left, and nothing that is terminating',
  planned: 'is abandoned',
  refused: 'cannot be resumed',
  finished: 'was resumed',
  unfinished: 'was resumed, and is not finished',
};

export function resumePlanReport(resumption: Resumption): Report<Resumption> {
  const due = resumption.teardowns.filter(({ state }) => state === 'planned');
  const objects = due.flatMap(({ plan }) => (plan ? membersInOrder(plan) : []));
  return {
    ...reportOf(resumption, 'ResumePlan', `${count(due.length, 'teardown')} to resume`, due.length),
    type: 'resume-plan',
    subjects: () => objects,
    question: () => ({
      text: `Resume ${count(due.length, 'teardown')}, and delete ${count(objects.length, 'object')}?`,
      word: 'resume',
      where: clusterText(resumption.cluster, resumption.namespace),
    }),
  };
}

export function resumeResultReport(resumption: Resumption): Report<Resumption> {
  const { teardowns } = resumption;
  const done = teardowns.filter(({ state }) => state === 'finished').length;
  const open = teardowns.filter(({ state }) => state === 'unfinished' || state === 'planned').length;
  const tally = `${count(done, 'teardown')} resumed${open > 0 ? `, ${open} not finished` : ''}`;
  const shown = teardowns.map((one) => (one.state === 'refused' ? one : { ...one, plan: undefined }));
  return {
    ...reportOf({ ...resumption, teardowns: shown }, 'ResumeResult', tally, done + open),
    type: 'resume-result',
    subjects: () =>
      teardowns.flatMap(
        ({ result }) => (result && resultReport(result.value, result.commands).subjects?.()) ?? [],
      ),
  };
}

function reportOf(
  resumption: Resumption,
  kind: string,
  tally: string,
  dueCount: number,
): Omit<Report<Resumption>, 'type'> {
  const { cluster, namespace, teardowns, unread } = resumption;
  const refused = teardowns.filter(({ state }) => state === 'refused').length;
  const where = namespace === undefined ? 'the cluster' : `namespace ${namespace}`;
  const verdict =
    dueCount + refused > 0
      ? `${tally}${refused > 0 ? `, ${refused} refused` : ''}.`
      : `Nothing to resume in ${unread.length > 0 ? 'what could be read of ' : ''}${where}.${namespace === undefined ? '' : ' For other namespaces, add -A.'}`;
  return {
    value: resumption,
    lines: (style) =>
      sections(...teardowns.map((one) => teardownLines(one, style)), [
        ...unreadLines(unread, style),
        ...paragraph(style, '', verdict, 'bold'),
      ]),
    document: () => ({
      apiVersion: API_VERSION,
      kind,
      context: cluster.context,
      server: cluster.server,
      namespace,
      teardowns: teardowns.map(teardownFields),
      unread: unread.map(({ subject, cause, forbidden = false }) => ({ subject, cause, forbidden })),
    }),
  };
}

function originOf({ traces }: Resumable): { user?: string; command?: string } {
  const all = traces.flatMap(({ leases, holds }) => [...leases, ...holds]);
  return { user: all.find(({ user }) => user)?.user, command: all.find(({ command }) => command)?.command };
}

function titleOf(teardown: Resumable): string {
  const ids = idsOf(teardown.traces);
  const held = teardown.traces.flatMap(({ holds }) => holds).map(({ object }) => object);
  return ids.length > 0
    ? `Teardown ${ids.join(' with ')}`
    : `The teardown of ${objectName(held[0]!)}${placeText(held[0]!, undefined)}`;
}

function teardownLines(teardown: Resumable, style: Style): string[] {
  const { state, plan, result, left, why = [] } = teardown;
  const { user, command } = originOf(teardown);
  const heading = `${titleOf(teardown)}${user ? `, last run by ${shorten(user)},` : ''} ${STATES[state]}.`;
  const isOnlyLease = !plan && !result && (state === 'planned' || state === 'finished');
  const names = some(left.map((object) => objectName(object) + placeText(object, undefined)));
  return sections(
    [
      ...paragraph(style, '', heading, 'bold'),
      ...(isOnlyLease ? paragraph(style, '', 'Nothing is left of it but its Lease, which goes.') : []),
    ],
    result
      ? summaryLines(result.value, result.commands, style)
      : plan
        ? planLines(plan, { ...style, height: undefined })
        : [],
    left.length === 0
      ? []
      : [
          ...paragraph(
            style,
            '',
            `Not terminating, so only the original command can delete: ${names}.`,
            'yellow',
          ),
          // It is no advice: anybody can write a Lease.
          ...(command
            ? paragraph(style, '', `The Lease says that its command was: ${shorten(command)}`)
            : []),
        ],
    why.flatMap((line, index) =>
      line.startsWith('kubectl ')
        ? commandLines(style, '  ', line)
        : paragraph(style, '', line, index === 0 ? 'red' : undefined),
    ),
  );
}

function teardownFields(teardown: Resumable): object {
  const { traces, state, plan, result, left, why } = teardown;
  return {
    ids: idsOf(traces),
    state,
    ...originOf(teardown),
    left: left.map(reference),
    why,
    plan: plan && planDocument(plan),
    result: result && resultDocument(result.value, result.commands),
  };
}

/** Several runs at once share no live view, so each says only when it stalls and when it ends. */
export function stalledText(teardown: Resumable, { objects, summary }: Diagnosis): string {
  return `${titleOf(teardown)} waits for ${some(objects.map(objectName))}: ${summary}`;
}

export function endedText(teardown: Resumable): string {
  return `${titleOf(teardown)} ${STATES[teardown.state]}.`;
}
