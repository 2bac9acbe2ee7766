// Admission may deny a delete until the object's Namespace is terminating. No dry run can show whether it
// will give way then, so the object is left to the Namespace, as under `kubectl delete`, with a warning.
import { groupBy } from '../model/collections.js';
import { isMarked, objectName, type KubeObject } from '../model/object.js';
import type { Reason, Refusal } from '../model/plan.js';
import type { Snapshot } from '../model/snapshot.js';
import type { Denial } from '../admission/foreseen.js';
import { admissionRequest } from '../admission/matching.js';
import type { PlanRequest } from './request.js';
import { companionsOf, finalizingFamilies, namespaceOf, type MemberRelations } from './with-namespace.js';

export interface DeniedDeletes {
  /** By UID: why a member goes with its Namespace. */
  readonly withNamespace: ReadonlyMap<string, Reason>;
  readonly warnings: readonly string[];
  readonly refusals: readonly Refusal[];
}

interface Denied extends Denial {
  readonly object: KubeObject;
}

export function placeDeniedDeletes(
  snapshot: Snapshot,
  { foreseen = {}, progress }: PlanRequest,
  relations: MemberRelations,
): DeniedDeletes {
  const { membership, tree } = relations;
  const denied = tree.objects.flatMap((object): Denied[] => {
    const denial = foreseen.denied?.delete?.get(object.uid);
    return denial && !object.gone ? [{ ...denial, object }] : [];
  });
  const isGuarded = (object: KubeObject): boolean =>
    (foreseen.policies ?? []).some((policy) =>
      policy.deniesEmptying(admissionRequest(snapshot, 'DELETE', object)),
    );
  const finalizing = finalizingFamilies(relations);
  const byHandling = groupBy(denied, (one) => {
    if (!namespaceOf(one.object, membership)) return 'in turn';
    // Keep the choice of the earlier plan, even if the finalizers that led to it have finished since.
    const shown = progress?.planned.get(one.object.uid);
    if (shown) return shown.deletedBy === 'tool' ? 'in turn' : 'left';
    if (!isMarked(one.object) && isGuarded(one.object)) return 'guarded';
    return finalizing.has(one.object.uid) && mayAwaitItsTurn(one, relations) ? 'in turn' : 'left';
  });
  const left = byHandling.get('left') ?? [];
  const objects = left.map(({ object }) => object);

  return {
    withNamespace: new Map([
      ...companionsOf(objects, relations),
      ...left.map(({ object, by }): [string, Reason] => [
        object.uid,
        { text: `${by} denies its delete, so it goes with its Namespace` },
      ]),
    ]),
    warnings: [
      ...summaries(left).map(
        ({ text, namespace }) =>
          `${text}. That is left to Namespace ${namespace}, which deletes it with the cluster's own rights. ` +
          'If the denial is meant to protect it, do not go on: either it is deleted all the same, or the ' +
          'Namespace stays Terminating with everything else in it gone',
      ),
      ...summaries(byHandling.get('in turn') ?? []).map(
        ({ text }) => `${text}. It is tried again in its turn, and the run stops if it is still denied`,
      ),
    ],
    refusals: summaries(byHandling.get('guarded') ?? []).map(({ text, namespace, uid }) => ({
      uids: [uid],
      code: 'admission',
      message: `${text}. Namespace ${namespace} would stay Terminating, since its own delete is denied too`,
      fix: 'Do what the policy asks for, or leave the Namespace in place.',
    })),
  };
}

/**
 * Whether a denied delete may be admitted later in the order. Some webhooks deny it only until an owner is marked
 * or a dependent is gone. A denial that mentions the Namespace is taken to last until that is marked.
 */
function mayAwaitItsTurn({ object, message }: Denied, { membership, tree }: MemberRelations): boolean {
  if (membership.roots.has(object.uid) || /namespace/i.test(message)) return false;
  return tree.down.has(object.uid) || (tree.up.get(object.uid) ?? []).some(({ via }) => via !== 'container');
}

/** One for each Namespace and denier. */
function summaries(denied: readonly Denied[]): { text: string; namespace?: string; uid: string }[] {
  const groups = groupBy(denied, ({ object, by }) => `${object.namespace} ${by}`);
  return [...groups.values()].flatMap(([first, ...others]) => {
    if (!first) return [];
    const which = objectName(first.object) + (others.length > 0 ? ` and ${others.length} more` : '');
    return {
      text: `The delete of ${which} is denied by ${first.by} ("${first.message}")`,
      namespace: first.object.namespace,
      uid: first.object.uid,
    };
  });
}
