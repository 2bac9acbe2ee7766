// Recognises the types that an aggregated API server may serve. Such a server may ignore `dryRun` and really write.
import { API_SERVICE } from '../model/kinds.js';
import type { ResourceType } from '../model/object.js';
import type { Snapshot } from '../model/snapshot.js';

/** The API server puts it on the APIServices of what it serves itself. */
export const LOCAL_LABEL = 'kube-aggregator.kubernetes.io/automanaged';

const BUILT_IN_GROUP =
  /^([a-z]*|(admissionregistration|apiextensions|apiregistration|certificates|coordination|discovery|events|(flowcontrol|internal)\.apiserver|networking|node|rbac\.authorization|resource|scheduling|storage|storagemigration)\.k8s\.io)$/;

/** Discovery gives a CRD's verbs in this order, and sorts those of every other type. */
const CRD_VERBS = 'delete,deletecollection,get,list,patch,create,update,watch';

export function mayBeAggregated(snapshot: Snapshot, { group, version, verbs }: ResourceType): boolean {
  if (BUILT_IN_GROUP.test(group)) return false;
  const type = snapshot.type(API_SERVICE);
  const registration = type && snapshot.find({ type, name: `${version}.${group}` });
  // Few users may list APIServices. Without one, the order of the verbs tells a CRD from an aggregated type.
  return registration ? !(LOCAL_LABEL in registration.labels) : verbs.join() !== CRD_VERBS;
}
