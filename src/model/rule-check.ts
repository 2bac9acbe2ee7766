import type { ResourceType } from './object.js';
import type { ClusterInfo } from './plan.js';

/** What a schema allows at one place in an object. Shapes can contain themselves. */
export interface Shape {
  /** Absent where anything may stand. */
  readonly type?: 'object' | 'array' | 'string' | 'integer' | 'number' | 'boolean';
  readonly fields?: ReadonlyMap<string, Shape>;
  /** For a map: the shape under any key. */
  readonly values?: Shape;
  readonly items?: Shape;
  /** The only values that it can have, as text. */
  readonly choices?: readonly string[];
  /** It also keeps fields that the schema does not name. */
  readonly open?: boolean;
}

export interface TypeSchema {
  /** At the version in which objects are read. */
  readonly shape: Shape;
  readonly versions: ReadonlyMap<string, Shape>;
}

/** What a cluster says of its types. */
export interface Catalog {
  readonly types: readonly ResourceType[];
  /** The groups that discovery lists, and that did not answer. */
  readonly silentGroups: ReadonlySet<string>;
  /** The schema, or why there is none. */
  schemaOf(type: ResourceType): TypeSchema | string;
}

export interface Position {
  /** For a pack that a plugin's hook builds, this is the plugin's name, and there is no line. */
  readonly file: string;
  readonly line?: number;
  readonly column?: number;
  /** Like `rules[2].for.kind`. */
  readonly key: string;
}

export interface RuleFinding extends Position {
  /** Only an error fails the check. A note is about what may well be right on another cluster. */
  readonly severity: 'error' | 'note';
  readonly pack: string;
  readonly message: string;
  readonly didYouMean: readonly string[];
  /** The other places with the same finding, including those reached through a YAML alias. */
  readonly alsoAt: readonly Position[];
}

export interface Unchecked {
  readonly reason: string;
  readonly items: readonly string[];
}

export interface CheckedPack {
  readonly name: string;
  readonly file: string;
  readonly rules: number;
  readonly replacesBuiltIn: boolean;
}

/** The outcome of `--check-rules`. */
export interface RuleCheck {
  readonly cluster?: ClusterInfo;
  /** Why no cluster was asked. */
  readonly offline?: string;
  readonly packs: readonly CheckedPack[];
  readonly findings: readonly RuleFinding[];
  /** How many distinct kinds were compared with discovery, and how many distinct fields with a schema. */
  readonly checked: { readonly kinds: number; readonly fields: number };
  readonly unchecked: readonly Unchecked[];
}
