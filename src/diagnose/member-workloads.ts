import { isBuiltIn } from '../model/built-in.js';
import { POD } from '../model/kinds.js';
import { isKind, type KubeObject } from '../model/object.js';
import type { RuleSet } from '../model/rules.js';
import { hasLabels } from './labels.js';
import { WORKLOAD_KINDS } from './workloads.js';

const REPLICA_SET = { group: 'apps', kind: 'ReplicaSet' };

type Members = ReadonlyMap<string, KubeObject>;

export interface MemberWorkload {
  readonly object: KubeObject;
  /** It has the labels of an operator that a pack knows. */
  readonly known: boolean;
}

/** The members that keep a program running, by their metadata alone. */
export function memberWorkloads(rules: RuleSet, members: Members): MemberWorkload[] {
  const all = [...members.values()].filter((object) => isWorkload(object) || isReplica(object));
  const workloads = all.filter((object) => isWorkload(object) || standsAlone(object, members));
  const uids = new Set(workloads.map(({ uid }) => uid));
  // A Pod or a ReplicaSet shows in its metadata the labels of its controller's template.
  const known = new Set(
    all.flatMap((object) => {
      const shows = [object, ...object.owners].map(({ uid }) => uid).filter((uid) => uids.has(uid));
      const fits =
        shows.length > 0 && rules.operatorLabels.some((labels) => hasLabels(object.labels, labels));
      return fits ? shows : [];
    }),
  );
  return workloads.map((object) => ({ object, known: known.has(object.uid) }));
}

function isWorkload(object: KubeObject): boolean {
  return WORKLOAD_KINDS.some((kind) => isKind(object, kind));
}

function isReplica(object: KubeObject): boolean {
  return isKind(object, POD) || isKind(object, REPLICA_SET);
}

/**
 * Whether a Pod or ReplicaSet counts as a workload itself. It does not if its controller stays, which would
 * replace it, or is a built-in kind, which is then the workload or is a Job.
 */
function standsAlone({ owners }: KubeObject, members: Members): boolean {
  const reference = owners.find(({ controller }) => controller);
  const controller = reference && members.get(reference.uid);
  return !reference || (controller !== undefined && !isBuiltIn(controller.type));
}
