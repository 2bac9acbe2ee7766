import type { HelmPlan, Orphans } from '../helm/model.js';
import type { PlannedProtection } from '../protection/model.js';
import type { KeptVolume } from '../volumes/model.js';
import type { RefusalCode } from './codes.js';
import { append, reachable } from './collections.js';
import type { Impact } from './impact.js';
import type { GroupKind, KubeObject } from './object.js';
import type { BlindSpot } from './snapshot.js';

/** Where a command acts. Every plan and prompt leads with it. */
export interface ClusterInfo {
  readonly context: string;
  readonly server: string;
  readonly namespace: string;
  /** The other flags that chose the cluster or the user, such as `--kubeconfig`. Never a credential. */
  readonly flags?: readonly string[];
}

/** Why an object is in the plan, or in its place in the order. */
export interface Reason {
  /** A few words, the same for like siblings: `named`, `managed`, `also owned by Database/billing`. */
  readonly text: string;
  /** Set on the reasons that the default output treats apart. */
  readonly kind?: 'own-access' | 'no-hold' | 'remade' | 'unplanned' | 'keep-flag';
  /** What the default output says in place of `text`. */
  readonly brief?: string;
  /** Present where a rule is the cause. */
  readonly pack?: string;
  readonly rule?: string;
}

interface Planned {
  readonly object: KubeObject;
  /** The UID of the member or kept object that is its parent in the printed tree. These links form no cycle. */
  readonly parent?: string;
  /** The first says why it is in the plan. */
  readonly reasons: readonly Reason[];
}

/** How an `undisturbed` rule spares a member. */
export interface Undisturbed {
  readonly reason: Reason;
  /** It still takes a hold that something needs. */
  readonly unlessNeeded: boolean;
  /** The same goes for all that it owns or contains. */
  readonly withDependents: boolean;
}

export interface Member extends Planned {
  readonly root: boolean;
  /** Its depth in the order of disappearance, from 1. */
  readonly wave: number;
  readonly hold: boolean;
  /** The UIDs of every member that it goes with: owners, rules' sources, its Namespace or CRD. */
  readonly goesWith: readonly string[];
  /** Set where `--with-unused` takes it: the UID of the root that leaves it unused. It has no place below that in the order. */
  readonly unusedWith?: string;
  /** The UIDs of the members whose controllers it is delegated to. */
  readonly leaders?: readonly string[];
  /**
   * `cluster`: this tool sends no delete, but leaves it to the collector or its Namespace. `nobody`: under `--wait=false`
   * it is left in place, since a finalizer may need it.
   */
  readonly deletedBy: 'tool' | 'cluster' | 'nobody';
  /** Its delete has the collector leave its dependents. */
  readonly orphans?: true;
  /** A Pod that gets no time to stop. */
  readonly forced?: true;
  /** It would reject the run's other writes, so it is deleted before any of them, holds included. */
  readonly beforeAll?: true;
  /** Each way in which it departs from leaf-first, with the reason. */
  readonly exceptions: readonly Reason[];
  /** What it is labelled with before the first delete, so that the same command can carry on. */
  readonly labels: Readonly<Record<string, string>>;
  /** The UIDs of the workloads that its operator may copy a label to. The labels wait for those. */
  readonly labelsAfter?: readonly string[];
  readonly undisturbed?: Undisturbed;
  /** A rule says that it is to get no label, for any purpose. */
  readonly takesNoLabel?: true;
}

export interface Kept extends Planned {
  /** The UIDs of the members whose references are removed from it, so that the collector spares it. */
  readonly detachFrom: readonly string[];
  /** The UIDs of the owners that it loses before they are marked, since their finalizers may delete what they own. */
  readonly detachFirst?: readonly string[];
  /** It is in the plan only because `--with-unused` has considered it. */
  readonly considered?: true;
  /** An earlier run's label ties it to a root, and would lead a later run to delete it. */
  readonly isLabelled?: true;
}

