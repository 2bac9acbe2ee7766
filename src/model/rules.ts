import { ownFinalizers, type GroupKind, type KubeObject, type ResourceType } from './object.js';
import type { HazardType, RemoteObject, Undisturbed } from './plan.js';
import type { ReferenceReader } from './references.js';
import type { Snapshot } from './snapshot.js';

/** The rule behind an effect. */
export interface RuleOrigin {
  readonly pack: string;
  readonly rule: string;
  /** A short clause for people: why the rule says so. */
  readonly because: string;
}

/** `member`: this goes with the object that was asked about. */
export interface RuleMember extends RuleOrigin {
  readonly object: KubeObject;
  /**
   * It is ordered as if it had an owner reference with `controller: true`. Otherwise it may be deleted before its
   * parent is marked.
   */
  readonly managed: boolean;
  /** It goes although it has a live owner outside the members. */
  readonly despiteOwners: boolean;
}

/** `keep`. */
export interface RuleKeep extends RuleOrigin {
  /**
   * The annotation behind the keep, if it belongs to another tool. Controllers copy annotations to what they
   * manage, so a managed child is not kept when its owner, a member, has the same value.
   */
  readonly inheritable?: string;
  /** It still goes with its Namespace or CRD. Otherwise, deleting that is refused. */
  readonly unlessInside?: boolean;
}

/** `before`: every member in `first` is gone before any in `then` takes the step. */
export interface RuleOrder extends RuleOrigin {
  readonly first: readonly KubeObject[];
  readonly then: readonly KubeObject[];
  readonly step: 'marked' | 'gone';
  /** It gives way where another rule asks for the opposite. */
  readonly yields?: boolean;
}

/** `delegate`: the controller of `leader` deletes these itself, in its own order. */
export interface RuleDelegation extends RuleOrigin {
  readonly leader: KubeObject;
  readonly objects: readonly KubeObject[];
}

/** `recreates`: these come back until `source` has taken the step. */
export interface RuleRecreation extends RuleOrigin {
  readonly source: KubeObject;
  readonly objects: readonly KubeObject[];
  readonly until: 'marked' | 'gone';
}

/** `undisturbed`: a controller reacts to writes to these. */
export interface RuleUndisturbed extends RuleOrigin, Omit<Undisturbed, 'reason'> {
  /** They take holds as usual. */
  readonly labelsOnly: boolean;
  readonly objects: readonly KubeObject[];
}

/** `block`: a refusal, a hazard or a note while it is true. */
export interface RuleBlock extends RuleOrigin {
  readonly object: KubeObject;
  readonly severity: 'refuse' | 'warn' | HazardType;
  readonly elsewhere?: readonly RemoteObject[];
  /** What to do about it. */
  readonly fix?: string;
  /**
   * The condition, such as a pause, also keeps the object's finalizer from finishing, so a diagnosis reports it
   * too.
   */
  readonly hangs: boolean;
}

/** `deletes`: a controller deletes these along with a member, although they are no members. */
export interface RuleDeletion {
  readonly objects: readonly KubeObject[];
  /** What it is to lose those that are not kept. */
  readonly hazard?: HazardType;
  /** The rule's words about some of them, as refusals of the member. */
  about(objects: readonly KubeObject[]): readonly RuleBlock[];
}

/** `destroys`: data or a cloud resource goes with the object. */
export interface RuleLoss extends RuleOrigin {
  readonly object: KubeObject;
  /** Stored data, and not a machine, a network or the like. */
  readonly data: boolean;
  /** How to spare it. */
  readonly fix?: string;
  /** Nothing is destroyed if all of these have taken the step by the time that the object is marked. */
  readonly sparedBy?: { readonly objects: readonly KubeObject[]; readonly step: 'marked' | 'gone' };
}

/** `breaks`: something that stays stops working without the object. */
export interface RuleBreakage extends RuleOrigin {
  readonly object: KubeObject;
  /** Absent where the rule names none, as for a default class. Some may be members. */
  readonly users?: readonly KubeObject[];
  readonly fix?: string;
  /** The users also keep the object's finalizer from finishing, so a diagnosis reports them too. */
  readonly hangs: boolean;
}

/** `leaves`: the object stays behind when the subject goes. */
export interface RuleRemnant extends RuleOrigin {
  readonly subject: KubeObject;
  readonly object: KubeObject;
}

