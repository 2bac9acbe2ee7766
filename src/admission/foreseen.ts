import type { Policy } from './requests.js';

/** By UID: what admission answered to a dry run of one kind of write, for the objects where it said no. */
export type Denials = ReadonlyMap<string, Denial>;

export interface Denial {
  /** `webhook guard.example.com`, `policy no-finalizers`, or just `admission`. */
  readonly by: string;
  /** In its own words, on one line. */
  readonly message: string;
}

/** What was learned about admission and the user's rights before the first write. */
export interface Foreseen {
  readonly user?: { readonly name: string; readonly groups: readonly string[] };
  /** The ValidatingAdmissionPolicies that can be read, and are bound with Deny. */
  readonly policies?: readonly Policy[];
  /** The UIDs of the member configurations whose webhooks cannot be called, and would reject the run's writes. */
  readonly deadWebhooks?: ReadonlySet<string>;
  /**
   * By UID: the members that give the user access, such as a RoleBinding. `namespace` is set if the access is to
   * that namespace only.
   */
  readonly ownRights?: ReadonlyMap<string, { readonly namespace?: string }>;
  readonly denied?: Readonly<Partial<Record<'hold' | 'label' | 'detach' | 'delete', Denials>>>;
}
