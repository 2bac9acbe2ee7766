import { hasStatus, unlessCutOff } from '../kube/api-error.js';
import type { Discovery, KubeClient, Listing, Scope, WholeObject } from '../kube/client.js';
import type { Cache } from '../model/cache.js';
import { groupBy, uniqueBy } from '../model/collections.js';
import { messageOf } from '../model/error.js';
import {
  CRD,
  isKind,
  isMarked,
  isTeardownLease,
  nameKey,
  NAMESPACE,
  scopeKey,
  typeByKind,
  typeName,
  type JsonObject,
  type KubeObject,
  type ObjectRef,
} from '../model/object.js';
import type { RuleSet } from '../model/rules.js';
import type { Body, ScanProgress, Snapshot } from '../model/snapshot.js';
import { askUntilAnswered, nothingMissing, type Missing, type Readers } from './asking.js';
import { bodyForm, readAlike } from './bodies.js';
import { EarlyLists } from './early-lists.js';
import { readExtracts } from './extracts.js';
import { IndexedSnapshot } from './indexed-snapshot.js';
import {
  emptyRecords,
  failureOf,
  scanOf,
  rightKey,
  type Questions,
  type Records,
  type Scan,
} from './records.js';

interface BodyFailure {
  readonly error: unknown;
  readonly message: string;
}

export interface InventoryListener {
  changed(object: KubeObject, before: KubeObject | undefined): void;
  removed(object: KubeObject): void;
}

/** What is known of the cluster. It reads what snapshots lack, and records what watches and writes see. */
export class Inventory {
  readonly listeners = new Set<InventoryListener>();
  onProgress?: (progress: ScanProgress) => void;
  /** How many times everything has been listed again. */
  refreshes = 0;
  private readonly records: Records;
  private readonly early: EarlyLists;
  private removals = 0;
  private readingAllRights?: Promise<void>;
  private readonly readers: Readers<Questions> = {
    scopes: { read: (scopes) => Promise.all([this.readAllRights(), this.scanAll(widestScopes(scopes))]) },
    bodies: { read: (objects) => this.rereadBodies(objects) },
    named: { read: (refs) => Promise.all(refs.map((ref) => this.readNamed(ref))) },
    summaries: { read: (records) => Promise.all(records.map((record) => this.readSummary(record))) },
    extracts: {
      read: (questions) => {
        const { client, records, cache } = this;
        return readExtracts({ client, records, cache, listed: (scope) => this.listed(scope) }, questions);
      },
    },
    // A list may bring the owner.
    owners: { after: ['scopes'], read: (owners) => Promise.all(owners.map((ref) => this.readOwner(ref))) },
    // A user who may do everything, which is asked beside the lists, needs no further check.
    rights: {
      after: ['scopes'],
      read: (rights) =>
        Promise.all(rights.map(({ verb, scope }) => this.readRight(rightKey(verb, scope), verb, scope))),
    },
  };

  constructor(
    private readonly client: KubeClient,
    discovery: Discovery,
    private readonly rules: RuleSet,
    private readonly cache?: Cache,
  ) {
    this.records = emptyRecords(discovery);
    this.early = new EarlyLists(client);
  }

  /** Calls a pure function with a snapshot, reads what the snapshot lacked, and repeats until nothing is lacking. */
  answer<T>(question: (snapshot: Snapshot) => T): Promise<T> {
    return this.answerThen(question, (answer) => answer);
  }

  /**
   * Like `answer`. `then` is called synchronously with the last answer and its snapshot, before a watch event can
   * outdate them.
   */
  answerThen<T, U>(
    question: (snapshot: Snapshot) => T,
    then: (answer: T, snapshot: Snapshot) => U,
  ): Promise<U> {
    return askUntilAnswered(this.readers, (missing) => {
      const snapshot = this.snapshot(missing);
      const answer = question(snapshot);
      return () => then(answer, snapshot);
    });
  }

  /** Starts the lists that a plan for these will ask for, so that they overlap with the reads of the roots. */
  listAhead(roots: readonly ObjectRef[]): void {
    const missing = nothingMissing<Questions>(Object.keys(this.readers));
    const snapshot = this.snapshot(missing);
    for (const root of uniqueBy(roots, ({ namespace }) => namespace ?? '')) snapshot.withinReachOf(root);
    for (const scope of widestScopes([...missing.scopes.values()])) this.early.start(scope);
    void this.readAllRights();
  }

