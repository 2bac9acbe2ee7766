// A backup's objects, each name once, with their types and their owners.
import pLimit from 'p-limit';
import type { Discovery } from '../../kube/client.js';
import { Aborted } from '../../kube/requester.js';
import type { Backup, DetachedObject } from '../manifest.js';
import { readBody, type StoredObject } from '../stored-object.js';
import { groupKindOf, metadataText, ownersOf } from '../../model/body.js';
import { append, compareText, reachable } from '../../model/collections.js';
import {
  field,
  groupOf,
  textField,
  typeByKind,
  type JsonObject,
  type ObjectRef,
  type OwnerReference,
  type ResourceType,
} from '../../model/object.js';

export interface Saved extends ObjectRef {
  /** `group/Kind`. */
  readonly kind: string;
  readonly uid: string;
  /** See `outlineOf`. `Contents.withBody` reads the rest. */
  readonly outline: JsonObject;
  readonly references: readonly OwnerReference[];
  readonly wasKept: boolean;
  /** Absent for a kept object that could not be read, whose outline has only its name and references. */
  readonly stored?: StoredObject;
  /** The later objects of its name, which were made during the teardown. */
  readonly namesakes: StoredObject[];
  /** Its CRD, where that is in the backup too. */
  readonly definition?: Saved;
}

export const NAMESPACE_KIND = '/Namespace';
export const CLAIM_KIND = '/PersistentVolumeClaim';
export const VOLUME_KIND = '/PersistentVolume';
export const DEFINITION_KIND = 'apiextensions.k8s.io/CustomResourceDefinition';

/** A body takes several times its size while it is parsed, sent and compared, so few large ones are in memory at once. */
const LARGE_BYTES = 32 * 1024;
const MOST_AT_ONCE = { small: 128, large: 4 };

export function isLarge({ stored }: Saved): boolean {
  return stored !== undefined && stored.bytes > LARGE_BYTES;
}

export class Contents {
  readonly all: Saved[] = [];
  private readonly byName = new Map<string, Saved>();
  private readonly byUid = new Map<string, Saved>();
  private readonly dependents = new Map<Saved, Saved[]>();
  private readonly autoscaled = new Set<string>();
  private readonly small = pLimit(MOST_AT_ONCE.small);
  private readonly large = pLimit(MOST_AT_ONCE.large);
  private isClosed = false;

  constructor(
    readonly backup: Backup,
    discovery: Discovery,
    /** Live dependents that the backup does not know. They are spared as kept objects are. */
    strangers: readonly DetachedObject[] = [],
  ) {
    const detached = [...(backup.manifest?.detached ?? []), ...strangers];
    const kept = detached.map(({ apiVersion, kind, ...metadata }) => ({
      apiVersion,
      kind,
      metadata,
    }));
    const definitions = new Map<string, Saved>();
    const isDefinition = (body: JsonObject): boolean => groupKindOf(body) === DEFINITION_KIND;

    const keptReferences = new Map(detached.map(({ uid, ownerReferences }) => [uid, ownerReferences]));

    const add = (body: JsonObject, stored?: StoredObject): void => {
      const kind = groupKindOf(body);
      const [name, uid] = [metadataText(body, 'name'), metadataText(body, 'uid')];
      const namespace = metadataText(body, 'namespace') || undefined;
      const definition = definitions.get(kind);
      const type = typeOf(body, discovery, definition);
      const key = keyOf(kind, namespace, name);
      const saved = this.byName.get(key) ?? {
        type,
        namespace,
        name,
        kind,
        uid,
        outline: body,
        references: keptReferences.get(uid) ?? ownersOf(body),
        wasKept: keptReferences.has(uid),
        stored,
        namesakes: [],
        definition,
      };
      if (!this.byName.has(key)) this.all.push(saved);
      else if (stored) saved.namesakes.push(stored);
      this.byName.set(key, saved);
      if (uid && !type.partOf) this.byUid.set(uid, saved);
      const target = field(body, 'spec', 'scaleTargetRef');
      if (target)
        this.autoscaled.add(
          keyOf(textField(target, 'kind') ?? '', namespace, textField(target, 'name') ?? ''),
        );
      if (isDefinition(body) && stored)
        definitions.set(
          `${textField(body, 'spec', 'group')}/${textField(body, 'spec', 'names', 'kind')}`,
          saved,
        );
    };
    for (const one of backup.objects) if (isDefinition(one.outline)) add(one.outline, one);
    for (const one of backup.objects) if (!isDefinition(one.outline)) add(one.outline, one);
    for (const body of kept) add(body as unknown as JsonObject);
    // An owner that was made again during the teardown may have gone before it could be saved.
    for (const { namespace, references } of this.all) {
      for (const reference of references.filter(({ uid }) => !this.byUid.has(uid))) {
        const namesake = this.named(groupKindOf(reference), namespace, reference.name);
        if (namesake) this.byUid.set(reference.uid, namesake);
      }
    }
    for (const saved of this.all)
      for (const owner of this.ownersOf(saved)) append(this.dependents, owner, saved);
    // A plan lists them in this order, which leads with what the user named.
    const depth = (saved: Saved): number =>
      [NAMESPACE_KIND, DEFINITION_KIND].includes(saved.kind) ? 0 : saved.references.length === 0 ? 1 : 2;
    this.all.sort((a, b) => depth(a) - depth(b) || compareText(a.type.kind, b.type.kind));
  }

