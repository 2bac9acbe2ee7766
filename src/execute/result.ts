import type { Outcome, Result } from '../model/event.js';
import { isHeld, objectName, type KubeObject } from '../model/object.js';
import type { Kept, Member, ReviewedPlan } from '../model/plan.js';
import type { Inventory } from '../cluster/inventory.js';

/** Says what became of each object, by what was last seen of it. */
export function resultOf(
  plan: ReviewedPlan,
  inventory: Inventory,
  given: Pick<Result, 'ending'> & Partial<Result>,
): Result {
  const facts = {
    failures: new Map<string, string>(),
    diagnoses: [],
    strips: [],
    released: [],
    volumes: [],
    handedOver: false,
    elapsedMs: 0,
    ...given,
  };
  const stuck = new Set(facts.diagnoses.flatMap(({ objects }) => objects.map(({ uid }) => uid)));
  const outcomes = new Map<string, Outcome>();
  const warnings = [...plan.warnings];
  for (const { object } of plan.members) {
    const { uid } = object;
    const remaining = facts.failures.has(uid) ? 'failed' : stuck.has(uid) ? 'stuck' : 'pending';
    outcomes.set(uid, inventory.get(uid) ? remaining : 'gone');
  }
  for (const { object } of plan.kept) {
    const survives = inventory.get(object.uid) !== undefined;
    outcomes.set(object.uid, survives ? 'kept' : 'gone');
    if (!survives) warnings.push(`${objectName(object)} was to be kept, but something else deleted it`);
  }
  const held = [...outcomes.keys()].flatMap((uid) => inventory.get(uid) ?? []).filter(isHeld);
  const asLastSeen = <T extends Member | Kept>(entry: T): T => ({
    ...entry,
    object: inventory.get(entry.object.uid) ?? entry.object,
  });
  const [members, kept] = [plan.members.map(asLastSeen), plan.kept.map(asLastSeen)];
  return { ...facts, plan: { ...plan, members, kept, warnings }, outcomes, held };
}

/** Those of these objects that had the hold, and have it no longer. */
export function releasedOf(objects: readonly KubeObject[], { held }: Pick<Result, 'held'>): KubeObject[] {
  const still = new Set(held.map(({ uid }) => uid));
  return objects.filter((object) => isHeld(object) && !still.has(object.uid));
}

export function withWarnings(result: Result, warnings: readonly string[]): Result {
  const { plan } = result;
  return { ...result, plan: { ...plan, warnings: [...plan.warnings, ...warnings] } };
}
