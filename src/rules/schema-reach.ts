// Tells from a CRD's schema which kinds its objects can name, by the conventions that are used to read them.
import { field, listField, textField, typeName } from '../model/object.js';
import type { Json, JsonObject, ResourceType } from '../model/object.js';
import { ANY_TYPE, type Reach, type SchemaReach } from '../model/references.js';
import { DEEPEST, namespaceKeyOf, type Conventions } from './conventions.js';

const OPEN = 'x-kubernetes-preserve-unknown-fields';

/** It keeps nothing of the schema, which can be megabytes. */
export function readSchema(
  conventions: Conventions,
  type: ResourceType,
  definition: JsonObject,
): SchemaReach {
  const version = listField(definition, 'spec', 'versions').find(
    (one) => field(one, 'name') === type.version,
  );
  const root = field(version, 'schema', 'openAPIV3Schema');
  const spec = field(root, 'properties', 'spec');
  const schemaless = !root || field(spec ?? root, OPEN) === true;
  /** By the name of a type, or by a kind in lower case. */
  const reaches = new Map<string, Reach>(schemaless ? [[ANY_TYPE, 'namespace']] : []);
  const note = (keys: readonly string[], hasNamespace: boolean): void => {
    for (const key of keys)
      if (reaches.get(key) !== 'cluster') reaches.set(key, hasNamespace ? 'cluster' : 'namespace');
  };

  function visit(parent: Json | undefined, depth: number): void {
    const properties = field(parent, 'properties');
    const values = field(parent, 'additionalProperties');
    // A field like this can have any keys, and so may refer to anything. That is too weak a reason to search
    // other namespaces.
    if (field(parent, OPEN) === true || values === true) note([ANY_TYPE], false);
    for (const [key, outer] of [...Object.entries(properties ?? {}), ['', values] as const]) {
      const schema = field(outer as Json, 'items') ?? (outer as Json | undefined);
      if (typeof schema !== 'object') continue;
      const has = (name: string): boolean => field(schema, 'properties', name) !== undefined;
      const isBeside = (name: string): boolean => field(properties, name) !== undefined;
      const implied = (): string[] => conventions.impliedBy(key, type).map(typeName);
      if (textField(schema, 'type') === 'string')
        note(implied(), isBeside(namespaceKeyOf(key)) || (depth > 1 && isBeside('namespace')));
      if (has('name')) note([...implied(), ...(has('kind') ? kindsIn(schema) : [])], has('namespace'));
      if (depth < DEEPEST) visit(schema, depth + 1);
    }
  }
  visit(spec, 1);
  return { schemaless, reaches: [...reaches] };
}

function kindsIn(reference: Json): string[] {
  const choices = listField(reference, 'properties', 'kind', 'enum').filter(
    (kind) => typeof kind === 'string',
  );
  return choices.length > 0 ? choices.map((kind) => kind.toLowerCase()) : [ANY_TYPE];
}
