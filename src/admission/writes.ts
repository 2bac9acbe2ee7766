import { isHeld, isMarked, KEPT_LABEL, type KubeObject } from '../model/object.js';
import { detachedOwners, keptByFlag, type Plan } from '../model/plan.js';
import type { Snapshot } from '../model/snapshot.js';
import { mayBeAggregated } from './aggregated.js';
import { admissionRequest, bindingsFor, webhookSees, type AdmissionRequest } from './matching.js';
import type { Admission } from './read.js';

/**
 * `update` is an empty patch. It tests whether later updates would be admitted, such as an operator's removal of its
 * finalizer.
 */
type TrialChange =
  | { readonly kind: 'hold' | 'update' }
  | { readonly kind: 'delete'; readonly orphan?: boolean }
  | { readonly kind: 'label'; readonly labels: Readonly<Record<string, string>> }
  | { readonly kind: 'detach'; readonly owners: readonly string[] };

export type TrialWrite = TrialChange &
  AdmissionRequest & {
    /** It is always tried, never sampled, and a denial of it refuses the plan. */
    readonly required: boolean;
  };

/** The writes of a plan that are worth a dry run: the required deletes, and what admission may see. None goes to an aggregated API. */
export function plannedWrites(
  snapshot: Snapshot,
  plan: Plan,
  { webhooks, validating, mutating, incomplete }: Admission,
  required: 'roots' | 'members',
): TrialWrite[] {
  const members = new Set(plan.members.map(({ object }) => object.uid));
  const policies = [...validating, ...mutating];
  const isUnguarded = !incomplete && webhooks.length + policies.length === 0;
  const maySee = (request: AdmissionRequest): boolean =>
    incomplete ||
    webhooks.some((webhook) => webhookSees(webhook, request)) ||
    policies.some((policy) => bindingsFor(policy, request).length > 0);
  const memberWebhooks = webhooks.filter(({ configuration }) => members.has(configuration.uid));
  const guarded = new Set(plan.protections?.flatMap((one) => one.guarded.map(({ uid }) => uid)));
  const writes: TrialWrite[] = [];
  const add = (object: KubeObject, change: TrialChange, isRequired = false): void => {
    const deleting = change.kind === 'delete';
    // With the OwnerReferencesPermissionEnforcement plugin, changing owners needs the right to delete. No API shows
    // whether that plugin is on.
    const isDoubtful = deleting
      ? guarded.has(object.uid)
      : change.kind === 'detach' && !snapshot.may('delete', object);
    if (!isRequired && !isDoubtful && isUnguarded) return;
    // A missing right is in the plan already.
    if (!snapshot.may(deleting ? 'delete' : 'patch', object) || mayBeAggregated(snapshot, object.type))
      return;
    const request = admissionRequest(snapshot, deleting ? 'DELETE' : 'UPDATE', object);
    const seen =
      change.kind === 'update'
        ? memberWebhooks.some((webhook) => webhookSees(webhook, request))
        : isRequired || isDoubtful || maySee(request);
    if (seen) writes.push({ ...change, ...request, required: isRequired });
  };

  for (const { object, root, unusedWith, deletedBy, hold, labels, orphans } of plan.members) {
    if ((deletedBy === 'tool' || plan.noWait) && !isMarked(object))
      add(
        object,
        { kind: 'delete', orphan: orphans },
        root || unusedWith !== undefined || required === 'members',
      );
    if (hold && !isHeld(object)) add(object, { kind: 'hold' });
    else if (memberWebhooks.length > 0) add(object, { kind: 'update' });
    if (Object.entries(labels).some(([key, value]) => object.labels[key] !== value))
      add(object, { kind: 'label', labels });
  }
  for (const kept of plan.kept) {
    const owners = detachedOwners(kept);
    if (owners.length > 0 && !isMarked(kept.object)) add(kept.object, { kind: 'detach', owners });
  }
  // Admission will hardly judge the label by its value, which is not known yet.
  for (const object of keptByFlag(plan))
    add(object, { kind: 'label', labels: { [KEPT_LABEL]: '0'.repeat(12) } });
  return writes;
}
