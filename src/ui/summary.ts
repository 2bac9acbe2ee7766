import { isFinish, type Ending, type Finish, type Result, type VolumeOutcome } from '../model/event.js';
import { isHarmful } from '../model/impact.js';
import type { KubeObject } from '../model/object.js';
import { reasonText } from '../model/plan.js';
import { printable } from '../model/safe-text.js';
import { abridge } from './abridge.js';
import { acceptedText, leftInPlaceLines } from './accepted-text.js';
import { warningLines } from './cautions.js';
import { diagnosesLines } from './diagnosis-text.js';
import { besidesOrphans, orphanedLines } from '../helm/orphan-text.js';
import { failureLines, stayingLines, uninstalledText } from '../helm/text.js';
import { impactReminder, unusedReminder } from './impact-text.js';
import { planLines } from './plan-text.js';
import { remainingLines, statesOf, unplannedLeft } from './remaining.js';
import { rootLines } from './root-outcomes.js';
import { sparedLines, undoLines } from './safeguard-text.js';
import { type Style, lineWidth, paint, paragraph, sections } from './style.js';
import { count, duration, number, someOf } from '../model/words.js';
import { type Namer, capped, namerFor } from './words.js';

/** Lines to paste. */
export interface Commands {
  readonly carryOn: string;
  readonly release: string;
  readonly handOver: string;
}

export const STOPS: Record<Exclude<Ending, Finish | 'released'>, string> = {
  timeout: 'Timed out',
  stopped: 'Stopped',
  failed: 'Failed',
  SIGHUP: 'Hung up',
  SIGINT: 'Interrupted',
  SIGTERM: 'Terminated',
};

export function elapsedText(ms: number): string {
  return ms < 10_000 ? `${(ms / 1000).toFixed(1)}s` : duration(ms);
}

function volumeLines(volumes: readonly VolumeOutcome[], namer: Namer, style: Style): string[] {
  const gone = volumes.filter(({ outcome }) => outcome === 'gone').map(({ name }) => name);
  const names = someOf(gone, style.wide ? Infinity : lineWidth(style) - 20);
  const others = volumes.filter(({ outcome }) => outcome !== 'gone');
  return [
    ...(gone.length > 0
      ? paragraph(style, '', gone.length === 1 ? `Volume ${names} is gone.` : `Volumes ${names} are gone.`)
      : []),
    ...capped(others, ({ object, name, outcome, detail, fix }) => {
      const whose = object.namespace === undefined ? '' : ` of ${namer.name(object)}`;
      const verdict = outcome === 'remains' ? 'is still there' : 'may still be there';
      return [
        ...warningLines([`volume ${name}${whose} ${verdict}${detail ? `: ${detail}` : ''}`], style),
        ...(fix === undefined ? [] : paragraph(style, '    See: ', fix)),
      ];
    }),
  ];
}

/** How a run ended, what it left, and what to do next. */
export function summaryLines(result: Result, commands: Commands, style: Style): string[] {
  return [...endingLines(result, commands, style), ...recordLines(result), ...undoLines(result, style)];
}

/** The ID is said once, so not here if the command to undo has it. */
export function recordLines({ record, backup }: Pick<Result, 'record' | 'backup'>): string[] {
  return record && !backup?.command.includes(record.id) ? [`Recorded as ${record.id}, for --history.`] : [];
}