export const HAZARD_TYPES = [
  'blind-spots',
  'comes-back',
  'data-loss',
  'disruption',
  'in-use',
  'protected',
] as const;
export type HazardType = (typeof HAZARD_TYPES)[number];

/** What `--allow` takes: the hazards, and `kept`, which deletes the roots that a keep annotation or rule would spare. */
export const ALLOW_NAMES = [...HAZARD_TYPES, 'kept'] as const;
export type AllowName = (typeof ALLOW_NAMES)[number];

/** An object on another cluster, as something on this one names it. */
export interface RemoteObject extends GroupKind {
  readonly namespace?: string;
  readonly name: string;
}

/** A loss or an outage that the user's words did not ask for. The user can accept it. */
export interface Hazard {
  readonly type: HazardType;
  readonly message: string;
  /** The member that it is about. */
  readonly uid?: string;
  /** It was guessed from a convention, and no pack confirms it. */
  readonly likely?: true;
  /** For `in-use`: the `nameKey` of each object that stops working, or that goes unnamed. For `protected`: of the protected object. */
  readonly affects?: readonly string[];
  /** For `blind-spots`: what could not be read, and what it may hide. */
  readonly spot?: BlindSpot;
  readonly hides?: 'dependents' | 'hazards';
  /** What goes with the member on another cluster. */
  readonly elsewhere?: readonly RemoteObject[];
  /** For `data-loss`: the PersistentVolume that goes. It has no UID where it could not be read. */
  readonly volume?: { readonly name: string; readonly uid?: string };
}

/** What the command line consents to. */
export interface Acceptance {
  readonly allow: readonly AllowName[];
  readonly yes: boolean;
  readonly strict: boolean;
}

/** An obstacle that no consent overrides. */
export interface Refusal {
  readonly code: RefusalCode;
  readonly message: string;
  readonly fix?: string;
  /** The members or kept objects that it is about. */
  readonly uids?: readonly string[];
  /** With this in `--allow`, the plan would be another, without this refusal. */
  readonly allow?: AllowName;
}

/**
 * A note that something could not be checked, or that there is nothing to delete. It is given as the hazard or the
 * refusal that `--strict` makes of it.
 */
export type Gap = Hazard | Refusal;

/** Whatever a check finds. verdict.ts decides what that means for a run. */
export interface Findings {
  readonly refusals: readonly Refusal[];
  readonly hazards: readonly Hazard[];
  /** These two are the notes. */
  readonly gaps: readonly Gap[];
  readonly warnings: readonly string[];
}

/** A root that `--skip-refused` leaves untouched. */
export interface Skipped {
  readonly object: KubeObject;
  readonly refusals: readonly Refusal[];
}

export type Step = 'marked' | 'cleared' | 'gone';

/** A member's step; or, without a UID, a gate, which passes once all that it waits for has. */
export type OrderNode = { readonly uid: string; readonly step: Step } | { readonly uid?: undefined };

/** An acyclic graph. Its pairs are indexes into `nodes`. */
export interface Order {
  readonly nodes: readonly OrderNode[];
  /** In each pair, the request that causes the second step is sent only after the first step has been observed. */
  readonly edges: readonly (readonly [number, number])[];
  /** In each pair the second node is a gate. It passes as soon as the first node has, whatever else it waits for. */
  readonly shortcuts: readonly (readonly [number, number])[];
  /**
   * The names of some waits that were left out, or dropped from a cycle. The rest of the order rests on that, so a later
   * plan does without them too, although the reason may have passed.
   */
  readonly waived: ReadonlySet<string>;
}

/** Plain data: everything that a run will do, and why. */
export interface Plan extends Findings {
  readonly cluster: ClusterInfo;
  /**
   * What the user named. Under `--leftovers`, or when a run is resumed, a root may be gone already, and is then
   * not a member.
   */
  readonly roots: readonly KubeObject[];
  /** Each member comes after its parent. */
  readonly members: readonly Member[];
  readonly kept: readonly Kept[];
  readonly order: Order;
  /** Under `--keep-data`: the volumes that would otherwise go with a member. */
  readonly keptVolumes?: readonly KeptVolume[];
  /** Those that guard a member, or that have a record among the members. */
  readonly protections?: readonly PlannedProtection[];
  /** The run ends once the server has accepted its deletes. */
  readonly noWait?: true;
}

