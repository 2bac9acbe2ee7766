// Reads objects that are known by name, with few requests.
import { hasStatus, unlessCutOff } from '../kube/api-error.js';
import type { KubeClient, Query, Scope, WholeObject } from '../kube/client.js';
import { SECRET } from '../model/kinds.js';
import { isKind, type JsonObject, type KubeObject, type ObjectRef } from '../model/object.js';

/** Beyond this many objects, one list is cheaper than a request for each. */
export const MOST_SINGLE_READS = 20;

/** How much of an object is read. */
export interface Form<T> {
  objectOf(item: T): KubeObject;
  get(ref: ObjectRef): Promise<T | undefined>;
  list<Part>(query: Query, take: (item: T) => Part): Promise<Part[]>;
}

export function metadataForm(client: KubeClient): Form<KubeObject> {
  return {
    objectOf: (object) => object,
    get: (ref) => client.get(ref),
    list: async (query, take) => (await client.list(query)).objects.map((object) => take(object)),
  };
}

/** Whole objects, without a Secret's data. */
export function bodyForm(client: KubeClient): Form<WholeObject> {
  return {
    objectOf: ({ object }) => object,
    get: (ref) => client.getWhole(ref).then((whole) => whole && withoutSecrets(whole)),
    list: (query, take) => client.listParts(query, (whole) => take(withoutSecrets(whole))),
  };
}

/** Whole objects exactly as they are, a Secret's data included. */
export function exactForm(client: KubeClient): Form<WholeObject> {
  return {
    objectOf: ({ object }) => object,
    get: (ref) => client.getWhole(ref, { exact: true }),
    list: (query, take) => client.listParts(query, take, { exact: true }),
  };
}

/** The same at the stored version, since another may lack fields. */
export function backupForm(client: KubeClient): Form<WholeObject> {
  const form = exactForm(client);
  return {
    ...form,
    get: async (ref) => form.get({ ...ref, type: await client.storedType(ref.type) }),
    list: async (query, take) => form.list({ ...query, type: await client.storedType(query.type) }, take),
  };
}

/**
 * Gives `take` what exists under these names, which are of one type and namespace. A role may allow only one of `get`
 * and `list`, so with `eitherVerb` the other is tried where the cheaper one is forbidden.
 */
export async function readAlike<T>(
  form: Form<T>,
  refs: readonly ObjectRef[],
  take: (item: T) => void,
  { eitherVerb = false } = {},
): Promise<void> {
  const { type, namespace } = refs[0]!;
  const names = new Set(refs.map(({ name }) => name));
  const found = (item: T | undefined): void => {
    if (item && names.has(form.objectOf(item).name)) take(item);
  };
  const list = (): Promise<unknown> => form.list({ type, namespace }, found);
  const get = (): Promise<unknown> => Promise.all(refs.map((ref) => form.get(ref).then(found)));
  const [cheaper, other] = refs.length > MOST_SINGLE_READS ? [list, get] : [get, list];
  try {
    await cheaper();
  } catch (error) {
    if (!eitherVerb || !hasStatus(error, 403)) throw error;
    await other().catch((second: unknown) => {
      unlessCutOff(second);
      throw error;
    });
  }
}

/** Lists the whole objects of a scope. If that fails, gets those of `known` one by one. */
export async function readWholes(
  client: KubeClient,
  scope: Scope,
  known: readonly KubeObject[],
): Promise<{ wholes: WholeObject[]; complete: boolean }> {
  const listed = await client.listWhole(scope).catch(() => undefined);
  if (listed) return { wholes: listed, complete: true };
  const wholes = await Promise.all(known.map((object) => client.getWhole(object).catch(() => undefined)));
  return { wholes: wholes.filter((whole) => whole !== undefined), complete: false };
}

/** The metadata has lost the annotations that can hold a copy of the data. */
function withoutSecrets({ object, body }: WholeObject): WholeObject {
  const metadata = { ...(body.metadata as JsonObject), annotations: object.annotations };
  const data = isKind(object, SECRET) && { data: undefined, stringData: undefined };
  return { object, body: { ...body, metadata, ...data } };
}
