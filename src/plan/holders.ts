// Finds holders: objects that have a reference to another. It lists only the types that can refer to the targets.
import { groupBy, once, uniqueBy } from '../model/collections.js';
import { ACCOUNT, SECRET, SERVICE } from '../model/kinds.js';
import {
  CRD,
  field,
  isKind,
  listField,
  scopeKey,
  textField,
  typeName,
  type JsonObject,
  type KubeObject,
  type ResourceType,
} from '../model/object.js';
import {
  reachIn,
  type Holder,
  type Reach,
  type Reference,
  type ReferenceReader,
  type SchemaReach,
} from '../model/references.js';
import type { RuleSet } from '../model/rules.js';
import type { BlindSpot, Extractor, Snapshot } from '../model/snapshot.js';
import { hasPodTemplate, mayCallServices, podLabelsOf, servicesCalledBy } from './pod-templates.js';

/** Each type without a schema costs a list to search across the cluster. Real clusters have a few. */
const MOST_SCHEMALESS = 25;
/** Of each type. Every 1,000 Deployments are megabytes to fetch and parse. */
const MOST_FAR_CALLERS = 100;

export interface Holders {
  of(object: KubeObject, body: JsonObject): Holder;
  /** These objects, with their references, where they can name any of `targets`. */
  among(objects: readonly KubeObject[], targets: readonly Pick<KubeObject, 'type'>[]): Holder[];
  /** All that can name any of the targets. */
  around(targets: readonly KubeObject[]): Holder[];
  /** Those of the objects whose type and place let them name one of the targets. It reads none of them. */
  ableToName(objects: readonly KubeObject[], targets: readonly KubeObject[]): KubeObject[];
  /** The workloads of a namespace, with their Pods' labels. `undefined` if some cannot be read. */
  workloadsIn(namespace: string | undefined): Holder[] | undefined;
  /** What cannot be read, and could need the target. Types of its own namespace come first. */
  unreadAround(target: KubeObject): string[];
  /** Where `around` did not look, although it could have. */
  skipped(): BlindSpot[];
}

