import { backupForm, readAlike } from '../cluster/bodies.js';
import type { KubeClient, WholeObject } from '../kube/client.js';
import { groupBy } from '../model/collections.js';
import { scopeKey, type JsonObject, type KubeObject } from '../model/object.js';

export interface Unread {
  /** All of one type and namespace. */
  readonly objects: readonly KubeObject[];
  readonly error: unknown;
}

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
    const take = (whole: WholeObject): unknown => this.read.set(whole.object.uid, whole);
    const failures = await Promise.all(
      [...groupBy(changed, scopeKey).values()].map((alike) =>
        readAlike(backupForm(this.client), alike, take, { eitherVerb: true }).then(
          () => [],
          (error: unknown) => [{ objects: alike, error }],
        ),
      ),
    );
    return failures.flat();
  }
}
