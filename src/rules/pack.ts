import type { HazardName } from '../model/documents.js';

/** A rule pack as its author writes it. docs/rules.md is the reference; schema.ts checks it. */
export interface RulePack {
  readonly apiVersion: 'safe-delete.dev/v1';
  readonly kind: 'RulePack';
  readonly name: string;
  readonly description?: string;
  readonly rules?: readonly Rule[];
  readonly finalizers?: readonly FinalizerRule[];
  readonly passive?: Selection;
  readonly regenerated?: Selection;
  readonly managers?: Readonly<Record<string, string>>;
  readonly transient?: readonly { readonly kind: string; readonly field: string }[];
  readonly views?: readonly ViewRule[];
  readonly workloadClusters?: readonly WorkloadClusterRule[];
  readonly scan?: { readonly never?: readonly string[]; readonly ifAllowed?: readonly string[] };
}

export type OneOrMore<T> = T | readonly T[];

/** Text is a template: `{path}` is a value of the subject, and `*` is any text. */
export type Expected =
  | OneOrMore<string | number | boolean>
  | { readonly present: boolean }
  | { readonly anyCase: OneOrMore<string> };

/** Where an object names another: a field that holds a name or a reference, or text in a given format. */
export type ReferenceRule =
  | string
  | {
      readonly at: string;
      readonly format: OneOrMore<string>;
      readonly split?: string;
      readonly unescape?: Readonly<Record<string, string>>;
    };

/** Picks objects, as seen from a subject. Every key must hold. */
export interface Selector {
  readonly kind?: OneOrMore<string>;
  readonly resource?: OneOrMore<string>;
  readonly scope?: 'cluster' | 'namespaced';
  readonly namespace?: OneOrMore<string>;
  readonly name?: OneOrMore<string>;
  readonly labels?: Readonly<Record<string, Expected>>;
  readonly annotations?: Readonly<Record<string, Expected>>;
  readonly fields?: Readonly<Record<string, Expected>>;
  readonly is?: 'owner' | 'dependent' | 'below';
  readonly ref?: OneOrMore<ReferenceRule>;
  readonly backRef?: OneOrMore<ReferenceRule>;
  readonly via?: Selection;
  readonly has?: Selection;
  readonly listedBy?: Listing;
  readonly unless?: Selection;
  readonly gone?: boolean;
  readonly member?: boolean;
  readonly root?: boolean;
}

/** A list of patterns in another object. */
export interface Listing {
  /** What has the list, as seen from the subject. */
  readonly holder: Selection;
  readonly at: string;
  /** By the key of a pattern in an entry: the text that it has to fit, filled in from the object. */
  readonly entry?: Readonly<Record<string, string>>;
}

/** What any of the selectors picks. */
export type Selection = OneOrMore<Selector>;

/** The code of another project that a rule follows. */
export interface Source {
  /** `owner/name` on GitHub, or a URL. */
  readonly repository: string;
  /** A tag or a commit. */
  readonly version: string;
  readonly path: string;
}

/** What a rule can say about its subjects. */
export interface Verbs {
  readonly member: {
    readonly objects: Selection;
    readonly managed?: boolean;
    readonly despiteOwners?: boolean;
  };
  readonly keep: true | { readonly copiedAnnotation?: string; readonly unlessInside?: boolean };
  readonly before: Before;
  readonly delegate: { readonly objects: Selection };
  readonly recreates: { readonly objects: Selection; readonly until: 'marked' | 'gone' };
  readonly deletes: { readonly objects: Selection; readonly hazard?: HazardName; readonly fix?: string };
  readonly undisturbed: {
    readonly objects?: Selection;
    readonly unlessNeeded?: boolean;
    readonly labelsOnly?: boolean;
  };
  readonly block: Block;
  readonly destroys: Destroys;
  readonly leaves: { readonly objects: Selection };
  readonly uses: Uses;
  readonly breaks: { readonly objects?: Selection; readonly fix?: string; readonly hangs?: boolean };
}

export const VERBS = [
  'member',
  'keep',
  'before',
  'delegate',
  'recreates',
  'deletes',
  'undisturbed',
  'block',
  'destroys',
  'leaves',
  'uses',
  'breaks',
] as const satisfies readonly (keyof Verbs)[];

export interface RuleHead {
  readonly name: string;
  readonly because: string;
  readonly for: Selection;
  readonly source?: OneOrMore<Source>;
}

type OnlyVerb<V extends keyof Verbs> = Pick<Verbs, V> & {
  readonly [Other in Exclude<keyof Verbs, V>]?: never;
};

/** It has exactly one verb. */
export type Rule = { [V in keyof Verbs]: RuleHead & OnlyVerb<V> }[keyof Verbs];

/** A pack of the right shape, whose rules may still have no verb or several. */
export type PackDraft = Omit<RulePack, 'rules'> & { readonly rules?: readonly RuleDraft[] };
export type RuleDraft = RuleHead & Partial<Verbs>;

export interface Before {
  readonly first?: Selection;
  readonly then?: Selection;
  readonly rank?: Rank;
  readonly step?: OneOrMore<'marked' | 'gone'>;
  readonly yields?: boolean;
}

