// Finds what others have put in the Namespace of a manifest or a release. Its own objects make many things without
// owning them, so those are told by other signs.
import { groupBy } from '../model/collections.js';
import type { StrangersImpact } from '../model/impact.js';
import { CLAIM, JOB, LEASE, POD, STATEFUL_SET } from '../model/kinds.js';
import { isKind, NAMESPACE, nameKey, RUN_LABEL, scopeKey, type KubeObject } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import type { RuleSet } from '../model/rules.js';
import { recordIn } from '../protection/record.js';
import type { Holders } from './holders.js';
import { compareObjects } from './links.js';
import type { PlanRequest } from './request.js';
import { isNamedAfterSet } from '../volumes/set-claims.js';
import { manifestNamespaces, onlyWithin } from './unnamed.js';
import { usesAmong } from './uses.js';

const INSTANCE = 'app.kubernetes.io/instance';
const MANAGED_BY = 'app.kubernetes.io/managed-by';
/** As kustomize ends the name of a generated ConfigMap or Secret. */
const CONTENT_HASH = /-[245-9bcdfghkmt]{10}$/;

type Test = (object: KubeObject) => boolean;

/** `shown` is the plan that the user accepted, if the run is under way. */
export function findStrangers(
  { members }: Plan,
  request: PlanRequest,
  { rules, holders, shown }: { rules: RuleSet; holders: Holders; shown?: Plan },
): StrangersImpact[] {
  const namespaces = manifestNamespaces(members, request);
  const [first] = namespaces;
  if (!first) return [];

  const objects = members.map(({ object }) => object);
  const roots = members.filter(({ root }) => root).map(({ object }) => object);
  const tests = [madeBy(roots, rules), fromEarlier(first, request, rules, shown)];
  if (request.manager) tests.push(request.manager.ownsBesides(roots));
  const leadsTo = [
    ...objects
      .filter((object) => tests.some((test) => test(object)))
      .map(({ uid }) => [first.uid, uid] as const),
    ...usesAmong(holders, objects).flatMap(({ user, used, reference }) => [
      ...(rules.isPassive(used) ? [[user.uid, used.uid] as const] : []),
      ...(rules.isPassive(user) && reference.companion ? [[used.uid, user.uid] as const] : []),
    ]),
  ];
  const others = new Set(onlyWithin(members, namespaces, leadsTo).map(({ uid }) => uid));
  const topmost = groupBy(
    members
      .filter(({ object, goesWith }) => others.has(object.uid) && !goesWith.some((uid) => others.has(uid)))
      .map(({ object }) => object)
      .filter((object) => !rules.isRegenerated(object) && !recordIn(object))
      .sort((a, b) => Number(rules.isPassive(a)) - Number(rules.isPassive(b)) || compareObjects(a, b)),
    ({ namespace }) => namespace,
  );
  return namespaces.flatMap((object) => {
    const found = topmost.get(object.name);
    return found ? { type: 'strangers', object, objects: found } : [];
  });
}

/** A Lease, what is labelled as theirs, a StatefulSet's claim, or an earlier version of a generated root. */
function madeBy(roots: readonly KubeObject[], rules: RuleSet): Test {
  const names = new Set(roots.filter((root) => !isKind(root, NAMESPACE)).map(({ name }) => name));
  const instances = new Set(roots.flatMap(({ labels }) => labels[INSTANCE] ?? []));
  const sets = roots.filter((root) => isKind(root, STATEFUL_SET));
  const stemOf = (object: KubeObject): string[] =>
    CONTENT_HASH.test(object.name) ? [`${scopeKey(object)} ${object.name.replace(CONTENT_HASH, '')}`] : [];
  const stems = new Set(roots.flatMap(stemOf));
  return (object) =>
    isKind(object, LEASE) ||
    names.has(object.labels[MANAGED_BY] ?? '') ||
    (rules.isPassive(object) && instances.has(object.labels[INSTANCE] ?? '')) ||
    (isKind(object, CLAIM) && sets.some((set) => isNamedAfterSet(object, set))) ||
    stemOf(object).some((stem) => stems.has(stem));
}

/**
 * Once a teardown has begun, finalizers start Jobs, and the workloads that showed whose a Secret was may have gone. A run
 * knows what it has judged. One that carries on knows only that an earlier one labelled the Namespace.
 */
function fromEarlier(namespace: KubeObject, { runTag }: PlanRequest, rules: RuleSet, shown?: Plan): Test {
  const isCleanUp: Test = (object) => isKind(object, JOB) || isKind(object, POD);
  if (shown) {
    const judged = new Set(shown.members.map(({ object }) => nameKey(object)));
    return (object) => judged.has(nameKey(object)) || isCleanUp(object);
  }
  const carriesOn = runTag !== undefined && namespace.labels[RUN_LABEL] === runTag;
  return (object) => carriesOn && (rules.isPassive(object) || isCleanUp(object));
}
