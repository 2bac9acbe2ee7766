import { isSuperseded, type ReleaseSummary } from '../helm/revisions.js';
import type { Scope } from '../kube/client.js';
import { append, compareText, groupBy } from '../model/collections.js';
import {
  groupOf,
  isFormer,
  nameKey,
  refersTo,
  scopeKey,
  typeByKind,
  typeName,
  type GroupKind,
  type JsonObject,
  type KubeObject,
  type ObjectRef,
  type OwnerReference,
  type ResourceType,
} from '../model/object.js';
import type { RuleSet } from '../model/rules.js';
import type { BlindSpot, BodyPart, Extractor, JudgedBody, Snapshot } from '../model/snapshot.js';
import type { Missing } from './asking.js';
import { extractKey, rightKey, scanOf, type Questions, type Records, type Verb } from './records.js';

/** Rights can be granted by name, but asking about each of thousands of objects is not worth it. */
const MOST_RIGHTS_BY_NAME = 200;

const SPECIFICATION: BodyPart = { name: 'spec', read: (body) => ({ ...body, metadata: null, status: null }) };

type FailedRead = BlindSpot & { readonly scope: Scope; readonly forbidden: boolean };

/** The records, with indexes. The indexes are never updated, so it must be used synchronously and then dropped. */
export class IndexedSnapshot implements Snapshot {
  readonly types: readonly ResourceType[];
  readonly judged = new Map<string, JudgedBody & { parts: Map<string, BodyPart> }>();

  private readonly byType: Map<string, KubeObject[]>;
  private readonly byOwner = new Map<string, KubeObject[]>();
  private byOwnerName?: Map<string, KubeObject[]>;
  private byNamespace?: Map<string | undefined, KubeObject[]>;
  private readonly byScope = new Map<string, Map<string | undefined, KubeObject[]>>();
  private readonly byName = new Map<string, Map<string, KubeObject>>();
  /** The namespaces in which every type was asked for; `undefined` is the whole cluster. */
  private readonly fullyAsked = new Set<string | undefined>();
  private readonly failed = new Map<string, FailedRead>();
  private faults?: ReadonlyMap<string, { failure: string; forbidden: boolean }>;
  private readonly releases = new Map<ReleaseSummary, JsonObject>();
  private rightsByName = 0;

  constructor(
    private readonly records: Records,
    private readonly scanPolicy: RuleSet['scan'],
    private readonly missing: Missing<Questions>,
  ) {
    this.types = records.discovery.types;
    this.byType = groupBy(records.objects.values(), (object) => typeName(object.type));
    for (const object of records.objects.values()) {
      for (const { uid } of object.owners) append(this.byOwner, uid, object);
    }
  }

  type(kind: GroupKind): ResourceType | undefined {
    return typeByKind(this.types, kind);
  }

  byUid(uid: string): KubeObject | undefined {
    return this.records.objects.get(uid);
  }

  hasGone(uid: string): boolean {
    return this.records.gone.has(uid);
  }

  find({ type, namespace, name }: ObjectRef): KubeObject | undefined {
    const key = scopeKey({ type, namespace });
    if (!this.byName.has(key)) {
      this.byName.set(key, new Map(this.list(type, namespace).map((object) => [object.name, object])));
    }
    return this.byName.get(key)?.get(name);
  }

  get(ref: ObjectRef): KubeObject | undefined {
    const scan = scanOf(this.records, ref);
    return scan && 'failure' in scan ? this.byNameAlone(ref) : this.find(ref);
  }

  confirm(ref: ObjectRef): KubeObject | undefined {
    const found = this.find(ref);
    if (found || !this.canList(ref.type, ref.namespace)) return found;
    const named = this.byNameAlone(ref);
    return named && this.byUid(named.uid);
  }

  private byNameAlone(ref: ObjectRef): KubeObject | undefined {
    const record = this.records.named.get(nameKey(ref));
    if (!record) this.missing.named.set(nameKey(ref), ref);
    else if (record.failure) this.noteFailure(ref, record.failure, false);
    return record?.object;
  }

  list(type: ResourceType, namespace?: string): readonly KubeObject[] {
    this.canList(type, namespace);
    const name = typeName(type);
    const objects = this.byType.get(name) ?? [];
    if (!type.namespaced || namespace === undefined) return objects;
    if (!this.byScope.has(name)) {
      this.byScope.set(
        name,
        groupBy(objects, (object) => object.namespace),
      );
    }
    return this.byScope.get(name)?.get(namespace) ?? [];
  }

