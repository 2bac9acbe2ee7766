// Makes protections whole again: after a run that lifted them and then stopped, and after a restore, whose objects have
// new UIDs.
import type { Cluster } from '../cluster/cluster.js';
import { groupBy } from '../model/collections.js';
import { messageOf } from '../model/error.js';
import { isLifted, isMarked, isProtected, typeName, type KubeObject } from '../model/object.js';
import type { RuleSet } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import { planProtecting, type ProtectionWrite } from './changes.js';
import type { SavedProtection } from './model.js';
import { commandFor } from './planned.js';
import { placeOf, recordsIn } from './record.js';
import { sendWrite } from './write.js';

/** The writes that each needs now. It gets a record only where it had one, and none if it has been lifted on purpose since. */
export function planPuttingBack(
  snapshot: Snapshot,
  rules: RuleSet,
  protections: readonly SavedProtection[],
): ProtectionWrite[][] {
  const objects = protections.map((saved) => stillProtected(snapshot, saved));
  const recorded = protections.flatMap(({ places, reason }, index) => {
    const object = objects[index];
    // An annotated object has its own reason.
    return object && places.length > 0 ? { object, reason: isProtected(object) ? undefined : reason } : [];
  });
  const planned = [...groupBy(recorded, ({ reason }) => reason)].flatMap(([reason, alike]) =>
    planProtecting(
      snapshot,
      rules,
      alike.map(({ object }) => object),
      reason,
    ),
  );
  const writesOf = new Map(planned.map(({ object, writes }) => [object.uid, writes]));
  return protections.map(({ places, reason }, index): ProtectionWrite[] => {
    const object = objects[index];
    if (!object) return [];
    if (places.length === 0) return isLifted(object) ? [{ kind: 'annotate', object, reason }] : [];
    return writesOf
      .get(object.uid)!
      .filter(
        (write) =>
          write.kind === 'annotate' || (write.kind === 'record' && places.includes(write.object.namespace!)),
      );
  });
}

function stillProtected(snapshot: Snapshot, saved: SavedProtection): KubeObject | undefined {
  const type = snapshot.types.find((one) => typeName(one) === saved.type);
  const object = type && snapshot.get({ type, namespace: saved.namespace, name: saved.name });
  if (!object || isMarked(object)) return undefined;
  const isRecorded = recordsIn(snapshot, placeOf(object)).some(({ protects }) => protects.uid === object.uid);
  return object.uid !== saved.uid || isProtected(object) || isRecorded ? object : undefined;
}

/** Gives a warning for each that it could not put back. With `isStale`, it reads the cluster again first. */
export async function putBack(
  cluster: Cluster,
  protections: readonly SavedProtection[],
  { isStale = false } = {},
): Promise<string[]> {
  if (protections.length === 0) return [];
  const { client, inventory, rules } = cluster;
  const planning = Promise.resolve(isStale ? inventory.refresh() : undefined).then(() =>
    inventory.answer((snapshot) => planPuttingBack(snapshot, rules, protections)),
  );
  const warnings = protections.map(async (saved, index) => {
    try {
      for (const write of (await planning)[index]!) await sendWrite(cluster, write);
      return [];
    } catch (error) {
      const command = commandFor(client.cluster, '--protect', saved);
      return `The protection of ${saved.object} could not be put back: ${messageOf(error)}. To do that: ${command}`;
    }
  });
  return (await Promise.all(warnings)).flat();
}
