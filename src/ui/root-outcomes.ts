// What became of each root, with all that is under it.
import type { Result } from '../model/event.js';
import { lineageOf, reasonText, type Skipped } from '../model/plan.js';
import { isMarked, objectName, type KubeObject } from '../model/object.js';
import { abridge } from './abridge.js';
import { type Style, paint, paragraph } from './style.js';
import { count } from '../model/words.js';
import { type Namer, kindsText } from './words.js';

export interface RootOutcome {
  readonly object: KubeObject;
  readonly outcome: 'gone' | 'stuck' | 'refused' | 'kept' | 'pending';
  readonly reason: string;
}

export function refusedRoot({ object, refusals }: Skipped): RootOutcome {
  const more = refusals.length > 1 ? ` (and ${count(refusals.length - 1, 'more reason')})` : '';
  return { object, outcome: 'refused', reason: `${refusals[0]?.message}${more}` };
}

export function rootOutcomes({ plan, outcomes, failures, diagnoses }: Result): RootOutcome[] {
  const lineage = lineageOf(plan);
  const members = new Map(plan.members.map(({ object }) => [object.uid, object]));
  const kept = new Map(plan.kept.map(({ object, reasons }) => [object.uid, reasons]));
  const causes = new Map(
    diagnoses.toReversed().flatMap(({ objects, summary }) => objects.map(({ uid }) => [uid, summary])),
  );

  function outcomeOf(object: KubeObject): RootOutcome {
    const keptFor = outcomes.get(object.uid) === 'kept' ? kept.get(object.uid) : undefined;
    if (keptFor) return { object, outcome: 'kept', reason: keptFor.map(reasonText).join('; ') };
    const all = [...lineage.below([object.uid])].flatMap((uid) => members.get(uid) ?? []);
    const left = all.filter(({ uid }) => outcomes.get(uid) !== 'gone');
    if (left.length === 0) {
      const others = all.filter(({ uid }) => uid !== object.uid).length;
      return {
        object,
        outcome: 'gone',
        reason: others > 0 ? `deleted, with ${count(others, 'object')}` : 'deleted',
      };
    }
    // The members are in the order of the tree, so the last with a cause is the deepest.
    const blocker = left.findLast(({ uid }) => failures.has(uid) || causes.has(uid));
    if (blocker) {
      const cause = failures.get(blocker.uid) ?? causes.get(blocker.uid);
      const reason = blocker.uid === object.uid ? `${cause}` : `${objectName(blocker)}: ${cause}`;
      return { object, outcome: 'stuck', reason };
    }
    const hasBegun = left.length < all.length || left.some(isMarked);
    return {
      object,
      outcome: 'pending',
      reason: hasBegun ? `${count(left.length, 'object')} still to go` : 'not started',
    };
  }
  return [...plan.roots.map(outcomeOf), ...(plan.skipped ?? []).map(refusedRoot)];
}

const TONES = { gone: undefined, kept: undefined, pending: 'yellow', stuck: 'red', refused: 'red' } as const;

/**
 * One line for each root, with those that need attention last. A single root gets none, since the summary is about it.
 */
export function rootLines(result: Result, namer: Namer, style: Style): string[] {
  const roots = rootOutcomes(result);
  if (roots.length < 2 && !result.plan.skipped?.length) return [];
  const order = Object.keys(TONES);
  // A log names every root, since it is searched.
  const gone = roots.filter(({ outcome }) => outcome === 'gone').map(({ object }) => object);
  const isCounted = !style.wide && gone.length > (style.height ?? Infinity) / 2;
  return [
    paint(style, 'bold', 'Roots:'),
    ...(isCounted ? paragraph(style, '  gone    ', kindsText(gone)) : []),
    ...roots
      .filter(({ outcome }) => !isCounted || outcome !== 'gone')
      .sort((a, b) => order.indexOf(a.outcome) - order.indexOf(b.outcome))
      .flatMap(({ object, outcome, reason }) => {
        const [tone, word] = [TONES[outcome], outcome.padEnd('refused'.length)];
        const text = outcome === 'gone' ? namer.name(object) : `${namer.name(object)}: ${reason}`;
        return paragraph(style, `  ${tone ? paint(style, tone, word) : word} `, abridge(text, style));
      }),
  ];
}
