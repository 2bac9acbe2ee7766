import { ApiError, hasStatus } from '../kube/api-error.js';
import type { KubeClient, PatchOperation, PatchOptions, WholeObject, WriteOptions } from '../kube/client.js';
import { allOnceSettled } from '../model/collections.js';
import { messageOf, SafeDeleteError } from '../model/error.js';
import type { RunEvent } from '../model/event.js';
import {
  HOLD_NOTE,
  isHeld,
  isKind,
  isMarked,
  listField,
  NAMESPACE,
  textField,
  type JsonObject,
  type KubeObject,
} from '../model/object.js';
import type { Refusal } from '../model/plan.js';
import type { Inventory } from '../cluster/inventory.js';
import { isProtectionDenial } from '../protection/denial.js';
import type { StripCopy, Detachment, FailureKind, Write, WriteResult } from './core/messages.js';
import { detachPatch, finalizerPatch, holdPatch, labelPatch, releasePatch, sendPatch } from './patches.js';

/** The conditions in which the namespace controller says that something is left, or may be. */
const NOT_EMPTY = [
  'NamespaceContentRemaining',
  'NamespaceFinalizersRemaining',
  'NamespaceDeletionContentFailure',
];

const DESTRUCTIVE = new Set<Write['type']>(['mark', 'detach', 'release', 'strip']);

const DONE = { outcome: 'done' } as const;
const UNNEEDED = { outcome: 'unneeded' } as const;

/**
 * Cancels the client's retry of a delete that is pinned to no version. Such a delete is safe only straight after a
 * read.
 */
class NeedsNewRead extends Error {}

/** The read after a conflict failed. That says nothing about whether the write would be admitted. */
class NotReadAgain extends Error {
  constructor(override readonly cause: unknown) {
    super(messageOf(cause));
  }
}

/** Cancels the client's retry of a write that the core has to judge again. */
class CutShort extends Error {}

export interface WriterSetup {
  readonly client: KubeClient;
  readonly inventory: Inventory;
  readonly saveCopy: (object: KubeObject, body: JsonObject) => Promise<string>;
  readonly explainRejection: (error: unknown, object: KubeObject) => Promise<Refusal>;
  readonly emit?: (event: RunEvent) => void;
  readonly retrying?: (object: KubeObject, cause: string) => void;
  /** A write that has been delayed is given up if this says no. The core then decides again. */
  readonly isStillSafe?: (write: Write) => boolean;
  /** Returns a promise while a backup or the retention of a volume is unfinished. Destructive writes wait for it. */
  readonly safeguard?: () => Promise<unknown> | undefined;
  /** Gives a promise until no protection stands in the way of the object's delete. */
  readonly liftProtection?: (object: KubeObject) => Promise<unknown> | undefined;
  /** Present where the objects are saved as they are when they are deleted. */
  readonly saving?: {
    /** These three give a promise if there is anything to wait for. */
    saveLatest(object: KubeObject): Promise<void> | undefined;
    noteUnpinned(object: KubeObject): Promise<void> | undefined;
    noteAhead(step: 'deleting' | 'lifting', object: KubeObject): Promise<void> | undefined;
    afterPatch(object: KubeObject): PatchOptions['whole'];
  };
}

/** Makes each kind of write once, tells the inventory what the server answered, and says how it went. */
export class Writer {
  /** By the server's message. Thousands of objects can be rejected alike, and an explanation costs reads. */
  private readonly explanations = new Map<string, Promise<Refusal>>();
  private aborts = 0;

  constructor(private readonly setup: WriterSetup) {}

  /** Cuts off the requests that are under way, and the writes that have yet to send theirs. */
  abort(): void {
    this.aborts++;
    this.setup.client.abortPending();
  }

  async perform(write: Write): Promise<WriteResult> {
    const saved: { copy?: StripCopy } = {};
    try {
      return { ...(await this.attempt(write, saved)), ...saved };
    } catch (error) {
      if (error instanceof CutShort) {
        const message = await this.explain(error.cause, write.object);
        return { outcome: 'failed', failureKind: failureKindOf(error.cause), message, isCutShort: true };
      }
      const isRead = error instanceof NotReadAgain;
      const message = await this.explain(isRead ? error.cause : error, write.object);
      return {
        outcome: 'failed',
        failureKind: isRead ? 'transient' : failureKindOf(error),
        message,
        ...saved,
      };
    }
  }

  private async explain(error: unknown, object: KubeObject): Promise<string> {
    const key = messageOf(error);
    if (!this.explanations.has(key)) this.explanations.set(key, this.setup.explainRejection(error, object));
    const { message, fix } = await this.explanations.get(key)!;
    return fix ? `${message}. ${fix}` : message;
  }