/** `finalizer`. */
export interface FinalizerFacts {
  readonly pack: string;
  /** Who clears it, for people. */
  readonly clearedBy: string;
  /** The labels of the workload that clears it, where they are known. */
  readonly workloadLabels?: Readonly<Record<string, string>>;
  readonly cleansUp?: string;
  /** What is left behind if it is stripped. */
  readonly leaks?: string;
  /** The control plane clears it, so it is not foreign. */
  readonly controlPlane: boolean;
  /** Its controller waits until no other finalizer is left, so a hold would deadlock. */
  readonly waitsToBeLast: boolean;
  /** Its controller evicts the Pods of a Node before it lets that go. */
  readonly drains?: boolean;
}

/** What the ordering verbs, `deletes` and a refusing `block` say about a set of members. */
export interface RuleEffects {
  readonly orders: readonly RuleOrder[];
  readonly delegations: readonly RuleDelegation[];
  /** The same for the leaders' dependents that are no members. */
  readonly delegatedOthers: readonly RuleDelegation[];
  readonly recreations: readonly RuleRecreation[];
  readonly deletions: readonly RuleDeletion[];
  readonly undisturbed: readonly RuleUndisturbed[];
  readonly blocks: readonly RuleBlock[];
}

/** What the rules tell the user about a set of members. None of it changes who goes. */
export interface RuleAdvice {
  readonly blocks: readonly RuleBlock[];
  readonly losses: readonly RuleLoss[];
  readonly breakages: readonly RuleBreakage[];
  readonly remnants: readonly RuleRemnant[];
}

/** The members and roots that rules are evaluated against, by UID. Some may be gone already. */
export interface Membership {
  readonly members: ReadonlyMap<string, KubeObject>;
  readonly roots: ReadonlySet<string>;
}

/** The rules, applied to one snapshot. Pure; it may build indexes, so that no question scans the cluster. */
export interface RuleMatcher {
  /** `object` may be gone, and then has a body only if it was read while it lived. */
  membersOf(object: KubeObject): readonly RuleMember[];
  /** What a root of which only the name is left may have had as members. The rules' conditions on it are not tested. */
  possibleMembersOf(root: KubeObject): readonly KubeObject[];
  /** What `deletes` rules say that a controller deletes if this object alone is deleted. */
  deletedWith(object: KubeObject): readonly KubeObject[];
  /** Called for every object that the roots reach, and again whenever the set of members shrinks. */
  keeps(object: KubeObject, membership: Membership): readonly RuleKeep[];
  effects(membership: Membership): RuleEffects;
  advice(membership: Membership): RuleAdvice;
}

/** `views`: a type that has no objects of its own. */
export interface TypeView {
  readonly view: GroupKind;
  readonly of: GroupKind;
  /** Its objects are parts of the other type's, and not those objects themselves. */
  readonly part: boolean;
}

/** `workloadClusters`: a Secret in the object's namespace, and the key of the kubeconfig in it. */
export interface KubeconfigSecret {
  readonly name: string;
  readonly key: string;
}

/** Every loaded pack. */
export interface RuleSet {
  readonly views: readonly TypeView[];
  on(snapshot: Snapshot): RuleMatcher;
  references(types: readonly ResourceType[]): ReferenceReader;
  finalizer(name: string): FinalizerFacts | undefined;
  /** Present where the object stands for another cluster. */
  kubeconfigOf(object: KubeObject): KubeconfigSecret | undefined;
  /** Every finalizer's `workloadLabels`. */
  readonly operatorLabels: readonly Readonly<Record<string, string>>[];
  /**
   * Whether the object runs nothing itself but others need it, like a Secret. Such objects go last among their
   * siblings.
   */
  isPassive(object: KubeObject): boolean;
  /** Who manages it without owning it, in words that follow "managed by". One manager always has the same words. */
  managersOf(object: KubeObject): string[];
  /** Whether a controller sets and removes this top-level field as it works, so that a restore does not answer for it. */
  isTransient(type: GroupKind, field: string): boolean;
  /** The control plane makes it again while its Namespace lives, so it is left to go with that. */
  isRegenerated(object: KubeObject): boolean;
  /**
   * `never`: not scanned, and no blind spot (Events; groups that store nothing, where `kind` may be empty).
   * `if-allowed`: no blind spot where the user may not list it.
   */
  scan(type: GroupKind): 'always' | 'if-allowed' | 'never';
}

/** A finalizer is foreign unless the control plane clears it. */
export function foreignFinalizers(rules: RuleSet, object: KubeObject): string[] {
  return object.gone ? [] : ownFinalizers(object).filter((name) => !rules.finalizer(name)?.controlPlane);
}

export function hasForeignFinalizer(rules: RuleSet, object: KubeObject): boolean {
  return object.finalizers.length > 0 && foreignFinalizers(rules, object).length > 0;
}
