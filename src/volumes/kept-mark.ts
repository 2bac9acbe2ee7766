// Tells the volumes that this teardown has kept from those of another with the same tag. A tag is made of names, which
// recur in other namespaces and at other times. So a volume also records which objects the teardown was deleting.
import { KEPT_DATA_LABEL, KEPT_WITH } from './model.js';
import { ROOT_LABEL, type KubeObject } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import type { PlanRequest } from '../plan/request.js';
import { fingerprint } from '../runs/tags.js';

/** 18 kB, well within what an object's annotations may hold. */
const MOST_RECORDED = 2000;

export interface KeptMark {
  readonly tag: string;
  /** The value of the annotation `KEPT_WITH`. */
  readonly keptWith: string;
  /** Whether the volume was kept by this run, or by one that it carries on from. */
  isOn(volume: KubeObject): boolean;
}

/** `plan` is the one that the run starts with. */
export function keptMark(tag: string, roots: PlanRequest['roots'], plan: Plan): KeptMark {
  const keptWith = keptWithOf(plan);
  const members = new Set(plan.members.map(({ object }) => object.uid));
  const named = roots
    .filter(({ origin, object }) => origin === 'named' && members.has(object.uid))
    .map(({ object }) => fingerprint(object.uid));
  const present = new Set(
    plan.members.flatMap(({ object }) => [object, ...object.owners]).map(({ uid }) => fingerprint(uid)),
  );
  return {
    tag,
    keptWith,
    isOn({ labels, annotations }) {
      const value = annotations[KEPT_WITH];
      if (labels[KEPT_DATA_LABEL] !== tag || !value) return false;
      if (value === keptWith) return true;
      const recorded = value.split(',');
      // One object in common is not enough: a manifest's ClusterRole is the same in every namespace.
      return recorded.some((one) => present.has(one)) && named.every((one) => recorded.includes(one));
    },
  };
}

/** While anything is left of a teardown, one of these is: the other members go before their parents. */
export function keptWithOf({ members }: Plan): string {
  const uids = new Set(members.map(({ object }) => object.uid));
  const tops = members.filter(({ root, parent = '' }) => root || !uids.has(parent));
  const labelled = members.filter(
    ({ object, labels }) => ROOT_LABEL in labels || ROOT_LABEL in object.labels,
  );
  return [...new Set([...tops, ...labelled])]
    .slice(0, MOST_RECORDED)
    .map(({ object }) => fingerprint(object.uid))
    .join();
}
