import { groupOf, type ResourceType, textField, typeName } from '../model/object.js';
import type { Discovery } from './client.js';
import { discover } from './discovery.js';
import { isDenial, refusesMetadata, statusIn } from './failure.js';
import type { FinalReply, Requester } from './requester.js';
import { backoffMs } from './retry.js';
import type { Request } from './transport.js';

/** Discovery lags a moment behind the removal of a CRD. */
const NOT_FOUND_RETRIES = 4;

/** Whether the API server itself says that this very object does not exist. */
function saysMissing(reply: FinalReply, plural: string, name: string): boolean {
  if (reply.status !== 404) return false;
  const status = statusIn(reply);
  if (textField(status, 'details', 'name') !== name || isDenial(status)) return false;
  // Admission says "namespace not found" of an object that has outlived its Namespace.
  return plural === 'namespaces' || textField(status, 'details', 'kind') !== 'namespaces';
}

/**
 * Requests about one type. A bare 404 proves nothing: it may come from a proxy, or from a version that is no
 * longer served while the objects live on. So it is checked against discovery before it counts as absence.
 */
export class Resources {
  private readonly moved = new Map<string, ResourceType>();
  /** The names of the types whose metadata a gateway will not send alone. */
  private readonly wholeOnly = new Set<string>();
  private readonly lookups = new Map<string, Promise<ResourceType | 'removed' | undefined>>();
  /** Types often go together, as when an operator is removed. */
  private discovering?: Promise<Discovery>;

  constructor(readonly requester: Requester) {}

  /** The type at the version that the server was last known to serve. */
  current(type: ResourceType): ResourceType {
    return (this.moved.size > 0 && this.moved.get(typeName(type))) || type;
  }

  /** Whether a request for metadata gets whole objects. They are cut down to that as they are read. */
  isWholeOnly(type: ResourceType): boolean {
    return this.wholeOnly.size > 0 && this.wholeOnly.has(typeName(type));
  }

  async ask(
    type: ResourceType,
    name: string | undefined,
    build: (type: ResourceType) => Request,
  ): Promise<FinalReply | 'missing'> {
    const { epoch } = this.requester;
    for (let retries = 0; ; retries++) {
      const reply = await this.send(type, { type, ...build(this.current(type)) });
      if (reply.status !== 404) return reply;
      if (name !== undefined && saysMissing(reply, type.plural, name)) return 'missing';
      const status = statusIn(reply);
      if (type.partOf && textField(status, 'details', 'kind') === type.partOf.plural) return 'missing';
      if (isDenial(status) || textField(status, 'details', 'name')) return reply;

      this.requester.throwIfAborted(epoch);
      const served = await this.lookUp(type);
      if (served === 'removed') return 'missing';
      if (retries === NOT_FOUND_RETRIES) return reply;
      if (served) this.moved.set(typeName(type), served);
      await this.requester.pause(backoffMs(retries), epoch);
    }
  }

  private async send(type: ResourceType, request: Request): Promise<FinalReply> {
    const askForWhole = (): Promise<FinalReply> => this.requester.ask({ ...request, accept: undefined });
    if (request.accept === undefined) return this.requester.ask(request);
    if (this.isWholeOnly(type)) return askForWhole();
    const reply = await this.requester.ask({ ...request, mostBytes: undefined });
    if (!refusesMetadata(reply) && !(reply.status === 400 && request.method === 'GET')) return reply;
    // A page of whole objects may turn out too large, and is then asked for again.
    this.wholeOnly.add(typeName(type));
    return askForWhole();
  }

  private lookUp(type: ResourceType): Promise<ResourceType | 'removed' | undefined> {
    const name = typeName(type);
    const lookup = this.lookups.get(name) ?? this.find(type).finally(() => this.lookups.delete(name));
    this.lookups.set(name, lookup);
    return lookup;
  }

  private async find(type: ResourceType): Promise<ResourceType | 'removed' | undefined> {
    const name = typeName(type);
    const { types, failed } = await (this.discovering ??= discover(this.requester).finally(
      () => (this.discovering = undefined),
    ));
    const served = types.find((candidate) => typeName(candidate) === name);
    if (served || failed.some(({ subject }) => groupOf(subject) === type.group)) return served;
    // A CRD that serves no version is missing from discovery, and still has its objects.
    const plural = 'customresourcedefinitions';
    const path = `/apis/apiextensions.k8s.io/v1/${plural}/${encodeURIComponent(name)}`;
    const reply = await this.requester.ask({ method: 'GET', path });
    return reply.status === 403 || saysMissing(reply, plural, name) ? 'removed' : undefined;
  }
}
