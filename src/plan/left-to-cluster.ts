import { groupBy } from '../model/collections.js';
import { kubectl } from '../model/kubectl.js';
import {
  isContainer,
  isMarked,
  objectName,
  ownFinalizers,
  typeName,
  type KubeObject,
} from '../model/object.js';
import type { ClusterInfo, Reason, Refusal } from '../model/plan.js';
import type { Use } from '../model/references.js';
import { hasForeignFinalizer } from '../model/rules.js';
import { recordIn } from '../protection/record.js';
import type { Facts } from './facts.js';
import { Strength } from './graph.js';
import { isCollectedWith } from './links.js';
import { addLockoutEdges } from './lockouts.js';
import type { Ruled } from './rule-edges.js';
import type { Steps } from './steps.js';
import { atOrAbove, atOrBelow, type MemberTree } from './tree.js';
import { companionsOf, namespaceOf } from './with-namespace.js';

/**
 * `reasons` has the members that the cluster deletes instead of this tool, by UID. `refusals` covers those that
 * neither can delete.
 */
export interface LeftToCluster {
  readonly reasons: ReadonlyMap<string, Reason>;
  readonly refusals: readonly Refusal[];
}

const REGENERATED: Reason = { text: 'it would be made again', kind: 'remade' };
const OWN_RIGHTS: Reason = { text: 'your right to delete the Namespace may rest on it' };
const RECORD: Reason = { text: 'it has to outlast what it guards', kind: 'remade' };
const FORBIDDEN: Reason = { text: 'you may not delete it' };
const NO_UID: Reason = { text: 'it has no UID to pin a delete to' };

export function leaveToCluster(steps: Steps, facts: Facts, tree: MemberTree, ruled: Ruled): LeftToCluster {
  const { membership, rules, request, undeletable } = facts;
  const reasons = leaveDeferred(steps, facts, tree);
  const stranded: KubeObject[] = [];

  for (const object of tree.objects) {
    if (object.gone || isMarked(object) || reasons.has(object.uid)) continue;
    const { uid } = object;
    const links = membership.linksTo.get(uid) ?? [];
    const container = links.find(({ via }) => via === 'container')?.from;
    const goWithContainer = (from: KubeObject, reason: Reason): void => {
      reasons.set(uid, reason);
      steps.beforeMark(steps.at(from, 'marked'), object, Strength.Fact, reason);
      steps.graph.connect(steps.at(object, 'gone'), steps.at(from, 'gone'), Strength.Fact, { passive: true });
    };

    const keepsComingBack =
      request.progress?.recreatedUntil.get(uid) === 'gone' &&
      (tree.up.get(uid) ?? []).every(({ via, from }) => via === 'container' || from.gone);
    if (container && (rules.isRegenerated(object) || keepsComingBack)) {
      goWithContainer(container, REGENERATED);
    } else if (container && recordIn(object)) {
      goWithContainer(container, RECORD);
    } else if (container && !facts.mayDoAnything && grantsAccess(object) && isFreeStanding(object, tree)) {
      goWithContainer(container, OWN_RIGHTS);
    } else if (undeletable.has(uid)) {
      const owners = links.filter(({ via }) => via === 'owner').map(({ from }) => from);
      const collected = owners.length > 0 && owners.every((owner) => isCollectedWith(object, owner));
      const needsOwnDelete = ownFinalizers(object).length > 0 && !ruled.delegated.has(uid);
      if (membership.roots.has(uid) || needsOwnDelete) {
        stranded.push(object);
      } else if (collected) {
        reasons.set(uid, FORBIDDEN);
        for (const owner of owners.filter(({ gone }) => !gone)) {
          steps.beforeMark(steps.at(owner, 'gone'), object, Strength.Fact, FORBIDDEN);
        }
      } else if (container) {
        goWithContainer(container, object.serverUid === '' ? NO_UID : FORBIDDEN);
      } else if (ruled.controlled.has(uid)) {
        reasons.set(uid, FORBIDDEN);
      } else {
        stranded.push(object);
      }
    }
  }
  for (const lockout of facts.deferred.lockouts) addLockoutEdges(steps, tree, lockout, reasons);
  return { reasons, refusals: missingRights(stranded, request.cluster) };
}

/**
 * These edges are weaker than a rule's, so that a conflict with a rule drops the edge and does not refuse the
 * run.
 */
