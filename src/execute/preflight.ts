import { hasStatus } from '../kube/api-error.js';
import type { KubeClient } from '../kube/client.js';
import { WEBHOOK_CONFIGURATIONS } from '../model/kinds.js';
import { isMarked, objectName, scopeKey, type KubeObject } from '../model/object.js';
import type { Plan, Refusal } from '../model/plan.js';
import type { Inventory } from '../snapshot/inventory.js';

export interface Preflight {
  readonly client: KubeClient;
  readonly inventory: Inventory;
  readonly explainRejection: (error: unknown, object: KubeObject) => Promise<Refusal>;
}

/**
 * Asks admission about deletes, without making them: about the roots, or about every member.
 *
 * A webhook may rightly deny a dependent's delete until its turn comes, but one that cannot be called will
 * fail then too. So where there are webhooks, one member of each type is asked about for that alone.
 */
export async function askAdmission(
  plan: Plan,
  about: 'roots' | 'members',
  { client, inventory, explainRejection }: Preflight,
): Promise<Refusal[]> {
  const deletes = plan.members.filter(({ object, deletedBy }) => deletedBy === 'tool' && !isMarked(object));
  const asked = deletes.filter(({ root }) => root || about === 'members').map(({ object }) => object);
  const { permitted, hasWebhooks } = await inventory.answer((snapshot) => ({
    // A missing right is a refusal in the plan already.
    permitted: new Set(
      deletes.filter(({ object }) => snapshot.may('delete', object)).map(({ object }) => object),
    ),
    hasWebhooks: WEBHOOK_CONFIGURATIONS.some((kind) => {
      const type = snapshot.type(kind);
      return type && (snapshot.list(type).length > 0 || !snapshot.canList(type));
    }),
  }));
  const samples = new Map(hasWebhooks ? [...permitted].map((object) => [scopeKey(object), object]) : []);
  for (const object of asked) samples.delete(scopeKey(object));

  const ask = async (object: KubeObject, counts: (error: unknown) => boolean): Promise<Refusal[]> => {
    try {
      await client.delete(object, { dryRun: true });
      return [];
    } catch (error) {
      if (hasStatus(error, 0, 401, 429)) throw error;
      if (!counts(error)) return [];
      const { message, fix } = await explainRejection(error, object);
      return [{ message: `${objectName(object)}: ${message}`, fix }];
    }
  };
  const refusals = await Promise.all([
    ...asked.filter((object) => permitted.has(object)).map((object) => ask(object, () => true)),
    ...[...samples.values()].map((object) => ask(object, (error) => hasStatus(error, 500))),
  ]);
  return refusals.flat();
}
