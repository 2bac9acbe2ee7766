import type { GroupKind, ResourceType } from '../../model/object.js';
import type { Catalog } from '../../model/rule-check.js';
import type { Place } from '../selections.js';

export interface Remark {
  readonly severity: 'error' | 'note';
  readonly message: string;
  readonly didYouMean?: readonly string[];
}

/** Each `Kind.group`, under its `Kind`. */
export type KindIndex = ReadonlyMap<string, readonly string[]>;

/** What the checks of one pack know, and where they report. */
export interface Lint {
  /** Absent without a cluster. */
  readonly catalog?: Catalog;
  /** The cluster's, or without one the best known of Kubernetes' own. */
  readonly types: readonly ResourceType[];
  /** Kinds that the built-in packs name, which therefore exist somewhere. */
  readonly realKinds: KindIndex;
  /** Every kind that this pack names. */
  readonly namedKinds: KindIndex;
  /** By the kind of a type that only shows another type's objects: that other kind. */
  readonly views: ReadonlyMap<string, string>;
  isScanned(type: GroupKind): boolean;
  report(place: Place, remark: Remark): void;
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
  const [first] = all;
  if (!first) return ANY_TYPE;
  const namespaced = all.every((types) => types.namespaced === first.namespaced)
    ? first.namespaced
    : undefined;
  if (all.some(({ patterns }) => patterns.length === 0)) return { ...ANY_TYPE, namespaced };
  return {
    patterns: [...new Set(all.flatMap(({ patterns }) => patterns))],
    known: [...new Set(all.flatMap(({ known }) => known))],
    complete: all.every(({ complete }) => complete),
    namespaced,
  };
}

/** `Kind.group`, as a pack writes it. */
export function kindName({ kind, group }: GroupKind): string {
  return group ? `${kind}.${group}` : kind;
}

/** `a, b or c`, with a long list cut short. */
export function anyOfText(items: readonly string[], most = 4): string {
  if (items.length > most)
    return `${items.slice(0, most - 1).join(', ')} or ${items.length - most + 1} others`;
  return [items.slice(0, -1).join(', '), ...items.slice(-1)].filter(Boolean).join(' or ');
}

export function error(message: string, didYouMean?: readonly string[]): Remark {
  return { severity: 'error', message, didYouMean };
}

export function note(message: string, didYouMean?: readonly string[]): Remark {
  return { severity: 'note', message, didYouMean };
}
