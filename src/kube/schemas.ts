// Reads a cluster's types and their OpenAPI v3 schemas. It sends nothing but GET.
import { messageOf } from '../model/error.js';
import { field, groupOf, listField, textField, type Json, type ResourceType } from '../model/object.js';
import type { ClusterInfo } from '../model/plan.js';
import type { Catalog, Shape, TypeSchema } from '../model/rule-check.js';
import { ApiError } from './api-error.js';
import type { ConnectionOptions } from './client.js';
import { discover } from './discovery.js';
import { groupVersionPath } from './paths.js';
import { Aborted, Requester } from './requester.js';
import { resolveSettings } from './settings.js';
import { Transport } from './transport.js';

/** A check is still of use without a cluster, so it does not wait out an outage as a run does. */
const DISCOVERY_MS = 5000;
const SCHEMAS_MS = 30_000;

/** `wanted` chooses the types whose schemas are read. Throws if the cluster does not tell its types. */
export async function readCatalog(
  options: ConnectionOptions,
  wanted: (catalog: Omit<Catalog, 'schemaOf'>) => Iterable<ResourceType>,
): Promise<{ cluster: ClusterInfo; catalog: Catalog }> {
  const settings = resolveSettings(options);
  const transport = new Transport(settings, options);
  const requester = new Requester(transport, options);

  async function within<T>(usualMs: number, work: () => Promise<T>): Promise<T> {
    const ms = options.requestTimeoutMs ?? usualMs;
    const timer = setTimeout(() => requester.abortPending(), ms);
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof Aborted)) throw error;
      throw new ApiError(`${settings.info.server} did not answer in ${ms / 1000}s`, 0);
    } finally {
      clearTimeout(timer);
    }
  }

  try {
    await transport.credential();
    const { types, failed } = await within(DISCOVERY_MS, () => discover(requester));
    const served = { types, silentGroups: new Set(failed.map(({ subject }) => groupOf(subject))) };
    const schemas = await within(SCHEMAS_MS, () => readSchemas(requester, [...wanted(served)]));
    const schemaOf = (type: ResourceType): TypeSchema | string => schemas.get(type) ?? 'it was not read';
    return { cluster: settings.info, catalog: { ...served, schemaOf } };
  } finally {
    requester.abortPending();
    transport.close();
  }
}

async function readSchemas(
  requester: Requester,
  types: readonly ResourceType[],
): Promise<Map<ResourceType, TypeSchema | string>> {
  const documents = new Map<string, Promise<Json>>();
  function read(path: string): Promise<Json> {
    const document =
      documents.get(path) ?? requester.json({ method: 'GET', path: `/openapi/v3${path}`, gzip: true });
    documents.set(path, document);
    return document;
  }

  async function schemaOf(type: ResourceType): Promise<TypeSchema | string> {
    const prefix = type.group ? `apis/${type.group}/` : 'api/';
    const versions = Object.keys(field(await read(''), 'paths') ?? {})
      .filter((path) => path.startsWith(prefix))
      .map((path) => path.slice(prefix.length));
    const found = await Promise.all(
      versions.map(async (version) => {
        const shape = findSchema(await read(groupVersionPath(type.group, version)), { ...type, version });
        return shape ? [[version, shape] as const] : [];
      }),
    );
    const versionShapes = new Map(found.flat());
    const shape = versionShapes.get(type.version);
    return shape ? { shape, versions: versionShapes } : 'the server publishes no schema for the type';
  }

  const failure = (error: unknown): string =>
    `the schema could not be read: ${error instanceof Aborted ? 'the server took too long' : messageOf(error)}`;
  return new Map(
    await Promise.all(types.map(async (type) => [type, await schemaOf(type).catch(failure)] as const)),
  );
}

const TYPES = ['object', 'array', 'string', 'integer', 'number', 'boolean'] as const;

/** The type's schema, in the OpenAPI document of its group and version. */
export function findSchema(
  document: Json,
  { group, version, kind }: Pick<ResourceType, 'group' | 'version' | 'kind'>,
): Shape | undefined {
  const schemas = field(document, 'components', 'schemas');
  const name = Object.keys(schemas ?? {}).find((key) =>
    listField(schemas, key, 'x-kubernetes-group-version-kind').some(
      (entry) =>
        textField(entry, 'kind') === kind &&
        textField(entry, 'version') === version &&
        (textField(entry, 'group') ?? '') === group,
    ),
  );
  return name === undefined ? undefined : shapesIn(schemas)(name);
}

function shapesIn(schemas: Json | undefined): (name: string) => Shape {
  const named = new Map<string, Shape>();

  function shapeNamed(name: string): Shape {
    let shape = named.get(name);
    if (!shape) {
      // It is entered before it is filled in, since a schema may refer to itself.
      named.set(name, (shape = {}));
      Object.assign(shape, shapeOf(field(schemas, name)));
    }
    return shape;
  }

  function shapeOf(schema: Json | undefined, inOpenList = false): Shape {
    const reference = [schema, ...listField(schema, 'allOf')]
      .map((part) => textField(part, '$ref'))
      .find(Boolean);
    if (reference) return shapeNamed(reference.slice(reference.lastIndexOf('/') + 1));

    const open = inOpenList || field(schema, 'x-kubernetes-preserve-unknown-fields') === true;
    const names = Object.keys(field(schema, 'properties') ?? {});
    const type = TYPES.find((name) => name === textField(schema, 'type')) ?? (names[0] && 'object');
    if (!type) return {};
    if (type === 'array') return { type, items: shapeOf(field(schema, 'items'), open) };
    if (type === 'boolean') return { type, choices: ['true', 'false'] };
    if (type !== 'object') {
      const choices = listField(schema, 'enum').flatMap((value) =>
        typeof value === 'object' ? [] : `${value}`,
      );
      return { type, choices: choices.length > 0 ? choices : undefined };
    }
    const values = field(schema, 'additionalProperties');
    return {
      type,
      fields: new Map(names.map((name) => [name, shapeOf(field(schema, 'properties', name))])),
      values: values ? shapeOf(values) : undefined,
      // A built-in type describes raw JSON as an object without fields.
      open: open || (names.length === 0 && !values),
    };
  }

  return shapeNamed;
}
