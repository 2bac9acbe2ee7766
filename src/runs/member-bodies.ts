import { hasStatus } from '../kube/api-error.js';
import type { KubeClient, WholeObject } from '../kube/client.js';
import { groupBy } from '../model/collections.js';
import { scopeKey, type JsonObject, type KubeObject } from '../model/object.js';
import { MOST_SINGLE_READS } from '../cluster/bodies.js';

export interface Unread {
  /** All of one type and namespace. */
  readonly objects: readonly KubeObject[];
  readonly error: unknown;
}

const EXACT = { exact: true };

/** Whole objects for a backup, Secrets' data included. One that has not changed is not read twice. */
export class MemberBodies {
  private readonly read = new Map<string, WholeObject>();

  constructor(private readonly client: KubeClient) {}

  /** Absent for an object that has gone, or could not be read. */
  get(uid: string): JsonObject | undefined {
    return this.read.get(uid)?.body;
  }

  of(objects: readonly KubeObject[]): JsonObject[] {
    return objects.map(({ uid }) => this.get(uid)).filter((body) => body !== undefined);
  }

  async update(objects: readonly KubeObject[]): Promise<Unread[]> {
    const changed = objects.filter(
      ({ uid, resourceVersion }) => this.read.get(uid)?.object.resourceVersion !== resourceVersion,
    );
    const failures = await Promise.all(
      [...groupBy(changed, scopeKey).values()].map((alike) =>
        this.readAlike(alike).then(
          () => [],
          (error: unknown) => [{ objects: alike, error }],
        ),
      ),
    );
    return failures.flat();
  }

  private async readAlike(objects: readonly KubeObject[]): Promise<void> {
    const wanted = new Set(objects.map(({ uid }) => uid));
    const take = (whole: WholeObject | undefined): void => {
      if (whole && wanted.has(whole.object.uid)) this.read.set(whole.object.uid, whole);
    };
    const { type, namespace } = objects[0]!;
    const list = (): Promise<unknown> => this.client.listParts({ type, namespace }, take, EXACT);
    const get = (): Promise<unknown> =>
      Promise.all(objects.map(async (object) => take(await this.client.getWhole(object, EXACT))));
    const [cheaper, other] = objects.length > MOST_SINGLE_READS ? [list, get] : [get, list];
    // A role may allow only one of the two.
    await cheaper().catch((error: Error) =>
      hasStatus(error, 403) ? other().catch(() => Promise.reject(error)) : Promise.reject(error),
    );
  }
}
