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

/** How many of a scan's lists have been read, and how many objects they had. */
export interface ScanProgress {
  readonly done: number;
  readonly total: number;
  readonly objects: number;
}

/** A whole object at one version. A Secret comes without its data. */
export interface Body {
  readonly object: KubeObject;
  readonly version: string;
  readonly body: JsonObject;
}

/** The part of a body that some code depends on. `name` must be unique among the parts. */
export interface BodyPart {
  readonly name: string;
  readonly read: (body: JsonObject) => unknown;
}

/** A body that the plan depends on. Only a change to one of `parts` can change the plan. */
export interface JudgedBody extends Body {
  readonly parts: ReadonlyMap<string, BodyPart>;
}

/**
 * Picks what is needed from each object of a list, so that the bodies can be dropped. `name` must be unique among
 * the extractors.
 */
export interface Extractor<T> {
  readonly name: string;
  take(object: KubeObject, body: JsonObject): T | undefined;
  /** It is given only this many objects, the first of the list. */
  readonly most?: number;
  /**
   * With this, what it takes is cached on disk. It gives all that `take` depends on besides the object. The type
   * has to be cluster-scoped, and `take` has to give JSON that holds nothing private.
   */
  readonly basis?: () => unknown;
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
  /** Whether a read or a watch has proved that. */
  hasGone(uid: string): boolean;
  find(ref: ObjectRef): KubeObject | undefined;
  /** Like `find`, but it asks for the object by name where its type may not be listed. */
  get(ref: ObjectRef): KubeObject | undefined;
  /** Like `find`, but it asks by name for an object that its list lacks, which may be older than what names the object. */
  confirm(ref: ObjectRef): KubeObject | undefined;
  /** The objects of a type in one namespace, or everywhere. */
  list(type: ResourceType, namespace?: string): readonly KubeObject[];
  /** False where `list` and `find` answer with nothing because the read failed. */
  canList(type: ResourceType, namespace?: string): boolean;
  /** The objects of every type in one namespace, or, without one, in the whole cluster. */
  everythingIn(namespace?: string): readonly KubeObject[];
  /** Everything that could name this as its owner: its namespace, and what is cluster-scoped. */
  withinReachOf(ref: Pick<ObjectRef, 'namespace'>): readonly KubeObject[];
  /** The objects whose owner references name this one. For a former object: only those that dangle. */
  dependentsOf(owner: KubeObject): readonly KubeObject[];
  /**
   * Gives `gone` only where a read has proved it. `unserved` means that the server lacks the owner's kind, so not
   * even the garbage collector can look the owner up.
   */
  ownerOf(dependent: KubeObject, reference: OwnerReference): KubeObject | 'gone' | 'unserved' | 'unknown';
  /**
   * The whole object, which costs a request. A Secret comes without its data. `part` is what the caller takes from
   * it: by default, all but the metadata and the status.
   */
  body(object: KubeObject, part?: BodyPart): JsonObject | undefined;
  /**
   * For the newest record of a Helm release: the names of what it installed, under `release`. That costs a request.
   * Any other record has none, and neither has one that cannot be read.
   */
  releaseSummary(record: KubeObject): JsonObject | undefined;
  /**
   * What the extractor takes from the objects of a type, in one namespace or everywhere; `undefined` where that cannot
   * be read. The bodies are not kept, and no write is pinned to them.
   */
  extract<T>(scope: Omit<ObjectRef, 'name'>, extractor: Extractor<T>): readonly T[] | undefined;
  /** By UID: the bodies that this view has given out. */
  readonly judged: ReadonlyMap<string, JudgedBody>;
  may(verb: 'delete' | 'patch', object: KubeObject): boolean;
  /**
   * Whether the user may do everything, everywhere. Then no member is taken to be the source of the user's
   * access.
   */
  mayDoAnything(): boolean;
  /** What could not be read, of all that this view has been asked about. */
  blindSpots(): readonly BlindSpot[];
  /** Like `blindSpots`, but it includes the types that a plan is allowed to leave unread. */
  unread(): readonly BlindSpot[];
}
