// The history, for people: a few lines for each teardown, or one in full.
import { groupBy } from '../model/collections.js';
import type {
  HistoryEntry,
  HistoryMember,
  HistoryRun,
  ObjectReference,
  UndoObstacle,
} from '../model/documents.js';
import { kubectl } from '../model/kubectl.js';
import { count, number, some, someOf } from '../model/words.js';
import { COPY_DAYS } from '../runs/manifest.js';
import { warningLines } from './cautions.js';
import { lineWidth, paint, paragraph, sections, type Style, type Tone } from './style.js';
import { elapsedText, STOPS } from './summary.js';
import { capped, clusterText, LIST_LIMIT } from './words.js';

/** At a terminal, more would push the newest out of sight. A pipe gets them all, to search. */
const MOST_LISTED = 10;

const OBSTACLES: Record<Exclude<UndoObstacle, 'undone' | 'protection'>, string> = {
  'names-only': 'only names were saved',
  'partly-names-only': 'one of its runs saved only names',
  expired: `its copy expired after ${COPY_DAYS} days`,
  gone: 'the directory that it was saved to is gone',
  elsewhere: 'it was run elsewhere',
  'partly-elsewhere': 'part of it was run elsewhere',
  damaged: 'its record is damaged',
};

const DONE = {
  teardown: 'gone',
  release: 'released',
  restore: 'restored',
  protect: 'protected',
  unprotect: 'unprotected',
} as const;

export function listLines(entries: readonly HistoryEntry[], style: Style): string[] {
  const shown = style.wide || style.width === Infinity ? entries : entries.slice(0, MOST_LISTED);
  const older = entries.length - shown.length;
  return sections(...shown.map((entry) => briefLines(entry, style)), [
    ...(older > 0 ? [`… and ${number(older)} older (-o wide lists them all)`] : []),
    ...paragraph(style, '', 'Times are UTC. To see one in full: kubectl safe-delete --history ID', 'dim'),
  ]);
}

/** `known` are the contexts that the history does have. */
export function emptyLines(context: string | undefined, known: readonly string[], style: Style): string[] {
  const others = [...new Set(known)].filter(Boolean);
  const where = context === undefined ? '' : ` for context ${context}`;
  const hint = others.length > 0 ? ` The history has ${some(others, 5)}.` : '';
  return paragraph(style, '', `No teardown is recorded on this machine${where}.${hint}`);
}

function briefLines(entry: HistoryEntry, style: Style): string[] {
  const place = placeOf(entry);
  const said = new Set<string>();
  const runs = entry.runs.flatMap((run) => {
    const elsewhere = placeOf(run) === place ? '' : ` in ${placeOf(run)}`;
    const lead = `  ${run.startedAt.slice(0, 16).replace('T', ' ')}  `;
    // A run that carries on mostly repeats the reason and the hazards.
    const news = remarksOn(run).filter((text) => !said.has(text));
    for (const text of news) said.add(text);
    return [
      ...paragraph(style, lead, `${actionText(run)}${elsewhere}: ${endingText(run)}`),
      ...news.flatMap((text) => paragraph(style, ' '.repeat(lead.length), text, undefined, lead.length + 2)),
    ];
  });
  return [...headLines(entry, place ? `, ${place}` : '', style), ...runs, ...undoLines(entry, '  ', style)];
}

function remarksOn({ reason, hazards = [], hazardCount = 0, strips = [] }: HistoryRun): string[] {
  const accepted = [...new Set(hazards.map(({ type }) => type))].join(', ');
  const stripped = [...groupBy(strips, ({ finalizer }) => finalizer)].map(
    ([finalizer, all]) =>
      `${finalizer} from ${all.length > 1 ? count(all.length, 'object') : nameOf(all[0]!.object)}`,
  );
  return [
    reason && `Reason: ${reason}`,
    accepted && `Accepted: ${accepted}${hazardCount > 1 ? ` (${count(hazardCount, 'hazard')})` : ''}`,
    stripped.length > 0 && `Stripped: ${some(stripped)}`,
  ].flatMap((text) => text || []);
}

export function fullLines(entry: HistoryEntry, warnings: readonly string[], style: Style): string[] {
  const { id, context = '', server = '', canUndo, members = [] } = entry;
  const restore = kubectl({ context, server, namespace: '' }, undefined, 'safe-delete', '--restore', id);
  return sections(
    [
      ...headLines(entry, '', style),
      ...(server ? paragraph(style, '', clusterText({ context, server })) : []),
    ],
    ...entry.runs.map((run) => runLines(run, entry, style)),
    memberLines(
      'Deleted',
      members.filter(({ deleted }) => deleted),
      style,
    ),
    memberLines(
      'Planned, and not seen to be deleted',
      members.filter(({ deleted }) => !deleted),
      style,
    ),
    warningLines(warnings, style),
    canUndo ? paragraph(style, '', `To undo: ${restore}`) : undoLines(entry, '', style),
  );
}