  private async attempt(write: Write, saved: { copy?: StripCopy }): Promise<WriteResult> {
    const { object } = write;
    const safeguarding = DESTRUCTIVE.has(write.type) ? this.setup.safeguard?.() : undefined;
    if (safeguarding) {
      const { aborts } = this;
      await safeguarding;
      if (aborts !== this.aborts) throw new ApiError('The write was cancelled', 0);
      // These two writes are safe only straight after a read. The wait has outdated that, so report a conflict to get a
      // new one.
      const needsRead = write.type === 'release' || (write.type === 'mark' && write.version === undefined);
      if (needsRead || this.setup.isStillSafe?.(write) === false)
        return this.takeResponse(object, 'conflict');
    }
    switch (write.type) {
      case 'prepare': {
        const hold = write.hold ? holdPatch(object) : [];
        const patch = [...hold, ...labelPatch(object, write.labels)];
        return this.patch(object, patch, { held: write.hold || undefined });
      }
      case 'probe':
        return this.lift(object, false, { dryRun: true });
      case 'mark':
        return this.mark(write);
      case 'detach': {
        const results = await allOnceSettled(write.kept.map((kept) => this.detach(kept)));
        const first = (outcome: string): WriteResult | undefined =>
          results.find((one) => one.outcome === outcome);
        return first('conflict') ?? first('done') ?? UNNEEDED;
      }
      case 'release': {
        const { aborts } = this;
        const noting = isHeld(object) ? this.setup.saving?.noteAhead('lifting', object) : undefined;
        if (noting) await noting;
        if (aborts !== this.aborts) throw new ApiError('The write was cancelled', 0);
        return this.lift(object, write.unlabel, { write });
      }
      case 'strip':
        return this.strip(write, saved);
    }
  }

  /** Admission may let no annotation be removed. An earlier version's note then stays, so that the hold does not. */
  private async lift(
    object: KubeObject,
    unlabel: boolean,
    options: { dryRun?: boolean; write?: Write },
  ): Promise<WriteResult> {
    const patch = releasePatch(object, { unlabel });
    if (patch.every(({ op }) => op === 'test')) return UNNEEDED;
    try {
      return await this.patch(object, patch, { ...options, held: false });
    } catch (error) {
      if (!isHeld(object) || !(HOLD_NOTE in object.annotations) || !hasStatus(error, 400, 403, 422))
        throw error;
      return this.lift({ ...object, annotations: {} }, unlabel, options);
    }
  }

  private beforeRetry(object: KubeObject, cause: Error, write?: Write): void {
    this.setup.retrying?.(object, cause.message);
    if (write && this.setup.isStillSafe?.(write) === false) throw new CutShort(cause.message, { cause });
  }

  private async mark(write: Write & { type: 'mark' }): Promise<WriteResult> {
    const { object, version, orphan, gracePeriodSeconds } = write;
    const { client } = this.setup;
    const anyVersion = version === undefined;
    const { aborts } = this;
    const lifting = this.setup.liftProtection?.(object);
    // That takes time, and may change the object.
    if (lifting) return lifting.then(() => this.afterConflict(write));
    // An unpinned delete has to follow its read at once, so the object was saved before that read.
    const saving = anyVersion
      ? this.setup.saving?.noteUnpinned(object)
      : this.setup.saving?.saveLatest(object);
    if (saving) await saving;
    const noting = this.setup.saving?.noteAhead('deleting', object);
    if (noting) await noting;
    if (aborts !== this.aborts) throw new ApiError('The write was cancelled', 0);
    if (saving && (anyVersion || this.setup.isStillSafe?.(write) === false)) return this.afterConflict(write);
    const beforeRetry = (cause: Error): void => {
      this.beforeRetry(object, cause, anyVersion ? undefined : write);
      if (anyVersion) throw new NeedsNewRead();
    };
    const response = await client
      .delete(
        { ...object, resourceVersion: version ?? object.resourceVersion },
        { gracePeriodSeconds, anyVersion, orphan, beforeRetry },
      )
      .catch((error: unknown) => {
        if (error instanceof NeedsNewRead) return 'conflict' as const;
        throw error;
      });
    return response === 'conflict' ? this.afterConflict(write) : this.takeResponse(object, response);
  }

