import {
  CRD,
  field,
  isKind,
  type Json,
  type ObjectRef,
  type ResourceType,
  textField,
} from '../model/object.js';
import type { Listing, Query, BodyReadOptions, WholeObject } from './client.js';
import { ACCEPT_METADATA_LIST, toObject, toWhole } from './metadata.js';
import { isValidName, objectPath, queryString, scopePath } from './paths.js';
import type { Resources } from './resources.js';
import { TooLarge } from './transport.js';

/** etcd counts all that remains for each page, so small pages are slow. Large ones cost memory. */
const METADATA_PAGE = 2000;
const WHOLE_PAGE = 500;
/** A CRD's schema can be a megabyte. */
const DEFINITIONS_PAGE = 100;
/** Metadata does not tell an object's size. So a page of objects to save, or of those
 * that came whole in place of their metadata, is given up at this size, for smaller pages. */
const MOST_PAGE_BYTES = 12 * 1024 * 1024;

interface ListFormat<T> extends BodyReadOptions {
  readonly accept?: string;
  readonly limit: number;
  readonly convert: (type: ResourceType, item: Json) => T;
}

export async function listMetadata(
  resources: Resources,
  query: Query,
  onPage?: (count: number) => void,
): Promise<Listing> {
  const form = { accept: ACCEPT_METADATA_LIST, limit: METADATA_PAGE, convert: toObject };
  const { items, resourceVersion } = await readPages(resources, query, form, onPage);
  return { objects: items, resourceVersion };
}

export async function listWhole<T>(
  resources: Resources,
  query: Query,
  take: (whole: WholeObject) => T,
  { exact }: BodyReadOptions = {},
): Promise<T[]> {
  const limit = isKind(query, CRD) ? DEFINITIONS_PAGE : WHOLE_PAGE;
  return (
    await readPages(resources, query, { limit, exact, convert: (type, item) => take(toWhole(type, item)) })
  ).items;
}

export async function readOne(
  resources: Resources,
  ref: ObjectRef,
  { accept, exact }: BodyReadOptions & { readonly accept?: string } = {},
): Promise<Json | undefined> {
  if (!isValidName(ref.name)) return undefined;
  const reply = await resources.ask(ref.type, ref.name, (type) => ({
    method: 'GET',
    path: objectPath({ ...ref, type }),
    accept,
    exact,
    gzip: true,
  }));
  if (reply === 'missing') return undefined;
  if (reply.body === undefined) throw resources.requester.error(reply);
  return reply.body;
}

async function readPages<T>(
  resources: Resources,
  { type, namespace, labelSelector, fieldSelector, most }: Query,
  { accept, exact, limit, convert }: ListFormat<T>,
  onPage?: (count: number) => void,
): Promise<{ items: T[]; resourceVersion: string }> {
  const { requester } = resources;
  const { epoch } = requester;
  let items: T[] = [];
  let token: string | undefined;
  let expiries = 0;
  let reported = 0;
  let pageSize = most ?? limit;
  for (;;) {
    requester.throwIfAborted(epoch);
    // After its continue token has expired twice, the list is read without pages.
    const search = queryString({
      labelSelector,
      fieldSelector,
      limit: expiries < 2 && pageSize,
      continue: token,
    });
    const reply = await resources
      .ask(type, undefined, (served) => ({
        method: 'GET',
        path: scopePath({ type: served, namespace }) + search,
        accept,
        exact,
        gzip: true,
        mostBytes: (exact || accept) && pageSize > 1 && expiries < 2 ? MOST_PAGE_BYTES : undefined,
        metadataList: accept === ACCEPT_METADATA_LIST,
      }))
      .catch((error: unknown) => {
        if (!(error instanceof TooLarge)) throw error;
      });
    if (!reply) {
      pageSize = Math.ceil(pageSize / 8);
      continue;
    }
    if (reply === 'missing') return { items: [], resourceVersion: '' };
    if (reply.status === 410 && token && expiries < 2) {
      // The server offers a token to carry on with, but the pages would be from different moments.
      expiries++;
      items = [];
      token = undefined;
      continue;
    }
    // Anything but a list is an error, never an empty list. Go writes an empty one as null, or leaves it out.
    const page = field(reply.body, 'items');
    const isEmpty =
      page === null || (page === undefined && textField(reply.body, 'kind') === `${type.kind}List`);
    if (!isEmpty && !Array.isArray(page)) throw requester.error(reply);
    for (const item of Array.isArray(page) ? page : []) items.push(convert(type, item));
    onPage?.(Math.max(items.length - reported, 0));
    reported = Math.max(items.length, reported);
    token = textField(reply.body, 'metadata', 'continue');
    if (!token || most)
      return { items, resourceVersion: textField(reply.body, 'metadata', 'resourceVersion') ?? '' };
  }
}
