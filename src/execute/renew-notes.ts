// A run renews the time in its holds' notes. That is the only way for others to tell it from a run that has stopped.
import type { KubeClient } from '../kube/client.js';
import { HOLD, isHeld, type KubeObject } from '../model/object.js';
import { RENEW_NOTE_AFTER_MS } from '../model/overview.js';
import type { Inventory } from '../cluster/inventory.js';
import type { Clock } from '../model/clock.js';
import { readHold } from './hold-note.js';
import { notePatch, sendPatch } from './patches.js';

const CHECK_EVERY_MS = 60_000;

interface RenewalSetup {
  readonly client: KubeClient;
  readonly inventory: Pick<Inventory, 'get' | 'observe'>;
  readonly clock: Clock;
  /** The UIDs of the members. */
  readonly members: () => readonly string[];
  readonly noteFor: (object: KubeObject) => Promise<string>;
}

/** Keeps the notes on the members' holds recent, an earlier run's included. Gives a function that ends this. */
export function renewNotes({ client, inventory, clock, members, noteFor }: RenewalSetup): () => void {
  let stopped = false;

  async function renew(object: KubeObject): Promise<void> {
    const note = await noteFor(object);
    if (stopped) return;
    // A hold that has come off meanwhile must not get its note back.
    const path = `/metadata/finalizers/${object.finalizers.indexOf(HOLD)}`;
    const patch = [{ op: 'test' as const, path, value: HOLD }, ...notePatch(object, note)];
    const response = await sendPatch(client, object, patch);
    if (typeof response === 'object') inventory.observe(response);
  }

  function check(): void {
    const due = members()
      .flatMap((uid) => inventory.get(uid) ?? [])
      .filter((one) => isHeld(one) && client.now() - (readHold(one).notedAt ?? 0) >= RENEW_NOTE_AFTER_MS);
    // A failure does the teardown no harm, and the next check tries again.
    void Promise.allSettled(due.map(renew)).then(() => {
      if (!stopped) cancel = clock.at(clock.now() + CHECK_EVERY_MS, check);
    });
  }

  let cancel = clock.at(clock.now(), check);
  return () => {
    stopped = true;
    cancel();
  };
}