  canList(type: ResourceType, namespace?: string): boolean {
    if (!type.verbs.includes('list')) return false;
    const scope = { type, namespace: type.namespaced ? namespace : undefined };
    const scan = scanOf(this.records, scope);
    if (!scan) this.missing.scopes.set(scopeKey(scope), scope);
    else if ('failure' in scan) this.noteFailedList(scope, scan, scan.wasReadable);
    return scan !== undefined && 'resourceVersion' in scan;
  }

  everythingIn(namespace?: string): readonly KubeObject[] {
    this.askForEveryType(namespace);
    if (namespace === undefined) return [...this.records.objects.values()];
    return this.inNamespace(namespace);
  }

  withinReachOf({ namespace }: Pick<ObjectRef, 'namespace'>): readonly KubeObject[] {
    const objects = this.everythingIn(namespace);
    return namespace === undefined ? objects : objects.concat(this.inNamespace(undefined));
  }

  dependentsOf(owner: KubeObject): readonly KubeObject[] {
    this.askForEveryType(owner.namespace);
    const dependents = isFormer(owner) ? this.leftBy(owner) : (this.byOwner.get(owner.uid) ?? []);
    // The collector looks for a namespaced owner only in the dependent's own namespace.
    return dependents.filter(
      ({ namespace }) => !owner.namespace || !namespace || namespace === owner.namespace,
    );
  }

  ownerOf(dependent: KubeObject, reference: OwnerReference): ReturnType<Snapshot['ownerOf']> {
    const { uid, kind, name } = reference;
    const known = this.byUid(uid);
    if (known) return known;
    if (this.records.gone.has(uid)) return 'gone';
    if (this.records.unreadable.has(uid)) return 'unknown';

    const group = groupOf(reference.apiVersion);
    const type = this.type({ group, kind });
    if (!type) {
      const undiscovered = this.records.discovery.failed.some(({ subject }) => groupOf(subject) === group);
      return undiscovered ? 'unknown' : 'unserved';
    }
    if (type.namespaced && !dependent.namespace) return this.canList(type) ? 'gone' : 'unknown';
    // Types are listed at different moments, so an owner's absence from its list proves nothing.
    this.missing.owners.set(uid, {
      uid,
      type,
      name,
      namespace: type.namespaced ? dependent.namespace : undefined,
    });
    return 'unknown';
  }

  body(object: KubeObject, part = SPECIFICATION): JsonObject | undefined {
    const record = this.records.bodies.get(object.uid);
    if ((!record || record.stale) && this.records.objects.has(object.uid))
      this.missing.bodies.set(object.uid, object);
    else if (record?.failure) this.noteFailure(object, record.failure, record.forbidden ?? false);
    const { body, version = '' } = record ?? {};
    const current = this.byUid(object.uid);
    if (body && current) {
      const judged = this.judged.get(object.uid) ?? { object: current, version, body, parts: new Map() };
      this.judged.set(object.uid, judged);
      judged.parts.set(part.name, part);
    }
    return body;
  }

  releaseSummary(record: KubeObject): JsonObject | undefined {
    if (isSuperseded(record, this.list(record.type, record.namespace))) return undefined;
    const { summaries, objects } = this.records;
    if (!summaries.has(record.uid) && objects.has(record.uid)) this.missing.summaries.set(record.uid, record);
    const summary = summaries.get(record.uid);
    if (summary && !this.releases.has(summary)) {
      const unseen = summary.objects.filter(({ kept, namespace, ...kind }) => {
        const type = this.type(kind);
        return !kept && type && !this.canList(type, namespace);
      });
      this.releases.set(summary, { release: { ...summary, unseen } });
    }
    return summary && this.releases.get(summary);
  }

  extract<T>({ type, namespace }: Scope, extractor: Extractor<T>): readonly T[] | undefined {
    const scope = { type, namespace: type.namespaced ? namespace : undefined };
    const isScanned = scanOf(this.records, scope) !== undefined;
    if (isScanned && !this.canList(type, namespace)) return undefined;
    const size = isScanned ? this.list(type, namespace).length : undefined;
    if (size === 0 || (!isScanned && this.records.wasEmpty?.(scope))) return [];
    // If the scan of this type failed after all its retries, another list would only fail as slowly.
    const faulty = this.faultOf(type);
    if (faulty) return void this.noteFailedList(scope, faulty);

    const everywhere = this.records.extracts.get(extractKey(extractor, { type }));
    const key = extractKey(extractor, scope);
    const record = everywhere && 'taken' in everywhere ? everywhere : this.records.extracts.get(key);
    if (!record) {
      this.missing.extracts.set(key, { scope, extractor, size });
      return [];
    }
    if ('failure' in record) return void this.noteFailedList(scope, record);
    const taken = scope.namespace ? record.taken.get(scope.namespace) : [...record.taken.values()].flat();
    return (taken ?? []) as T[];
  }

