// For objects that are stuck: finds what they refer to, and what refers to them.
import { groupBy } from '../model/collections.js';
import type { BrokenReference, Relations } from '../model/diagnosis.js';
import { isMarked, type KubeObject } from '../model/object.js';
import type { Reference } from '../model/references.js';
import type { RuleSet } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import { holdersIn } from './holders.js';
import { referenceImpacts } from './impacts.js';
import { controllersOf, findUses, resolve } from './uses.js';

/** One answer for each object, in their order. */
export function relationsOf(snapshot: Snapshot, rules: RuleSet, objects: readonly KubeObject[]): Relations[] {
  const holders = holdersIn(snapshot, rules);
  const anything = snapshot.types.map((type) => ({ type }));
  const broken = new Map(
    holders
      .among(objects, anything)
      .map(({ object, references }) => [
        object.uid,
        references.filter(isByName).flatMap((reference) => ifBroken(snapshot, object, reference) ?? []),
      ]),
  );
  const uses = findUses(snapshot, holders, objects).filter(({ reference }) => isByName(reference));
  const chainOf = (user: KubeObject): KubeObject[] => controllersOf(snapshot, user);
  const users = groupBy(referenceImpacts(uses, { chainOf }), ({ object }) => object.uid);
  const unread = [...new Set([...snapshot.unread(), ...holders.skipped()].map(({ subject }) => subject))];
  return objects.map(({ uid }) => ({ broken: broken.get(uid) ?? [], users: users.get(uid) ?? [], unread }));
}

/** A selector is about no object in particular, so no finalizer waits on it. */
function isByName(reference: Reference): reference is Reference & { name: string } {
  return reference.name !== undefined && !reference.reverse;
}

function ifBroken(
  snapshot: Snapshot,
  holder: KubeObject,
  reference: Reference & { name: string },
): BrokenReference | undefined {
  const { types, name, namespace, field, optional, likely } = reference;
  if (optional) return undefined;
  const found = resolve(snapshot, reference);
  if (found.length > 0) {
    const isGoing = found.every((object) => isMarked(object) && object.uid !== holder.uid);
    return isGoing ? { target: found[0]!, terminating: found[0], field, likely } : undefined;
  }
  // No object has this name. If the kind was only guessed, and could be one of several, the field may not be a
  // reference at all.
  const [type] = types;
  if (!type || (likely && types.length > 1)) return undefined;
  if (!types.every((one) => snapshot.canList(one, namespace))) return undefined;
  return { target: { type, name, namespace: type.namespaced ? namespace : undefined }, field, likely };
}
