import { append, groupBy, once, reachable } from '../model/collections.js';
import {
  answersTo,
  nameKey,
  typeName,
  type KubeObject,
  type ObjectRef,
  type ResourceType,
} from '../model/object.js';
import type { Snapshot } from '../model/snapshot.js';
import { passes } from './conditions.js';
import { readTexts, type ReadBody } from './path.js';
import type { Target } from './reference.js';
import type { SelectorQuery, Test } from './selector.js';
import { expand } from './template.js';

export interface Search {
  /** Objects that may satisfy the query, as seen from the subject. Their conditions are still to be checked. */
  candidates(query: SelectorQuery, subject: KubeObject): Iterable<KubeObject>;
  /** Whether it is already known, without any read, that there are no candidates. */
  isKnownEmpty(query: SelectorQuery, subject: KubeObject): boolean;
}

/** The objects of one place that pass a query's fixed conditions, by the value that ties them to a subject. */
type Index = Map<string, KubeObject[]>;

interface Prepared {
  readonly types: readonly ResourceType[];
  readonly join?: Test;
  readonly indexes: Map<string, Index>;
  /** The namespaces from which no subject can find anything. */
  readonly emptyNamespaces: Set<string | undefined>;
}

const EVERYWHERE = '*';
const CLUSTER_SCOPE = '';

/** Indexes each namespace once for each query, however many subjects use the query. */
export function createSearch(source: ObjectSource, types: readonly ResourceType[], body: ReadBody): Search {
  const prepared = new Map<SelectorQuery, Prepared>();

  function prepare(query: SelectorQuery): Prepared {
    let known = prepared.get(query);
    if (!known) {
      const joins = query.tests.filter(
        (test) => !test.constant && !test.anyCase && test.anyOf.every(({ exact }) => exact),
      );
      // All objects in one index have the same namespace, so a condition on that is useless as the index key.
      const telling = joins.filter((test) => test.key !== 'namespace');
      const join = telling.find((test) => !test.path.needsBody) ?? telling[0];
      known = {
        types: types.filter(query.acceptsType),
        join,
        indexes: new Map(),
        emptyNamespaces: new Set(),
      };
      prepared.set(query, known);
    }
    return known;
  }

  function find(type: ResourceType, namespace: string | undefined, name: string): KubeObject[] {
    if (type.namespaced && !namespace) return [];
    const found = source.find({ type, namespace: type.namespaced ? namespace : undefined, name });
    return found ? [found] : [];
  }

  function resolve(target: Target, query: SelectorQuery, subject: KubeObject): KubeObject[] {
    if (!target.kind && !query.namesKind) return [];
    const group = target.group ?? (query.namesKind ? undefined : '');
    return prepare(query)
      .types.filter((type) => answersTo(type, { kind: target.kind, group }))
      .flatMap((type) => find(type, target.namespace ?? subject.namespace, target.name))
      .filter((object) => (target.uid ?? object.uid) === object.uid);
  }

  function placesOf(query: SelectorQuery, subject: KubeObject): string[] {
    const { namespaces } = query;
    if (namespaces.length === 0) return [subject.namespace ?? EVERYWHERE, CLUSTER_SCOPE];
    if (namespaces.every(({ exact }) => exact)) {
      return expand(namespaces, subject, body).filter((namespace) => namespace !== EVERYWHERE);
    }
    return [EVERYWHERE, CLUSTER_SCOPE];
  }

  function keysOf(query: SelectorQuery, object: KubeObject): readonly string[] {
    const { join } = prepare(query);
    if (join) return readTexts(join.path, object, body);
    if (query.backRefs.length === 0) return [''];
    return query.backRefs.flatMap((read) => read(object, body).map(({ name }) => name));
  }

  function indexOf(query: SelectorQuery, place: string, only?: ResourceType): Index {
    const { types: candidates, indexes } = prepare(query);
    const key = only ? `${place}/${typeName(only)}` : place;
    let index = indexes.get(key);
    if (index) return index;
    indexes.set(key, (index = new Map<string, KubeObject[]>()));
    const fixed = query.tests.filter((test) => test.constant && (!test.needsBody || readsEach(query)));
    for (const type of only ? [only] : candidates) {
      if (type.namespaced === (place === CLUSTER_SCOPE)) continue;
      for (const object of source.list(type, place === EVERYWHERE ? undefined : place || undefined)) {
        if (!query.mayFit(object) || !fixed.every((test) => passes(test, object, object, body))) continue;
        for (const value of new Set(keysOf(query, object))) append(index, value, object);
      }
    }
    return index;
  }

  function lookUp(query: SelectorQuery, subject: KubeObject): KubeObject[] {
    const { types: candidates, join, emptyNamespaces } = prepare(query);
    // Without a value to look for, nothing has to be listed.
    const wanted = join ? expand(join.anyOf, subject, body) : [query.backRefs.length > 0 ? subject.name : ''];
    if (wanted.length === 0) return [];
    const places = placesOf(query, subject);
    const samePlaces = query.resources.length === 0 && query.namespaces.every(({ constant }) => constant);
    if (samePlaces && join?.key !== 'name' && places.every((place) => indexOf(query, place).size === 0)) {
      emptyNamespaces.add(subject.namespace);
    }
    const resources = query.resources.length > 0 && new Set(expand(query.resources, subject, body));
    const chosen = resources ? candidates.filter((type) => resources.has(typeName(type))) : undefined;
    return places.flatMap((place) => {
      if (join?.key === 'name' && place !== EVERYWHERE) {
        return (chosen ?? candidates)
          .filter((type) => type.namespaced !== (place === CLUSTER_SCOPE))
          .flatMap((type) => wanted.flatMap((name) => find(type, place, name)));
      }
      const indexes = chosen ? chosen.map((type) => indexOf(query, place, type)) : [indexOf(query, place)];
      return indexes.flatMap((index) => wanted.flatMap((value) => index.get(value) ?? []));
    });
  }

  function isKnownEmpty(query: SelectorQuery, subject: KubeObject): boolean {
    const known = prepare(query);
    return (
      known.types.length === 0 || (query.via.length === 0 && known.emptyNamespaces.has(subject.namespace))
    );
  }

  function candidatesFor(query: SelectorQuery, subject: KubeObject): Iterable<KubeObject> {
    switch (query.is) {
      case 'owner':
        return source.ownersOf(subject);
      case 'dependent':
        return source.dependentsOf(subject);
      case 'below':
        return reachable([subject], (object) => source.childrenOf(object));
      case undefined:
        if (query.refs.length === 0) return lookUp(query, subject);
        return query.refs.flatMap((read) => read(subject, body)).flatMap((to) => resolve(to, query, subject));
    }
  }

  return { candidates: candidatesFor, isKnownEmpty };
}

/** No metadata sets an object aside, so each is read whole in any case. */
function readsEach({ tests, unless, member, root }: SelectorQuery): boolean {
  return tests.every(({ needsBody }) => needsBody) && unless.length === 0 && (member ?? root) === undefined;
}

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