function runLines(run: HistoryRun, entry: HistoryEntry, style: Style): string[] {
  const { startedAt, endedAt, roots = [], rootCount = 0, hazards = [], hazardCount = 0, strips = [] } = run;
  const label = (text: string): string => `  ${text.padEnd(10)}`;
  const row = (name: string, text: string | false | undefined): string[] =>
    text ? paragraph(style, label(name), text) : [];
  const rows = (name: string, texts: readonly string[], total: number): string[] => {
    const shown = style.wide ? texts : texts.slice(0, LIST_LIMIT);
    const rest = total > shown.length ? [`… and ${number(total - shown.length)} more`] : [];
    return [...shown, ...rest].flatMap((text, index) =>
      paragraph(style, label(index === 0 ? name : ''), text, undefined, label('').length + 2),
    );
  };
  const took =
    endedAt && `. It took ${elapsedText(Math.max(0, Date.parse(endedAt) - Date.parse(startedAt)))}`;
  return [
    ...paragraph(style, `${startedAt.slice(0, 19).replace('T', ' ')} UTC  `, actionText(run), 'bold'),
    ...row('Cluster', (run.context !== entry.context || run.server !== entry.server) && clusterText(run)),
    ...row('Reason', run.reason),
    ...rows('Roots', roots.map(nameOf), rootCount),
    ...row('Consent', run.consent && (run.consent === 'yes' ? '--yes' : 'at the prompt')),
    ...rows(
      'Accepted',
      hazards.map(({ type, message }) => `${type}: ${message}`),
      hazardCount,
    ),
    ...rows(
      'Stripped',
      strips.map(({ object, finalizer }) => `${finalizer} from ${nameOf(object)}`),
      strips.length,
    ),
    ...row(run.operation === 'restore' ? 'From' : 'Saved to', run.backup),
    ...row('Result', `${endingText(run)}${took ?? ''}`),
  ];
}

/** A line for each kind in each namespace, or with `-o wide` for each object. */
function memberLines(title: string, members: readonly HistoryMember[], style: Style): string[] {
  if (members.length === 0) return [];
  const kinds = [...groupBy(members, ({ kind, namespace }) => `${kind} ${namespace}`).values()];
  const kindText = (alike: readonly HistoryMember[]): string => {
    const first = alike[0]!;
    if (alike.length === 1) return nameOf(first);
    const lead = `${first.kind} × ${number(alike.length)}${inNamespace(first)}: `;
    return (
      lead +
      someOf(
        alike.map(({ name }) => name),
        lineWidth(style) - lead.length - 2,
      )
    );
  };
  const line = (text: string): string[] => paragraph(style, '  ', text, undefined, 4);
  return [
    paint(style, 'bold', `${title}: ${count(members.length, 'object')}`),
    ...(style.wide ? members.map(nameOf).flatMap(line) : capped(kinds, (alike) => line(kindText(alike)))),
  ];
}

function headLines({ id, title }: HistoryEntry, more: string, style: Style): string[] {
  return paragraph(style, `${id}  `, `${title || '(roots unknown)'}${more}`, 'bold');
}

function undoLines({ whyNoUndo, missingRuns }: HistoryEntry, lead: string, style: Style): string[] {
  const line = (text: string, tone?: Tone): string[] => paragraph(style, lead, text, tone);
  if (!whyNoUndo) return line('Can be undone', 'green');
  if (whyNoUndo === 'protection') return [];
  if (whyNoUndo === 'undone') return line('Undone already');
  const runs = ` (run${missingRuns.length > 1 ? 's' : ''} ${some(missingRuns.map(String))})`;
  const how = whyNoUndo.startsWith('partly') ? ' whole' : '';
  return line(
    `Cannot be undone${how}: ${OBSTACLES[whyNoUndo]}${whyNoUndo === 'partly-elsewhere' ? runs : ''}`,
    whyNoUndo === 'damaged' ? 'red' : undefined,
  );
}

function actionText({ operation, user }: HistoryRun): string {
  return `${operation} by ${user ?? 'an unknown user'}`;
}

function endingText({ operation, ending, exitCode, doneCount = 0, fromCopy }: HistoryRun): string {
  if (fromCopy) return 'known only from its copy';
  if (!ending) return 'killed, or still running';
  const done = `${number(doneCount)} ${DONE[operation]}`;
  if (ending === 'accepted') return `${done}, the rest not waited for`;
  if (ending !== 'verified' && ending !== 'released') return `${done}, ${STOPS[ending].toLowerCase()}`;
  if (exitCode !== 0) return `${done}, incomplete`;
  return ending === 'verified' ? `${done}, verified` : done;
}

function placeOf({ context, server }: Pick<HistoryEntry, 'context' | 'server'>): string | undefined {
  return context ? `context ${context}` : server && `server ${server}`;
}

function nameOf(object: ObjectReference): string {
  return `${object.kind}/${object.name}${inNamespace(object)}`;
}

function inNamespace({ namespace }: ObjectReference): string {
  return namespace === undefined ? '' : ` in ${namespace}`;
}
