import { isKind, typeName, type KubeObject, type ObjectRef, type ResourceType } from './object.js';

/** Roots that a selector, or `--all`, chose from one type. */
export interface RootSelection {
  readonly type: ResourceType;
  /** Absent for a cluster-scoped type, and under `--all-namespaces`. */
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
  readonly olderThanMs?: number;
  readonly objects: readonly KubeObject[];
}

/** What the user named, looked up in the cluster. */
export interface Targets {
  /** Named objects that exist, each once. */
  readonly found: readonly KubeObject[];
  /** Named objects that do not. Where the type is ambiguous there is one entry for each candidate. */
  readonly missing: readonly MissingRoot[];
  readonly selections: readonly RootSelection[];
  /** Choices that were made for the user, such as one of two groups, or a namespace that does not apply. */
  readonly notes: readonly string[];
}

export interface MissingRoot extends ObjectRef {
  /** What the user wrote, the same for each candidate of an ambiguous type. */
  readonly given: string;
}

/** One `--keep`. Without a name it covers the whole type. */
export interface KeepPattern {
  readonly type: ResourceType;
  readonly name?: string;
  /** Whose flag it is, where it is not this run's: `teardown 3fa85f64c0de`. */
  readonly from?: string;
}

export function keepText({ type, name }: KeepPattern): string {
  return `${typeName(type)}${name === undefined ? '' : `/${name}`}`;
}

export function covers({ type, name }: KeepPattern, object: KubeObject): boolean {
  return isKind(object, type) && (name ?? object.name) === object.name;
}