  /** Waits for its turn, and reads the whole object from disk. `use` must not call this, or it could wait for itself. */
  withBody<T>(saved: Saved, use: (body: JsonObject) => T | Promise<T>): Promise<T> {
    return (isLarge(saved) ? this.large : this.small)(async () => {
      const body = this.isClosed ? undefined : await readBody(saved.stored!);
      if (!body || this.isClosed) throw new Aborted();
      return use(body);
    });
  }

  /** After a stop, nothing that still waits for a body may go on to write. */
  close(): void {
    this.isClosed = true;
  }

  isAutoscaled({ type, namespace, name }: Saved): boolean {
    return this.autoscaled.has(keyOf(type.kind, namespace, name));
  }

  named(kind: string, namespace: string | undefined, name: string): Saved | undefined {
    return this.byName.get(keyOf(kind, namespace, name));
  }

  ownerOf({ uid }: OwnerReference): Saved | undefined {
    return this.byUid.get(uid);
  }

  ownersOf({ references }: Saved): Saved[] {
    return references.flatMap((reference) => this.ownerOf(reference) ?? []);
  }

  dependentsOf(saved: Saved): readonly Saved[] {
    return this.dependents.get(saved) ?? [];
  }

  /** Its Namespace and its CRD, where those are in the backup. */
  containersOf({ namespace, definition }: Saved): Saved[] {
    const home = namespace === undefined ? undefined : this.named(NAMESPACE_KIND, undefined, namespace);
    return [home, definition].filter((container) => container !== undefined);
  }

  /** The owners of these, their owners, and so on. */
  above(objects: readonly Saved[]): Set<Saved> {
    const next = (saved: Saved): Saved[] => this.ownersOf(saved);
    return reachable(objects.flatMap(next), next);
  }

  below(objects: readonly Saved[]): Set<Saved> {
    const next = (saved: Saved): readonly Saved[] => this.dependentsOf(saved);
    return reachable(objects.flatMap(next), next);
  }
}

function keyOf(kind: string, namespace: string | undefined, name: string): string {
  return JSON.stringify([kind, namespace, name]);
}

/** At the version that the body is written in. A type that nothing defines has no verbs. */
function typeOf(body: JsonObject, { types }: Discovery, definition: Saved | undefined): ResourceType {
  const { apiVersion, kind } = body as { apiVersion: string; kind: string };
  const version = apiVersion.slice(apiVersion.indexOf('/') + 1);
  const served = typeByKind(types, { group: groupOf(apiVersion), kind });
  if (served?.kind === kind) return served.version === version ? served : { ...served, version };
  return {
    group: groupOf(apiVersion),
    version,
    kind,
    plural: textField(definition?.outline, 'spec', 'names', 'plural') ?? kind.toLowerCase(),
    singular: kind.toLowerCase(),
    shortNames: [],
    categories: [],
    namespaced: Boolean(field(body, 'metadata', 'namespace')),
    verbs: definition ? ['create', 'get', 'list', 'patch'] : [],
  };
}
