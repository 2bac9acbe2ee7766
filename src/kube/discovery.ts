import { messageOf } from '../model/error.js';
import {
  apiVersionOf,
  field,
  type Json,
  listField,
  type ResourceType,
  textField,
  typeName,
} from '../model/object.js';
import type { BlindSpot } from '../model/snapshot.js';
import { ApiError } from './api-error.js';
import type { Discovery } from './client.js';
import { groupVersionPath } from './paths.js';
import { Aborted, type Requester } from './requester.js';

const ACCEPT = ['v2', 'v2beta1']
  .map((version) => `application/json;g=apidiscovery.k8s.io;v=${version};as=APIGroupDiscoveryList`)
  .concat('application/json')
  .join(',');

interface GroupVersion {
  readonly types: readonly ResourceType[];
  readonly failure?: BlindSpot;
}

/** The server lists groups by priority and versions by preference, so the first of each type is the one to use. */
export async function discover(requester: Requester): Promise<Discovery> {
  const versions = (await Promise.all(['/api', '/apis'].map((path) => readRoot(requester, path)))).flat();
  const types = new Map<string, ResourceType>();
  const served = new Set<string>();
  for (const type of versions.flatMap((version) => version.types)) {
    served.add(`${apiVersionOf(type)}/${type.kind}`);
    if (!types.has(typeName(type))) types.set(typeName(type), type);
  }
  return { types: [...types.values()], failed: versions.flatMap(({ failure }) => failure ?? []), served };
}

async function readRoot(requester: Requester, path: string): Promise<GroupVersion[]> {
  const reply = await requester.ask({ method: 'GET', path, accept: ACCEPT, gzip: true });
  const { body, status } = reply;
  if (body === undefined && status !== 404) throw requester.error(reply);
  switch (textField(body, 'kind')) {
    case 'APIGroupDiscoveryList':
      return listField(body, 'items').flatMap(aggregatedGroup);
    case 'APIVersions':
      return Promise.all(texts(body, 'versions').map((version) => readVersion(requester, '', version)));
    case 'APIGroupList':
      return Promise.all(listField(body, 'groups').flatMap((group) => readGroup(requester, group)));
    default:
      throw new ApiError(
        `${requester.transport.settings.info.server} is not a Kubernetes API server`,
        status,
        [`It has no discovery document at ${path}. Check the server's URL, and its path.`],
      );
  }
}

function aggregatedGroup(item: Json): GroupVersion[] {
  const group = textField(item, 'metadata', 'name') ?? '';
  return listField(item, 'versions').map((entry) => {
    const version = textField(entry, 'version') ?? '';
    if (textField(entry, 'freshness') === 'Stale') {
      return failedVersion(group, version, `its APIService ${version}.${group} does not answer`);
    }
    const types = listField(entry, 'resources').flatMap((resource) =>
      typeOf(resource, {
        group,
        version,
        kind: textField(resource, 'responseKind', 'kind'),
        plural: textField(resource, 'resource'),
        singular: textField(resource, 'singularResource'),
        namespaced: textField(resource, 'scope') === 'Namespaced',
      }),
    );
    return { types };
  });
}

function readGroup(requester: Requester, group: Json): Promise<GroupVersion>[] {
  const versions = [field(group, 'preferredVersion'), ...listField(group, 'versions')].flatMap(
    (entry) => textField(entry, 'version') ?? [],
  );
  return [...new Set(versions)].map((version) =>
    readVersion(requester, textField(group, 'name') ?? '', version),
  );
}

async function readVersion(requester: Requester, group: string, version: string): Promise<GroupVersion> {
  try {
    const body = await requester.json({ method: 'GET', path: groupVersionPath(group, version), gzip: true });
    const types = listField(body, 'resources').flatMap((resource) =>
      typeOf(resource, {
        group,
        version,
        kind: textField(resource, 'kind'),
        plural: textField(resource, 'name'),
        singular: textField(resource, 'singularName'),
        namespaced: field(resource, 'namespaced') === true,
      }),
    );
    return { types };
  } catch (error) {
    if (error instanceof Aborted) throw error;
    return failedVersion(group, version, messageOf(error));
  }
}

type TypeNames = Pick<ResourceType, 'group' | 'version' | 'namespaced'> &
  Partial<Pick<ResourceType, 'kind' | 'plural' | 'singular'>>;

/** Nothing for a subresource, or for the empty parent that aggregated discovery invents for one. */
function typeOf(resource: Json, { kind, plural, singular, ...rest }: TypeNames): ResourceType | [] {
  if (!kind || !plural || plural.includes('/')) return [];
  return {
    ...rest,
    kind,
    plural,
    singular: singular || kind.toLowerCase(),
    shortNames: texts(resource, 'shortNames'),
    categories: texts(resource, 'categories'),
    verbs: texts(resource, 'verbs'),
  };
}

function failedVersion(group: string, version: string, cause: string): GroupVersion {
  return { types: [], failure: { subject: group ? `${group}/${version}` : version, cause } };
}

function texts(value: Json | undefined, key: string): string[] {
  return listField(value, key).filter((item) => typeof item === 'string');
}
