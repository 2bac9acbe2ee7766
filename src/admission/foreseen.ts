// What preflight tells the planner.
import type { KubeObject } from '../model/object.js';
import type { Snapshot } from '../model/snapshot.js';
import { admissionRequest, type AdmissionRequest } from './matching.js';

/** By UID: what admission answered to a dry run of one kind of write, for the objects where it said no. */
export type Denials = ReadonlyMap<string, Denial>;

export interface Denial {
  /** `webhook guard.example.com`, `policy no-finalizers`, or just `admission`. */
  readonly by: string;
  /** In its own words, on one line. */
  readonly message: string;
}

/** Answers for one ValidatingAdmissionPolicy. */
export interface PolicyJudge {
  readonly name: string;
  readonly isAboutLifting: boolean;
  /** Whether it would stop this user from lifting a hold, although it may let one be placed. */
  deniesLifting(request: AdmissionRequest): 'would' | 'may' | undefined;
  /** Whether it is certain to deny the delete even to the controller that empties a terminating Namespace. */
  deniesEmptying(request: AdmissionRequest): boolean;
}

/** What was learned about admission and the user's rights before the first write. */
export interface Foreseen {
  readonly user?: { readonly name: string; readonly groups: readonly string[] };
  /** The ValidatingAdmissionPolicies that can be read, and are bound with Deny. */
  readonly policies?: readonly PolicyJudge[];
  /** The UIDs of the member configurations whose webhooks cannot be called, and would reject the run's writes. */
  readonly deadWebhooks?: ReadonlySet<string>;
  /**
   * By UID: the members that give the user access, such as a RoleBinding. `namespace` is set if the access is to
   * that namespace only.
   */
  readonly ownRights?: ReadonlyMap<string, { readonly namespace?: string }>;
  readonly denied?: Readonly<Partial<Record<'hold' | 'label' | 'detach' | 'delete', Denials>>>;
}

/** The policy, if any, that may stop this user from lifting a hold on an object. */
export function liftObjection(
  snapshot: Snapshot,
  { policies = [] }: Foreseen,
  object: KubeObject,
): { policy: string; certain: boolean } | undefined {
  const objections = policies.flatMap((policy) => {
    const denies =
      policy.isAboutLifting && policy.deniesLifting(admissionRequest(snapshot, 'UPDATE', object));
    return denies ? { policy: policy.name, certain: denies === 'would' } : [];
  });
  return objections.find(({ certain }) => certain) ?? objections[0];
}