export interface Rank {
  readonly among?: Selection;
  readonly by: string;
  readonly first: 'lowest' | 'highest';
  readonly default?: number;
  readonly range?: readonly [number, number];
}

export interface Block {
  readonly by?: Selection;
  /** What the messages read as `related`, as seen from what `by` picked. */
  readonly related?: Selection;
  readonly severity?: 'refuse' | 'strict' | 'warn';
  readonly hazard?: HazardName;
  /** Where the subject names what goes with it on another cluster, and the kinds of those that stay. */
  readonly elsewhere?: { readonly ref: OneOrMore<ReferenceRule>; readonly except?: OneOrMore<string> };
  readonly fix?: string;
  readonly hangs?: boolean;
}

export interface Destroys {
  /** Whether it is stored data. The default is true. */
  readonly data?: boolean;
  readonly by?: Selection;
  /** Nothing is destroyed once what `by` picks has taken this step. */
  readonly until?: 'marked' | 'gone';
  readonly fix?: string;
}

export interface Uses {
  /** The path that each `at` starts from. */
  readonly under?: string;
  readonly references: readonly UsedField[];
}

/** Fields in which a subject names, or selects, what it uses. */
export interface UsedField {
  readonly at: OneOrMore<string>;
  /** What it can name. The first is meant where the reference gives no kind. */
  readonly kind: OneOrMore<string>;
  /** The keys of the reference that give these, where they are not `name` and `namespace`. */
  readonly name?: string;
  readonly namespace?: string;
  readonly anyNamespace?: boolean;
  readonly selector?: 'each' | 'any';
  readonly optional?: boolean;
  readonly companion?: boolean;
  readonly reverse?: boolean;
  readonly effect?: string;
  readonly deleteToo?: boolean;
}

export interface FinalizerRule {
  readonly name: OneOrMore<string>;
  readonly clearedBy: string;
  readonly workloadLabels?: Readonly<Record<string, string>>;
  readonly cleansUp?: string;
  readonly leaks?: string;
  readonly controlPlane?: boolean;
  readonly waitsToBeLast?: boolean;
  readonly drains?: boolean;
  readonly source?: OneOrMore<Source>;
}

export interface ViewRule {
  readonly kind: string;
  readonly of: string;
  readonly part?: boolean;
  readonly source?: OneOrMore<Source>;
}

/** A kind that stands for another cluster, and where that one's kubeconfig is. */
export interface WorkloadClusterRule {
  readonly kind: string;
  readonly secret: string;
  readonly key: string;
  readonly source?: OneOrMore<Source>;
}

/** Packs, or the paths of files and directories that hold them, relative to the package. */
export type RulesHookResult = OneOrMore<RulePack | string>;

/** The oclif hook `safe-delete:rules`, through which an npm package adds packs. */
export type RulesHook = () => RulesHookResult | Promise<RulesHookResult>;

export function listOf<T>(value: OneOrMore<T> | undefined): readonly T[] {
  if (value === undefined) return [];
  return Array.isArray(value) ? (value as readonly T[]) : [value as T];
}

/** The keys and indexes that lead to a value in a pack. */
export type Place = readonly PropertyKey[];

export interface RuleSelection {
  /** Its place in the rule. */
  readonly keys: readonly string[];
  readonly selection: Selection;
  readonly among: 'live' | 'members';
}

export function verbOf(rule: RuleDraft): string {
  return VERBS.find((verb) => rule[verb] !== undefined) ?? '';
}

/** What the rule's verb searches for, as seen from a subject, or for `related` from what `by` picked. */
export function selectionsOf(rule: RuleDraft): RuleSelection[] {
  const { member, before, delegate, recreates, deletes, undisturbed, block, destroys, leaves, breaks } = rule;
  const all: [Selection | undefined, RuleSelection['among'], ...string[]][] = [
    [member?.objects, 'live', 'member', 'objects'],
    [before?.first, 'members', 'before', 'first'],
    [before?.then, 'members', 'before', 'then'],
    [before?.rank?.among, 'members', 'before', 'rank', 'among'],
    [delegate?.objects, 'members', 'delegate', 'objects'],
    [recreates?.objects, 'members', 'recreates', 'objects'],
    [deletes?.objects, 'live', 'deletes', 'objects'],
    [undisturbed?.objects, 'members', 'undisturbed', 'objects'],
    [block?.by, 'live', 'block', 'by'],
    [block?.related, 'live', 'block', 'related'],
    [destroys?.by, 'live', 'destroys', 'by'],
    [leaves?.objects, 'live', 'leaves', 'objects'],
    [breaks?.objects, 'live', 'breaks', 'objects'],
  ];
  return all.flatMap(([selection, among, ...keys]) => (selection ? { keys, selection, among } : []));
}

/** Each entry of a value that may be a list, with its own place. */
export function located<T>(value: OneOrMore<T> | undefined, place: Place): [T, Place][] {
  return listOf(value).map((entry, index) => [entry, Array.isArray(value) ? [...place, index] : place]);
}

export function placeText(place: Place): string {
  const text = place.map((key) => (typeof key === 'number' ? `[${key}]` : `.${String(key)}`)).join('');
  return text.slice(1) || 'the pack';
}