function endingLines(result: Result, commands: Commands, style: Style): string[] {
  const { plan, ending, outcomes, held } = result;
  const { helm } = plan;
  const namer = namerFor(plan);
  const list = <T>(title: string, items: readonly T[], lines: (item: T) => string[]): string[] =>
    items.length === 0 ? [] : [paint(style, 'bold', title), ...capped(items, lines)];
  const named = (object: KubeObject): string[] => paragraph(style, '  ', namer.name(object));

  if (ending === 'released') {
    const verdict =
      result.released.length === 0
        ? 'No hold was lifted.'
        : `Lifted ${count(result.released.length, 'hold')}. The rest is left to the cluster.`;
    return sections(
      list('Released:', result.released, named),
      list('Still held:', held, named),
      sparedLines(result, style),
      paragraph(style, '', verdict, 'bold'),
    );
  }

  // With nothing to delete, no plan was shown before the run. Print it now, for its warnings.
  const isUntouched = plan.members.length === 0 && ![...outcomes.values()].includes('gone');
  const lifted =
    result.released.length > 0
      ? paragraph(style, '', `Lifted ${count(result.released.length, 'hold')} from what was not deleted.`)
      : [];
  if (isFinish(ending) && isUntouched && !helm)
    return plan.lifts ? lifted : sections(planLines(plan, style), sparedLines(result, style));

  const strips = list('Stripped:', result.strips, ({ object, finalizer, savedTo }) => [
    ...paragraph(style, '  ', `${finalizer} from ${namer.name(object)}`),
    `    copy: ${printable(savedTo)}`,
  ]);
  // A release goes as a whole, so its roots get no line each.
  const listed = new Set(plan.roots.length > 1 && !helm ? plan.roots.map(({ uid }) => uid) : []);
  const hasRootLine = ({ uid }: KubeObject): boolean => listed.has(uid) && outcomes.get(uid) === 'kept';
  const keptWith = (outcome: string, title: string): string[] =>
    list(
      title,
      plan.kept.filter(({ object }) => outcomes.get(object.uid) === outcome && !hasRootLine(object)),
      ({ object, reasons }) =>
        paragraph(
          style,
          '  ',
          abridge(`${namer.name(object)}: ${reasons.map(reasonText).join('; ')}`, style),
        ),
    );
  const lost = keptWith('gone', 'To be kept, but deleted by something else:');
  const roots =
    helm || (ending === 'accepted' && !plan.skipped?.length) ? [] : rootLines(result, namer, style);
  const states = statesOf(result);
  const inState = (state: string): number => [...states.values()].filter((each) => each === state).length;
  const gone = inState('gone');
  const takenEffect = plan.impacts
    .filter(isHarmful)
    .filter(({ object }) => ['gone', 'terminating'].includes(states.get(object.uid) ?? ''));
  const consequences = [
    ...volumeLines(result.volumes, namer, style),
    ...sparedLines(result, style),
    ...warningLines(takenEffect.length > 0 ? [impactReminder(takenEffect, namer)] : [], style),
  ];
  const elapsed = elapsedText(result.elapsedMs);

  if (isFinish(ending)) {
    const verdict =
      ending === 'accepted'
        ? acceptedText(result, gone, elapsed)
        : `${count(gone, 'object')} gone in ${elapsed}, verified by a fresh read.`;
    const skipped = plan.skipped?.length
      ? `${count(plan.skipped.length, 'root')} refused, and untouched.`
      : '';
    const late = unplannedLeft(result).map((object) => namer.name(object));
    const leftText = `Left behind, since it came after the plan: ${someOf(late, 80)}. Delete that by name if it should go.`;
    const kept = helm ? stayingLines(plan, namer, style) : keptWith('kept', 'Kept:');
    return sections(
      kept,
      orphanedLines(plan, namer, style),
      lost,
      strips,
      roots,
      consequences,
      unusedReminder(besidesOrphans(plan), style),
      [
        ...lifted,
        ...(helm && isUntouched ? [] : paragraph(style, '', verdict, 'green')),
        ...(helm ? paragraph(style, '', uninstalledText(helm), 'green') : []),
        ...leftInPlaceLines(result, style),
        ...(skipped ? paragraph(style, '', skipped, 'red') : []),
        ...(late.length > 0 ? paragraph(style, '', leftText, 'red') : []),
      ],
    );
  }

  const remaining = states.size - gone;
  const counts = [
    [inState('terminating'), 'terminating'],
    [inState('not-started'), 'not started'],
  ] as const;
  const rest =
    remaining > 0
      ? counts.flatMap(([size, state]) => (size > 0 ? `${number(size)} ${state}` : [])).join(', ')
      : helm
        ? 'but the release is not uninstalled yet'
        : 'but no fresh read has shown that nothing is left';
  const isLifting = commands.carryOn === commands.release;
  const verdict = `${STOPS[ending]} after ${elapsed}: ${number(gone)} gone, ${rest}.`;
  return sections(
    diagnosesLines(result.diagnoses, undefined, namer, style),
    helm?.failure ? failureLines(helm, style) : remainingLines(result, namer, style),
    list('Held, so that their dependents can still go first:', style.wide ? held : [], named),
    lost,
    strips,
    roots,
    consequences,
    [
      ...lifted,
      ...paragraph(style, '', verdict, 'red'),
      'To carry on:',
      `  ${printable(commands.carryOn)}`,
      ...(remaining > 0 && !result.handedOver && !helm?.failure && !isLifting
        ? ['To give up the order, and finish as kubectl delete would:', `  ${printable(commands.handOver)}`]
        : []),
      ...(held.length > 0 && !isLifting
        ? [
            `To take this tool's finalizer off ${count(held.length, 'object')}, and leave the rest to the cluster:`,
            `  ${printable(commands.release)}`,
          ]
        : []),
    ],
  );
}