/** With `isBrief`, the search of other namespaces for what calls a Service ends after the first few of each type. */
export function holdersIn(snapshot: Snapshot, rules: RuleSet, isBrief = false): Holders {
  const reader = rules.references(snapshot.types);
  const service = snapshot.type(SERVICE);
  const holderOf: Holders['of'] = (object, body) => ({
    object,
    references: [
      ...reader.referencesOf(object, body),
      ...(service ? servicesCalledBy(object, body, service) : []),
    ],
    podLabels: podLabelsOf(object, body),
    beyond: beyondReferences(object, body),
  });
  const extractor: Extractor<Holder> = {
    name: 'references',
    take(object, body) {
      const holder = holderOf(object, body);
      return holder.references.length > 0 || holder.podLabels ? holder : undefined;
    },
  };
  const firstFew = { ...extractor, name: 'first references', most: MOST_FAR_CALLERS };
  const schemas = once(() => readSchemas(snapshot, reader));
  const schemaless = once(() => [...schemas().byType.values()].filter((schema) => schema.schemaless).length);
  let skippedSchemaless = false;

  function reachOf(holder: ResourceType, target: ResourceType, usersOnly = false): Reach {
    if (mayCall(holder, target)) return isBrief ? 'namespace' : 'cluster';
    const ruled = reader.reach(holder, target, usersOnly);
    if (!reader.followsConventions(holder)) return ruled;
    const { byType, unreadable } = schemas();
    const schema = byType.get(typeName(holder));
    // A type without a CRD is built in or aggregated. If the CRDs could not be read, it may be a custom type, so
    // search its namespace.
    if (!schema) return unreadable && ruled === 'nowhere' ? 'namespace' : ruled;
    if (schema.schemaless && schemaless() <= MOST_SCHEMALESS) return 'cluster';
    const reach = reachIn(schema, target);
    return ruled === 'cluster' || reach === 'nowhere' ? ruled : reach;
  }

  /** A Secret's body is never fetched, so only its metadata can name anything. */
  function read(type: ResourceType, namespace?: string): readonly Holder[] | undefined {
    if (isKind({ type }, CRD)) return readDefinitions(type);
    if (!isKind({ type }, SECRET)) return snapshot.extract({ type, namespace }, extractor);
    return snapshot.list(type, namespace).flatMap((object) => extractor.take(object, {}) ?? []);
  }

  /** A CRD names its conversion webhook. Its body can be a megabyte, so what it names is cached. */
  function readDefinitions(type: ResourceType): readonly Holder[] | undefined {
    const found = snapshot.extract<[string, readonly Reference[]]>(
      { type },
      {
        name: 'references-of-definitions',
        basis: () => [snapshot.types, reader.rulesOn(type)],
        take(object, body) {
          const holder = extractor.take(object, body);
          return holder && [object.name, holder.references];
        },
      },
    );
    return found?.flatMap(([name, references]) => {
      const object = snapshot.confirm({ type, name });
      return object ? { object, references } : [];
    });
  }

  function holdersOfType(
    holder: ResourceType,
    byType: readonly (readonly KubeObject[])[],
  ): readonly Holder[] {
    const reached = byType
      .map((objects) => ({ objects, reach: reachOf(holder, objects[0]!.type) }))
      .filter(({ reach }) => reach !== 'nowhere');
    if (reached.length === 0) return [];
    const isFar = reached.some(({ reach, objects }) => reach === 'cluster' || !objects[0]!.type.namespaced);
    if (!holder.namespaced) return read(holder) ?? [];
    skippedSchemaless ||= !isFar && reader.followsConventions(holder) && schemaless() > MOST_SCHEMALESS;
    const namespaces = new Set(
      reached.flatMap(({ objects }) => objects.flatMap(({ namespace }) => namespace ?? [])),
    );
    const near = (): Holder[] => [...namespaces].flatMap((namespace) => read(holder, namespace) ?? []);
    // Someone who may not list across the cluster can usually still list in their own namespace.
    if (isFar) return read(holder) ?? near();
    const isCaller = reached.some(({ objects }) => mayCall(holder, objects[0]!.type));
    const callers = (isCaller && snapshot.extract({ type: holder }, firstFew)) || [];
    return [...near(), ...callers.filter(({ object }) => !namespaces.has(object.namespace!))];
  }

  const searched = once(() =>
    snapshot.types.filter((type) => type.verbs.includes('list') && rules.scan(type) !== 'never'),
  );
  const canRead = (type: ResourceType, namespace?: string): boolean =>
    isKind({ type }, SECRET) ? snapshot.canList(type, namespace) : read(type, namespace) !== undefined;

  function unreadAround({ type: target, namespace }: KubeObject): string[] {
    const unread = searched().flatMap((type) => {
      const reach = rules.scan(type) === 'always' ? reachOf(type, target, true) : 'nowhere';
      if (reach === 'nowhere') return [];
      const isFar = reach === 'cluster' || !namespace;
      if (canRead(type, isFar ? undefined : namespace)) return [];
      const isNear = type.namespaced && namespace !== undefined && !canRead(type, namespace);
      const subject = typeName(type) + (type.namespaced && !isNear ? ' in other namespaces' : '');
      return { subject, isNear };
    });
    // A group that could not be discovered may have any type.
    const groups = snapshot.unread().filter(({ subject }) => subject.includes('/'));
    return [...unread.sort((a, b) => Number(b.isNear) - Number(a.isNear)), ...groups].map(
      ({ subject }) => subject,
    );
  }
  const unreadByScope = new Map<string, string[]>();

  return {
    of: holderOf,
    workloadsIn(namespace) {
      const lists = searched()
        .filter(hasPodTemplate)
        .map((type) => read(type, namespace));
      return lists.includes(undefined) ? undefined : lists.flatMap((list) => list ?? []);
    },
    unreadAround(target) {
      const unread = unreadByScope.get(scopeKey(target)) ?? unreadAround(target);
      unreadByScope.set(scopeKey(target), unread);
      return unread;
    },
    among(objects, targets) {
      const types = uniqueBy(targets, ({ type }) => typeName(type)).map(({ type }) => type);
      const uids = new Set(objects.map(({ uid }) => uid));
      return [...groupBy(objects, ({ type }) => typeName(type)).values()].flatMap((alike) => {
        const { type } = alike[0]!;
        if (!reader.hasReverse(type) && types.every((target) => reachOf(type, target) === 'nowhere'))
          return [];
        return [...new Set(alike.map(({ namespace }) => namespace))]
          .flatMap((namespace) => read(type, namespace) ?? [])
          .filter(({ object }) => uids.has(object.uid));
      });
    },
    around(targets) {
      // Where to search depends only on a target's type and namespace, so one target of each is enough.
      const byType = [...groupBy(targets, ({ type }) => typeName(type)).values()].map((alike) =>
        uniqueBy(alike, ({ namespace }) => namespace ?? ''),
      );
      return searched().flatMap((type) => holdersOfType(type, byType));
    },
    ableToName(objects, targets) {
      const places = uniqueBy(targets, scopeKey);
      const reaches = ({ type, namespace }: KubeObject, target: KubeObject): boolean => {
        const reach = reachOf(type, target.type);
        const isNear = !namespace || !target.namespace || namespace === target.namespace;
        return reach === 'cluster' || (reach === 'namespace' && isNear);
      };
      return [...groupBy(objects, scopeKey).values()]
        .filter((alike) => places.some((target) => reaches(alike[0]!, target)))
        .flat();
    },
    skipped: () =>
      skippedSchemaless
        ? [{ subject: `${schemaless()} types without a schema`, cause: 'other namespaces were not searched' }]
        : [],
  };
}

function mayCall(holder: ResourceType, target: ResourceType): boolean {
  return isKind({ type: target }, SERVICE) && mayCallServices(holder);
}

/** Asks for what the search for any object's users begins with, so that it can be read beside the scan. */
export function askForSchemas(snapshot: Snapshot, rules: RuleSet): void {
  const reader = rules.references(snapshot.types);
  if (snapshot.types.some((type) => reader.followsConventions(type))) readSchemas(snapshot, reader);
}

function readSchemas(
  snapshot: Snapshot,
  reader: ReferenceReader,
): { byType: Map<string, SchemaReach>; unreadable: boolean } {
  const type = snapshot.type(CRD);
  const served = new Map(snapshot.types.map((one) => [typeName(one), one]));
  const found =
    type &&
    snapshot.extract<[string, SchemaReach]>(
      { type },
      {
        name: 'schemas',
        basis: () => snapshot.types.map((one) => [one, reader.followsConventions(one)]),
        take({ name }, body) {
          const defined = served.get(name);
          return defined && reader.followsConventions(defined)
            ? [name, reader.readSchema(defined, body)]
            : undefined;
        },
      },
    );
  return { byType: new Map(found), unreadable: !found };
}

function beyondReferences({ namespace }: KubeObject, body: JsonObject): string | undefined {
  const subject = listField(body, 'subjects').find((one) => textField(one, 'kind') !== ACCOUNT.kind);
  if (subject) return `also binds ${textField(subject, 'kind')}/${textField(subject, 'name')}`;
  const places = field(body, 'spec', 'namespaceSelector');
  const isFar =
    field(places, 'any') === true || listField(places, 'matchNames').some((one) => one !== namespace);
  return isFar ? 'it also selects in other namespaces' : undefined;
}