  may(verb: Verb, { type, namespace, name, serverUid }: KubeObject): boolean {
    if (!type.verbs.includes(verb) || serverUid === '') return false;
    if (this.mayDoAnything()) return true;
    for (const scope of [{ type }, { type, namespace }, { type, namespace, name }]) {
      if ('name' in scope && ++this.rightsByName > MOST_RIGHTS_BY_NAME) break;
      const key = rightKey(verb, scope);
      const allowed = this.records.rights.get(key);
      if (allowed === undefined) this.missing.rights.set(key, { verb, scope });
      if (allowed !== false) return true;
    }
    return false;
  }

  mayDoAnything(): boolean {
    return this.records.rights.get('*') ?? false;
  }

  blindSpots(): readonly BlindSpot[] {
    return this.spots(({ scope, forbidden }) => !forbidden || !this.mayStayUnread(scope));
  }

  unread(): readonly BlindSpot[] {
    return this.spots(({ scope }) => this.scanPolicy(scope.type) === 'always');
  }

  private spots(counts: (failure: FailedRead) => boolean): BlindSpot[] {
    const undiscovered = this.records.discovery.failed.filter(
      ({ subject }) => this.scanPolicy({ group: groupOf(subject), kind: '' }) !== 'never',
    );
    const blind = new Map([...this.failed].filter(([, failure]) => counts(failure)));
    const unlisted = [...blind.values()]
      .filter(({ scope }) => !(scope.namespace && blind.has(scopeKey({ type: scope.type }))))
      .map(({ subject, namespace, cause, forbidden }) => ({ subject, namespace, cause, forbidden }))
      .sort((a, b) => compareText(a.subject, b.subject));
    return [...undiscovered, ...unlisted];
  }

  /** Few people may list across the cluster, and a tree in one namespace very rarely reaches out of it. */
  private mayStayUnread({ type, namespace }: Scope): boolean {
    return this.scanPolicy(type) !== 'always' || (!namespace && !this.fullyAsked.has(undefined));
  }

  private leftBy(former: KubeObject): KubeObject[] {
    if (!this.byOwnerName) {
      this.byOwnerName = new Map();
      for (const object of this.records.objects.values()) {
        for (const name of new Set(object.owners.map((owner) => owner.name)))
          append(this.byOwnerName, name, object);
      }
    }
    return (this.byOwnerName.get(former.name) ?? []).filter((object) =>
      object.owners.some((owner) => {
        const found = refersTo(owner, former) && this.ownerOf(object, owner);
        return found === 'gone' || found === 'unserved';
      }),
    );
  }

  private faultOf(type: ResourceType): { failure: string; forbidden: boolean } | undefined {
    this.faults ??= new Map(
      [...this.records.scans.values()].flatMap((scan) =>
        'failure' in scan && !scan.forbidden && scanOf(this.records, scan.scope) === scan
          ? [[typeName(scan.scope.type), scan] as const]
          : [],
      ),
    );
    return this.faults.get(typeName(type));
  }

  private noteFailedList(
    scope: Scope,
    read: { failure: string; forbidden: boolean },
    wasReadable = false,
  ): void {
    const denial = `listing it ${scope.type.namespaced && !scope.namespace ? 'in all namespaces ' : ''}is forbidden`;
    this.noteFailure(scope, read.forbidden ? denial : read.failure, read.forbidden && !wasReadable);
  }

  private noteFailure(scope: Scope, cause: string, forbidden: boolean): void {
    const subject = typeName(scope.type);
    this.failed.set(scopeKey(scope), { subject, namespace: scope.namespace, cause, scope, forbidden });
  }

  private inNamespace(namespace: string | undefined): readonly KubeObject[] {
    this.byNamespace ??= groupBy(this.records.objects.values(), (object) => object.namespace);
    return this.byNamespace.get(namespace) ?? [];
  }

  /** Asks for every type that can hold a member. Cluster-scoped ones can name a namespaced owner. */
  private askForEveryType(namespace: string | undefined): void {
    if (this.fullyAsked.has(namespace)) return;
    this.fullyAsked.add(namespace);
    for (const type of this.types) {
      if (type.verbs.includes('delete') && this.scanPolicy(type) !== 'never') this.canList(type, namespace);
    }
  }
}
