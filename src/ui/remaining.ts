// What a run that stopped has left, and how far each object had got.
import { groupBy } from '../model/collections.js';
import { isFinish, type Outcome, type Result } from '../model/event.js';
import { type KubeObject, isHeld, isMarked, ownFinalizers } from '../model/object.js';
import { abridge } from './abridge.js';
import { type Style, lineWidth, paint, paragraph } from './style.js';
import { number } from '../model/words.js';
import { type Namer, capped, finalizersText, namesText } from './words.js';

/** A delete cannot be taken back, so only what is `not-started` can still be spared. */
export type ObjectState = 'gone' | 'kept' | 'terminating' | 'not-started';

const NAMED_OF_A_KIND = { usual: 3, wide: 8 };
const LEAD_WIDTH = '  terminating '.length;

export function objectStateOf(object: KubeObject, outcome: Outcome | undefined): ObjectState {
  if (outcome === 'gone' || outcome === 'kept') return outcome;
  return isMarked(object) ? 'terminating' : 'not-started';
}

/** Whether the command did all that was asked, and so exits with 0. */
export function isSuccess(result: Result): boolean {
  return !canCarryOn(result) && unplannedLeft(result).length === 0;
}

/** Whether the same command has more to do. */
export function canCarryOn({ ending, plan }: Result): boolean {
  return isFinish(ending) ? Boolean(plan.skipped?.length) : ending !== 'released';
}

/** What goes with a root by a rule, but came too late for the plan that was accepted. */
export function unplannedLeft({ plan, outcomes }: Result): KubeObject[] {
  return plan.kept
    .filter(({ reasons }) => reasons.some(({ kind }) => kind === 'unplanned'))
    .map(({ object }) => object)
    .filter((object) => outcomes.get(object.uid) === 'kept' && !isMarked(object));
}

/** By UID, for every member. */
export function statesOf({ plan, outcomes }: Result): Map<string, ObjectState> {
  return new Map(
    plan.members.map(({ object }) => [object.uid, objectStateOf(object, outcomes.get(object.uid))]),
  );
}

/** What failed or is stuck comes first, then what else is terminating. */
export function remainingLines({ plan, outcomes, failures }: Result, namer: Namer, style: Style): string[] {
  const objects = plan.members.map(({ object }) => object);
  const having = (outcome: Outcome): KubeObject[] =>
    objects.filter(({ uid }) => outcomes.get(uid) === outcome);
  const pending = having('pending');
  const left = [
    ...having('failed'),
    ...having('stuck'),
    ...pending.filter(isMarked),
    ...pending.filter((object) => !isMarked(object)),
  ];
  if (left.length === 0) return [];

  function detailOf(object: KubeObject): string {
    const failure = failures.get(object.uid);
    if (failure !== undefined) return `failed: ${abridge(failure, style)}`;
    const finalizers = isMarked(object) ? ownFinalizers(object) : [];
    const isStuck = outcomes.get(object.uid) === 'stuck';
    if (finalizers.length > 0) return `${isStuck ? 'stuck on' : 'waits for'} ${finalizersText(finalizers)}`;
    if (isMarked(object) && isHeld(object)) return 'waits for its dependents';
    return isStuck ? 'stuck' : '';
  }

  const like = groupBy(left, (object) =>
    JSON.stringify([namer.kind(object), isMarked(object), detailOf(object)]),
  );
  const rows = [...like.values()].flatMap((group) =>
    group.length > NAMED_OF_A_KIND[style.wide ? 'wide' : 'usual'] ? [group] : group.map((object) => [object]),
  );
  const rowLines = (group: KubeObject[]): string[] => {
    const object = group[0]!;
    const many = `${namer.kind(object)} × ${number(group.length)}`;
    const room = lineWidth(style) - LEAD_WIDTH - `${many} ():`.length;
    const names = object.generateName ? '' : ` (${namesText(group, room)})`;
    const name = group.length === 1 ? namer.name(object) : many + names;
    const detail = detailOf(object);
    return paragraph(
      style,
      isMarked(object) ? '  terminating ' : '  not started ',
      name + (detail && `: ${detail}`),
    );
  };
  return [paint(style, 'bold', 'Remaining:'), ...capped(rows, rowLines)];
}
