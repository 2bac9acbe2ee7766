/** The finalizer that keeps a marked owner in place until its dependents are gone. */
export const HOLD = 'safe-delete.dev/hold';

/** An earlier version put this annotation beside the hold. It is only read, and comes off with the hold. */
export const HOLD_NOTE = 'safe-delete.dev/held-by';

/** Names a member's root, so that a later run still finds the member after the root has gone. */
export const ROOT_LABEL = 'safe-delete.dev/root';

/**
 * Put on each root of a run with several roots. A later run can then tell that a missing root was deleted by that
 * run, and is not a typo.
 */
export const RUN_LABEL = 'safe-delete.dev/run';

export const OWN_LABELS: readonly string[] = [ROOT_LABEL, RUN_LABEL];

/** On what `--keep` spares, until its teardown ends. Its value is the teardown's ID. */
export const KEPT_LABEL = 'safe-delete.dev/kept-by';

/** On a teardown's Lease and Events. Its value is the ID. */
export const TEARDOWN_LABEL = 'safe-delete.dev/teardown';

/** The annotations that users put on what must stay, and on what goes only with `--allow=protected`. */
export const KEEP = 'safe-delete.dev/keep';
export const PROTECT = 'safe-delete.dev/protect';

/** The `--reason` of a `--protect`. A denial quotes it. */
export const PROTECT_REASON = 'safe-delete.dev/protect-reason';

/** Stands for a Namespace's `spec.finalizers` entry wherever finalizers are named. */
export const NAMESPACE_FINALIZER = 'kubernetes';

export type Json = null | boolean | number | string | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json | undefined;
}

export interface GroupKind {
  /** Empty for the core group. */
  readonly group: string;
  readonly kind: string;
}

/** A type as discovery reports it, at the version that the server prefers. */
export interface ResourceType extends GroupKind {
  readonly version: string;
  readonly plural: string;
  readonly singular: string;
  readonly shortNames: readonly string[];
  readonly categories: readonly string[];
  readonly namespaced: boolean;
  readonly verbs: readonly string[];
  /** Other types that serve these very objects. They are not among the discovered types themselves. */
  readonly views?: readonly ResourceType[];
  /** Each object is a part of an object of that type, and has its UID. */
  readonly partOf?: ResourceType;
}

export interface OwnerReference {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
  readonly uid: string;
  readonly controller?: boolean;
  readonly blockOwnerDeletion?: boolean;
}

/** Enough to ask the API server for one object. */
export interface ObjectRef {
  readonly type: ResourceType;
  readonly namespace?: string;
  readonly name: string;
}

export interface OwnField {
  /** The name of a finalizer or a label. */
  readonly key: string;
  /** What the field manager calls the writer. For a teardown's patch, that is its ID. */
  readonly by: string;
  /** See `managerOf`. */
  readonly keeps?: readonly string[];
  readonly at?: string;
}

/** An object's metadata. It never holds the last-applied annotation, which can carry a Secret's data. */
export interface KubeObject extends ObjectRef {
  /** Unique among all objects. It is made up where the server's is not. */
  readonly uid: string;
  /** Present where `uid` is made up: what the server gave, which is another object's UID, or empty. */
  readonly serverUid?: string;
  readonly resourceVersion: string;
  /** Rises with each edit of the spec. Not every type has one. */
  readonly generation?: number;
  readonly generateName?: string;
  readonly labels: Readonly<Record<string, string>>;
  readonly annotations: Readonly<Record<string, string>>;
  /** The keys of the annotations that were left out, since they may be copies of the object. */
  readonly unreadAnnotations?: readonly string[];
  readonly owners: readonly OwnerReference[];
  readonly finalizers: readonly string[];
  readonly creationTimestamp?: string;
  /** For a Pod this is the end of its grace period, not the time of the delete. */
  readonly deletionTimestamp?: string;
  readonly deletionGracePeriodSeconds?: number;
  /** The finalizers and labels that this tool has set, as the managed fields tell. */
  readonly ownFields?: readonly OwnField[];
  /** Another program wrote its root label, as an operator does that copies labels. */
  readonly hasCopiedLabel?: true;
  /** For a CRD: the programs that have written it, as the managed fields tell. */
  readonly writers?: readonly string[];
  /** The object no longer exists, and stands here only so that what it left behind can be found. */
  readonly gone?: true;
}