function leaveDeferred(steps: Steps, facts: Facts, tree: MemberTree): Map<string, Reason> {
  const { membership, deferred, rules } = facts;
  const reasons = new Map<string, Reason>();
  const finalizing: KubeObject[] = [];
  const withNamespace = withWhatTheyUse(facts, tree);
  for (const object of tree.objects) {
    const { uid } = object;
    const reason = withNamespace.get(uid) ?? deferred.toCollector.get(uid);
    if (!reason || object.gone) continue;
    reasons.set(uid, reason);
    const gone = steps.at(object, 'gone');
    const namespace = withNamespace.has(uid) ? namespaceOf(object, membership) : undefined;
    if (namespace) {
      steps.beforeMark(steps.at(namespace, 'marked'), object, Strength.Firm, reason);
      steps.graph.connect(gone, steps.at(namespace, 'gone'), Strength.Firm, { passive: true });
      if (hasForeignFinalizer(rules, object)) finalizing.push(object);
    }
    for (const { from, via } of membership.linksTo.get(uid) ?? []) {
      if (from.gone || from.uid === namespace?.uid || !membership.members.has(from.uid)) continue;
      if (!namespace && via === 'owner')
        steps.beforeMark(steps.at(from, 'gone'), object, Strength.Firm, reason);
      // A CRD that went first would take the object without asking admission.
      if (namespace && via === 'container') steps.beforeMark(gone, from, Strength.Firm, reason);
    }
  }
  if (deferred.lockouts.length === 0) spareOtherRoots(steps, facts, tree, finalizing);
  return reasons;
}

/** A finalizer that runs only once its Namespace is marked may need what its object uses, so that waits as well. */
function withWhatTheyUse(facts: Facts, tree: MemberTree): ReadonlyMap<string, Reason> {
  const { membership, deferred, rules, request, uses } = facts;
  if (deferred.withNamespace.size === 0) return deferred.withNamespace;
  const reasons = new Map(deferred.withNamespace);
  const finalizing = tree.objects.filter(
    (object) => hasForeignFinalizer(rules, object) || request.progress?.busy.has(object.uid),
  );
  const busy = atOrAbove(
    tree,
    finalizing.map(({ uid }) => uid),
  );
  const isUnmet = ({ user, used }: Use): boolean =>
    reasons.has(user.uid) &&
    !reasons.has(used.uid) &&
    used.namespace === user.namespace &&
    hasForeignFinalizer(rules, user);
  for (let use = uses.find(isUnmet); use; use = uses.find(isUnmet)) {
    reasons.set(use.used.uid, { text: `the finalizer of ${objectName(use.user)} may need it` });
    for (const [uid, reason] of companionsOf([use.used], { membership, tree, busy }))
      if (!reasons.has(uid)) reasons.set(uid, reason);
  }
  return reasons;
}

/**
 * A root Namespace is normally marked after the other roots have gone. But finalizers that run only once it is
 * marked may need one of those roots, so the roots wait for them.
 */
function spareOtherRoots(
  steps: Steps,
  { membership, rules }: Facts,
  tree: MemberTree,
  finalizing: readonly KubeObject[],
): void {
  if (finalizing.length === 0) return;
  const gate = steps.graph.add();
  for (const object of finalizing) steps.graph.connect(steps.at(object, 'gone'), gate, Strength.Fact);
  const uidsOf = (test: (object: KubeObject) => boolean): string[] =>
    tree.objects.filter(test).map(({ uid }) => uid);
  const contained = atOrBelow(tree, uidsOf(isContainer));
  const busy = atOrAbove(
    tree,
    uidsOf((object) => hasForeignFinalizer(rules, object)),
  );
  for (const object of tree.objects) {
    if (membership.roots.has(object.uid) && !contained.has(object.uid) && !busy.has(object.uid))
      steps.unlessWaived(`${object.uid} waits for what goes with a Namespace`, () =>
        steps.beforeMark(gate, object, Strength.Early),
      );
  }
}

export function grantsAccess({ type }: KubeObject): boolean {
  return type.group === 'rbac.authorization.k8s.io' || (type.group === '' && type.kind === 'ServiceAccount');
}

/** Whether the object has no finalizer, no dependent, and no parent other than its Namespace. */
function isFreeStanding(object: KubeObject, { up, down }: MemberTree): boolean {
  const parents = up.get(object.uid) ?? [];
  return (
    object.finalizers.length === 0 && !down.has(object.uid) && parents.every(({ via }) => via === 'container')
  );
}

function missingRights(objects: readonly KubeObject[], cluster: ClusterInfo): Refusal[] {
  const groups = groupBy(objects, ({ type, namespace }) => `${typeName(type)} ${namespace ?? ''}`);
  return [...groups.values()].flatMap(([first, ...others]) => {
    if (!first) return [];
    const type = typeName(first.type);
    const which = objectName(first) + (others.length > 0 ? ` and ${others.length} more` : '');
    const uids = [first, ...others].map(({ uid }) => uid);
    if (first.serverUid === '') {
      return {
        uids,
        code: 'no-uid',
        message: `${which} has no UID, so a delete could hit another object of that name`,
        fix: `Delete it by name: ${kubectl(cluster, first.namespace, 'delete', `${type}/${first.name}`)}`,
      };
    }
    const check = kubectl(cluster, first.namespace, 'auth', 'can-i', 'delete', type);
    return {
      code: 'forbidden',
      message: `You may not delete ${type}${first.namespace ? ` in namespace ${first.namespace}` : ''} (${which})`,
      fix: `Ask for that right, and check it with: ${check}`,
      uids,
    };
  });
}
