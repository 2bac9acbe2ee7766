import { createDiagnoser, type Diagnoser } from '../diagnose/diagnoser.js';
import { tryRemovals } from '../execute/preflight/removal.js';
import type { Discovery, KubeClient } from '../kube/client.js';
import { messageOf } from '../model/error.js';
import type { RuleSet } from '../model/rules.js';
import { relationsOf } from '../plan/relations.js';
import type { Inventory } from '../snapshot/inventory.js';

/** Lends the diagnoser what other stages know how to find out. */
export function wireDiagnoser(
  client: KubeClient,
  discovery: Discovery,
  rules: RuleSet,
  inventory: Inventory,
): Diagnoser {
  // The run's own inventory may be out of date, and would read again at every scan all that it was once asked for.
  let latest = inventory;
  const fresh = (): Inventory => (latest = latest.freshCopy(inventory));
  return createDiagnoser(client, discovery, rules, {
    tryRemovals: (removals) => tryRemovals(client, fresh(), removals),
    relationsOf: (objects) =>
      fresh()
        .answer((snapshot) => relationsOf(snapshot, rules, objects))
        .catch((error: unknown) =>
          objects.map(() => ({ broken: [], users: [], unread: [`everything (${messageOf(error)})`] })),
        ),
  });
}
