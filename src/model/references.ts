// References between objects ("A uses B"). Impacts, the order among members, and diagnoses are all worked out
// from these.
import {
  isKind,
  typeName,
  type Json,
  type JsonObject,
  type KubeObject,
  type ResourceType,
} from './object.js';
import { matchesSelector } from './selector.js';

/** What a field of an object says about another, which may not exist. */
export type Reference = ReferenceFacts & (ByName | BySelector);

export interface ReferenceFacts {
  /** The path of the field in the holder, which is the object that has the reference. */
  readonly field: string;
  /** The types that the target may have. There are several only where the kind is in doubt. */
  readonly types: readonly ResourceType[];
  /** Where a namespaced target is. Absent if a cluster-scoped holder does not say: then it may be anywhere. */
  readonly namespace?: string;
  /** The holder works without it. */
  readonly optional: boolean;
  /** The holder only points at the target, and is left unused without it. */
  readonly companion?: boolean;
  /** The reference was guessed from the field's name, and no pack confirms it. */
  readonly likely: boolean;
  /** As `pack/rule`, where a rule describes it. */
  readonly rule?: string;
  /** The named object uses the holder, as a ServiceAccount does its binding. */
  readonly reverse?: boolean;
  /** A short clause on what goes wrong without the target. */
  readonly effect?: string;
  /** The holder does harm once its target is gone, so the plan suggests deleting it too. */
  readonly deleteToo?: boolean;
}

export interface ByName {
  readonly name: string;
  readonly uid?: string;
  readonly selector?: undefined;
}

export interface BySelector {
  /** A label selector. */
  readonly selector: Json;
  /** Whether the holder needs each object that it selects, or any one will do. */
  readonly needs: 'each' | 'any';
  readonly name?: undefined;
}

export function means(reference: Reference, object: KubeObject): boolean {
  if (!reference.types.some((type) => isKind(object, type))) return false;
  if (object.namespace !== undefined && (reference.namespace ?? object.namespace) !== object.namespace)
    return false;
  if (reference.name === undefined) return matchesSelector(reference.selector, object.labels);
  return reference.name === object.name && (reference.uid ?? object.uid) === object.uid;
}

export interface Holder {
  readonly object: KubeObject;
  readonly references: readonly Reference[];
  /** For a companion: what else it is there for, although no reference leads to that. */
  readonly beyond?: string;
  /** For a workload: the labels of its Pod template. */
  readonly podLabels?: KubeObject['labels'];
}

/** A reference whose two ends exist. */
export interface Use {
  readonly user: KubeObject;
  readonly used: KubeObject;
  readonly reference: Reference;
}

/**
 * Where objects of one type can be and still refer to a given namespaced object: nowhere, in its namespace, or
 * anywhere.
 */
export type Reach = 'nowhere' | 'namespace' | 'cluster';

/** What a CRD's schema says about the references that its objects can have. */
export interface SchemaReach {
  /** By the name of a type, by a kind in lower case, or for `ANY_TYPE`. */
  readonly reaches: readonly (readonly [string, Reach])[];
  /** The schema does not describe `spec`, so an object may refer to anything, in any namespace. */
  readonly schemaless: boolean;
}

export const ANY_TYPE = '*';

export function reachIn({ reaches }: SchemaReach, target: ResourceType): Reach {
  const keys = [ANY_TYPE, typeName(target), target.kind.toLowerCase()];
  const found = reaches.flatMap(([key, reach]) => (keys.includes(key) ? reach : []));
  return found.includes('cluster') ? 'cluster' : (found[0] ?? 'nowhere');
}

/** The `uses` rules and the API conventions, for one cluster's types. Pure. */
export interface ReferenceReader {
  referencesOf(object: KubeObject, body: JsonObject): Reference[];
  /** Uses only the `uses` rules, and not the CRD's schema. `usersOnly` leaves out a companion's optional references. */
  reach(holder: ResourceType, target: ResourceType, usersOnly?: boolean): Reach;
  hasCompanion(holder: ResourceType): boolean;
  hasReverse(holder: ResourceType): boolean;
  /** The rules that read the type's references, as JSON. */
  rulesOn(holder: ResourceType): unknown;
  /** Whether references are guessed from field names: the type may be a custom one, and no rule covers it. */
  followsConventions(type: ResourceType): boolean;
  readSchema(type: ResourceType, definition: JsonObject): SchemaReach;
}
