import type { Order, Step } from '../../model/plan.js';

/** A plan's order while it runs: which steps have been observed, and which requests that allows. */
export class Gates {
  private readonly nodesOf = new Map<string, Partial<Record<Step, number>>>();
  private readonly outgoing: (number[] | undefined)[] = [];
  private readonly shortcuts: (number[] | undefined)[] = [];
  private readonly waitingFor: Uint32Array;
  private readonly passed: Uint8Array;

  /** `onOpen` gets the UID of each member that has a step with nothing left to wait for. */
  constructor(
    private readonly order: Order,
    private readonly onOpen: (uid: string) => void,
  ) {
    this.waitingFor = new Uint32Array(order.nodes.length);
    this.passed = new Uint8Array(order.nodes.length);
    for (const [from, to] of order.edges) {
      (this.outgoing[from] ??= []).push(to);
      this.waitingFor[to] = (this.waitingFor[to] ?? 0) + 1;
    }
    for (const [from, gate] of order.shortcuts) (this.shortcuts[from] ??= []).push(gate);
    for (const [index, node] of order.nodes.entries()) {
      if (node.uid !== undefined) {
        const steps = this.nodesOf.get(node.uid) ?? {};
        steps[node.step] = index;
        this.nodesOf.set(node.uid, steps);
      } else if (this.waitingFor[index] === 0) this.passNode(index);
    }
  }

  isOpen(uid: string, step: Step): boolean {
    return this.waitingFor[this.nodesOf.get(uid)?.[step] ?? -1] === 0;
  }

  /** Whether a member's last step waits for anything but its own finalizers. */
  waitsForOthers(uid: string): boolean {
    const { cleared = -1, gone = -1 } = this.nodesOf.get(uid) ?? {};
    const own = this.passed[cleared] === 0 && this.outgoing[cleared]?.includes(gone);
    return (this.waitingFor[gone] ?? 0) > Number(own ?? false);
  }

  /** A step counts when it is observed, whether or not it was open. */
  pass(uid: string, step: Step): void {
    const node = this.nodesOf.get(uid)?.[step];
    if (node !== undefined) this.passNode(node);
  }

  private passNode(start: number): void {
    const passing = [start];
    for (const index of passing) {
      if (this.passed[index]) continue;
      this.passed[index] = 1;
      for (const gate of this.shortcuts[index] ?? []) passing.push(gate);
      for (const next of this.outgoing[index] ?? []) {
        this.waitingFor[next] = (this.waitingFor[next] ?? 1) - 1;
        if (this.waitingFor[next] > 0) continue;
        const uid = this.order.nodes[next]?.uid;
        if (uid === undefined) passing.push(next);
        else this.onOpen(uid);
      }
    }
  }
}
