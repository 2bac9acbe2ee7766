import type { Order, OrderNode, Reason } from '../model/plan.js';

/** Where edges form a cycle, the weakest is dropped. From the weakest up. */
export enum Strength {
  /** An object goes before what it uses. */
  Use,
  /** A wait of what a running finalizer has deleted, or of what is below that. The finalizer may be waiting for it. */
  BelowDeleted,
  /** What an object waits for, passed down to what is below it. */
  Inherited,
  /**
   * A guess at what a stalled finalizer waits for. Its only purpose is to form a cycle in which an `Inherited`
   * edge is dropped.
   */
  Suspected,
  /** A `TierExit` to a member that is also below one of its siblings. It forms cycles, which must cost no other edge. */
  NestedTierExit,
  /** From a tier's barrier to a member. Weaker than `TierEntry`, because dropping one frees only that member. */
  TierExit,
  TierEntry,
  Early,
  /** A wait that the user was shown, in a later plan. */
  Shown,
  OwnerClears,
  OwnerOutlives,
  /** A clean-up waits for the step that makes it harmless. If this is dropped, the plan has a hazard. */
  Spares,
  /**
   * For the contents of a Namespace or CRD, for deleting what a delegating controller left, and for a rule whose
   * target takes no hold.
   */
  Firm,
  /** A rule that gives way to other rules. */
  WeakRule,
  Rule,
  /** How Kubernetes works, whatever this tool does. */
  Fact,
}

export interface Edge {
  readonly from: number;
  readonly to: number;
  readonly strength: Strength;
  readonly reason?: Reason;
  /** It counts for waves and cycles, but no request waits for it. */
  readonly passive?: boolean;
  /** If it is dropped, the order lists it as waived under this name. */
  name?: string;
  /** Its place among the edges. They are added in order of name, which makes ties repeatable. */
  readonly index: number;
  /** Set when the edge is dropped from a cycle: the reason of the strongest other edge in that cycle. */
  droppedFor?: Reason;
}

const CONFLICT: Reason = { text: 'the order would form a cycle' };

/** Steps and gates, and which must come before which. */
export class StepGraph {
  readonly nodes: OrderNode[] = [];
  /** The cycles that only dropping a rule could break. */
  readonly conflicts: Edge[][] = [];
  readonly waived = new Set<string>();
  private readonly edges: Edge[] = [];
  private readonly incoming: Edge[][] = [];
  private readonly shortcuts: [number, number][] = [];
  private sorted?: number[];

  add(node: OrderNode = {}): number {
    this.incoming.push([]);
    this.sorted = undefined;
    return this.nodes.push(node) - 1;
  }

  connect(from: number, to: number, strength: Strength, extra?: Pick<Edge, 'reason' | 'passive'>): Edge {
    const edge = {
      from,
      to,
      strength,
      reason: extra?.reason,
      passive: extra?.passive,
      index: this.edges.length,
    };
    this.edges.push(edge);
    this.incoming[to]?.push(edge);
    this.sorted = undefined;
    return edge;
  }

  shortcut(from: number, gate: number): void {
    this.shortcuts.push([from, gate]);
  }

  edgesInto(node: number): Edge[] {
    return (this.incoming[node] ?? []).filter(({ droppedFor }) => !droppedFor);
  }

  /**
   * Drops the weakest edge of each cycle, and gives the nodes in an order that respects the rest. Call it
   * before adding weaker edges, or one of those may be dropped for a cycle that is broken later anyway.
   */
  breakCycles(): readonly number[] {
    if (this.sorted) return this.sorted;
    const sorted: number[] = [];
    const next = new Uint32Array(this.nodes.length);
    const depthOf = new Int32Array(this.nodes.length).fill(-1);
    const done = new Uint8Array(this.nodes.length);

    for (let start = 0; start < this.nodes.length; start++) {
      // `path[i]` leads into the node at depth i, from the one at depth i + 1.
      const path: Edge[] = [];
      depthOf[start] = 0;
      while (!done[start]) {
        const node = path.at(-1)?.from ?? start;
        const edge = this.incoming[node]?.[next[node] ?? 0];
        if (!edge) {
          done[node] = 1;
          sorted.push(node);
          path.pop();
        } else if (edge.droppedFor || done[edge.from]) {
          next[node] = (next[node] ?? 0) + 1;
        } else if (depthOf[edge.from] === -1) {
          depthOf[edge.from] = path.push(edge);
        } else {
          const dropped = this.dropWeakest([...path.slice(depthOf[edge.from]), edge]);
          if (dropped !== edge)
            for (const { from } of path.splice(depthOf[dropped.to] ?? 0)) depthOf[from] = -1;
        }
      }
    }
    return (this.sorted = sorted);
  }

  /** For each node, how many objects disappear one after another up to and including it. */
  waves(): Uint32Array {
    const waves = new Uint32Array(this.nodes.length);
    for (const index of this.breakCycles()) {
      const node = this.nodes[index];
      const before = this.edgesInto(index).reduce((most, { from }) => Math.max(most, waves[from] ?? 0), 0);
      waves[index] = before + Number(node?.uid !== undefined && node.step === 'gone');
    }
    return waves;
  }

  toOrder(): Order {
    this.breakCycles();
    const edges = this.edges.filter(({ droppedFor, passive }) => !droppedFor && !passive);
    const { nodes, shortcuts, waived } = this;
    return { nodes, edges: edges.map(({ from, to }) => [from, to]), shortcuts, waived };
  }

  private dropWeakest(cycle: Edge[]): Edge {
    const weakest = cycle.reduce((a, b) => ((a.strength - b.strength || b.index - a.index) < 0 ? a : b));
    const explained = cycle.filter((edge) => edge !== weakest && edge.reason);
    weakest.droppedFor = explained.sort((a, b) => b.strength - a.strength)[0]?.reason ?? CONFLICT;
    if (weakest.name) this.waived.add(weakest.name);
    const yields =
      weakest.strength === Strength.WeakRule && cycle.some(({ strength }) => strength === Strength.Rule);
    if (weakest.strength >= Strength.WeakRule && !yields) this.conflicts.push(cycle.reverse());
    return weakest;
  }
}
