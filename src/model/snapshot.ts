import type { GroupKind, JsonObject, KubeObject, ObjectRef, OwnerReference, ResourceType } from './object.js';

/** Something that could not be read, and so may hide members. */
export interface BlindSpot {
  /** A type (`widgets.example.com`), or a group and version that could not be discovered. */
  readonly subject: string;
  /** Absent where the read was cluster-wide. */
  readonly namespace?: string;
  readonly cause: string;
  /** The user lacks the right, and the server is not at fault. */
  readonly forbidden?: boolean;
}

/** A whole object at one version. A Secret comes without its data. */
export interface Body {
  readonly object: KubeObject;
  readonly version: string;
  readonly body: JsonObject;
}

/** What a reader takes from a body. Its name tells it from the other parts. */
export interface BodyPart {
  readonly name: string;
  readonly read: (body: JsonObject) => unknown;
}

/** A body that a plan rests on. A change to any other part of it changes nothing. */
export interface JudgedBody extends Body {
  readonly parts: ReadonlyMap<string, BodyPart>;
}

/** What a reader takes from each object of a list. Its name tells it from the other extractors. */
export interface Extractor<T> {
  readonly name: string;
  take(object: KubeObject, body: JsonObject): T | undefined;
}

/**
 * An indexed view of the cluster, which never changes and never waits.
 *
 * Asked about something that has not been read yet, it answers with nothing and notes the question. Whoever
 * made the view then reads what was asked for and asks again with a new view, until no question is open.
 * So pure code decides what is read, and only what a plan needs is ever fetched.
 */
export interface Snapshot {
  readonly types: readonly ResourceType[];
  type(groupKind: GroupKind): ResourceType | undefined;
  byUid(uid: string): KubeObject | undefined;
  find(ref: ObjectRef): KubeObject | undefined;
  /** The objects of a type in one namespace, or everywhere. */
  list(type: ResourceType, namespace?: string): readonly KubeObject[];
  /** False where `list` and `find` answer with nothing because the read failed. */
  canList(type: ResourceType, namespace?: string): boolean;
  /** The objects of every type in one namespace, or, without one, in the whole cluster. */
  everythingIn(namespace?: string): readonly KubeObject[];
  /** Everything that could name this as its owner: its namespace, and what is cluster-scoped. */
  withinReachOf(ref: ObjectRef): readonly KubeObject[];
  /** The objects whose owner references name this one. For a former object: only those that dangle. */
  dependentsOf(owner: KubeObject): readonly KubeObject[];
  /** `gone` only where a read has proved it. Of an `unserved` kind, the collector cannot tell either. */
  ownerOf(dependent: KubeObject, reference: OwnerReference): KubeObject | 'gone' | 'unserved' | 'unknown';
  /**
   * The whole object, which costs a request. A Secret comes without its data. `part` is what the caller takes from
   * it: by default, all but the metadata and the status.
   */
  body(object: KubeObject, part?: BodyPart): JsonObject | undefined;
  /**
   * What the extractor takes from the objects of a type, in one namespace or everywhere; `undefined` where that cannot
   * be read. The bodies are not kept, and no write is pinned to them.
   */
  extract<T>(scope: Omit<ObjectRef, 'name'>, extractor: Extractor<T>): readonly T[] | undefined;
  /** By UID: the bodies that this view has given out. */
  readonly judged: ReadonlyMap<string, JudgedBody>;
  may(verb: 'delete' | 'patch', object: KubeObject): boolean;
  /** Whether the user may do everything, everywhere, so that no object in a plan can be what allows it. */
  mayDoAnything(): boolean;
  /** What could not be read, of all that this view has been asked about. */
  blindSpots(): readonly BlindSpot[];
  /** The same, with what a plan may leave unread. */
  unread(): readonly BlindSpot[];
}
