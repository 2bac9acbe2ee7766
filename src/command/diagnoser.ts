import { createDiagnoser, type Diagnoser } from '../diagnose/diagnoser.js';
import { tryRemovals } from '../execute/preflight/removal.js';
import type { Discovery, KubeClient } from '../kube/client.js';
import type { RuleSet } from '../model/rules.js';
import { Inventory } from '../snapshot/inventory.js';

/** Lends the diagnoser what other stages know how to find out. */
export function wireDiagnoser(client: KubeClient, discovery: Discovery, rules: RuleSet): Diagnoser {
  // The run's own inventory would read again, at every scan, all that a diagnosis had once asked for.
  const fresh = (): Inventory => new Inventory(client, discovery, rules);
  return createDiagnoser(client, discovery, rules, {
    tryRemovals: (removals) => tryRemovals(client, fresh(), removals),
  });
}
