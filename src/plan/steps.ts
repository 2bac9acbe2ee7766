import { isContainer, isMarked, type KubeObject } from '../model/object.js';
import type { Reason, Step } from '../model/plan.js';
import type { Findings } from './findings.js';
import { StepGraph, Strength, type Edge } from './graph.js';
import type { Tree } from './tree.js';

const OFFSETS = { marked: 0, cleared: 1, gone: 2 };

/** The graph's nodes for each member: its three steps, and the gates that stand in for them. */
export class Steps {
  readonly graph = new StepGraph();
  private readonly marked = new Map<string, number>();
  private readonly gates = new Map<string, number>();

  constructor(
    private readonly findings: Findings,
    private readonly tree: Tree,
  ) {
    for (const object of tree.objects) {
      if (object.gone) continue;
      const { uid } = object;
      const marked = this.graph.add({ uid, step: 'marked' });
      const cleared = this.graph.add({ uid, step: 'cleared' });
      const gone = this.graph.add({ uid, step: 'gone' });
      this.marked.set(uid, marked);
      this.graph.connect(marked, cleared, Strength.Fact, { passive: true });
      // A hold outlasts the owner's own finalizers, which may still create dependents, unless it may be in their way.
      const passive = !this.canHold(object) || findings.request.progress?.stalled.has(uid);
      this.graph.connect(cleared, gone, Strength.Fact, { passive });
    }
  }

  canHold({ uid, gone }: KubeObject): boolean {
    return !gone && !this.findings.unholdable.has(uid);
  }

  /** For a live member only. */
  at({ uid }: KubeObject, step: Step): number {
    const marked = this.marked.get(uid);
    if (marked === undefined) throw new Error(`No steps for ${uid}`);
    return marked + OFFSETS[step];
  }

  /** The gate with this name. `wire` connects it when it is first asked for. */
  gate(name: string, wire?: (gate: number) => void): number {
    let gate = this.gates.get(name);
    if (gate === undefined) {
      this.gates.set(name, (gate = this.graph.add()));
      wire?.(gate);
    }
    return gate;
  }

  /** Passed when a member is gone with all that is below it. A hold makes that the member's own last step. */
  finish(object: KubeObject): number {
    const outlivesDependents = this.canHold(object) || isContainer(object) || !this.tree.down.has(object.uid);
    if (outlivesDependents && !object.gone) return this.at(object, 'gone');
    return this.gate(`finish ${object.uid}`, (gate) => {
      if (!object.gone) this.graph.connect(this.at(object, 'gone'), gate, Strength.Fact);
    });
  }

  /** What the contents of a Namespace or CRD wait for before their teardown begins. */
  opening(container: KubeObject): number {
    return this.gate(`opening ${container.uid}`, (gate) => this.beforeMark(gate, container, Strength.Fact));
  }

  /** A mark that has been made waits for nothing, and so can be part of no cycle. */
  beforeMark(from: number, object: KubeObject, strength: Strength, reason?: Reason): Edge | undefined {
    if (object.gone || isMarked(object)) return undefined;
    return this.graph.connect(from, this.at(object, 'marked'), strength, { reason });
  }

  /** Like `beforeMark`, but for a Namespace or CRD it holds back the contents too. */
  beforeStart(from: number, object: KubeObject, strength: Strength, reason?: Reason): Edge | undefined {
    if (!isContainer(object) || object.gone || isMarked(object))
      return this.beforeMark(from, object, strength, reason);
    return this.graph.connect(from, this.opening(object), strength, { reason });
  }
}
