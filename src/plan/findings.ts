import { isContainer, isHeld, isMarked, ownFinalizers, type KubeObject } from '../model/object.js';
import type { Hazard, Kept } from '../model/plan.js';
import type { RuleEffects, RuleSet } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import { findHazards } from './hazards.js';
import { takeCensus, type Census } from './members.js';
import type { PlanRequest } from './request.js';
import { claimsLeftBehind } from './volumes.js';
import { findBackends } from './webhooks.js';

/** Every fact that a plan rests on. Gathering them is the only part of planning that needs the snapshot. */
export interface Findings {
  readonly request: PlanRequest;
  readonly rules: RuleSet;
  readonly census: Census;
  readonly kept: readonly Kept[];
  readonly effects: RuleEffects;
  readonly hazards: readonly Hazard[];
  readonly mayDoAnything: boolean;
  /** The rest are UIDs, or keyed by them. */
  readonly backends: ReadonlySet<string>;
  readonly undeletable: ReadonlySet<string>;
  readonly unpatchable: ReadonlySet<string>;
  /** Why a member can take no hold. */
  readonly unholdable: ReadonlyMap<string, string>;
}

export function examine(snapshot: Snapshot, rules: RuleSet, request: PlanRequest): Findings {
  // Someone who may not list across the cluster can usually still list in their own namespace.
  if (request.roots.some(({ object }) => !object.namespace)) snapshot.everythingIn(request.cluster.namespace);

  const matcher = rules.on(snapshot);
  const census = takeCensus(snapshot, matcher, request);
  const live = [...census.members.values()].filter(({ gone }) => !gone);
  const keptUids = new Set(census.kept.map(({ object }) => object.uid));
  const detached = census.kept.filter(({ detachFrom }) => detachFrom.length > 0).map(({ object }) => object);
  const denied = (verb: 'delete' | 'patch', objects: readonly KubeObject[]): Set<string> =>
    new Set(objects.filter((object) => !snapshot.may(verb, object)).map(({ uid }) => uid));
  const undeletable = denied('delete', live);
  const unpatchable = denied('patch', [...live, ...detached]);
  const backends = findBackends(snapshot, census);

  function whyNoHold(object: KubeObject): string | undefined {
    if (isContainer(object)) return 'marking it destroys its contents at once';
    const learned = request.progress?.unholdable.get(object.uid);
    if (learned) return learned;
    const last = ownFinalizers(object).find((finalizer) => rules.finalizer(finalizer)?.waitsToBeLast);
    if (last) return `${last} waits to be the last finalizer`;
    if (isHeld(object)) return undefined;
    if (isMarked(object)) return 'it is terminating already';
    if (request.options.noHold) return '--no-hold was given';
    if (unpatchable.has(object.uid)) return 'you may not patch it';
    const webhook = backends.webhookSeeing(object);
    return webhook && `a member serves webhook ${webhook}, which would have to admit the lifting of a hold`;
  }

  const unholdable = new Map<string, string>();
  for (const object of live) {
    const why = whyNoHold(object);
    if (why) unholdable.set(object.uid, why);
  }
  return {
    request,
    rules,
    census,
    kept: [
      ...census.kept,
      ...claimsLeftBehind(snapshot, live, (uid) => census.members.has(uid) || keptUids.has(uid)),
    ],
    effects: matcher.effects(census),
    mayDoAnything: snapshot.mayDoAnything(),
    backends: backends.uids,
    undeletable,
    unpatchable,
    unholdable,
    hazards: findHazards(snapshot, live),
  };
}

/** A finalizer is foreign unless the control plane clears it. */
export function hasForeignFinalizer(rules: RuleSet, object: KubeObject): boolean {
  return !object.gone && ownFinalizers(object).some((finalizer) => !rules.finalizer(finalizer)?.controlPlane);
}