/** A plan as the user sees it. It has further findings, from the checks that need more than a snapshot. */
export interface ReviewedPlan extends Plan {
  /** These are not among the roots. */
  readonly skipped?: readonly Skipped[];
  /** Each member that has a harmful one has an `in-use` hazard. */
  readonly impacts: readonly Impact[];
  /** Without `--with-unused`: what that would take too. */
  readonly unused?: readonly { readonly object: KubeObject; readonly reason: Reason }[];
  /** Set where the review has found that the cluster enforces the plan's protections. */
  readonly isProtectionEnforced?: boolean;
  /** What could not be searched for impacts. */
  readonly unchecked: readonly BlindSpot[];
  /** Under `--helm`: what is done besides deleting the members. */
  readonly helm?: HelmPlan;
  /** The releases whose records go with a Namespace, and that have objects outside it. */
  readonly orphans?: readonly Orphans[];
  /** What stays, and only loses an earlier run's hold or label. It is given under `--resume`, or if nothing is deleted. */
  readonly lifts?: readonly KubeObject[];
  /** Present where the run saves a copy by default. */
  readonly copy?: CopyOutlook;
  /** Where the run saves bodies: what this user could not restore, a sentence each. */
  readonly unrestorable?: readonly string[];
}

/** For an operation that deletes nothing, and so looks for no impacts. */
export function unreviewed(plan: Plan): ReviewedPlan {
  return { ...plan, impacts: [], unchecked: [] };
}

/** What the user can expect of the copy. */
export interface CopyOutlook {
  /** Why none can be saved at all. */
  readonly impossible?: string;
  readonly hasSecrets: boolean;
  /** What it will lack, a sentence each. */
  readonly missing: readonly string[];
}

/** The UIDs of all the owners that a kept object is to lose. */
export function detachedOwners({ detachFrom, detachFirst = [] }: Kept): string[] {
  return [...new Set([...detachFrom, ...detachFirst])];
}

/** What stays because of a `--keep`, this run's or an earlier one's. */
export function keptByFlag({ kept }: Plan): KubeObject[] {
  return kept
    .filter(({ reasons }) => reasons.some(({ kind }) => kind === 'keep-flag'))
    .map(({ object }) => object);
}

/** A release with no object left still has its hooks to run, and its records to lose. */
export function hasWork({ members, helm, lifts = [] }: ReviewedPlan): boolean {
  return members.length + lifts.length > 0 || (helm !== undefined && !helm.uninstalled);
}

/** A reason as every output words it, with the pack and the rule where one is the cause. */
export function reasonText({ text, pack, rule }: Reason): string {
  return pack === undefined ? text : `${text} (rule ${rule === undefined ? pack : `${pack}/${rule}`})`;
}

/**
 * Walks from some objects of a plan to all their ancestors or descendants, by UID. Ancestors include roots that
 * are gone.
 */
export interface Lineage {
  above(uids: Iterable<string>): Set<string>;
  below(uids: Iterable<string>): Set<string>;
}

export function lineageOf({ members, kept }: Plan): Lineage {
  const up = new Map<string, readonly string[]>([
    ...members.map(
      ({ object, goesWith, unusedWith }) =>
        [object.uid, unusedWith ? [...goesWith, unusedWith] : goesWith] as const,
    ),
    ...kept.map(
      ({ object, parent, detachFrom }) => [object.uid, [...detachFrom, ...(parent ? [parent] : [])]] as const,
    ),
  ]);
  const down = new Map<string, string[]>();
  for (const [uid, parents] of up) for (const parent of parents) append(down, parent, uid);
  return {
    above: (uids) => reachable(uids, (uid) => up.get(uid) ?? []),
    below: (uids) => reachable(uids, (uid) => down.get(uid) ?? []),
  };
}
