// The hazards that the user of a teardown accepted. Its Lease carries them to `--resume`, which may have nobody to ask.
// A forged one gains nothing: a resumed run deletes only what the garbage collector would, unasked.
import type { Lease } from '../leases/lease.js';
import { isMarked, nameKey } from '../model/object.js';
import { HAZARD_TYPES, type Hazard, type HazardType, type Plan } from '../model/plan.js';
import { fingerprint } from '../runs/tags.js';
import { keysOf } from '../verdict/consent.js';

/** To lift a protection is more than the collector does, so no Lease can allow that. */
const CARRIED = HAZARD_TYPES.filter((type) => type !== 'protected');

export function allowedBy(leases: readonly Lease[]): HazardType[] {
  return CARRIED.filter((type) => leases.some(({ allowed }) => allowed.includes(type)));
}

/**
 * Leaves out what was accepted, the harm to users that the `whole` teardown was to delete too, and a protection that
 * comes too late or that no consent would lift.
 */
export function newHazards({ hazards, refusals }: Plan, leases: readonly Lease[], whole: Plan): Hazard[] {
  const accepted = new Set(leases.flatMap((lease) => lease.accepted));
  const members = new Set(whole.members.map(({ object }) => nameKey(object)));
  const marked = new Set(whole.members.flatMap(({ object }) => (isMarked(object) ? object.uid : [])));
  const isUnliftable = refusals.some(({ code }) => code === 'protected');
  return hazards.filter((hazard) => {
    if (hazard.type === 'protected') return !isUnliftable && !marked.has(hazard.uid ?? '');
    const affects = hazard.affects?.filter((key) => !members.has(key));
    return !keysOf({ ...hazard, affects }).every((key) => accepted.has(fingerprint(key)));
  });
}