/** Whether it is the Lease of one of this tool's teardowns. */
export function isTeardownLease({ type, labels }: KubeObject): boolean {
  return type.kind === 'Lease' && TEARDOWN_LABEL in labels;
}

export const NAMESPACE: GroupKind = { group: '', kind: 'Namespace' };
export const CRD: GroupKind = { group: 'apiextensions.k8s.io', kind: 'CustomResourceDefinition' };

/** A CRD's name is its type's plural and group. */
export function groupOfDefinition(name: string): string {
  return name.slice(name.indexOf('.') + 1);
}

export function isKind({ type }: Pick<ObjectRef, 'type'>, { group, kind }: GroupKind): boolean {
  return type.kind === kind && type.group === group;
}

const typeIndexes = new WeakMap<readonly ResourceType[], Map<string, ResourceType>>();

/** The first of the discovered types that serves a kind, itself or through a view. */
export function typeByKind(
  types: readonly ResourceType[],
  { group, kind }: GroupKind,
): ResourceType | undefined {
  let index = typeIndexes.get(types);
  if (!index) {
    typeIndexes.set(types, (index = new Map<string, ResourceType>()));
    for (const type of types.toReversed())
      for (const one of [type, ...(type.views ?? [])]) index.set(`${one.kind}.${one.group}`, type);
  }
  return index.get(`${kind}.${group}`);
}

/**
 * Whether a reference with this kind and group means the type, or a view of it. A kind or group that is left out
 * matches any.
 */
export function answersTo(type: ResourceType, { group, kind }: Partial<GroupKind>): boolean {
  const fits = (one: GroupKind): boolean =>
    (kind ?? one.kind) === one.kind && (group ?? one.group) === one.group;
  return fits(type) || (type.views?.some(fits) ?? false);
}

/** A Namespace or a CRD: marking one destroys its contents at once. */
export function isContainer(object: ObjectRef): boolean {
  return isKind(object, NAMESPACE) || isKind(object, CRD);
}

/** A request for a Namespace is authorized as one inside it, so a RoleBinding there can allow it. */
export function authorizedIn(ref: Omit<ObjectRef, 'name'> & { name?: string }): string | undefined {
  if (isKind(ref, NAMESPACE)) return ref.name;
  return ref.type.namespaced ? ref.namespace : undefined;
}

export function asGone(object: KubeObject): KubeObject {
  return { ...object, gone: true };
}

/**
 * A placeholder for an object that had this name and is gone. Its real UID is unknown, so it gets a made-up UID
 * and no resource version.
 */
export function formerObject(ref: ObjectRef): KubeObject {
  const { type, namespace, name } = ref;
  const blank = { resourceVersion: '', labels: {}, annotations: {}, owners: [], finalizers: [] };
  return { type, namespace, name, uid: `former:${nameKey(ref)}`, ...blank, gone: true };
}

export function isFormer(object: KubeObject): boolean {
  return object.gone === true && object.resourceVersion === '';
}

/** Whether an owner reference means this object: by UID, or, for a former one, by kind and name. */
export function refersTo(reference: OwnerReference, owner: KubeObject): boolean {
  if (!isFormer(owner)) return reference.uid === owner.uid;
  return (
    reference.name === owner.name &&
    answersTo(owner.type, { group: groupOf(reference.apiVersion), kind: reference.kind })
  );
}

export function isMarked(object: KubeObject): boolean {
  return object.deletionTimestamp !== undefined;
}

