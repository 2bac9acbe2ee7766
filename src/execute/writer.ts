import { setTimeout as sleep } from 'node:timers/promises';
import { saveCopy } from '../files/copy.js';
import type { KubeClient, WholeObject } from '../kube/client.js';
import { SafeDeleteError } from '../model/error.js';
import type { RunEvent, Strip } from '../model/event.js';
import {
  HOLD,
  isHeld,
  isKind,
  isMarked,
  listField,
  NAMESPACE,
  objectName,
  OWN_LABELS,
  textField,
  type Json,
  type KubeObject,
} from '../model/object.js';
import type { Kept } from '../model/plan.js';
import type { Inventory } from '../snapshot/inventory.js';

const MOST_CONFLICTS = 30;

/** The conditions in which the namespace controller says that something is left, or may be. */
const NOT_EMPTY = [
  'NamespaceContentRemaining',
  'NamespaceFinalizersRemaining',
  'NamespaceDeletionContentFailure',
];

/**
 * Each kind of write. All are pinned to the object as it was checked. One that resolves to false met a
 * change instead: the object has been read again, and the caller decides afresh.
 */
export class Writer {
  private readonly conflicts = new Map<string, number>();

  constructor(
    private readonly client: KubeClient,
    private readonly inventory: Inventory,
    private readonly emit: (event: RunEvent) => void,
  ) {}

  async prepare(
    object: KubeObject,
    hold: boolean,
    labels: Readonly<Record<string, string>>,
  ): Promise<boolean> {
    const change = {
      ...(hold && { finalizers: [...object.finalizers, HOLD] }),
      ...(Object.keys(labels).length > 0 && { labels }),
    };
    const done = await this.patch(object, change);
    const current = this.inventory.get(object.uid);
    if (hold && current && isHeld(current)) this.emit({ type: 'held', object: current });
    else if (hold && current && done) throw new SafeDeleteError('admission removed the hold from the update');
    return done;
  }

  async mark(object: KubeObject, gracePeriodSeconds: number | undefined): Promise<boolean> {
    return this.absorb(object, await this.client.delete(object, { gracePeriodSeconds }));
  }

  /** Takes the hold off, and with `unlabel` this tool's labels too. */
  async release(object: KubeObject, { unlabel = false } = {}): Promise<boolean> {
    const change = {
      ...(isHeld(object) && { finalizers: object.finalizers.filter((finalizer) => finalizer !== HOLD) }),
      ...(unlabel && { labels: Object.fromEntries(OWN_LABELS.map((label) => [label, null])) }),
    };
    const response = await this.client.patchMetadata(object, change);
    const stillThere = typeof response !== 'string' && this.inventory.get(object.uid);
    if (stillThere && isHeld(object)) this.emit({ type: 'released', object });
    return this.absorb(object, response);
  }

  /** Removes a kept object's references. Says whether it had any: a controller may adopt it again. */
  async detach({ object: kept }: Kept, isSevered: (ownerUid: string) => boolean): Promise<boolean> {
    for (let attempt = 0; attempt < MOST_CONFLICTS; attempt++) {
      const object = await this.inventory.reread(kept, kept.uid);
      const owners = object?.owners.filter(({ uid }) => !isSevered(uid)) ?? [];
      if (!object || owners.length === object.owners.length) return attempt > 0;
      const ownerReferences = owners.length > 0 ? owners.map((owner) => ({ ...owner })) : null;
      if (await this.patch(object, { ownerReferences })) {
        this.emit({ type: 'detached', object });
        return true;
      }
    }
    throw new SafeDeleteError(`${objectName(kept)} changes too often to be detached`);
  }

  /** Saves a copy, then removes one finalizer. Gives nothing where there is no longer anything to strip. */
  async strip(target: KubeObject, finalizer: string): Promise<Strip | undefined> {
    let savedTo: string | undefined;
    for (let attempt = 0; attempt < MOST_CONFLICTS; attempt++) {
      const whole = await this.client.getWhole(target);
      const strip =
        whole?.object.uid === target.uid && isMarked(whole.object) && this.stripper(whole, finalizer);
      // A write whose response was lost looks like a conflict, and then like nothing to do.
      if (!strip) return savedTo ? { object: target, finalizer, savedTo } : undefined;
      savedTo ??= await saveCopy(this.client.cluster, whole.object, whole.body);
      if (await strip()) return { object: whole.object, finalizer, savedTo };
    }
    throw new SafeDeleteError(`${objectName(target)} changes too often for ${finalizer} to be stripped`);
  }

  private stripper(whole: WholeObject, finalizer: string): (() => Promise<boolean>) | undefined {
    const { object, body } = whole;
    if (object.finalizers.includes(finalizer)) {
      return () =>
        this.patch(object, { finalizers: object.finalizers.filter((other) => other !== finalizer) });
    }
    const finalizers = listField(body, 'spec', 'finalizers').filter((other) => typeof other === 'string');
    if (!isKind(object, NAMESPACE) || !finalizers.includes(finalizer)) return undefined;
    // Whatever is left in a Namespace that is forced away stays in etcd, out of sight, and returns with the name.
    const conditions = listField(body, 'status', 'conditions');
    const isFalse = (type: string): boolean =>
      conditions.some(
        (condition) => textField(condition, 'type') === type && textField(condition, 'status') === 'False',
      );
    if (!NOT_EMPTY.every(isFalse)) return undefined;
    const others = finalizers.filter((other) => other !== finalizer);
    return async () => (await this.client.finalizeNamespace(whole, others)) !== 'conflict';
  }

  private async patch(object: KubeObject, metadata: Record<string, Json>): Promise<boolean> {
    return this.absorb(object, await this.client.patchMetadata(object, metadata));
  }

  private async absorb(object: KubeObject, response: KubeObject | 'gone' | 'conflict'): Promise<boolean> {
    if (response === 'gone') this.inventory.remove(object.uid);
    else if (response !== 'conflict') this.inventory.observe(response);
    else {
      const conflicts = this.conflicts.get(object.uid) ?? 0;
      this.conflicts.set(object.uid, conflicts + 1);
      if (conflicts > 1) await sleep(Math.random() * Math.min(5 * conflicts, 500));
      await this.inventory.reread(object, object.uid);
    }
    return response !== 'conflict';
  }
}

export function isLabelled({ labels }: KubeObject): boolean {
  return OWN_LABELS.some((label) => label in labels);
}
