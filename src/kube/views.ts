// A view is a type that serves another type's objects, as a Project serves a Namespace. This file hides views,
// so that the rest of the program sees each object under one type.
import { uniqueBy } from '../model/collections.js';
import {
  authorizedIn,
  isKind,
  isMarked,
  nameKey,
  NAMESPACE,
  typeByKind,
  type KubeObject,
  type ObjectRef,
  type ResourceType,
} from '../model/object.js';
import type { TypeView } from '../model/rules.js';
import { hasStatus } from './api-error.js';
import type { Discovery, KubeClient, Listing, Scope } from './client.js';

/**
 * Wraps a client. Discovery leaves the views out, and a request goes to a view only if the user has rights on the view
 * and not on the real type.
 */
export function throughViews(client: KubeClient, views: readonly TypeView[]): KubeClient {
  const routes = new Map<string, Promise<ResourceType | undefined>>();

  /** By UID: the Namespaces that a view has listed, and that are not known to be going. */
  const listedNamespaces = new Map<string, KubeObject>();
  const deleted = new Set<string>();

  /**
   * A view lists only the Namespaces that the user may see. One that drops out of the list has gone only if it was
   * being deleted, so the others are added back.
   */
  function completed(type: ResourceType, listing: Listing): Listing {
    const { objects } = listingWithType(type, listing);
    if (!isKind({ type }, NAMESPACE)) return { ...listing, objects };
    for (const object of objects) {
      if (isMarked(object) || deleted.has(object.uid)) listedNamespaces.delete(object.uid);
      else listedNamespaces.set(object.uid, object);
    }
    return { ...listing, objects: uniqueBy([...objects, ...listedNamespaces.values()], ({ uid }) => uid) };
  }

  function viewFor(verb: string, scope: Scope & { name?: string }): Promise<ResourceType | undefined> {
    const key = `${verb} ${nameKey({ ...scope, name: scope.name ?? '' })}`;
    const find = async (): Promise<ResourceType | undefined> => {
      if (!scope.type.views || (await client.may(verb, scope))) return undefined;
      // A role in a Namespace can allow a request for its view too.
      const namespace = authorizedIn(scope);
      for (const view of scope.type.views) {
        const type = { ...view, namespaced: namespace !== undefined };
        if (await client.may(verb, { type, namespace, name: scope.name })) return view;
      }
      return undefined;
    };
    if (!routes.has(key))
      routes.set(
        key,
        find().catch(() => void routes.delete(key)),
      );
    return routes.get(key)!;
  }

  /** After a 403, tries the view. It does not ask for rights first, since the teardown may be removing them. */
  async function read<S extends Scope, T>(scope: S, ask: (scope: S) => Promise<T>): Promise<T> {
    try {
      return await ask(scope);
    } catch (error) {
      const [type] = hasStatus(error, 403) ? (scope.type.views ?? []) : [];
      if (!type) throw error;
      return ask({ ...scope, type }).catch(() => Promise.reject(error as Error));
    }
  }

  return {
    ...client,
    discover: async () => foldViews(await client.discover(), views),
    list: (query, onPage) =>
      read(query, async (asked) => {
        const listing = await client.list(asked, onPage);
        if (asked === query) return listing;
        const isSelection = (query.labelSelector ?? query.fieldSelector) !== undefined;
        return isSelection ? listingWithType(query.type, listing) : completed(query.type, listing);
      }),
    get: (ref) =>
      read(ref, async (asked: ObjectRef) => {
        const object = await client.get(asked);
        return object && withType(ref.type, object);
      }),
    follow(scope, resourceVersion, follower, signal) {
      if (!scope.type.views) return client.follow(scope, resourceVersion, follower, signal);
      void viewFor('list', scope).then((type) => {
        if (!type) return client.follow(scope, resourceVersion, follower, signal);
        // Polled, since a view's watch reports the loss of a right as a deletion.
        const polled = { ...type, verbs: type.verbs.filter((verb) => verb !== 'watch') };
        const relisted = (listing: Listing): void => follower.relisted(completed(scope.type, listing));
        client.follow({ ...scope, type: polled }, undefined, { ...follower, relisted }, signal);
      });
    },
    may: async (verb, scope) =>
      (await client.may(verb, scope)) || (verb === 'delete' && !!scope && !!(await viewFor(verb, scope))),
    async delete(object, options) {
      const type = object.type.views && (await viewFor('delete', object));
      if (!type) return client.delete(object, options);
      // A view is served by an aggregated API, which may ignore a dry run.
      if (options?.dryRun) return object;
      const written = await client.delete({ ...object, type }, options);
      if (written !== 'conflict') {
        deleted.add(object.uid);
        listedNamespaces.delete(object.uid);
      }
      // A view reports success even for an object that is only marked, so only a later read can show that it has gone.
      return written === 'conflict' ? written : object;
    },
  };
}

function foldViews(discovery: Discovery, views: readonly TypeView[]): Discovery {
  const served = views.flatMap(({ view, of, part }) => {
    const [type, whole] = [typeByKind(discovery.types, view), typeByKind(discovery.types, of)];
    return type && whole && type !== whole ? [{ type, whole, part }] : [];
  });
  const types = discovery.types.flatMap((type) => {
    const own = served.find((view) => view.type === type);
    // Patching a part would patch the whole object that it belongs to, so that verb is removed.
    if (own?.part)
      return { ...type, partOf: own.whole, verbs: type.verbs.filter((verb) => verb !== 'patch') };
    if (own) return [];
    const others = served.filter(({ whole, part }) => whole === type && !part).map((view) => view.type);
    return others.length > 0 ? { ...type, views: others } : type;
  });
  return { ...discovery, types };
}

function withType(type: ResourceType, object: KubeObject): KubeObject {
  return object.type === type ? object : { ...object, type };
}

function listingWithType(type: ResourceType, listing: Listing): Listing {
  return { ...listing, objects: listing.objects.map((object) => withType(type, object)) };
}
