// A restore's plan and result, for people.
import { join } from 'node:path';
import { BACKUP_FILES, type ListedBackup } from '../runs/manifest.js';
import { groupBy } from '../model/collections.js';
import { kubectl } from '../model/kubectl.js';
import { nameKey, typeName } from '../model/object.js';
import {
  CHANGED_BY_SERVER,
  hasWork,
  isExact,
  isFinished,
  type Difference,
  type RestoreAction,
  type RestoreEntry,
  type RestoreOutcome,
  type RestorePlan,
  type RestoreResult,
} from '../runs/restore/model.js';
import { printable } from '../model/safe-text.js';
import { count, duration, listText, number, some } from '../model/words.js';
import { abridge } from './abridge.js';
import { hazardLines, refusalLines, warningLines } from './cautions.js';
import { type Style, type Tone, lineWidth, paint, paragraph, sections } from './style.js';
import { elapsedText, STOPS } from './summary.js';
import {
  type Namer,
  capped,
  clusterText,
  kindsText,
  namerAmong,
  namesText,
  sharedNamespace,
} from './words.js';

const MOST_GROUPS = 40;
const ONLY_OBJECTS = "Only objects come back: no deleted volume's data, and no cloud resource.";

export function restoreNamer({ entries }: RestorePlan): Namer {
  const objects = entries.map(({ object }) => object);
  return namerAmong(objects, sharedNamespace(objects));
}

export function restorePlanLines(plan: RestorePlan, style: Style, withOthers: boolean): string[] {
  const { entries, backup, losses } = plan;
  const namer = restoreNamer(plan);
  const differs = differsIn(plan);
  const withAction = (action: RestoreAction): RestoreEntry[] =>
    entries.filter((entry) => entry.action === action && !(action === 'exists' && differs(entry)));
  const section = (title: string, action: RestoreAction): string[] =>
    listLines(title, withAction(action), ({ reason }) => reason, namer, style);
  const remade = withAction('remade').map(({ object }) => object);
  const totals = [
    [withAction('create').length, 'to restore'],
    [withAction('mend').length, 'to mend'],
    [plan.protections.length, 'to protect again'],
    [withAction('exists').length, 'there already'],
    [plan.differences.length, 'there with other contents'],
    [withAction('refused').length, 'refused'],
  ] as const;
  const counts = totals.flatMap(([size, text]) => (size > 0 ? `${number(size)} ${text}` : []));

  return sections(
    [
      ...paragraph(style, '', clusterText(plan.cluster, namer.home), 'bold'),
      ...paragraph(
        style,
        '',
        backup.manifest ? `Undoes the teardown of ${backupText(backup)}` : 'Restores a backup',
      ),
      `  ${printable(backup.directory)}`,
    ],
    section('Comes back', 'create'),
    section('Is there, and is mended', 'mend'),
    plan.protections.length > 0
      ? [paint(style, 'bold', 'Is protected again'), ...sentences(plan.protections, style)]
      : [],
    section('Is there, and is left as it is', 'exists'),
    listLines(
      'Is there with other contents, and is left as it is',
      plan.differences,
      differenceNote(style),
      namer,
      style,
      'red',
    ),
    style.wide || remade.length === 0
      ? section('Left to the control plane', 'remade')
      : [paint(style, 'bold', 'Left to the control plane'), ...paragraph(style, '  ', kindsText(remade))],
    section('Not restored', 'skip'),
    losses.length > 0 ? [paint(style, 'red', 'Cannot come back'), ...sentences(losses, style)] : [],
    hasWork(plan) ? paragraph(style, '', ONLY_OBJECTS) : [],
    refusalLines(plan.refusals, style),
    hazardLines(plan.hazards, style),
    warningLines(plan.warnings, style),
    withOthers || !hasWork(plan) ? otherBackupLines(plan, style) : [],
    paragraph(
      style,
      '',
      `${[...(hasWork(plan) ? [] : ['Nothing to restore']), ...counts].join(', ')}.`,
      'bold',
    ),
  );
}

