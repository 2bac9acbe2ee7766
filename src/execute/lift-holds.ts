// Takes holds off outside a run, and leaves the rest to the cluster.
import type { KubeClient } from '../kube/client.js';
import { append, reachable } from '../model/collections.js';
import { isHeld, isMarked, type KubeObject } from '../model/object.js';
import type { Kept, Plan } from '../model/plan.js';
import type { Inventory } from '../cluster/inventory.js';
import { pause, type Clock } from '../model/clock.js';
import { adoptedAgainText, keptByOwner } from './kept.js';
import { hasHoldOrNote, isLabelled, liftingPatch } from './patches.js';
import type { Writer } from './writer.js';

const MOST_TRIES = 6;
const STOPPED = 'the command was stopped';
/** How long the controller of an owner that is not marked is given to adopt a detached object again. */
const ADOPTION_MS = 1000;

interface LiftingSetup {
  readonly client: KubeClient;
  readonly inventory: Inventory;
  readonly writer: Writer;
  readonly clock: Clock;
  readonly stop: AbortSignal;
}

/** Everything in a plan that bears a hold, a note or a label of this tool's. */
export function heldOrLabelled(plan: Plan, inventory: Inventory): KubeObject[] {
  return [...plan.members, ...plan.kept]
    .flatMap(({ object }) => inventory.get(object.uid) ?? [])
    .filter((object) => hasHoldOrNote(object) || isLabelled(object));
}

/** Gives the failures, by UID. */
export async function liftAll(plan: Plan, setup: LiftingSetup): Promise<Map<string, string>> {
  const { inventory } = setup;
  const failures = await lift(plan, heldOrLabelled(plan, inventory), setup, true);
  // A controller may have copied a note to a dependent meanwhile.
  const copies = heldOrLabelled(plan, inventory).filter(
    (object) => !isHeld(object) && !failures.has(object.uid),
  );
  await Promise.all(copies.map(({ uid }) => liftOne(uid, setup, true)));
  return failures;
}

/** Lifts these holds of a teardown that goes on. The labels stay, and so does the hold of what is deleted meanwhile. */
export function liftUnmarked(
  plan: Plan,
  objects: readonly KubeObject[],
  setup: LiftingSetup,
): Promise<Map<string, string>> {
  return lift(plan, objects, setup, false);
}

async function lift(
  plan: Plan,
  touched: readonly KubeObject[],
  setup: LiftingSetup,
  isRelease: boolean,
): Promise<Map<string, string>> {
  const { inventory } = setup;
  await announceLifting(touched.filter(isHeld), setup);

  const keptUnder = keptByOwner(plan);
  const collected = collectable(plan, inventory, keptUnder);
  const failures = new Map<string, string>();
  await Promise.all(
    touched.map(async (object) => {
      const kept = collected.has(object.uid) ? (keptUnder.get(object.uid) ?? []) : [];
      const failure = (await detach(object, kept, setup)) ?? (await liftOne(object.uid, setup, isRelease));
      if (failure !== undefined) failures.set(object.uid, failure);
    }),
  );

  // Read again: no watch is open, and a patch's response does not show that the object went with its last finalizer.
  await Promise.allSettled(touched.map((object) => inventory.reread(object, object.uid)));
  return failures;
}

/** A running teardown may have no Lease, or one that this user may not write. Nor does it read its Lease in time. */
async function announceLifting(held: readonly KubeObject[], { client, writer }: LiftingSetup): Promise<void> {
  const time = client.now();
  await Promise.allSettled(held.map((object) => writer.patch(object, liftingPatch(object, time))));
}

/** The UIDs of all that the collector will take: whatever is at or below an owner that is marked or gone. */
function collectable(plan: Plan, inventory: Inventory, keptUnder: ReadonlyMap<string, unknown>): Set<string> {
  const below = new Map<string, string[]>();
  for (const { object, goesWith } of plan.members) for (const uid of goesWith) append(below, uid, object.uid);
  const hasBegun = (uid: string): boolean => {
    const object = inventory.get(uid);
    return !object || isMarked(object);
  };
  return reachable([...below.keys(), ...keptUnder.keys()].filter(hasBegun), (uid) => below.get(uid) ?? []);
}

/**
 * Detaches until a read shows no reference to this owner, or to one that has gone. Returns the message of a failure.
 */
async function detach(
  owner: KubeObject,
  objects: readonly Kept[],
  setup: LiftingSetup,
): Promise<string | undefined> {
  const { inventory, writer, clock, stop } = setup;
  for (let tries = 0; tries < MOST_TRIES && !stop.aborted; tries++) {
    const kept = objects.map(({ object, detachFrom }) => ({
      object,
      owners: detachFrom.filter((uid) => uid === owner.uid || !inventory.get(uid)),
    }));
    const result = await writer.perform({ type: 'detach', object: owner, kept });
    if (result.outcome === 'unneeded') return undefined;
    if (result.outcome === 'failed') return result.message;
    const pauseMs = (isMarked(owner) ? 0 : ADOPTION_MS) + tries * 50;
    await pause(clock, pauseMs, stop);
  }
  return stop.aborted ? STOPPED : adoptedAgainText(objects);
}

async function liftOne(
  uid: string,
  { inventory, writer, stop }: LiftingSetup,
  isRelease: boolean,
): Promise<string | undefined> {
  for (let tries = 0; tries < MOST_TRIES && !stop.aborted; tries++) {
    const object = inventory.get(uid);
    if (!isRelease && object && isMarked(object)) return 'it was deleted meanwhile';
    const result = object && (await writer.perform({ type: 'release', object, unlabel: isRelease }));
    if (result?.outcome !== 'conflict') return result?.outcome === 'failed' ? result.message : undefined;
  }
  return stop.aborted ? STOPPED : 'its finalizers change too often for the hold to be lifted';
}
