// Owner references that the garbage collector cannot look up, so that it never collects the dependent. An owner that
// is merely absent is not among them: either the lists missed it, or the collector deals with it by itself.
import type { Discovery } from '../../kube/client.js';
import { groupBy, uniqueBy } from '../../model/collections.js';
import { answersTo, apiVersionOf, groupOf, isMarked, typeByKind } from '../../model/object.js';
import type { KubeObject, OwnerReference, ResourceType } from '../../model/object.js';
import { sinceCreation, type OwnerFault, type Problem } from '../../model/overview.js';
import type { ClusterInfo } from '../../model/plan.js';
import { shorten, some } from '../../model/words.js';
import { kubectlOn, safeDeleteCommands } from '../wording.js';

const MOST_PATCHES = 3;

/** By UID: an object that is known to exist. */
type Lookup = (uid: string) => KubeObject | undefined;

interface Scanned {
  readonly byUid: Lookup;
  readonly listed: readonly ResourceType[];
  readonly startedAt: number;
}

export interface Unresolvable {
  readonly object: KubeObject;
  readonly reference: OwnerReference;
  readonly fault: OwnerFault;
  /** What serves the owner's kind today. */
  readonly type?: ResourceType;
}

export function unresolvableIn(
  objects: readonly KubeObject[],
  { types, served, failed }: Discovery,
  byUid: Lookup,
): Unresolvable[] {
  const silent = new Set(failed.map(({ subject }) => groupOf(subject)));

  function checkOwner(object: KubeObject, reference: OwnerReference): Unresolvable | [] {
    const { apiVersion, kind, uid } = reference;
    const [key, group] = [`${apiVersion}/${kind}`, groupOf(apiVersion)];
    // A kind can move to another group, as Deployment did.
    const type = typeByKind(types, { group, kind }) ?? (served.has(key) ? undefined : byUid(uid)?.type);
    if (type?.namespaced && !object.namespace) return { object, reference, fault: 'owner-namespaced', type };
    if (served.has(key) || silent.has(group)) return [];
    const isMoved = type !== undefined && answersTo(type, { kind });
    return {
      object,
      reference,
      ...(isMoved ? { fault: 'owner-version-unserved', type } : { fault: 'owner-kind-unserved' }),
    };
  }

  return objects.flatMap((object) =>
    isMarked(object) ? [] : object.owners.flatMap((reference) => checkOwner(object, reference)),
  );
}

export function ownerProblems(
  found: readonly Unresolvable[],
  cluster: ClusterInfo,
  scan: Scanned,
): Problem[] {
  const groups = groupBy(
    found,
    ({ fault, reference }) => `${fault} ${reference.apiVersion} ${reference.kind}`,
  );
  return [...groups.values()].map((alike) => {
    const distinct = uniqueBy(alike, ({ object }) => object.uid);
    const objects = distinct.map(({ object }) => object);
    const { fault, reference, type } = alike[0]!;
    const owners = [...new Set(alike.map((one) => shorten(`${one.reference.kind}/${one.reference.name}`)))];
    const unowned = distinct.filter((one) => isUnowned(one, scan)).map(({ object }) => object);
    return {
      type: 'unresolvable-owner',
      cause: fault,
      objects,
      waiting: [],
      since: sinceCreation(objects),
      summary: `${describe(fault, reference)}, so the garbage collector will never delete it`,
      evidence: [
        `Owned by ${some(owners)}`,
        fault === 'owner-version-unserved' && type
          ? `The patch names ${apiVersionOf(type)} instead. If the owner has gone, the collector then deletes the object`
          : `The patch takes the reference off, and keeps the object${unowned.length > 0 ? '. If nobody needs it, delete it instead' : ''}`,
        ...(objects.some((object) => object.owners.length > 1)
          ? ['Where an object has other owners and all have gone, the collector deletes it after the patch']
          : []),
      ],
      fixes: [
        ...distinct.slice(0, unowned.length > 1 ? 1 : MOST_PATCHES).map((one) => repair(cluster, one)),
        ...safeDeleteCommands(cluster, unowned),
      ],
    };
  });
}

/** Deleting is offered only where no owner can still need the object. */
function isUnowned({ object, reference, fault, type }: Unresolvable, scan: Scanned): boolean {
  if (object.owners.length > 1 || scan.byUid(reference.uid)) return false;
  if (fault !== 'owner-namespaced') return fault === 'owner-kind-unserved';
  // An owner is older than its dependent, so a list can have missed it only if both came during the scan.
  const wasThere = Date.parse(object.creationTimestamp ?? '') + 1000 <= scan.startedAt;
  return wasThere && scan.listed.some((listed) => type && answersTo(listed, type));
}

function describe(fault: OwnerFault, { apiVersion, kind }: OwnerReference): string {
  switch (fault) {
    case 'owner-kind-unserved':
      return `its owner's kind, ${shorten(kind)} of ${shorten(apiVersion)}, is not served`;
    case 'owner-version-unserved':
      return `it names its ${kind} by ${shorten(apiVersion)}, a version that is not served`;
    case 'owner-namespaced':
      return `it is cluster-scoped and names a namespaced ${kind} as its owner`;
  }
}

/** The test makes the patch fail, and not change another reference, if the list has changed. */
function repair(cluster: ClusterInfo, { object, reference, fault, type }: Unresolvable): string {
  const path = `/metadata/ownerReferences/${object.owners.indexOf(reference)}`;
  const change =
    fault === 'owner-version-unserved' && type
      ? { op: 'replace', path: `${path}/apiVersion`, value: apiVersionOf(type) }
      : { op: 'remove', path };
  const patch = [{ op: 'test', path: `${path}/uid`, value: reference.uid }, change];
  return kubectlOn(cluster, 'patch', object, '--type=json', '-p', JSON.stringify(patch));
}
