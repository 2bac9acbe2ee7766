import { groupBy } from '../model/collections.js';
import { type KubeObject, isMarked, ownFinalizers, typeName } from '../model/object.js';
import { reasonText, type Kept, type Member } from '../model/plan.js';

export type PlanEntry = Member | Kept;

/** One row of the tree: an object, or several like siblings. */
export interface Fold {
  readonly entries: readonly [PlanEntry, ...PlanEntry[]];
  readonly children: readonly Fold[];
  /** What lies below it, where the tree is too deep to go on. */
  readonly deeper: readonly KubeObject[];
}

export interface FoldedPlan {
  readonly top: readonly Fold[];
  /** What there was no room for. */
  readonly omitted: readonly KubeObject[];
}

const MAX_ROWS = 120;
const MAX_DEPTH = 10;
const NAMES_WIDTH = 40;

/**
 * How many similar siblings get a row each before they are folded. Generated names say little, and those of roots and
 * kept objects (`chosen`) matter most.
 */
const NAMED = { generated: 3, other: 8, chosen: 20 };

export function isMember(entry: PlanEntry): entry is Member {
  return 'wave' in entry;
}

function isChosen(entry: PlanEntry): boolean {
  return !isMember(entry) || entry.root;
}

export interface Foldable {
  readonly entries: readonly PlanEntry[];
  /** By the UID of an entry: the objects that have no row, and are counted with it. */
  readonly parts?: ReadonlyMap<string, readonly KubeObject[]>;
  /** The UIDs of those that share no row with the others. */
  readonly apart?: ReadonlySet<string | undefined>;
}

/** Which siblings share a row. */
export interface Grouping {
  readonly keyOf: (entry: PlanEntry) => unknown;
  /** Whether a group of like siblings is folded. `isLeaf` says that nothing is shown below an entry. */
  readonly folds: (group: readonly PlanEntry[], isLeaf: (entry: PlanEntry) => boolean) => boolean;
}

/** For `-o wide`: siblings share a row only if their rows would say the same. */
export const IDENTICAL: Grouping = {
  keyOf: (entry) => [
    ownFinalizers(entry.object),
    entry.reasons.map(reasonText),
    isMember(entry) && [entry.wave, entry.hold, entry.deletedBy, entry.exceptions.map(reasonText)],
  ],
  folds(group) {
    if (isChosen(group[0]!)) return group.length > NAMED.chosen;
    return group.length > (group[0]!.object.generateName ? NAMED.generated : NAMED.other);
  },
};

/**
 * For the default output: siblings share a row if they are in the plan for the same reason. The row lists their names,
 * so even two leaves are folded.
 */
export const SIMILAR: Grouping = {
  keyOf: ({ object, reasons: [reason] }) => [ownFinalizers(object), reason?.rule ?? reason?.text],
  folds(group, isLeaf) {
    if (isChosen(group[0]!)) return group.length > NAMED.chosen;
    const namesFit = group.reduce((sum, { object }) => sum + object.name.length + 2, 0) <= NAMES_WIDTH;
    return group.length > (namesFit && group.every(isLeaf) ? 1 : NAMED.generated);
  },
};

/** A tree of bounded size and depth. Where folding like siblings is not enough, it folds by type. */
export function foldPlan({ entries, parts, apart }: Foldable, grouping: Grouping): FoldedPlan {
  const uids = new Set(entries.map(({ object }) => object.uid));
  const below = groupBy(entries, ({ parent }) =>
    parent !== undefined && uids.has(parent) ? parent : undefined,
  );
  const childrenOf = (entry: PlanEntry): PlanEntry[] => below.get(entry.object.uid) ?? [];

  const byType = (entry: PlanEntry): string =>
    [typeName(entry.object.type), isMember(entry), apart?.has(entry.object.uid)].join();
  const byGrouping = (entry: PlanEntry): string =>
    JSON.stringify([byType(entry), entry.object.namespace, isMarked(entry.object), grouping.keyOf(entry)]);

  function attempt(
    keyOf: (entry: PlanEntry) => string,
    folds: (group: readonly PlanEntry[]) => boolean,
  ): FoldedPlan {
    const omitted: KubeObject[] = [];
    let rows = 0;

    function level(siblings: readonly PlanEntry[], depth: number): Fold[] {
      const groups = [...groupBy(siblings, keyOf).values()].flatMap((group) =>
        folds(group) ? [group] : group.map((entry) => [entry]),
      );
      // Rows are given to a whole level before the next, so that one large branch cannot hide its siblings.
      const shown = groups.slice(0, MAX_ROWS - rows);
      rows += shown.length;
      for (const object of subtrees(groups.slice(shown.length).flat())) omitted.push(object);
      return shown.map((group) => {
        const children = group.flatMap(childrenOf);
        const entries = group as [PlanEntry, ...PlanEntry[]];
        return depth < MAX_DEPTH
          ? { entries, children: level(children, depth + 1), deeper: [] }
          : { entries, children: [], deeper: subtrees(children) };
      });
    }
    return { top: level(below.get(undefined) ?? [], 1), omitted };
  }

  function subtrees(tops: readonly PlanEntry[]): KubeObject[] {
    const found = [...tops];
    for (const entry of found) for (const child of childrenOf(entry)) found.push(child);
    return found.flatMap(({ object }) => [object, ...(parts?.get(object.uid) ?? [])]);
  }

  const detailed = attempt(byGrouping, (group) =>
    grouping.folds(group, ({ object }) => !below.has(object.uid)),
  );
  if (detailed.omitted.length === 0) return detailed;
  return attempt(byType, (group) => group.length > (isChosen(group[0]!) ? NAMED.generated : 1));
}
