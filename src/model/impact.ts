import type { KubeObject } from './object.js';

interface Common {
  /** The member whose deletion has the impact. */
  readonly object: KubeObject;
  /** A short clause on what then goes wrong. */
  readonly effect?: string;
  /** What to do about it, best as one command. */
  readonly fix?: string;
}

/** An object that stays refers to the member by name, or by a selector that would then match nothing. */
export interface ReferenceImpact extends Common {
  readonly type: 'reference';
  /** The topmost controller that stays: the Deployment, not its Pods. */
  readonly user: KubeObject;
  /** The paths that hold the reference. */
  readonly fields: readonly string[];
  /** The object that has those fields, if it is not `user`: one of its dependents, or the member itself. */
  readonly holder?: KubeObject;
  /** The user works without it. */
  readonly optional: boolean;
  /** The user only points at the member, and is left unused. */
  readonly companion: boolean;
  /** The reference was guessed from the field's name, and no pack confirms it. */
  readonly likely: boolean;
  /**
   * The object that `user` really refers to, such as a Service. It stays, but loses its last backend, or its
   * rights, with the member.
   */
  readonly through?: KubeObject;
}

/** The member runs the operator of an object that stays. */
export interface OperatorImpact extends Common {
  readonly type: 'operator';
  readonly user: KubeObject;
  /** The finalizers of `user` that may have no controller left to clear them. */
  readonly finalizers: readonly string[];
  /** That the member is the operator was guessed from its RBAC rights alone. */
  readonly likely: boolean;
}

/**
 * An impact that a `breaks` rule reports. Without `user`, it affects future objects, as deleting a default
 * StorageClass does.
 */
export interface RuleImpact extends Common {
  readonly type: 'rule';
  readonly user?: KubeObject;
}

/** The member is a CRD, and deleting it deletes instances that the user did not otherwise ask to delete. */
export interface InstancesImpact extends Common {
  readonly type: 'instances';
  /** The largest first. Cluster-scoped instances have no namespace. */
  readonly counts: readonly { readonly namespace?: string; readonly count: number }[];
  readonly objects: readonly KubeObject[];
}

/** The member is the Namespace of a manifest or a release, and others have put these in it. */
export interface StrangersImpact extends Common {
  readonly type: 'strangers';
  readonly objects: readonly KubeObject[];
}

/** What a deletion breaks beyond what was asked for. */
export type Impact = ReferenceImpact | OperatorImpact | RuleImpact | InstancesImpact | StrangersImpact;

/** Whether something stops working, or goes unnamed. Any other impact is only a note. */
export function isHarmful(impact: Impact): boolean {
  return impact.type !== 'reference' || !(impact.optional || impact.companion);
}

export function userOf(impact: Impact): KubeObject | undefined {
  return 'user' in impact ? impact.user : undefined;
}
