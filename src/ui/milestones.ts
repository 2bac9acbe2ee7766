// What a log says of a run: a line for each root, and for whatever takes long. -o wide has every step.
import { groupBy } from '../model/collections.js';
import type { RunEvent } from '../model/event.js';
import { typeName, type KubeObject } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import { number } from '../model/words.js';
import { DEPENDENTS, type Tally } from './tally.js';
import { LIST_LIMIT, type Namer } from './words.js';

const LONG_MS = 5000;

/** The objects that share a line, which comes when the last of them has gone. */
interface Group {
  readonly open: Set<string>;
  readonly gone: KubeObject[];
}

export class Milestones {
  /** By UID. */
  private readonly groups = new Map<string, Group>();
  private readonly toldWaits = new Set<string>();

  constructor(
    { members }: Plan,
    private readonly namer: Namer,
  ) {
    const roots = members.filter(({ root }) => root).map(({ object }) => object);
    const byKind = roots.length > LIST_LIMIT;
    for (const like of groupBy(roots, ({ type, uid }) => (byKind ? typeName(type) : uid)).values())
      this.await(like);
  }

  /** What has gone with this event, if that is worth a line. */
  gone(event: RunEvent): string | undefined {
    if (event.type !== 'gone' && event.type !== 'kept') return undefined;
    const object = event.type === 'kept' ? event.kept.object : event.object;
    const group = this.groups.get(object.uid);
    if (!group?.open.delete(object.uid)) return undefined;
    if (event.type === 'gone') group.gone.push(object);
    const [first] = group.gone;
    return first && group.open.size === 0 ? this.nameOf(first, group.gone.length) : undefined;
  }

  /** Each long wait is told once. An owner that only waits for its dependents is no news. */
  waiting(tally: Tally, now: number): string[] {
    return tally.waits(LIST_LIMIT).flatMap(({ object, size, since, waitsFor }) => {
      const key = `${object.type.kind} ${waitsFor}`;
      if (now - since < LONG_MS || waitsFor === DEPENDENTS || this.toldWaits.has(key)) return [];
      this.toldWaits.add(key);
      if (size === 1 && !this.groups.has(object.uid)) this.await([object]);
      return `${this.nameOf(object, size)}: ${waitsFor}`;
    });
  }

  private await(objects: readonly KubeObject[]): void {
    const group = { open: new Set(objects.map(({ uid }) => uid)), gone: [] };
    for (const { uid } of objects) this.groups.set(uid, group);
  }

  private nameOf(object: KubeObject, size: number): string {
    return size === 1 ? this.namer.name(object) : `${this.namer.kind(object)} × ${number(size)}`;
  }
}
