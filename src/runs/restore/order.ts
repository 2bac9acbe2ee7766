// The order of creation: by kind, and within a kind's rank owners first.
import { makerOf, ORDINARY_RANK, restoreRank } from '../restorable.js';
import { groupBy } from '../../model/collections.js';
import { isMarked, objectName } from '../../model/object.js';
import type { Assessment } from './assessment.js';
import { CLAIM_KIND, type Contents, type Saved } from './contents.js';
import { hasFinished } from './left-out.js';

const DATA_KINDS = ['/Secret', '/ConfigMap', CLAIM_KIND];

const LIMITS_KIND = '/LimitRange';

const NOT_SERVED = 'its type is not served yet';

interface Obstacle {
  readonly text: string;
  /** It ends by itself, and not through another object's restore. */
  readonly passes: boolean;
}

/** A controller would start a new Job in place of a finished one, and a Deployment a ReplicaSet at full size. */
function precedesOwner({ kind, outline }: Saved): boolean {
  return hasFinished(outline) || (kind === 'apps/ReplicaSet' && makerOf(outline) !== undefined);
}

export class CreationOrder {
  /** Each rank is a list of batches. The objects of one batch can be created at once. */
  readonly ranks: Saved[][][];
  private readonly positions = new Map<Saved, number>();

  /** The namespaces that have a LimitRange in the backup. */
  private readonly limited: ReadonlySet<string | undefined>;

  constructor(contents: Contents) {
    this.limited = new Set(
      contents.all.filter(({ kind }) => kind === LIMITS_KIND).map(({ namespace }) => namespace),
    );
    const byRank = [...groupBy(contents.all, (saved) => this.rankOf(saved))].sort(([a], [b]) => a - b);
    this.ranks = byRank.map(([, objects]) => ownersFirst(objects, contents));
    for (const [index, batch] of this.ranks.flat().entries())
      for (const saved of batch) this.positions.set(saved, index);
  }

  /**
   * Gives a function that says what an object of this rank has to wait for, once the earlier ranks have had their turn.
   * `isMoreToCome` says that some of those may yet be created.
   */
  obstacles(
    now: Assessment,
    rank: readonly Saved[][],
    hasFailed: (saved: Saved) => boolean,
    isMoreToCome: boolean,
  ): (saved: Saved) => Obstacle | undefined {
    const { contents, seen, doomed } = now;
    const own = this.rankOf(rank[0]![0]!);
    const earlier = contents.all.filter((saved) => this.rankOf(saved) < own && now.isMissing(saved));
    // A live operator makes what it finds missing, and would give a Secret a new password.
    const data = earlier.filter(({ kind }) => DATA_KINDS.includes(kind));
    const lackingData = contents.above([...data, ...earlier.filter(precedesOwner)]);
    const pendingIn = (kinds: readonly string[]): Set<string | undefined> =>
      new Set(
        earlier
          .filter((saved) => kinds.includes(saved.kind) && !hasFailed(saved))
          .map(({ namespace }) => namespace),
      );
    const [dataIn, podsIn, limitsIn] = [pendingIn(DATA_KINDS), pendingIn(['/Pod']), pendingIn([LIMITS_KIND])];
    const claimsIn = new Set(
      data.filter(({ kind }) => kind === CLAIM_KIND).map(({ namespace }) => namespace),
    );
    // An owner's finalizer may delete its dependents by name.
    const underDoomed = contents.below([...doomed].filter((saved) => now.isWanted(saved)));

    const textFor = (saved: Saved): string | undefined => {
      if (doomed.has(saved)) return 'its name is still terminating';
      const home = seen.live(seen.namespaceOf(saved));
      const container = contents.containersOf(saved).find((one) => now.isMissing(one));
      if (container) return `${objectName(container)} comes first`;
      if (home && isMarked(home)) return `${objectName(home)} is terminating`;
      if (!seen.isServed(saved)) return NOT_SERVED;
      if (underDoomed.has(saved)) return 'its former owner is still terminating';
      const owner = contents
        .ownersOf(saved)
        .find((one) => now.isMissing(one) && this.positions.get(one)! < this.positions.get(saved)!);
      if (owner) return `its owner ${objectName(owner)} comes first`;
      if (lackingData.has(saved)) return 'the data that it owns comes first';
      if (saved.kind === LIMITS_KIND && podsIn.has(saved.namespace))
        return 'the Pods that it could turn away come first';
      if (restoreRank(saved.kind) < ORDINARY_RANK) return undefined;
      // A StatefulSet makes an empty claim where it finds none.
      if (dataIn.has(saved.namespace) || (saved.kind === 'apps/StatefulSet' && claimsIn.has(saved.namespace)))
        return 'the data in its namespace comes first';
      if (limitsIn.has(saved.namespace)) return 'the LimitRange of its namespace comes first';
      return own > ORDINARY_RANK && isMoreToCome ? 'it could turn away what is still to come' : undefined;
    };
    return (saved) => {
      const text = textFor(saved);
      return text === undefined ? undefined : { text, passes: text === NOT_SERVED };
    };
  }

  private rankOf(saved: Saved): number {
    // A saved Pod has its defaults already, and may be older than a LimitRange that would refuse it.
    if (saved.kind === '/Pod' && this.limited.has(saved.namespace)) return restoreRank(LIMITS_KIND) - 0.5;
    return precedesOwner(saved) ? ORDINARY_RANK - 0.5 : restoreRank(saved.kind);
  }
}

/** In a cycle, one object goes first and gets its reference afterwards. */
function ownersFirst(objects: readonly Saved[], contents: Contents): Saved[][] {
  const waiting = new Set(objects);
  const ownerWaiting = (saved: Saved): Saved | undefined =>
    contents.ownersOf(saved).find((owner) => waiting.has(owner));
  const batches: Saved[][] = [];
  let candidates: Iterable<Saved> = objects;
  while (waiting.size > 0) {
    let batch: Saved[] = [...candidates].filter((saved) => waiting.has(saved) && !ownerWaiting(saved));
    if (batch.length === 0) {
      // Going up from any object leads into a cycle.
      const path = new Set<Saved>();
      let saved = waiting.values().next().value!;
      for (; !path.has(saved); saved = ownerWaiting(saved)!) path.add(saved);
      batch = [saved];
    }
    for (const saved of batch) waiting.delete(saved);
    batches.push(batch);
    candidates = new Set(batch.flatMap((saved) => contents.dependentsOf(saved)));
  }
  return batches;
}
