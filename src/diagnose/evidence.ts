import type { Query, WholeObject } from '../kube/client.js';
import type { GroupKind, JsonObject, KubeObject, ObjectRef, ResourceType } from '../model/object.js';

/**
 * What has been read for one diagnosis. It never waits: asked about something that has not been read, it
 * answers `undefined` and notes the question, and the judgement is made again once that has been read. In the
 * judgement that counts, `undefined` therefore means unreadable, and never absent.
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
  /** Whether `listWhole` was tried and failed, so that a narrower question is worth asking. */
  failed(query: Query): boolean;
  /** Whether all that was asked so far has its answer. Until then, an absence is no reason to read more widely. */
  settled(): boolean;
  /** By type: why a read failed, which is `forbidden` where the user lacks the right. */
  readonly failures: ReadonlyMap<string, string>;
  /** A line for each reason why something could not be read. */
  readonly unread: readonly string[];
  /** Works something out once for each judgement, however many objects ask. */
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

/** Whether the user may not see a kind across the cluster, and so may do better in one namespace. */
export function hidden(evidence: Evidence, kind: GroupKind): boolean {
  const type = evidence.type(kind);
  return type !== undefined && evidence.failed({ type });
}
