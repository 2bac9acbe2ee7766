import { createDiagnoser, type Diagnoser } from './diagnoser.js';
import { tryRemovals } from '../admission/dry-run.js';
import type { Discovery, KubeClient } from '../kube/client.js';
import { messageOf } from '../model/error.js';
import type { RuleSet } from '../model/rules.js';
import { relationsOf } from '../plan/relations.js';
import type { Inventory } from '../cluster/inventory.js';

/** Creates the diagnoser, with the dry runs and the search for references that belong to other stages. */
export function wireDiagnoser(
  client: KubeClient,
  discovery: Discovery,
  rules: RuleSet,
  inventory: Inventory,
): Diagnoser {
  // Each diagnosis gets a new inventory. The run's own may be out of date, and every later scan would repeat the reads
  // that a diagnosis added to it.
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