export function restoreResultLines(result: RestoreResult, carryOn: string, style: Style): string[] {
  const { entries, ending, losses, missing, differences, cluster } = result;
  const namer = restoreNamer(result);
  const withOutcome = (outcome: RestoreOutcome): RestoreResult['entries'] =>
    entries.filter((entry) => entry.outcome === outcome);
  const [restored, existed, failed, pending] = (['restored', 'existed', 'failed', 'pending'] as const).map(
    withOutcome,
  );
  const elapsed = elapsedText(result.elapsedMs);
  const differs = differsIn(result);
  const overtaken = existed!.filter((entry) => entry.action === 'create' && !differs(entry));
  const counts = `${count(restored!.length, 'object')} restored`;
  const left = failed!.length + pending!.length;
  const flaws = [
    ...(differences.length > 0
      ? [`${number(differences.length)} ${differences.length === 1 ? 'differs' : 'differ'} from the backup`]
      : []),
    ...(missing.length > 0 ? ['the backup lacks part of what was deleted'] : []),
  ];
  const check = flaws.length > 0 ? `but ${listText(flaws)}` : 'verified by a fresh read';
  const unsure =
    result.protections.length > 0 ? 'but the protection may not be back' : 'but no fresh read has shown that';
  const verdict =
    ending === 'verified'
      ? `${counts} in ${elapsed}, ${check}.${left > 0 ? ` ${number(left)} refused.` : ''}`
      : `${STOPS[ending]} after ${elapsed}: ${counts}, ${left > 0 ? `${number(left)} not` : unsure}.`;
  const [awaited] = result.terminating;

  return sections(
    listLines('Failed', failed!, ({ problem }) => problem, namer, style, 'red'),
    listLines('Not restored yet', pending!, ({ problem }) => problem, namer, style),
    listLines(
      'Made by something else meanwhile, and left as it is',
      overtaken,
      () => undefined,
      namer,
      style,
    ),
    listLines('Differs from the backup', differences, differenceNote(style), namer, style, 'red'),
    losses.length > 0 && restored!.length + missing.length > 0
      ? [paint(style, 'red', 'Did not come back'), ...sentences(losses, style)]
      : [],
    [
      ...paragraph(style, '', verdict, ending === 'verified' && isExact(result) ? 'green' : 'red'),
      ...(awaited
        ? [
            `To see why ${printable(namer.name(awaited))} is still terminating:`,
            `  ${printable(kubectl(cluster, awaited.namespace, 'safe-delete', `${typeName(awaited.type)}/${awaited.name}`, '--explain'))}`,
          ]
        : []),
      ...(differences.some(({ fields, reason }) => fields.length > 0 && reason !== CHANGED_BY_SERVER)
        ? [
            ...paragraph(style, '', 'To get a saved object back, delete the one that has its name, and run:'),
            `  ${printable(kubectl(cluster, undefined, 'safe-delete', `--restore=${pathOf(result.backup)}`))}`,
          ]
        : []),
      ...(isFinished(result) ? [] : ['To carry on:', `  ${printable(carryOn)}`]),
    ],
  );
}

function differsIn({ differences }: RestorePlan): (entry: RestoreEntry) => boolean {
  const keys = new Set(differences.map(({ object }) => nameKey(object)));
  return ({ object }) => keys.has(nameKey(object));
}

function differenceNote({ wide }: Style): (difference: Difference) => string {
  return ({ fields, reason }) =>
    fields.length > 0 ? `${some(fields, wide ? Infinity : 3)} (${reason})` : reason;
}

/** A directory stands for the newest backup in it, which may be another one by then. */
function pathOf({ directory, manifest }: ListedBackup): string {
  return manifest ? join(directory, BACKUP_FILES.manifest) : directory;
}

function backupText({ manifest }: ListedBackup): string {
  return manifest
    ? `${manifest.title}, ${duration(Date.now() - Date.parse(manifest.savedAt))} ago`
    : 'of unknown contents';
}

function otherBackupLines({ otherBackups }: RestorePlan, style: Style): string[] {
  if (otherBackups.length === 0) return [];
  return [
    paint(style, 'bold', 'Other copies, for --restore'),
    ...capped(otherBackups, (other) =>
      other.id
        ? paragraph(style, '  ', `${other.id}  ${backupText(other)}`)
        : [...paragraph(style, '  ', backupText(other)), `    ${printable(other.directory)}`],
    ),
  ];
}

function sentences(texts: readonly string[], style: Style): string[] {
  return capped(texts, (text) => paragraph(style, '  ', abridge(text, style), undefined, 4));
}

/** Like objects share a line, except under `-o wide`. */
function listLines<T extends Pick<RestoreEntry, 'object'>>(
  title: string,
  entries: readonly T[],
  noteOf: (entry: T) => string | undefined,
  namer: Namer,
  style: Style,
  tone: Tone = 'bold',
): string[] {
  if (entries.length === 0) return [];
  const keyOf = (entry: T): unknown =>
    style.wide ? entry : JSON.stringify([namer.kind(entry.object), entry.object.namespace, noteOf(entry)]);
  const lines = (group: readonly T[]): string[] => {
    const { object } = group[0]!;
    const place = object.namespace && object.namespace !== namer.home ? ` in ${object.namespace}` : '';
    const lead = `${namer.kind(object)} × ${number(group.length)}${place}: `;
    const names =
      group.length === 1
        ? namer.name(object)
        : lead +
          namesText(
            group.map((one) => one.object),
            lineWidth(style) - lead.length - 2,
          );
    const note = noteOf(group[0]!);
    return paragraph(
      style,
      '  ',
      note === undefined ? names : `${names}${group.length === 1 ? ':' : ';'} ${abridge(note, style)}`,
      undefined,
      4,
    );
  };
  return [
    paint(style, tone, title),
    ...capped([...groupBy(entries, keyOf).values()], lines, style.wide ? Infinity : MOST_GROUPS),
  ];
}
