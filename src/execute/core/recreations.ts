import { scopeKey, type KubeObject } from '../../model/object.js';

/**
 * The pause before a delete, by how often the object has been re-created. A controller's cache can be stale for many
 * seconds after an API server restart. If the object outlasts all of these, the run gives up on it.
 */
const PAUSES_MS = [0, 0, 500, 2000, 8000, 20_000];

interface RecreationCount {
  readonly generation: number;
  /** How many of those deletes came after every owner was marked, and so should have been the last. */
  readonly afterOwnersMarked: number;
}

const ORIGINAL: RecreationCount = { generation: 0, afterOwnersMarked: 0 };

/** Tells a replacement for something that this run deleted from any other new object. */
export class RecreationTracker {
  /** By the keys of `replacementKeys`: the count that the next replacement gets. */
  private readonly next = new Map<string, RecreationCount>();
  /** By UID. */
  private readonly inherited = new Map<string, RecreationCount>();

  deleting(object: KubeObject, ownersMarked: boolean): void {
    const { generation, afterOwnersMarked } = this.inherited.get(object.uid) ?? ORIGINAL;
    for (const key of replacementKeys(object)) {
      if ((this.next.get(key) ?? ORIGINAL).generation > generation + 1) continue;
      this.next.set(key, {
        generation: generation + 1,
        afterOwnersMarked: afterOwnersMarked + Number(ownersMarked),
      });
    }
  }

  /**
   * If a new object replaces one that this run deleted: the step that its owner has to reach before it is deleted
   * again. That is `marked` at first, and `gone` if it came back even after the mark.
   *
   * A controller with a stale cache can make one replacement by mistake. So `marked` is tried once more for an object
   * with finalizers, which may need its owner, and for one with a new name, which may be no replacement at all.
   */
  arrived(object: KubeObject): 'marked' | 'gone' | undefined {
    const [byName, byType] = replacementKeys(object).map((key) => this.next.get(key));
    const count = this.inherited.get(object.uid) ?? byName ?? byType;
    if (!count) return undefined;
    this.inherited.set(object.uid, count);
    const tries = Math.min(object.finalizers.length, 1) + Number(!byName);
    return count.afterOwnersMarked > tries ? 'gone' : 'marked';
  }

  pauseMs({ uid }: KubeObject): number {
    return PAUSES_MS[(this.inherited.get(uid) ?? ORIGINAL).generation] ?? 0;
  }

  isEndless({ uid }: KubeObject): boolean {
    return (this.inherited.get(uid) ?? ORIGINAL).generation >= PAUSES_MS.length;
  }
}

/** A replacement has the same type and owners. Most have the same name too, or one generated from the same prefix. */
function replacementKeys(object: KubeObject): string[] {
  const siblings = [scopeKey(object), ...object.owners.map(({ uid }) => uid)].join(' ');
  const named = `${siblings}/${object.generateName ?? object.name}`;
  return object.owners.length > 0 ? [named, siblings] : [named];
}