  /** Discovers and lists everything again. Nothing that is known afterwards is older than this call. */
  refresh(): Promise<void> {
    this.refreshes++;
    return this.refreshOnly(this.scanned().map(({ scope }) => scope));
  }

  /** The latest read of each scope that a refresh lists. */
  scanned(): Scan[] {
    return [...this.records.scans.values()].filter((scan) => this.scanOf(scan.scope) === scan);
  }

  /**
   * A refresh, for a caller that has watched all other scopes. A type that is new in discovery has no scan yet, so
   * the next question lists it. Each of `parts` is one namespace of a type that was scanned in all of them.
   */
  async refreshOnly(scopes: readonly Scope[], parts: readonly Scope[] = []): Promise<void> {
    const { records } = this;
    this.early.forget();
    records.unreadable.clear();
    records.named.clear();
    const served = new Map(records.discovery.types.map((type) => [typeName(type), type]));
    const asServed = (scope: Scope): Scope => ({
      ...scope,
      type: served.get(typeName(scope.type)) ?? scope.type,
    });
    [records.discovery] = await Promise.all([
      this.client.discover(),
      this.scanAll(scopes.map(asServed)),
      this.scanParts(parts.map(asServed)),
    ]);
    for (const [uid, record] of records.bodies) {
      const object = records.objects.get(uid);
      // A terminating object keeps its old body, because its controller may clear the fields that name its members.
      if (object && !isMarked(object) && (record.failure ?? record.version !== object.resourceVersion))
        record.stale = true;
    }
  }

  /** A run reads no extract twice, unless this is called. It forgets all, or those that cover one of `objects`. */
  forgetExtracts(objects?: readonly ObjectRef[]): void {
    const scopes = [
      ...new Set(objects?.flatMap((object) => [scopeKey(object), scopeKey({ type: object.type })])),
    ];
    for (const lists of [this.records.extracts, this.records.extractsUnderWay])
      for (const key of lists.keys())
        if (!objects || scopes.some((scope) => key.endsWith(` ${scope}`))) lists.delete(key);
  }

  /**
   * A new inventory that keeps only what is costly to read and seldom changes: rights, and the extracts of CRDs. It
   * also skips extracts of the scopes that `scanned` found empty, since listing them all would cost as much as a scan.
   */
  freshCopy(scanned: Inventory): Inventory {
    const { discovery, rights, extracts } = this.records;
    const next = new Inventory(this.client, discovery, this.rules);
    next.records.wasEmpty = scanned.emptyScopes();
    for (const [key, right] of rights) next.records.rights.set(key, right);
    const type = typeByKind(discovery.types, CRD);
    for (const [key, extract] of extracts) {
      if (type && 'taken' in extract && key.endsWith(` ${scopeKey({ type })}`))
        next.records.extracts.set(key, extract);
    }
    return next;
  }

  get(uid: string): KubeObject | undefined {
    return this.records.objects.get(uid);
  }

  all(): KubeObject[] {
    return [...this.records.objects.values()];
  }

  scanOf(scope: Scope): Scan | undefined {
    return scanOf(this.records, scope);
  }

  /**
   * Takes in an object, unless something newer is known: responses and watch events overtake each other. A
   * teardown's Lease is no part of any plan, unless the user has asked for it as a root.
   */
  observe(object: KubeObject, isRoot = false): void {
    const known = this.records.objects.get(object.uid);
    if (!known && !isRoot && isTeardownLease(object)) return;
    if (known && !this.replaces(object, known)) return;
    if (this.records.gone.has(object.uid)) return;
    this.records.objects.set(object.uid, object);
    for (const listener of this.listeners) listener.changed(object, known);
  }

  /**
   * Whether `object` should replace `known`, which has the same UID. Two types can serve one object although no pack
   * declares a view. The type that comes first in discovery then wins.
   */
  private replaces(object: KubeObject, known: KubeObject): boolean {
    if (object.name !== known.name) return false;
    if (isKind(object, known.type)) return isNewer(object.resourceVersion, known.resourceVersion);
    const first = this.records.discovery.types.find((type) => isKind(object, type) || isKind(known, type));
    return first !== undefined && isKind(object, first);
  }