  /** Reads the object again for the next try. */
  private async afterConflict({ object, whole }: Write & { type: 'mark' }): Promise<WriteResult> {
    const { inventory, saving } = this.setup;
    const read = async (): Promise<WriteResult> => {
      if (!whole) return this.takeResponse(object, 'conflict');
      const { bodies, failure } = await inventory.rereadBodies([object]);
      if (failure) throw failure.error;
      return { outcome: 'conflict', body: bodies[0] };
    };
    const result = await read();
    const latest = inventory.get(object.uid);
    return (latest && saving?.saveLatest(latest)?.then(read)) ?? result;
  }

  private async detach({ object: kept, owners }: Detachment): Promise<WriteResult> {
    const object = await this.setup.inventory.reread(kept, kept.uid);
    if (!object?.owners.some(({ uid }) => owners.includes(uid))) return UNNEEDED;
    const result = await this.patch(object, detachPatch(object, owners));
    if (result.outcome === 'done') this.setup.emit?.({ type: 'detached', object });
    return result;
  }

  /** Saves a copy, then removes one finalizer. */
  private async strip(write: Write & { type: 'strip' }, saved: { copy?: StripCopy }): Promise<WriteResult> {
    const { aborts } = this;
    const whole = await this.setup.client.getWhole(write.object, { exact: true });
    if (whole?.object.uid !== write.object.uid || !isMarked(whole.object)) return UNNEEDED;
    for (const finalizer of write.finalizers) {
      const strip = this.stripRequest(whole, finalizer);
      if (!strip) continue;
      const savedTo = write.copy?.savedTo ?? (await this.setup.saveCopy(whole.object, whole.body));
      if (aborts !== this.aborts) throw new ApiError('The strip was cancelled', 0);
      saved.copy = { finalizer, savedTo, inSpec: !whole.object.finalizers.includes(finalizer) };
      return strip();
    }
    return UNNEEDED;
  }

  private stripRequest(whole: WholeObject, finalizer: string): (() => Promise<WriteResult>) | undefined {
    const { object, body } = whole;
    if (object.finalizers.includes(finalizer))
      return () => this.patch(object, finalizerPatch(object, finalizer));
    const finalizers = listField(body, 'spec', 'finalizers').filter((other) => typeof other === 'string');
    if (!isKind(object, NAMESPACE) || !finalizers.includes(finalizer)) return undefined;
    // Strip only an empty Namespace. Objects left in it would stay in etcd unseen, and reappear if the name were used
    // again.
    const conditions = listField(body, 'status', 'conditions');
    const isFalse = (type: string): boolean =>
      conditions.some((one) => textField(one, 'type') === type && textField(one, 'status') === 'False');
    if (!NOT_EMPTY.every(isFalse)) return undefined;
    const others = finalizers.filter((other) => other !== finalizer);
    return async () =>
      (await this.setup.client.finalizeNamespace(whole, others)) === 'conflict'
        ? { outcome: 'conflict' }
        : DONE;
  }

  /** `held` is what the answer has to show: a mutating webhook can undo a change and still admit it. */
  async patch(
    object: KubeObject,
    operations: readonly PatchOperation[],
    { held, dryRun, write }: WriteOptions & { held?: boolean; write?: Write } = {},
  ): Promise<WriteResult> {
    const beforeRetry = (cause: Error): void => this.beforeRetry(object, cause, write);
    const whole = dryRun ? undefined : this.setup.saving?.afterPatch(object);
    const response = await sendPatch(this.setup.client, object, operations, { dryRun, beforeRetry, whole });
    const result = dryRun && typeof response !== 'string' ? DONE : await this.takeResponse(object, response);
    if (held !== undefined && typeof response !== 'string' && isHeld(response) !== held)
      throw new SafeDeleteError(
        `admission ${held ? 'removed the hold from' : 'put the hold back in'} the update`,
      );
    return result;
  }

  private async takeResponse(
    object: KubeObject,
    response: KubeObject | 'gone' | 'conflict',
  ): Promise<WriteResult> {
    const { inventory } = this.setup;
    if (response === 'gone') inventory.remove(object.uid);
    else if (response !== 'conflict') inventory.observe(response);
    else
      await inventory
        .reread(object, object.uid)
        .catch((cause: unknown) => Promise.reject(new NotReadAgain(cause)));
    return response === 'conflict' ? { outcome: 'conflict' } : DONE;
  }
}

function failureKindOf(error: unknown): FailureKind {
  // The server hears a moment late that a record has changed.
  if (isProtectionDenial(error)) return 'transient';
  if (hasStatus(error, 0, 401, 408, 429, 502, 503, 504)) return 'transient';
  return hasStatus(error, 500) ? 'serverError' : 'refused';
}
