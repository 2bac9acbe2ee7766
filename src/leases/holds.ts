// Whether a run is behind a hold.
import type { Cluster } from '../cluster/cluster.js';
import { HOLD, KEPT_LABEL, typeName, type KubeObject } from '../model/object.js';
import type { Hold } from '../model/overview.js';
import { TEARDOWN_ID } from '../model/run.js';
import type { Lease } from './lease.js';
import type { LeaseReader } from './reader.js';
import { noteOn, objectsByTeardown, signReader } from './signs.js';

export async function readHolds(
  { inventory, discovery }: Cluster,
  reader: LeaseReader,
  held: readonly KubeObject[],
): Promise<Hold[]> {
  if (held.length === 0) return [];
  const read = await reader.read(held.flatMap(({ namespace }) => namespace ?? []));
  // A type that is not served would make a command fail.
  const served = new Set(discovery.types.map(typeName));
  const leases = read
    .map((lease) => ({
      ...lease,
      keeps: lease.keeps.filter((pattern) => served.has(pattern.split('/')[0]!)),
    }))
    .sort((a, b) => Number(b.isAlive) - Number(a.isAlive) || b.number - a.number);
  const within = await inventory.answer((snapshot) => objectsByTeardown(snapshot, held, signReader(leases)));
  const keeping = new Set(inventory.all().map(({ labels }) => labels[KEPT_LABEL]));
  return held.map((object) => {
    const hold = describeHold(
      object,
      leases.find(({ id }) => within.get(id)?.has(object.uid)),
    );
    return hold.teardown !== undefined && keeping.has(hold.teardown) ? { ...hold, keepsAny: true } : hold;
  });
}

export function describeHold(object: KubeObject, lease: Lease | undefined): Hold {
  const note = noteOn(object);
  const patch = object.ownFields?.find(({ key, by }) => key === HOLD && TEARDOWN_ID.test(by));
  const keeps = [...new Set([...(lease?.keeps ?? []), ...note.keeps])];
  return {
    object,
    teardown: lease?.id ?? patch?.by,
    run: !lease ? 'unknown' : lease.isAlive ? 'alive' : 'stopped',
    user: lease?.user ?? note.user,
    command: lease?.command,
    since: lease?.since ?? note.at ?? (Date.parse(patch?.at ?? '') || undefined),
    keeps: keeps.map((pattern) => `--keep=${pattern}`),
    keepsAny: keeps.length > 0 || patch?.keeps !== undefined,
  };
}
