import type { KubeObject } from '../../model/object.js';
import type { RestoreEvent } from './model.js';
import type { Assessment } from './assessment.js';
import type { Saved } from './contents.js';

/** Where a type counts generations, a write to its status or its metadata does not count as a change. */
export function isSameContents(earlier: KubeObject | undefined, later: KubeObject): boolean {
  if (earlier?.uid !== later.uid) return false;
  return later.generation === undefined
    ? earlier.resourceVersion === later.resourceVersion
    : earlier.generation === later.generation;
}

/** What one run of a restore has done and reported so far. */
export class RestoreHistory {
  /** The UIDs of the objects that it has created. */
  readonly created = new Set<string>();
  /** Each of those as the run's last write left it, as long as nobody else had changed its contents by then. */
  readonly written = new Map<Saved, KubeObject>();
  readonly restored = new Set<Saved>();
  /** In how many rounds each object was written to. */
  readonly roundsWritten = new Map<Saved, number>();

  constructor(
    private readonly emit: (event: RestoreEvent) => void,
    /** These are not tried again. */
    readonly failures: Map<Saved, string>,
    readonly warnings: Set<string>,
  ) {}

  toDo(now: Assessment): Saved[] {
    return now.contents.all.filter(
      (saved) => !this.failures.has(saved) && (now.isMissing(saved) || now.needs(saved)),
    );
  }

  noteCreated(saved: Saved, object: KubeObject): void {
    this.created.add(object.uid);
    this.written.set(saved, object);
    this.restored.add(saved);
    this.emit({ type: 'created', object: saved });
  }

  noteMended(saved: Saved, before: KubeObject, after: KubeObject | undefined): void {
    if (after && isSameContents(this.written.get(saved), before)) this.written.set(saved, after);
    if (!this.restored.has(saved)) this.emit({ type: 'mended', object: saved });
    this.restored.add(saved);
  }

  fail(saved: Saved, message: string): void {
    this.failures.set(saved, message);
    this.emit({ type: 'failed', object: saved, message });
  }

  warn(message: string): void {
    if (!this.warnings.has(message)) this.emit({ type: 'warning', message });
    this.warnings.add(message);
  }
}
