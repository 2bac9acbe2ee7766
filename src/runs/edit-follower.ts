// Keeps a backup up to date while the teardown runs, since an operator or the collector may delete a member at any time.
import type { InventoryListener } from '../cluster/inventory.js';
import type { Clock } from '../model/clock.js';
import type { KubeObject } from '../model/object.js';
import { isEdit, isGoing, isOwnPatch, isWorthSaving } from './edits.js';
import type { SavedObjects } from './saved-objects.js';

/** Three edits within this time are a heartbeat. No copy of such an object is ever its last. */
const HEARTBEAT_MS = 10_000;
/** A heartbeat or a busy status would fill the disk, so each save of one waits twice as long as the last. */
const FIRST_PAUSE_MS = 125;
const LONGEST_PAUSE_MS = 60_000;

export class EditFollower implements InventoryListener {
  /** By UID: the version that an object's latest edit gave it. */
  private readonly edits = new Map<string, KubeObject>();
  /** The times of the last two edits of one sort to an object. */
  private readonly editedAt = new Map<string, readonly number[]>();
  private readonly going = new Set<string>();
  private readonly saves = new Map<string, { pauses: number; cancel?: () => void }>();

  constructor(
    private readonly clock: Clock,
    private readonly saved: SavedObjects,
    private readonly saveAgain: (uid: string) => Promise<void>,
    private readonly onUnsavedGone: (object: KubeObject) => void,
  ) {}

  changed(object: KubeObject, before: KubeObject | undefined): void {
    const { uid } = object;
    if (isGoing(object)) return this.noteGoing(uid);
    if (!before || isOwnPatch(before, object) || this.saved.has(object)) return;
    const isUrgent = isEdit(before, object) && isWorthSaving(object) && !this.isHeartbeat(before, object);
    if (isUrgent) this.edits.set(uid, object);
    if (this.saved.outline(uid)) this.schedule(uid, isUrgent);
  }

  removed(object: KubeObject): void {
    if (!this.saved.outline(object.uid)) this.onUnsavedGone(object);
    else this.noteGoing(object.uid);
  }

  /** The saved objects that were edited, and then deleted before they could be read again. */
  outdated(): KubeObject[] {
    return [...this.going].map((uid) => this.edits.get(uid)!).filter((object) => this.isSavedOlder(object));
  }

  stop(): void {
    for (const { cancel } of this.saves.values()) cancel?.();
  }

  private isSavedOlder(object: KubeObject): boolean {
    return this.saved.outline(object.uid) !== undefined && !this.saved.has(object);
  }

  /** The backup is told at once if it lacks an edit, or a kill would leave it looking whole. */
  private noteGoing(uid: string): void {
    const edited = this.edits.get(uid);
    if (!edited || this.going.has(uid)) return;
    this.going.add(uid);
    if (this.isSavedOlder(edited)) this.schedule(uid, true);
  }

  /** A heartbeat in an annotation must not hide an edit of the spec, so the two are counted apart. */
  private isHeartbeat(before: KubeObject, after: KubeObject): boolean {
    const key = `${after.uid} ${before.generation === after.generation}`;
    const now = this.clock.now();
    const [last = -Infinity, beforeLast = -Infinity] = this.editedAt.get(key) ?? [];
    this.editedAt.set(key, [now, last]);
    return now - beforeLast < HEARTBEAT_MS;
  }

  private schedule(uid: string, isUrgent: boolean): void {
    const saves = this.saves.get(uid) ?? { pauses: 0 };
    this.saves.set(uid, saves);
    if (saves.cancel && !isUrgent) return;
    saves.cancel?.();
    const pauseMs = isUrgent ? 0 : Math.min(FIRST_PAUSE_MS * 2 ** saves.pauses++, LONGEST_PAUSE_MS);
    saves.cancel = this.clock.at(this.clock.now() + pauseMs, () => {
      saves.cancel = undefined;
      // This tool's own delete tries again, and waits for it. After any other, the object counts as outdated.
      this.saveAgain(uid).catch(() => {});
    });
  }
}
