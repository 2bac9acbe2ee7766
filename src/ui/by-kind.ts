// A row for each kind, in place of the tree. The objects of a release, a manifest or a Namespace are mostly siblings, so
// their tree is long and shows little.
import { groupBy } from '../model/collections.js';
import { CLAIM, isBuiltIn } from '../model/kinds.js';
import { CRD, isKind, NAMESPACE, typeName } from '../model/object.js';
import type { ReviewedPlan } from '../model/plan.js';
import { type Fold, type Foldable, type PlanEntry, isMember } from './fold.js';

/** Up to this many roots, each row says that its object was named. */
export const FEW_ROOTS = 3;

export function isBundle({ roots, helm }: ReviewedPlan): boolean {
  return helm !== undefined || roots.length > FEW_ROOTS || roots.some((root) => isKind(root, NAMESPACE));
}

/** A row that nothing else in the plan repeats, and so is shown however little room there is. */
export function isEssential({ entries }: Fold): boolean {
  return entries.some((entry) => !isMember(entry) || entry.reasons.some(({ kind }) => kind === 'own-access'));
}

/** What is most likely to be missed comes first, and what is kept last. */
export function foldByKind({ entries, parts }: Foldable, { hazards }: ReviewedPlan): Fold[] {
  const risky = new Set(hazards.map(({ uid }) => uid));
  const ranks: ((entry: PlanEntry) => boolean)[] = [
    ({ object }) => isKind(object, NAMESPACE),
    ({ object }) => isKind(object, CRD) || isKind(object, CLAIM),
    ({ object }) => risky.has(object.uid),
    ({ object }) => ['apps', 'batch'].includes(object.type.group),
    ({ object }) => !isBuiltIn(object.type),
    ({ object }) => parts?.has(object.uid) === true,
    () => true,
  ];
  const rankOf = (group: readonly PlanEntry[]): number =>
    isMember(group[0]!) ? ranks.findIndex((test) => group.some(test)) : ranks.length;
  return [...groupBy(entries, (entry) => `${typeName(entry.object.type)} ${isMember(entry)}`).values()]
    .map((group) => ({ group, rank: rankOf(group) }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ group }) => ({ entries: group as [PlanEntry, ...PlanEntry[]], children: [], deeper: [] }));
}
