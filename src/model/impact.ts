import type { KubeObject } from './object.js';

interface Common {
  /** The member whose deletion has the impact. */
  readonly object: KubeObject;
  /** A short clause on what then goes wrong. */
  readonly effect?: string;
  /** What to do about it, best as one command. */
  readonly fix?: string;
}

/** Something that stays names the member, or selects it and nothing else that stays. */
export interface ReferenceImpact extends Common {
  readonly type: 'reference';
  /** The topmost controller that stays: the Deployment, not its Pods. */
  readonly user: KubeObject;
  /** The paths that hold the reference. */
  readonly fields: readonly string[];
  /** The object that has those fields, where that is not the user: one below it, or the member itself. */
  readonly holder?: KubeObject;
  /** The user works without it. */
  readonly optional: boolean;
  /** It was read by the API conventions, and no pack confirms it. */
  readonly likely: boolean;
  /** The user names this object, which stays and loses its last backend with the member. */
  readonly through?: KubeObject;
}

/** The member runs the operator of an object that stays. */
export interface OperatorImpact extends Common {
  readonly type: 'operator';
  readonly user: KubeObject;
  /** Those of the user's finalizers that nothing may be left to clear. */
  readonly finalizers: readonly string[];
  /** Only its rights say that it is the operator. */
  readonly likely: boolean;
}

/** A `breaks` rule says so. Without a user it is about objects that are yet to be made, as for a default class. */
export interface RuleImpact extends Common {
  readonly type: 'rule';
  readonly user?: KubeObject;
}

/** The member is a CRD, and takes instances that go for no other reason. */
export interface InstancesImpact extends Common {
  readonly type: 'instances';
  /** The largest first. Cluster-scoped instances have no namespace. */
  readonly counts: readonly { readonly namespace?: string; readonly count: number }[];
}

/** What a deletion breaks beyond what was asked for. */
export type Impact = ReferenceImpact | OperatorImpact | RuleImpact | InstancesImpact;
