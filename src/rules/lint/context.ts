import type { ResourceType } from '../../model/object.js';
import type { Catalog } from '../../model/rule-check.js';
import type { Place } from '../pack.js';

export interface Remark {
  readonly severity: 'error' | 'note';
  readonly message: string;
  readonly didYouMean: readonly string[];
}

/** What the checks of one pack know, and where they report. */
export interface Lint {
  /** Absent without a cluster. */
  readonly catalog?: Catalog;
  /** The cluster's, or without one the best known of Kubernetes' own. */
  readonly types: readonly ResourceType[];
  /** Each `Kind.group` that the built-in packs name, and which therefore exists somewhere. */
  readonly realKinds: ReadonlySet<string>;
  /** By `Kind`: those that this pack names, or else those above. */
  namedKinds(word: string): readonly string[] | undefined;
  isScanned(type: ResourceType): boolean;
  report(place: Place, remark: Remark | undefined): void;
  notInstalled(place: Place, name: string): void;
  checked(what: 'kinds' | 'fields', item: string): void;
  skipped(reason: string, item: string): void;
}

/** The types that an object may have at some place in a rule. */
export interface Types {
  /** As the pack writes them. Empty for any kind at all. */
  readonly patterns: readonly string[];
  readonly known: readonly ResourceType[];
  /** No other type could stand here, on this cluster or another. */
  readonly complete: boolean;
  /** Absent where it may be either. */
  readonly namespaced?: boolean;
}

export const ANY_TYPE: Types = { patterns: [], known: [], complete: false };

export function unionOf(all: readonly Types[]): Types {
  const scopes = new Set(all.map(({ namespaced }) => namespaced));
  const namespaced = scopes.size === 1 ? [...scopes][0] : undefined;
  if (all.length === 0 || all.some(({ patterns }) => patterns.length === 0))
    return { ...ANY_TYPE, namespaced };
  return {
    patterns: [...new Set(all.flatMap(({ patterns }) => patterns))],
    known: [...new Set(all.flatMap(({ known }) => known))],
    complete: all.every(({ complete }) => complete),
    namespaced,
  };
}

/** `a, b or c`, with a long list cut short. */
export function anyOfText(items: readonly string[], most = 4): string {
  if (items.length > most)
    return `${items.slice(0, most - 1).join(', ')} or ${items.length - most + 1} others`;
  return [items.slice(0, -1).join(', '), ...items.slice(-1)].filter(Boolean).join(' or ');
}

export function error(message: string, guesses: readonly string[] = []): Remark {
  return { severity: 'error', message, didYouMean: [...new Set(guesses)].slice(0, 3) };
}

export function note(message: string, guesses?: readonly string[]): Remark {
  return { ...error(message, guesses), severity: 'note' };
}
