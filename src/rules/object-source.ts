import { append, groupBy, once } from '../model/collections.js';
import { nameKey, type KubeObject, type ObjectRef, type ResourceType } from '../model/object.js';
import type { Snapshot } from '../model/snapshot.js';

/** The objects that a selector picks from. */
export interface ObjectSource {
  list(type: ResourceType, namespace?: string): readonly KubeObject[];
  find(ref: ObjectRef): KubeObject | undefined;
  ownersOf(object: KubeObject): readonly KubeObject[];
  dependentsOf(object: KubeObject): readonly KubeObject[];
  /** One level of what goes with the object. */
  childrenOf(object: KubeObject): readonly KubeObject[];
}

export function liveObjects(snapshot: Snapshot): ObjectSource {
  return {
    list: (type, namespace) => snapshot.list(type, namespace),
    find: (ref) => snapshot.find(ref),
    ownersOf: (object) =>
      object.owners
        .map((owner) => snapshot.ownerOf(object, owner))
        .filter((owner) => typeof owner === 'object'),
    dependentsOf: (object) => snapshot.dependentsOf(object),
    childrenOf: (object) => snapshot.dependentsOf(object),
  };
}

/** The ordering verbs apply only to members, so this source never causes a list request. */
export function membersOnly(
  members: ReadonlyMap<string, KubeObject>,
  snapshot: Snapshot,
  addedByRules: (object: KubeObject) => readonly KubeObject[],
): ObjectSource {
  const byPlace = once(() => {
    const places = new Map<string, KubeObject[]>();
    for (const object of members.values()) {
      append(places, nameKey({ type: object.type, name: '' }), object);
      if (object.namespace) append(places, nameKey({ ...object, name: '' }), object);
    }
    return places;
  });
  const byName = once(() => groupBy(members.values(), nameKey));
  const byOwner = once(() => {
    const dependents = new Map<string, KubeObject[]>();
    for (const object of members.values())
      for (const { uid } of object.owners) append(dependents, uid, object);
    return dependents;
  });
  const among = (objects: readonly { uid: string }[]): KubeObject[] =>
    objects.flatMap(({ uid }) => members.get(uid) ?? []);
  // The UID of a root that was gone from the start is unknown; the snapshot matches it by kind and name.
  const dependentsOf = (object: KubeObject): KubeObject[] =>
    (byOwner().get(object.uid) ?? []).concat(object.gone ? among(snapshot.dependentsOf(object)) : []);
  return {
    list: (type, namespace) => byPlace().get(nameKey({ type, namespace, name: '' })) ?? [],
    find(ref) {
      const namesakes = byName().get(nameKey(ref));
      return namesakes?.find((object) => !object.gone) ?? namesakes?.[0];
    },
    ownersOf: (object) => among(object.owners),
    dependentsOf,
    childrenOf: (object) => dependentsOf(object).concat(among(addedByRules(object))),
  };
}
