import type { Query, WholeObject } from '../kube/client.js';
import type { GroupKind, JsonObject, KubeObject, ObjectRef, ResourceType } from '../model/object.js';

/**
 * What has been read for one diagnosis. No method waits: for something that has not been read, it gives
 * `undefined` and notes the request. `gather` then reads that and runs the evaluation again. So in the last
 * evaluation, `undefined` means that the read failed, and never that the object is absent.
 */
export interface Evidence {
  /** The server's time. */
  readonly now: number;
  readonly types: readonly ResourceType[];
  type(groupKind: GroupKind): ResourceType | undefined;
  find(ref: ObjectRef): KubeObject | 'gone' | undefined;
  whole(ref: ObjectRef): WholeObject | 'gone' | undefined;
  list(query: Query): readonly KubeObject[] | undefined;
  listWhole(query: Query): readonly WholeObject[] | undefined;
  /** Whether `listWhole` was tried and failed, so that a narrower query is worth trying. */
  failed(query: Query): boolean;
  /**
   * Whether everything requested so far has been read. Until then, finding nothing is no reason to read more
   * widely.
   */
  settled(): boolean;
  /** By type: why a read failed, which is `forbidden` where the user lacks the right. */
  readonly failures: ReadonlyMap<string, string>;
  /** A line for each reason why something could not be read. */
  readonly unread: readonly string[];
  /** Caches a value for the rest of this evaluation, however many objects need it. */
  once<T>(key: string, compute: () => T): T;
}

export function bodyOf(evidence: Evidence, ref: ObjectRef): JsonObject | undefined {
  const whole = evidence.whole(ref);
  return whole === 'gone' ? undefined : whole?.body;
}

export function named(
  evidence: Evidence,
  kind: GroupKind,
  name: string,
  namespace?: string,
): WholeObject | 'gone' | undefined {
  const type = evidence.type(kind);
  return type && evidence.whole({ type, name, namespace: type.namespaced ? namespace : undefined });
}

export function every(
  evidence: Evidence,
  kind: GroupKind,
  query: Omit<Query, 'type'> = {},
): readonly WholeObject[] | undefined {
  const type = evidence.type(kind);
  return type && evidence.listWhole({ type, ...query });
}

/** Whether listing a kind across the cluster has failed, so that listing one namespace is worth trying. */
export function cannotListEverywhere(evidence: Evidence, kind: GroupKind): boolean {
  const type = evidence.type(kind);
  return type !== undefined && evidence.failed({ type });
}
