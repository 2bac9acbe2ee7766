// Reads references as the `uses` rules describe them.
import { once } from '../model/collections.js';
import {
  answersTo,
  field,
  textField,
  type Json,
  type JsonObject,
  type KubeObject,
  type ResourceType,
} from '../model/object.js';
import type { Reach, Reference, ReferenceReader } from '../model/references.js';
import { satisfies } from './conditions.js';
import { createConventions } from './conventions.js';
import { fitsKind, kindMatcher } from './glob.js';
import { listOf, type UsedField } from './pack.js';
import { parsePath, type ReadBody } from './path.js';
import { targetIn, type Target } from './reference.js';
import { originOf, type LoadedRule, type RulesFor } from './rule.js';
import { readSchema } from './schema-reach.js';

interface FieldReader {
  readonly entry: UsedField;
  readonly canName: (type: ResourceType) => boolean;
  readonly read: (object: KubeObject, body: ReadBody, effect: () => string) => Reference[];
}

export function createReferenceReader(rulesFor: RulesFor, types: readonly ResourceType[]): ReferenceReader {
  const conventions = once(() => createConventions(types));
  const parsed = new Map<LoadedRule, FieldReader[]>();
  const fieldsOf = (rule: LoadedRule): FieldReader[] => {
    const fields =
      parsed.get(rule) ?? rule.uses?.references.map((entry) => fieldReader(entry, rule, types)) ?? [];
    parsed.set(rule, fields);
    return fields;
  };
  const byType = new Map<ResourceType, FieldReader[]>();
  const fieldsFor = (type: ResourceType): FieldReader[] => {
    if (!byType.has(type)) byType.set(type, rulesFor(type, 'uses').flatMap(fieldsOf));
    return byType.get(type)!;
  };

  // A CRD's group has a dot. A rule for every kind, as for an annotation, says nothing of this one's fields.
  const followsConventions = (type: ResourceType): boolean =>
    type.group.includes('.') &&
    !rulesFor(type, 'uses').some(({ subjects }) =>
      subjects.every(({ selector }) => (selector.kind ?? '*') !== '*'),
    );

  return {
    referencesOf(object, whole) {
      const ruled = rulesFor(object.type, 'uses').flatMap((rule) =>
        referencesBy(rule, fieldsOf(rule), object, whole),
      );
      return followsConventions(object.type)
        ? [...ruled, ...conventions().referencesOf(object, whole)]
        : ruled;
    },
    reach(holder, target, usersOnly): Reach {
      const fields = fieldsFor(holder).filter(
        ({ entry, canName }) =>
          !entry.reverse && canName(target) && !(usersOnly && entry.optional && entry.companion),
      );
      if (fields.length === 0) return 'nowhere';
      return fields.some(({ entry }) => entry.anyNamespace) ? 'cluster' : 'namespace';
    },
    hasCompanion: (holder) => fieldsFor(holder).some(({ entry }) => entry.companion),
    hasReverse: (holder) => fieldsFor(holder).some(({ entry }) => entry.reverse),
    rulesOn: (holder) => rulesFor(holder, 'uses').map((rule) => ({ ...rule, subjects: undefined })),
    followsConventions,
    readSchema: (type, definition) => readSchema(conventions(), type, definition),
  };
}

function referencesBy(
  rule: LoadedRule,
  fields: readonly FieldReader[],
  object: KubeObject,
  whole: JsonObject,
): Reference[] {
  const body = (): JsonObject => whole;
  if (!rule.subjects.some((query) => satisfies(query, object, object, { body, has: () => false }))) return [];
  const effect = once(() => originOf(rule, object, body).because);
  return fields.flatMap(({ read }) => read(object, body, effect));
}

export function pathsOf({ at }: UsedField, under?: string): string[] {
  return listOf(at).map((path) => (under ? `${under}.${path}` : path));
}

function fieldReader(entry: UsedField, rule: LoadedRule, types: readonly ResourceType[]): FieldReader {
  const patterns = listOf(entry.kind);
  const paths = once(() => pathsOf(entry, rule.uses?.under).map((text) => ({ text, path: parsePath(text) })));
  const typesOf = typeChooser(patterns, types);
  const { reverse, deleteToo, companion, selector: needs } = entry;
  const origin = `${rule.pack}/${rule.name}`;

  function targetOf(value: Json): Target | undefined {
    if (entry.name === undefined) return targetIn(value)[0];
    const name = textField(value, entry.name);
    return name ? targetIn({ ...(value as JsonObject), name })[0] : undefined;
  }

  function referenceAt(text: string, value: Json, holder: KubeObject, effect: () => string): Reference[] {
    const target = needs ? undefined : targetOf(value);
    const selector = needs && labelSelector(value);
    const meant = (target ?? selector) ? typesOf(target) : [];
    if (meant.length === 0) return [];
    const namespace = entry.namespace ? textField(value, entry.namespace) : target?.namespace;
    const facts = {
      field: text,
      types: meant,
      namespace: namespace || holder.namespace,
      optional: entry.optional ?? field(value, 'optional') === true,
      likely: false,
      rule: origin,
      effect: entry.effect ?? effect(),
      reverse,
      deleteToo,
      companion,
    };
    if (target) return [{ ...facts, name: target.name, uid: target.uid }];
    return selector && needs ? [{ ...facts, selector, needs }] : [];
  }

  return {
    entry,
    canName: kindMatcher(patterns),
    read: (object, body, effect) =>
      paths().flatMap(({ text, path }) =>
        path.read(object, body).flatMap((value) => referenceAt(text, value, object, effect)),
      ),
  };
}

/** A reference without a kind means the first pattern. One without a group means the first pattern that fits. */
function typeChooser(
  patterns: readonly string[],
  types: readonly ResourceType[],
): (target?: Target) => readonly ResourceType[] {
  const known = new Map<string, readonly ResourceType[]>();
  const choose = (kind?: string, group?: string): readonly ResourceType[] => {
    const named = types.filter((type) => answersTo(type, { kind, group }));
    const usable = kind ? patterns : patterns.slice(0, 1).filter((pattern) => !pattern.includes('*'));
    const fitting = usable.map((pattern) => named.filter((type) => fitsKind(pattern, type)));
    return fitting.find((found) => found.length > 0) ?? [];
  };
  return ({ kind, group } = { name: '' }) => {
    const key = `${kind}.${group}`;
    const found = known.get(key) ?? choose(kind, group);
    known.set(key, found);
    return found;
  };
}

/** A Service's selector is a plain map of labels. An empty selector is about no object in particular. */
function labelSelector(value: Json): Json | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  const parts = Object.values(value);
  if (parts.every((part) => typeof part === 'string'))
    return parts.length > 0 ? { matchLabels: value } : undefined;
  return parts.some((part) => Object.keys(part ?? {}).length > 0) ? value : undefined;
}
