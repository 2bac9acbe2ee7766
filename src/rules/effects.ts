import { append } from '../model/collections.js';
import type { KubeObject } from '../model/object.js';
import type {
  RuleBlock,
  RuleDelegation,
  RuleDeletion,
  RuleEffects,
  RuleOrder,
  RuleOrigin,
  RuleRecreation,
  RuleUndisturbed,
} from '../model/rules.js';
import { blockOn, type AdviceContext } from './advice.js';
import { listOf, type Before, type Rank, type Selection } from './pack.js';
import { parsePath, readTexts, type ReadBody } from './path.js';
import { originOf, type LoadedRule } from './rule.js';

export interface EffectContext extends AdviceContext {
  readonly members: (selection: Selection, subject: KubeObject) => KubeObject[];
  readonly nonMembers: (selection: Selection, subject: KubeObject) => KubeObject[];
}

const DEPENDENTS: Selection = { is: 'dependent' };

/** `subjects` has the members that each rule is for. */
export function effectsOf(
  subjects: ReadonlyMap<LoadedRule, KubeObject[]>,
  context: EffectContext,
): RuleEffects {
  const orders: RuleOrder[] = [];
  const delegations: RuleDelegation[] = [];
  const delegatedOthers: RuleDelegation[] = [];
  const recreations: RuleRecreation[] = [];
  const deletions: RuleDeletion[] = [];
  const undisturbed: RuleUndisturbed[] = [];
  const blocks: RuleBlock[] = [];
  for (const [rule, matched] of subjects) {
    const { before, delegate, recreates, deletes, block } = rule;
    const ranksSubjects = before?.rank && !before.rank.among;
    for (const subject of ranksSubjects ? matched.slice(0, 1) : matched) {
      const origin = (): RuleOrigin => originOf(rule, subject, context.body);
      if (before) {
        for (const [first, then] of pairsOf(before, subject, matched, context)) {
          for (const step of listOf(before.step ?? 'marked'))
            orders.push({ ...origin(), first, then, step, yields: before.yields });
        }
      } else if (delegate) {
        const objects = context.members(delegate.objects, subject);
        if (objects.length > 0) delegations.push({ ...origin(), leader: subject, objects });
        const owned = new Set(context.nonMembers(DEPENDENTS, subject).map(({ uid }) => uid));
        const others =
          owned.size > 0
            ? context.nonMembers(delegate.objects, subject).filter(({ uid }) => owned.has(uid))
            : [];
        if (others.length > 0) delegatedOthers.push({ ...origin(), leader: subject, objects: others });
      } else if (recreates) {
        const objects = context.members(recreates.objects, subject);
        if (objects.length > 0)
          recreations.push({ ...origin(), source: subject, objects, until: recreates.until });
      } else if (deletes && !subject.gone) {
        const { objects: by, hazard, fix } = deletes;
        const objects = context.nonMembers(by, subject);
        const about: RuleDeletion['about'] = (some) =>
          blockOn(subject, rule, { by, fix }, { ...context, live: () => [...some] });
        if (objects.length > 0) deletions.push({ objects, hazard, about });
      } else if (rule.undisturbed) {
        const { objects: selection, unlessNeeded = false, labelsOnly = false } = rule.undisturbed;
        const objects = selection ? context.members(selection, subject) : [subject];
        const withDependents = selection !== undefined;
        undisturbed.push({ ...origin(), objects, unlessNeeded, labelsOnly, withDependents });
      } else if (block && !subject.gone) {
        blocks.push(...blockOn(subject, rule, block, context));
      }
    }
  }
  return { orders, delegations, delegatedOthers, recreations, deletions, undisturbed, blocks };
}

type Pair = readonly [KubeObject[], KubeObject[]];

function pairsOf(
  before: Before,
  subject: KubeObject,
  subjects: KubeObject[],
  context: EffectContext,
): Pair[] {
  const { rank } = before;
  if (rank) return ranked(rank.among ? context.members(rank.among, subject) : subjects, rank, context.body);
  const then = before.then ? context.members(before.then, subject) : [subject];
  if (then.length === 0) return [];
  const later = new Set(then.map(({ uid }) => uid));
  // An object that both sides pick would have to wait for itself.
  const first = (before.first ? context.members(before.first, subject) : [subject]).filter(
    ({ uid }) => !later.has(uid),
  );
  return first.length > 0 ? [[first, then]] : [];
}

/**
 * Orders each rank before the next. Objects that are gone are left out, since a rank of only those would not hold
 * back the later ones.
 */
function ranked(objects: readonly KubeObject[], rank: Rank, body: ReadBody): Pair[] {
  const path = parsePath(rank.by);
  const [lowest, highest] = rank.range ?? [-Infinity, Infinity];
  const byValue = new Map<number, KubeObject[]>();
  for (const object of objects) {
    const text = readTexts(path, object, body)[0]?.trim() ?? '';
    const isValid = /^[+-]?\d+$/.test(text) && Number(text) >= lowest && Number(text) <= highest;
    const value = isValid ? Number(text) : rank.default;
    if (value !== undefined && !object.gone)
      append(byValue, rank.first === 'lowest' ? value : -value, object);
  }
  const ranks = [...byValue].sort(([a], [b]) => a - b).map(([, group]) => group);
  return ranks.slice(1).map((then, index) => [ranks[index] ?? [], then]);
}
