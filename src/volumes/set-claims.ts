// A StatefulSet's claims outlive it by default. Nothing links them to it but their names: TEMPLATE-SET-ORDINAL.
import { groupBy } from '../model/collections.js';
import { CLAIM, STATEFUL_SET } from '../model/kinds.js';
import { kubectl } from '../model/kubectl.js';
import {
  isFormer,
  isKind,
  listField,
  objectName,
  textField,
  type JsonObject,
  type KubeObject,
} from '../model/object.js';
import type { Kept } from '../model/plan.js';
import type { Snapshot } from '../model/snapshot.js';
import { compareObjects } from '../plan/links.js';
import type { PlanRequest } from '../plan/request.js';

type IsInPlan = (uid: string) => boolean;

export function claimsLeftBehind(
  snapshot: Snapshot,
  members: readonly KubeObject[],
  isInPlan: IsInPlan,
): Kept[] {
  const sets = groupBy(
    members.filter((object) => isKind(object, STATEFUL_SET)),
    ({ namespace }) => namespace,
  );
  return [...sets].flatMap(([namespace, owners]) => {
    const others = claimsOutsidePlan(snapshot, namespace, isInPlan);
    if (others.length === 0) return [];
    const byStem = groupBy(others, stemOf);
    return owners.flatMap((owner) => {
      const reasons = [{ text: `left behind by ${objectName(owner)}, with its data` }];
      return stemsOf(owner, snapshot.body(owner))
        .flatMap((stem) => byStem.get(stem) ?? [])
        .map((object) => ({ object, parent: owner.uid, reasons, detachFrom: [] }));
    });
  });
}

/** The claims that a StatefulSet has made, at any size that it has had. Anything else has none. */
export function claimsOfSet(snapshot: Snapshot, set: KubeObject): KubeObject[] {
  const type = isKind(set, STATEFUL_SET) ? snapshot.type(CLAIM) : undefined;
  const claims = (type ? snapshot.list(type, set.namespace) : []).filter((claim) =>
    isNamedAfterSet(claim, set),
  );
  return claims.filter((claim) => stemsOf(set, snapshot.body(set)).includes(stemOf(claim)));
}

/** The StatefulSets that have made the claim, or would mount it if they grew. One that cannot be read counts. */
export function setsOfClaim(snapshot: Snapshot, claim: KubeObject): KubeObject[] {
  const type = snapshot.type(STATEFUL_SET);
  return (type ? snapshot.list(type, claim.namespace) : []).filter((set) => {
    if (!isNamedAfterSet(claim, set)) return false;
    const body = snapshot.body(set);
    return !body || stemsOf(set, body).includes(stemOf(claim));
  });
}

/** The templates of a set that has gone are unknown, so these are likely and not certain. */
export function claimsOfFormerSets(
  snapshot: Snapshot,
  { roots, cluster }: PlanRequest,
  isInPlan: IsInPlan,
): { kept: Kept[]; warnings: string[] } {
  const kept: Kept[] = [];
  const warnings: string[] = [];
  for (const { object: set } of roots) {
    if (!isFormer(set) || !isKind(set, STATEFUL_SET)) continue;
    const claims = claimsOutsidePlan(snapshot, set.namespace, isInPlan).filter(
      (claim) => isNamedAfterSet(claim, set) && !isAnothers(snapshot, claim, set),
    );
    if (claims.length === 0) continue;
    const reasons = [{ text: `named like a claim of ${objectName(set)}, and stays with its data` }];
    for (const object of claims) kept.push({ object, parent: set.uid, reasons, detachFrom: [] });
    const command = kubectl(cluster, set.namespace, 'safe-delete', 'pvc', ...claims.map(({ name }) => name));
    warnings.push(
      `Claims named after ${objectName(set)} remain. If they were its own, this deletes them with their data: ${command}`,
    );
  }
  return { kept, warnings };
}

/** `data-my-db-0` is named like a claim of `db`, and of `my-db`. */
function isAnothers(snapshot: Snapshot, claim: KubeObject, former: KubeObject): boolean {
  const stem = stemOf(claim);
  const isLongerName = (name: string): boolean => endsInName(name, former.name) && endsInName(stem, name);
  return (
    claim.owners.some((owner) => typeof snapshot.ownerOf(claim, owner) === 'object') ||
    // A claim gets the labels of its set's selector, which often hold the set's name.
    Object.values(claim.labels).some(isLongerName) ||
    setsOfClaim(snapshot, claim).length > 0
  );
}

function claimsOutsidePlan(
  snapshot: Snapshot,
  namespace: string | undefined,
  isInPlan: IsInPlan,
): KubeObject[] {
  const type = snapshot.type(CLAIM);
  const claims = type ? snapshot.list(type, namespace) : [];
  return claims.filter(({ uid }) => !isInPlan(uid)).sort(compareObjects);
}

export function isNamedAfterSet(claim: KubeObject, set: KubeObject): boolean {
  return claim.namespace === set.namespace && endsInName(stemOf(claim), set.name);
}

function endsInName(text: string, name: string): boolean {
  return text.endsWith(`-${name}`);
}

/** A claim's name without the ordinal. It is empty where there is none. */
function stemOf({ name }: KubeObject): string {
  return /^(.*)-\d+$/.exec(name)?.[1] ?? '';
}

function stemsOf(set: KubeObject, body: JsonObject | undefined): string[] {
  return listField(body, 'spec', 'volumeClaimTemplates').map(
    (template) => `${textField(template, 'metadata', 'name')}-${set.name}`,
  );
}