export function isAnnotated({ annotations }: KubeObject, key: string): boolean {
  return annotations[key]?.toLowerCase() === 'true';
}

/** The value of `PROTECT` while a run is about to delete the object. The policy lets that through, and this tool does not. */
export const LIFTED = 'lifted';

export function isLifted({ annotations }: KubeObject): boolean {
  return annotations[PROTECT] === LIFTED;
}

export function isProtected(object: KubeObject): boolean {
  return isAnnotated(object, PROTECT) || isLifted(object);
}

export function isHeld(object: Pick<KubeObject, 'finalizers'>): boolean {
  return object.finalizers.includes(HOLD);
}

/** Every finalizer but the hold. */
export function ownFinalizers(object: KubeObject): string[] {
  return object.finalizers.filter((finalizer) => finalizer !== HOLD);
}

/** The garbage collector honours a dependent's `orphan` finalizer. `kubectl delete` takes it off what it deletes. */
export function orphansDependents(object: KubeObject, isRoot: boolean): boolean {
  return object.finalizers.includes('orphan') && (!isRoot || isMarked(object));
}

/**
 * Whether a marked object's own finalizers have finished. `foregroundDeletion` does not count: it waits for the
 * dependents, so making them wait for it would deadlock.
 */
export function isCleared(object: KubeObject): boolean {
  return isMarked(object) && ownFinalizers(object).every((finalizer) => finalizer === 'foregroundDeletion');
}

export type Lifetime = Pick<
  KubeObject,
  'creationTimestamp' | 'deletionTimestamp' | 'deletionGracePeriodSeconds'
>;

/** When the object was marked, in milliseconds on the server's clock, rounded down to a second. */
export function markedAt(object: Lifetime): number | undefined {
  if (object.deletionTimestamp === undefined) return undefined;
  return Date.parse(object.deletionTimestamp) - (object.deletionGracePeriodSeconds ?? 0) * 1000;
}

/**
 * Seconds from the owner's mark to the object's creation, or NaN if the owner is not marked. Timestamps are whole
 * seconds, so at 0 either may have come first.
 */
export function secondsAfterMark(object: Lifetime, owner: Lifetime): number {
  return (Date.parse(object.creationTimestamp ?? '') - (markedAt(owner) ?? NaN)) / 1000;
}

export function groupOf(apiVersion: string): string {
  return apiVersion.slice(0, Math.max(apiVersion.indexOf('/'), 0));
}

export function apiVersionOf(type: ResourceType): string {
  return type.group ? `${type.group}/${type.version}` : type.version;
}

/** `deployments.apps`: unique on a server, and accepted by kubectl. */
export function typeName(type: ResourceType): string {
  return type.group ? `${type.plural}.${type.group}` : type.plural;
}

/** `Deployment/web`, for people. */
export function objectName(object: ObjectRef): string {
  return `${object.type.kind}/${object.name}`;
}

/** The same for all the objects of one type and namespace, or, without a namespace, for the type everywhere. */
export function scopeKey({ type, namespace }: Omit<ObjectRef, 'name'>): string {
  return `${typeName(type)}/${(type.namespaced && namespace) || ''}`;
}

/** The same for two objects that have one name at different times. */
export function nameKey(object: ObjectRef): string {
  return `${typeName(object.type)}/${object.namespace ?? ''}/${object.name}`;
}

export function isObject(value: Json | undefined): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

/** The value at a path of keys, or undefined. */
export function field(value: Json | undefined, ...path: string[]): Json | undefined {
  for (const key of path) {
    if (!isObject(value)) return undefined;
    value = Object.hasOwn(value, key) ? value[key] : undefined;
  }
  return value;
}

export function textField(value: Json | undefined, ...path: string[]): string | undefined {
  const found = field(value, ...path);
  return typeof found === 'string' ? found : undefined;
}

export function listField(value: Json | undefined, ...path: string[]): Json[] {
  const found = field(value, ...path);
  return Array.isArray(found) ? found : [];
}
