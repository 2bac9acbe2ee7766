import { append, groupBy } from '../model/collections.js';
import { type KubeObject, secondsAfterMark, groupOf, isMarked, objectName } from '../model/object.js';
import type { Hazard, Member, Plan, Refusal } from '../model/plan.js';
import type { SavedObject, SavedPlan } from '../runs/saved-plan-schema.js';

const FIX = 'Save the plan again with --save-plan, and review it.';

type Identity = Pick<SavedObject, 'apiVersion' | 'kind' | 'namespace' | 'name'>;

function savedKey({ apiVersion, kind, namespace }: Identity, name: string): string {
  return JSON.stringify([groupOf(apiVersion), kind, namespace, name]);
}

function liveKey({ type, namespace }: KubeObject, name: string): string {
  return JSON.stringify([type.group, type.kind, namespace, name]);
}

/**
 * The members and the hazards that the saved plan did not show. A new object is covered only where it
 * takes the place of one that was shown and has left: same owner, same type, and same name or generateName.
 * Or where it was made under a covered member that was marked already, as a finalizer's clean-up Job is.
 */
export function uncovered(saved: SavedPlan, plan: Plan): Refusal[] {
  const live = new Map(plan.members.map(({ object }) => [object.uid, object]));
  const roots = new Map(saved.roots.map((root) => [savedKey(root, root.name), root]));
  const hazardsShown = groupBy(saved.hazards ?? [], ({ type, uid }) => `${type} ${uid}`);
  const hazardsNow = groupBy(plan.hazards, ({ uid }) => uid);
  const kept = new Set<string>();
  /** For each covered member, the UID of the saved object that it is or replaces. */
  const standsFor = new Map<string, string>();
  const vacancies = new Map<string, SavedObject[]>();
  const arrivals = new Set<string>();
  const taken = new Set<SavedObject>();

  for (const entry of saved.objects) {
    if (entry.action === 'keep') {
      kept.add(savedKey(entry, entry.name));
      continue;
    }
    standsFor.set(entry.uid, entry.uid);
    const object = live.get(entry.uid);
    // A ReplicaSet replaces a Pod as soon as that is terminating.
    if (object && !isMarked(object)) continue;
    for (const owner of entry.goesWith ?? ['']) {
      append(vacancies, owner + savedKey(entry, entry.generateName ?? entry.name), entry);
    }
  }

  function replaces({ object, goesWith, deletedBy }: Member): boolean {
    const owners = goesWith.flatMap((uid) => standsFor.get(uid) ?? []);
    // With no owner but its Namespace, only what the control plane regenerates is the same thing again.
    if (deletedBy === 'cluster') owners.push('');
    for (const owner of owners) {
      const places = vacancies.get(owner + liveKey(object, object.generateName ?? object.name)) ?? [];
      while (places.length > 0 && taken.has(places.at(-1)!)) places.pop();
      const place = places.at(-1);
      if (!place) continue;
      // One that is terminating may have been replaced in its turn.
      if (!isMarked(object)) taken.add(place);
      standsFor.set(object.uid, place.uid);
      return true;
    }
    return false;
  }

  /** A run that had not been stopped would have let it join. */
  function arrivedLate({ object, goesWith }: Member): boolean {
    const late = goesWith.some((uid) => {
      const owner = live.get(uid);
      return owner && (arrivals.has(uid) || (standsFor.has(uid) && secondsAfterMark(object, owner) >= 0));
    });
    if (late) arrivals.add(object.uid);
    return late;
  }

  function objection(member: Member): string | undefined {
    const { object } = member;
    const key = liveKey(object, object.name);
    const root = roots.get(key);
    if (root && root.uid !== object.uid)
      return 'is not the object that the saved plan names: it was made since';
    if (kept.has(key)) return 'would go, but the saved plan keeps it';
    if (!standsFor.has(object.uid) && !replaces(member) && !arrivedLate(member))
      return 'would go, but is not in the saved plan';
    const unseen = hazardsNow.get(object.uid)?.find((hazard) => !wasShown(hazard, object));
    if (unseen?.type === 'data-loss') return 'would lose data, which the saved plan does not show';
    return unseen && `has a hazard that the saved plan does not show: ${unseen.message}`;
  }

  /** A replacement has the hazards of what it replaces, but data of its own. */
  function wasShown({ type, affects = [] }: Hazard, { uid }: KubeObject): boolean {
    const shown = hazardsShown.get(`${type} ${type === 'data-loss' ? uid : standsFor.get(uid)}`) ?? [];
    return shown.some((one) => {
      const reviewed = new Set(one.affects ?? affects);
      return affects.every((key) => reviewed.has(key));
    });
  }

  return plan.members.flatMap((member) => {
    const reason = objection(member);
    const { namespace } = member.object;
    const name = objectName(member.object) + (namespace === undefined ? '' : ` in ${namespace}`);
    return reason === undefined
      ? []
      : [{ code: 'not-in-plan', message: `${name} ${reason}`, fix: FIX, uids: [member.object.uid] }];
  });
}
