import type { RunEvent } from '../model/event.js';
import { lineageOf, type Plan } from '../model/plan.js';
import { count } from '../model/words.js';
import { type Namer } from './words.js';

/** How many are gone of the members that go with one root, or with any of several. */
export class RootTally {
  gone = 0;
  private readonly open: Set<string>;

  constructor(
    readonly name: string,
    /** The roots and everything below them, kept objects included. A late arrival goes with one of these. */
    private readonly reach: Set<string>,
    members: ReadonlySet<string>,
  ) {
    this.open = new Set([...reach].filter((uid) => members.has(uid)));
  }

  get total(): number {
    return this.gone + this.open.size;
  }

  record(event: RunEvent): void {
    if (event.type === 'gone') this.gone += Number(this.open.delete(event.object.uid));
    else if (event.type === 'kept') this.open.delete(event.kept.object.uid);
    else if (event.type === 'joined' && event.member.goesWith.some((uid) => this.reach.has(uid))) {
      this.reach.add(event.member.object.uid);
      this.open.add(event.member.object.uid);
    }
  }
}

/** A tally for each root, but at most `limit`: beyond that, the roots with the fewest members share the last. */
export function tallyRoots(plan: Plan, namer: Namer, limit: number): RootTally[] {
  if (plan.roots.length < 2 || limit < 2) return [];
  const lineage = lineageOf(plan);
  const members = new Set(plan.members.map(({ object }) => object.uid));
  const roots = plan.roots
    .map((root) => ({ root, reach: lineage.below([root.uid]) }))
    .sort((a, b) => b.reach.size - a.reach.size);
  const rest = roots.length > limit ? roots.splice(limit - 1).map(({ root }) => root.uid) : [];
  const tallies = roots.map(({ root, reach }) => new RootTally(namer.name(root), reach, members));
  if (rest.length === 0) return tallies;
  return [...tallies, new RootTally(count(rest.length, 'more root'), lineage.below(rest), members)];
}
