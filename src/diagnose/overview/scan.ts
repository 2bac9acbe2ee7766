// One pass over the metadata of a namespace or a cluster, which picks out the few objects worth a closer look.
import { CRD, isHeld, isMarked, listField, textField, typeName } from '../../model/object.js';
import type { KubeObject, ResourceType } from '../../model/object.js';
import type { RuleSet } from '../../model/rules.js';
import type { BlindSpot, Extractor, Snapshot } from '../../model/snapshot.js';

export interface ScopeScan {
  readonly objects: readonly KubeObject[];
  readonly listed: readonly ResourceType[];
  readonly unlisted: readonly ResourceType[];
}

export interface OverviewScan extends ScopeScan {
  /** The types that have a conversion webhook. */
  readonly converted: readonly ResourceType[];
  /** Present if the CRDs could not be read, so that `converted` is incomplete. */
  readonly unreadCrds?: BlindSpot;
}

const CONVERTED: Extractor<string> = {
  name: 'conversion webhooks',
  take: ({ name }, body) =>
    textField(body, 'spec', 'conversion', 'strategy') === 'Webhook' && listField(body, 'spec', 'versions')[1]
      ? name
      : undefined,
};

export function scanScope(
  snapshot: Snapshot,
  rules: Pick<RuleSet, 'scan'>,
  namespace: string | undefined,
): ScopeScan {
  const types = snapshot.types.filter(
    (type) =>
      (type.namespaced || namespace === undefined) &&
      type.verbs.includes('list') &&
      type.verbs.includes('delete') &&
      rules.scan(type) !== 'never',
  );
  const listed = new Set(types.filter((type) => snapshot.canList(type, namespace)));
  return {
    objects: [...listed].flatMap((type) => snapshot.list(type, namespace)),
    listed: [...listed],
    unlisted: types.filter((type) => !listed.has(type)),
  };
}

export function scanForOverview(
  snapshot: Snapshot,
  rules: Pick<RuleSet, 'scan'>,
  namespace: string | undefined,
): OverviewScan {
  const scanned = scanScope(snapshot, rules, namespace);
  const crds = snapshot.type(CRD);
  const names = crds ? snapshot.extract({ type: crds }, CONVERTED) : [];
  return {
    ...scanned,
    converted: [...scanned.listed, ...scanned.unlisted].filter((type) => names?.includes(typeName(type))),
    unreadCrds: snapshot.unread().find(({ subject }) => crds && subject === typeName(crds)),
  };
}

/**
 * Leaves out objects that have only the hold left, which are reported as holds. A Pod's wait counts from the end
 * of its grace period.
 */
export function terminatingIn(
  objects: readonly KubeObject[],
  deadline: number,
): { overdue: KubeObject[]; recent: KubeObject[] } {
  const waiting = objects.filter((one) => isMarked(one) && !(isHeld(one) && one.finalizers.length === 1));
  const isOverdue = (object: KubeObject): boolean => Date.parse(object.deletionTimestamp!) <= deadline;
  return { overdue: waiting.filter(isOverdue), recent: waiting.filter((object) => !isOverdue(object)) };
}
