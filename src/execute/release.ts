import { setTimeout as sleep } from 'node:timers/promises';
import { append, reachable } from '../model/collections.js';
import { hasStatus } from '../kube/api-error.js';
import { messageOf, SafeDeleteError } from '../model/error.js';
import { isHeld, isMarked, objectName, type KubeObject } from '../model/object.js';
import type { Kept, Plan } from '../model/plan.js';
import type { Inventory } from '../snapshot/inventory.js';
import type { Ledger } from './ledger.js';
import type { Schedule } from './schedule.js';
import { isLabelled, type Writer } from './writer.js';

const MOST_ROUNDS = 10;
const MOST_ADOPTIONS = 5;
/** How long the controller of an owner that is not marked is given to adopt a detached object again. */
const ADOPTION_MS = 1000;

/** Everything in a plan that bears a hold or a label of this tool's. */
export function traces(plan: Plan, inventory: Inventory): KubeObject[] {
  return [...plan.members, ...plan.kept]
    .flatMap(({ object }) => inventory.get(object.uid) ?? [])
    .filter((object) => isHeld(object) || isLabelled(object));
}

/** `--release`. The collector takes over from here, so kept objects are first detached from all that it will take. */
export async function releaseAll(
  plan: Plan,
  inventory: Inventory,
  writer: Writer,
): Promise<Map<string, string>> {
  const keptUnder = new Map<string, Kept[]>();
  for (const kept of plan.kept) for (const uid of kept.detachFrom) append(keptUnder, uid, kept);
  const below = new Map<string, string[]>();
  for (const { object, goesWith } of plan.members) for (const uid of goesWith) append(below, uid, object.uid);
  const doomed = reachable(
    [...below.keys(), ...keptUnder.keys()].filter((uid) => hasBegun(inventory.get(uid))),
    (uid) => below.get(uid) ?? [],
  );
  return untilDone(
    () => traces(plan, inventory),
    async (object) => {
      const kept = doomed.has(object.uid) ? (keptUnder.get(object.uid) ?? []) : [];
      await detachAll(object.uid, kept, inventory, writer, { pauseMs: isMarked(object) ? 0 : ADOPTION_MS });
      return writer.release(object, { unlabel: true });
    },
  );
}

function hasBegun(object: KubeObject | undefined): boolean {
  return !object || isMarked(object);
}

/**
 * Detaches kept objects from an owner, and from those that have gone, which would have them collected just the
 * same. Unless told not to `persist`, it goes on until a fresh read, `pauseMs` later, shows no reference.
 */
export async function detachAll(
  ownerUid: string | undefined,
  objects: readonly Kept[],
  inventory: Inventory,
  writer: Writer,
  { persist = true, pauseMs = 0 } = {},
): Promise<void> {
  const detach = async (kept: Kept): Promise<void> => {
    const isSevered = (uid: string): boolean =>
      uid === ownerUid || (kept.detachFrom.includes(uid) && !inventory.get(uid));
    for (let adoptions = 0; (await writer.detach(kept, isSevered)) && persist; adoptions++) {
      if (adoptions === MOST_ADOPTIONS)
        throw new SafeDeleteError(
          `${objectName(kept.object)} is kept, but is adopted again each time that it is detached`,
        );
      await sleep(pauseMs + adoptions * 50);
    }
  };
  await Promise.all(objects.map(detach));
}

/**
 * After a stop. Holds stay on and below every marked owner that still has dependents: lifting one cannot be
 * undone, and would let a controller or the collector strand the rest. The others come off.
 */
export async function releaseUnneeded(
  ledger: Ledger,
  schedule: Schedule,
  inventory: Inventory,
  writer: Writer,
  racing: readonly KubeObject[],
): Promise<Map<string, string>> {
  let unlabel = false;
  const unneeded = (): KubeObject[] => {
    const uids = [...ledger.planned.keys()];
    const owners = new Set([...uids, ...uids.flatMap((uid) => ledger.parentsOf(uid))]);
    const begun = [...owners].filter((uid) => hasBegun(inventory.get(uid)) || schedule.wasDeleted(uid));
    const needed = reachable(
      begun.filter((uid) => !inventory.get(uid) || schedule.isHoldNeeded(uid)),
      (uid) => ledger.dependentsOf(uid),
    );
    // The labels are how the same command carries on, once there is something to carry on from.
    unlabel = begun.length === 0 && racing.length === 0;
    return [...uids, ...schedule.restores]
      .flatMap((uid) => (needed.has(uid) ? [] : (inventory.get(uid) ?? [])))
      .filter((object) => isHeld(object) || (unlabel && isLabelled(object)));
  };
  const release = (object: KubeObject): Promise<boolean> => writer.release(object, { unlabel });

  // A delete that was cut off may still arrive. Both writes are pinned to one version, so only one is made.
  const first = new Set(racing.map(({ uid }) => uid));
  const raced = await untilDone(() => unneeded().filter(({ uid }) => first.has(uid)), release);
  const rest = await untilDone(() => unneeded().filter(({ uid }) => !raced.has(uid)), release);
  return new Map([...raced, ...rest]);
}

/** Writes to each object that is due, and decides again after a conflict. Gives the failures, by UID. */
async function untilDone(
  due: () => readonly KubeObject[],
  write: (object: KubeObject) => Promise<boolean>,
): Promise<Map<string, string>> {
  const failures = new Map<string, string>();
  const settled = new Set<string>();
  let unreachable = false;
  for (let round = 0; round < MOST_ROUNDS && !unreachable; round++) {
    const objects = due().filter(({ uid }) => !settled.has(uid));
    if (objects.length === 0) break;
    await Promise.all(
      objects.map(async (object) => {
        try {
          if (await write(object)) settled.add(object.uid);
        } catch (error) {
          settled.add(object.uid);
          failures.set(object.uid, messageOf(error));
          unreachable ||= hasStatus(error, 0);
        }
      }),
    );
  }
  for (const { uid } of due())
    if (!settled.has(uid)) failures.set(uid, 'it changes too often to be written to');
  return failures;
}
