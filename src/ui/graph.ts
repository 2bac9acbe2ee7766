import type { ReviewedPlan } from '../model/plan.js';
import { dotLabel, mermaidLabel } from '../model/safe-text.js';
import { type PlanEntry, isMember } from './fold.js';
import { clusterText, namerFor } from './words.js';

/** Nodes are numbered, so that text from the cluster appears only inside labels. */
export interface Graph {
  readonly title: string;
  readonly nodes: readonly { readonly lines: readonly string[]; readonly kept: boolean }[];
  /** From an object to one that goes with it, or that is kept under it. */
  readonly edges: readonly { readonly from: number; readonly to: number; readonly kept: boolean }[];
}

/** `states` adds a word to a node, by UID: an outcome or a cause. */
export function graphOf(plan: ReviewedPlan, states: ReadonlyMap<string, string>): Graph {
  const namer = namerFor(plan);
  const entries: PlanEntry[] = [...plan.members, ...plan.kept];
  const indexes = new Map(entries.map(({ object }, index) => [object.uid, index]));
  const hazards = new Map(plan.hazards.map(({ uid, type }) => [uid, `hazard ${type}`]));

  const nodes = entries.map((entry) => {
    const { uid } = entry.object;
    const facts = isMember(entry) ? [`wave ${entry.wave}`, hazards.get(uid), states.get(uid)] : ['kept'];
    return { lines: [namer.name(entry.object), facts.filter(Boolean).join(', ')], kept: !isMember(entry) };
  });
  const edges = entries.flatMap((entry, to) =>
    [...new Set([entry.parent ?? '', ...(isMember(entry) ? entry.goesWith : entry.detachFrom)])].flatMap(
      (uid) => {
        const from = indexes.get(uid);
        return from === undefined ? [] : [{ from, to, kept: !isMember(entry) }];
      },
    ),
  );
  return { title: clusterText(plan.cluster, namer.home), nodes, edges };
}

export function dotLines({ title, nodes, edges }: Graph): string[] {
  return [
    'digraph plan {',
    `  graph [label=${dotLabel([title])}, labelloc=t, rankdir=LR];`,
    '  node [shape=box];',
    ...nodes.map(
      ({ lines, kept }, id) => `  n${id} [label=${dotLabel(lines)}${kept ? ', style=dashed' : ''}];`,
    ),
    ...edges.map(({ from, to, kept }) => `  n${from} -> n${to}${kept ? ' [style=dashed]' : ''};`),
    '}',
  ];
}

export function mermaidLines({ title, nodes, edges }: Graph): string[] {
  return [
    'flowchart LR',
    `  subgraph plan[${mermaidLabel([title])}]`,
    '    direction LR',
    ...nodes.map(({ lines, kept }, id) => `    n${id}[${mermaidLabel(lines)}]${kept ? ':::kept' : ''}`),
    ...edges.map(({ from, to, kept }) => `    n${from} ${kept ? '-.->' : '-->'} n${to}`),
    '  end',
    '  classDef kept stroke-dasharray: 5 5',
  ];
}
