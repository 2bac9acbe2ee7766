// A controller may react to any write. This finds the members that `undisturbed` rules spare from holds and labels.
import { groupBy, once, reachable } from '../model/collections.js';
import type { KubeObject } from '../model/object.js';
import type { Undisturbed } from '../model/plan.js';
import type { Use } from '../model/references.js';
import type { RuleEffects } from '../model/rules.js';
import { reasonOf } from './links.js';
import type { ResolvedMembers } from './members.js';
import type { PlanRequest } from './request.js';

/**
 * By UID. What an earlier plan found stays so, since a controller removes the finalizers and
 * the status that its rules match on as it works.
 */
export function findUndisturbed(
  { progress }: PlanRequest,
  membership: ResolvedMembers,
  effects: RuleEffects,
): Map<string, Undisturbed> {
  const earlier = [...(progress?.planned.values() ?? [])].flatMap(({ object, undisturbed }) =>
    undisturbed ? { object, how: undisturbed } : [],
  );
  return spread([...ruled(effects, false), ...earlier], membership);
}

/** The UIDs of the members that rules spare from labels alone. */
export function findUnlabelled(membership: ResolvedMembers, effects: RuleEffects): Iterable<string> {
  return spread(ruled(effects, true), membership).keys();
}

interface Entry {
  readonly object: KubeObject;
  readonly how: Undisturbed;
}

function ruled({ undisturbed }: RuleEffects, labelsOnly: boolean): Entry[] {
  return undisturbed
    .filter((rule) => rule.labelsOnly === labelsOnly)
    .flatMap(({ objects, unlessNeeded, withDependents, ...rule }) => {
      const how = { reason: reasonOf(rule), unlessNeeded, withDependents };
      return objects.map((object) => ({ object, how }));
    });
}

/** Adds what the objects own or contain. Where rules meet, one that allows no hold wins. */
function spread(queue: Entry[], { linksTo }: ResolvedMembers): Map<string, Undisturbed> {
  const linksFrom = once(() => groupBy([...linksTo.values()].flat(), ({ from }) => from.uid));
  const found = new Map<string, Undisturbed>();
  const visited = new Set<string>();
  for (const { object, how } of queue) {
    const visit = `${object.uid} ${how.unlessNeeded} ${how.withDependents}`;
    if (visited.has(visit)) continue;
    visited.add(visit);
    if (found.get(object.uid)?.unlessNeeded !== false) found.set(object.uid, how);
    const links = how.withDependents ? linksFrom().get(object.uid) : undefined;
    // What only a rule ties to it goes by no collector, so a later run needs its label.
    for (const { via, to } of links ?? [])
      if (via === 'owner' || via === 'container') queue.push({ object: to, how });
  }
  return found;
}

/**
 * The UIDs of the members on which a hold buys something: it lets a dependent be kept, or an operator's finalizer may
 * need the object.
 */
export function neededHolds(
  { members, linksTo, kept }: ResolvedMembers,
  { orders }: RuleEffects,
  uses: readonly Use[],
  isFinalizing: (object: KubeObject) => boolean,
): Set<string> {
  const needed = [
    ...[...members.values()].filter(isFinalizing),
    ...orders.flatMap(({ first, then, yields }) => (!yields && first.some(isFinalizing) ? then : [])),
    ...uses.flatMap(({ user, used }) => (isFinalizing(user) ? used : [])),
  ];
  const ownersOf = (uid: string): string[] =>
    (linksTo.get(uid) ?? []).flatMap(({ via, from }) => (via === 'container' ? [] : from.uid));
  return reachable(
    [...needed.map(({ uid }) => uid), ...kept.flatMap(({ detachFrom }) => detachFrom)],
    ownersOf,
  );
}
