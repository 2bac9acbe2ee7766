import { groupBy } from '../model/collections.js';
import type { Ending, Result } from '../model/event.js';
import { type KubeObject, isMarked, ownFinalizers } from '../model/object.js';
import { reasonText } from '../model/reason.js';
import { printable } from '../model/safe-text.js';
import { diagnosesLines } from './diagnosis-text.js';
import { planLines } from './plan-text.js';
import { type Style, paint, paragraph, sections } from './style.js';
import { capped, count, duration, finalizersText, kindsText, namerFor, number } from './words.js';

/** Lines to paste. */
export interface Commands {
  readonly carryOn: string;
  readonly release: string;
  readonly handOver: string;
}

const STOPS: Record<Exclude<Ending, 'verified' | 'released'>, string> = {
  timeout: 'Timed out',
  stopped: 'Stopped',
  failed: 'Failed',
  SIGHUP: 'Hung up',
  SIGINT: 'Interrupted',
  SIGTERM: 'Terminated',
};

const NAMED_OF_A_KIND = 8;

function foldKinds(objects: readonly KubeObject[]): KubeObject[][] {
  return [...groupBy(objects, ({ type }) => type.kind).values()].flatMap((group) =>
    group.length > NAMED_OF_A_KIND ? [group] : group.map((object) => [object]),
  );
}

/** How a run ended, what it left, and what to do next. */
export function summaryLines(result: Result, commands: Commands, style: Style): string[] {
  const { plan, ending, outcomes, failures, held } = result;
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
      paragraph(style, '', verdict, 'bold'),
    );
  }

  // No plan was shown, so its warnings have not been either.
  const isUntouched = plan.members.length === 0 && ![...outcomes.values()].includes('gone');
  if (ending === 'verified' && isUntouched) return planLines(plan, style);

  const strips = list('Stripped:', result.strips, ({ object, finalizer, savedTo }) => [
    ...paragraph(style, '  ', `${finalizer} from ${namer.name(object)}`),
    `    copy: ${printable(savedTo)}`,
  ]);
  const keptWith = (outcome: string, title: string): string[] =>
    list(
      title,
      plan.kept.filter(({ object }) => outcomes.get(object.uid) === outcome),
      ({ object, reasons }) =>
        paragraph(style, '  ', `${namer.name(object)}: ${reasons.map(reasonText).join('; ')}`),
    );
  const lost = keptWith('gone', 'To be kept, but deleted by something else:');
  const withOutcome = (outcome: string): KubeObject[] =>
    plan.members.map(({ object }) => object).filter(({ uid }) => outcomes.get(uid) === outcome);
  const gone = withOutcome('gone').length;
  const elapsed =
    result.elapsedMs < 10_000 ? `${(result.elapsedMs / 1000).toFixed(1)}s` : duration(result.elapsedMs);

  if (ending === 'verified') {
    const verdict = `${count(gone, 'object')} gone in ${elapsed}, verified by a fresh read.`;
    return sections(keptWith('kept', 'Kept:'), lost, strips, paragraph(style, '', verdict, 'green'));
  }

  const troubled = ['failed', 'stuck'].flatMap(withOutcome);
  const pending = withOutcome('pending');
  const remaining = troubled.length + pending.length;
  const rest =
    remaining > 0 ? `${number(remaining)} remaining` : 'but no fresh read has shown that nothing is left';
  const verdict = `${STOPS[ending]} after ${elapsed}: ${number(gone)} gone, ${rest}.`;
  return sections(
    diagnosesLines(result.diagnoses, undefined, namer, style),
    list('Remaining:', [...troubled.map((object) => [object]), ...foldKinds(pending)], (objects) => {
      const object = objects[0]!;
      const lead = `  ${outcomes.get(object.uid)?.padEnd(8)}`;
      if (objects.length > 1) return paragraph(style, lead, kindsText(objects));
      const finalizers = isMarked(object) ? ownFinalizers(object) : [];
      const detail = failures.get(object.uid) ?? (finalizers.length > 0 ? finalizersText(finalizers) : '');
      return paragraph(style, lead, namer.name(object) + (detail && `: ${detail}`));
    }),
    list('Held, so that their dependents can still go first:', held, named),
    lost,
    strips,
    [
      ...paragraph(style, '', verdict, 'red'),
      'To carry on:',
      `  ${printable(commands.carryOn)}`,
      ...(remaining > 0 && !result.handedOver
        ? ['To give up the order, and finish as kubectl delete would:', `  ${printable(commands.handOver)}`]
        : []),
      ...(held.length > 0
        ? ['To lift the holds, and leave the rest to the cluster:', `  ${printable(commands.release)}`]
        : []),
    ],
  );
}
