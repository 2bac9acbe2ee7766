import type { KubeObject } from '../model/object.js';
import type { Use } from '../model/references.js';
import type { Facts } from './facts.js';
import type { LeftToCluster } from './left-to-cluster.js';
import type { Ruled } from './rule-edges.js';
import type { Sparing } from './sparing.js';
import type { Steps } from './steps.js';
import type { MemberTree } from './tree.js';

/** What is settled before the edges between owners, dependents and siblings are added. */
export interface OrderContext {
  readonly steps: Steps;
  readonly facts: Facts;
  readonly tree: MemberTree;
  readonly ruled: Ruled;
  readonly left: LeftToCluster;
  readonly sparing: Sparing;
  readonly uses: readonly Use[];
  /** The UIDs of the members with a foreign finalizer at or below them. */
  readonly busy: ReadonlySet<string>;
  /** Whether a member, in its place under `parent`, is held up by one that is stalled past `--strip-after`. */
  readonly isOverdue: (object: KubeObject, parent: KubeObject) => boolean;
}
