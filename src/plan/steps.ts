import { isContainer, isMarked, type KubeObject } from '../model/object.js';
import type { Reason, Step } from '../model/plan.js';
import { StepGraph, Strength, type Edge } from './graph.js';
import { isHandedOver, type PlanRequest } from './request.js';
import type { MemberTree } from './tree.js';

const OFFSETS = { marked: 0, cleared: 1, gone: 2 };

/** The graph's nodes for each member: its three steps, and the gates that stand in for them. */
export class Steps {
  readonly graph = new StepGraph();
  private readonly marked = new Map<string, number>();
  private readonly gates = new Map<string, number>();

  constructor(
    private readonly facts: { request: PlanRequest; unholdable: ReadonlyMap<string, string> },
    private readonly tree: MemberTree,
  ) {
    const { progress } = facts.request;
    for (const object of tree.objects) {
      if (object.gone) continue;
      const { uid } = object;
      const marked = this.graph.add({ uid, step: 'marked' });
      const cleared = this.graph.add({ uid, step: 'cleared' });
      const gone = this.graph.add({ uid, step: 'gone' });
      this.marked.set(uid, marked);
      this.graph.connect(marked, cleared, Strength.Fact, { passive: true });
      // The hold stays until the owner's own finalizers finish, since they may still create dependents. After a
      // stall it does not, in case a finalizer waits to be the last.
      const passive = !this.canHold(object) || isHandedOver(facts.request) || progress?.stalled.has(uid);
      this.graph.connect(cleared, gone, Strength.Fact, { passive });
    }
  }

  canHold({ uid, gone }: KubeObject): boolean {
    return !gone && !this.facts.unholdable.has(uid);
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

  /** What has to pass before the teardown of an object, or of anything below it, begins. */
  start(object: KubeObject): number {
    return this.gate(`start ${object.uid}`, (gate) => this.beforeMark(gate, object, Strength.Fact));
  }

  startIfWaiting({ uid }: KubeObject): number | undefined {
    return this.gates.get(`start ${uid}`);
  }

  /**
   * Makes the object's mark wait for `from`. An object that is marked already gets no edge, so that it cannot
   * form a false cycle.
   */
  beforeMark(from: number, object: KubeObject, strength: Strength, reason?: Reason): Edge | undefined {
    if (object.gone || isMarked(object)) return undefined;
    return this.graph.connect(from, this.at(object, 'marked'), strength, { reason });
  }

  /** Like `beforeMark`, but it holds back all that is below the object too, even once somebody has marked that. */
  beforeStart(from: number, object: KubeObject, strength: Strength, reason?: Reason): Edge | undefined {
    if (!this.tree.down.has(object.uid)) return this.beforeMark(from, object, strength, reason);
    return this.graph.connect(from, this.start(object), strength, { reason });
  }

  /** An edge that a cycle has cost the plan that was shown stays out, or it could cost an edge of that plan in turn. */
  unlessWaived(name: string, connect: () => Edge | undefined): void {
    if (this.facts.request.progress?.shownOrder.waived.has(name)) return;
    const edge = connect();
    if (edge) edge.name = name;
  }

  /**
   * For a wait that a controller may override, by deleting the object itself and then waiting for it to go. So
   * the object's dependents do not share the wait. The contents of a Namespace or CRD do, since they go before it
   * is marked.
   */
  beforeOwnTurn(from: number, object: KubeObject, strength: Strength, reason?: Reason): Edge | undefined {
    const isIntact = isContainer(object) && !object.gone && !isMarked(object);
    return isIntact
      ? this.beforeStart(from, object, strength, reason)
      : this.beforeMark(from, object, strength, reason);
  }
}