  remove(uid: string): void {
    const known = this.records.objects.get(uid);
    this.records.gone.set(uid, ++this.removals);
    this.records.objects.delete(uid);
    if (!known) return;
    // A Namespace goes only once it is empty, so its contents have gone too. The user may have lost the right to check
    // that.
    if (isKind(known, NAMESPACE)) {
      for (const object of this.records.objects.values())
        if (object.namespace === known.name) this.remove(object.uid);
    }
    for (const listener of this.listeners) listener.removed(known);
  }

  /** Reads one object again. Gives it only if it is still the same one. */
  async reread(ref: ObjectRef, uid: string): Promise<KubeObject | undefined> {
    const goneBefore = this.removals;
    const current = await this.client.get(ref);
    if (current?.uid !== uid) this.remove(uid);
    if (current) {
      this.forgetRemoval(current, goneBefore);
      this.observe(current);
    }
    return this.get(uid);
  }

  /** Reads whole objects. One that has gone, or cannot be read, keeps the body that it had. */
  async rereadBodies(objects: Iterable<KubeObject>): Promise<{ bodies: Body[]; failure?: BodyFailure }> {
    const records = this.records.bodies;
    const read: { bodies: Body[]; failure?: BodyFailure } = { bodies: [] };
    const readScope = async (alike: readonly KubeObject[]): Promise<void> => {
      try {
        const wholes = new Map<string, Body>();
        await readAlike(bodyForm(this.client), alike, (whole) => wholes.set(whole.object.uid, toBody(whole)));
        for (const { uid } of alike) {
          const whole = wholes.get(uid);
          const { body, version } = records.get(uid) ?? {};
          records.set(uid, { body, version });
          if (!whole) {
            this.remove(uid);
            continue;
          }
          if (version === undefined || isNewer(whole.version, version)) records.set(uid, whole);
          this.observe(whole.object);
          read.bodies.push(whole);
        }
      } catch (error) {
        for (const { uid } of alike)
          records.set(uid, { ...records.get(uid), stale: false, ...failureOf(error) });
        read.failure = {
          error,
          message: `${typeName(alike[0]!.type)} could not be read: ${messageOf(error)}`,
        };
      }
    };
    await Promise.all([...groupBy(objects, scopeKey).values()].map(readScope));
    return read;
  }

  /**
   * Gets each of these objects whose type the last scan could not list. It skips those inside one of the given
   * Namespaces, which cannot go before they do.
   */
  async verifyUnlisted(objects: readonly KubeObject[]): Promise<void> {
    const namespaces = new Set(objects.filter((object) => isKind(object, NAMESPACE)).map(({ name }) => name));
    const unlisted = objects.filter((object) => {
      const scan = this.scanOf(object);
      return (!scan || 'failure' in scan) && !namespaces.has(object.namespace ?? '');
    });
    await Promise.all(unlisted.map((object) => this.reread(object, object.uid)));
  }

  /** Takes in a full list of a scope. What is known and missing from it has gone, unless it came later. */
  takeListing(
    scope: Scope,
    listing: Listing,
    known: readonly KubeObject[] = this.knownIn([scope]).get(scope) ?? [],
  ): void {
    for (const object of listing.objects) this.observe(object);
    if (known.length === 0) return;
    const listed = new Set(listing.objects.map(({ uid }) => uid));
    for (const { uid, resourceVersion } of known) {
      const later = Number(resourceVersion) > (Number(listing.resourceVersion) || Infinity);
      if (!listed.has(uid) && !later) this.remove(uid);
    }
  }

  /** The objects of a scope, if that has been listed or is being listed ahead. */
  private async listed(scope: Scope): Promise<readonly KubeObject[] | undefined> {
    if ('resourceVersion' in (this.scanOf(scope) ?? {})) return this.knownIn([scope]).get(scope);
    return (await this.early.peek(scope)?.catch(() => undefined))?.objects;
  }

  private emptyScopes(): (scope: Scope) => boolean {
    const occupied = new Set<string>();
    for (const object of this.records.objects.values())
      occupied.add(scopeKey(object)).add(scopeKey({ type: object.type }));
    return (scope) => 'resourceVersion' in (this.scanOf(scope) ?? {}) && !occupied.has(scopeKey(scope));
  }

  private knownIn(scopes: readonly Scope[]): Map<Scope, KubeObject[]> {
    const byType = groupBy(this.records.objects.values(), ({ type }) => typeName(type));
    return new Map(
      scopes.map((scope) => [
        scope,
        (byType.get(typeName(scope.type)) ?? []).filter(
          ({ namespace }) => !scope.namespace || namespace === scope.namespace,
        ),
      ]),
    );
  }

