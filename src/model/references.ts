// "A uses B": one relation, which gives impacts, order and causes.
import { isKind, type Json, type JsonObject, type KubeObject, type ResourceType } from './object.js';
import { matchesSelector } from './selector.js';

/** What a field of an object says about another, which may not exist. */
export type Reference = ReferenceFacts & (ByName | BySelector);

export interface ReferenceFacts {
  /** Its path in the holder. */
  readonly field: string;
  /** What it may mean. There are several only where the kind is in doubt. */
  readonly types: readonly ResourceType[];
  /** Where a namespaced target is. Absent if a cluster-scoped holder does not say: then it may be anywhere. */
  readonly namespace?: string;
  /** The holder works without it. */
  readonly optional: boolean;
  /** It was read by the API conventions, and no pack confirms it. */
  readonly likely: boolean;
  /** As `pack/rule`, where a rule describes it. */
  readonly rule?: string;
  /** The named object uses the holder, as a ServiceAccount does its binding. */
  readonly reverse?: boolean;
  /** A short clause on what goes wrong without the target. */
  readonly effect?: string;
  /** The holder does harm without its target, and had better go with it. */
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
}

/** A reference whose two ends exist. */
export interface Use {
  readonly user: KubeObject;
  readonly used: KubeObject;
  readonly reference: Reference;
}

/** How far from a namespaced object the holders of one type may be. */
export type Reach = 'nowhere' | 'namespace' | 'cluster';

/** What a CRD's schema says about the references that its objects can have. */
export interface SchemaReach {
  reach(target: ResourceType): Reach;
  /** It does not describe `spec`, which may then name anything, anywhere. */
  readonly schemaless: boolean;
}

/** The `uses` rules and the API conventions, for one cluster's types. Pure. */
export interface ReferenceReader {
  referencesOf(object: KubeObject, body: JsonObject): Reference[];
  /** By the rules alone. */
  reach(holder: ResourceType, target: ResourceType): Reach;
  hasReverse(holder: ResourceType): boolean;
  /** No rule covers the type, and it may be a custom one. */
  followsConventions(type: ResourceType): boolean;
  readSchema(type: ResourceType, definition: JsonObject): SchemaReach;
}
