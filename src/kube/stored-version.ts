// A CRD may serve a version that lacks fields which it stores. A read at that version omits them, and a patch erases them.
import { createHash } from 'node:crypto';
import { isBuiltIn } from '../model/kinds.js';
import { listField, textField, typeName, type ResourceType } from '../model/object.js';
import type { Discovery } from './client.js';
import { groupVersionPath } from './paths.js';
import type { Requester } from './requester.js';

export class StoredVersions {
  private served: Discovery['served'] = new Set();
  private readonly versions = new Map<string, Promise<string | undefined>>();

  constructor(private readonly requester: Requester) {}

  note(discovery: Discovery): Discovery {
    this.served = discovery.served;
    this.versions.clear();
    return discovery;
  }

  async of(type: ResourceType): Promise<ResourceType> {
    const name = typeName(type);
    const stored =
      this.versions.get(name) ??
      this.find(type).catch((error: unknown) => {
        this.versions.delete(name);
        throw error;
      });
    this.versions.set(name, stored);
    const version = await stored;
    return version === undefined ? type : { ...type, version };
  }

  /** Few users may read CRDs, but discovery tells everybody a hash of the stored version. */
  private async find(type: ResourceType): Promise<string | undefined> {
    const { group, kind, plural } = type;
    const versions = [...this.served]
      .map((entry) => entry.split('/'))
      .filter((parts) => parts[0] === group && parts[2] === kind)
      .map((parts) => parts[1]!);
    if (isBuiltIn(type) || versions.length < 2) return undefined;
    const reply = await this.requester.ask({ method: 'GET', path: groupVersionPath(group, type.version) });
    // The CRD may have gone, which the request that follows will find out.
    if (reply.body === undefined && reply.status !== 404) throw this.requester.error(reply);
    const resource = listField(reply.body, 'resources').find((one) => textField(one, 'name') === plural);
    const hashOf = (version: string): string =>
      createHash('sha256').update(`${group}/${version}/${kind}`).digest().toString('base64', 0, 8);
    return versions.find((one) => hashOf(one) === textField(resource, 'storageVersionHash'));
  }
}