  private snapshot(missing: Missing<Questions>): Snapshot {
    return new IndexedSnapshot(this.records, (type) => this.rules.scan(type), missing);
  }

  private async scanAll(scopes: readonly Scope[]): Promise<void> {
    const progress = { done: 0, total: scopes.length, objects: 0 };
    const onPage = (count: number): void => {
      progress.objects += count;
      this.onProgress?.(progress);
    };
    await Promise.all(
      [...this.knownIn(scopes)].map(async ([scope, known]) => {
        this.records.scans.set(scopeKey(scope), await this.scan(scope, known, onPage));
        progress.done++;
        onPage(0);
      }),
    );
  }

  /**
   * A part leaves no record of its own, since the scan of all namespaces covers it. So where a part cannot be listed,
   * that scan is repeated, and either reads the part or becomes a blind spot.
   */
  private async scanParts(parts: readonly Scope[]): Promise<void> {
    const scans = await Promise.all([...this.knownIn(parts)].map(([part, known]) => this.scan(part, known)));
    const failed = scans.filter((scan) => 'failure' in scan).map(({ scope: { type } }) => ({ type }));
    if (failed.length > 0) await this.scanAll(uniqueBy(failed, scopeKey));
  }

  private async scan(
    scope: Scope,
    known: readonly KubeObject[],
    onPage: (count: number) => void = () => {},
  ): Promise<Scan> {
    const goneBefore = this.removals;
    try {
      const listing = await (this.early.take(scope, onPage) ?? this.client.list(scope, onPage));
      for (const object of listing.objects) this.forgetRemoval(object, goneBefore);
      this.takeListing(scope, listing, known);
      return { scope, resourceVersion: listing.resourceVersion };
    } catch (error) {
      const last = this.records.scans.get(scopeKey(scope));
      return {
        scope,
        ...failureOf(unlessCutOff(error)),
        wasReadable: last && (!('failure' in last) || last.wasReadable),
      };
    }
  }

  /** If a read finds an object that was recorded as gone before the read began, that record was wrong. */
  private forgetRemoval({ uid }: KubeObject, goneBefore: number): void {
    if ((this.records.gone.get(uid) ?? Infinity) <= goneBefore) this.records.gone.delete(uid);
  }

  private async readNamed(ref: ObjectRef): Promise<void> {
    const record = await this.client.get(ref).then(
      (object) => ({ object }),
      (error: unknown) => (hasStatus(error, 403) ? {} : { failure: messageOf(error) }),
    );
    this.records.named.set(nameKey(ref), record);
    // Only a later list can tell that an object has gone, so one of a type that cannot be listed is not taken in.
    if ('object' in record && record.object && 'resourceVersion' in (this.scanOf(ref) ?? {}))
      this.observe(record.object);
  }

  private async readSummary(record: KubeObject): Promise<void> {
    const { readSummary } = await import('../helm/summary.js');
    this.records.summaries.set(record.uid, await readSummary(this.client, this.records.discovery, record));
  }

  private async readOwner({ uid, ...ref }: Questions['owners']): Promise<void> {
    await this.reread(ref, uid).catch(() => this.records.unreadable.add(uid));
  }

  private async readAllRights(): Promise<void> {
    if (!this.records.rights.has('*')) await (this.readingAllRights ??= this.readRight('*', '*'));
  }

  /** If the access review fails, assume yes. The write itself is still refused if the right is missing. */
  private async readRight(key: string, verb: string, scope?: Scope): Promise<void> {
    this.records.rights.set(key, await this.client.may(verb, scope).catch(() => true));
  }
}

/** A cluster-wide list covers the namespaces; they are asked for again if it fails. */
function widestScopes(scopes: readonly Scope[]): Scope[] {
  const keys = new Set(scopes.map(scopeKey));
  return scopes.filter(({ type, namespace }) => !namespace || !keys.has(scopeKey({ type })));
}

/** The managed fields can be most of an object, and no rule reads them. */
function toBody({ object, body }: WholeObject): Body {
  const metadata = { ...(body.metadata as JsonObject), managedFields: undefined };
  return { object, version: object.resourceVersion, body: { ...body, metadata } };
}

/** Resource versions are numbers on every server that etcd backs. Otherwise the later report wins. */
function isNewer(version: string, than: string): boolean {
  return version !== than && !(Number(version) < Number(than));
}
