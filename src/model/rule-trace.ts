import type { KubeObject } from './object.js';
import type { Position } from './rule-check.js';

export interface NearMiss {
  readonly object: KubeObject;
  /** The first condition that it failed, with what was expected and what was found. */
  readonly why: string;
}

/** What one selection of a rule gave. */
export interface Matches {
  readonly objects: readonly KubeObject[];
  /** The nearest first. Only the first few are explained, and `missCount` counts them all. */
  readonly misses: readonly NearMiss[];
  readonly missCount: number;
  /** Why it gave nothing, where no near miss shows that. */
  readonly reasons: readonly string[];
}

export interface SubjectTrace {
  readonly subject: KubeObject;
  /** By the key of the rule that holds the selection, like `objects` or `first`. */
  readonly selections: ReadonlyMap<string, Matches>;
}

export interface TracedRule {
  readonly pack: string;
  readonly rule: string;
  readonly verb: string;
  /** Absent for a built-in rule. */
  readonly position?: Position;
  /** What its `for` matched. */
  readonly subjects: Matches;
  /** For the first few subjects. */
  readonly details: readonly SubjectTrace[];
}

/** What `--trace-rules` shows. */
export interface RuleTrace {
  readonly rules: readonly TracedRule[];
  /** How many built-in rules are left out, since they had no effect. */
  readonly idle: number;
}
