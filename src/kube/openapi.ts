// Turns an OpenAPI v3 document into the shape of a type.
import { field, listField, textField, type Json, type ResourceType } from '../model/object.js';
import type { Shape } from '../model/rule-check.js';

const TYPES = ['object', 'array', 'string', 'integer', 'number', 'boolean'] as const;

/** The type's schema, in the OpenAPI document of its group and version. */
export function findSchema(
  document: Json,
  { group, version, kind }: Pick<ResourceType, 'group' | 'version' | 'kind'>,
): { version: string; shape: Shape; custom: boolean } | undefined {
  const schemas = field(document, 'components', 'schemas');
  const name = Object.keys(schemas ?? {}).find((key) =>
    listField(schemas, key, 'x-kubernetes-group-version-kind').some(
      (entry) =>
        textField(entry, 'kind') === kind &&
        textField(entry, 'version') === version &&
        (textField(entry, 'group') ?? '') === group,
    ),
  );
  if (name === undefined) return undefined;
  // A CRD's schema is named after its group, backwards. Any other is named after a Go package.
  const custom = name === [...group.split('.').reverse(), version, kind].join('.');
  return { version, shape: shapesIn(schemas)(name), custom };
}

function shapesIn(schemas: Json | undefined): (name: string) => Shape {
  const named = new Map<string, Shape>();

  function shapeNamed(name: string): Shape {
    let shape = named.get(name);
    if (!shape) {
      // It is entered before it is filled in, since a schema may refer to itself.
      named.set(name, (shape = {}));
      Object.assign(shape, shapeOf(field(schemas, name)));
    }
    return shape;
  }

  function shapeOf(schema: Json | undefined, inOpenList = false): Shape {
    const reference = [schema, ...listField(schema, 'allOf')]
      .map((part) => textField(part, '$ref'))
      .find(Boolean);
    if (reference) return shapeNamed(reference.slice(reference.lastIndexOf('/') + 1));

    const open = inOpenList || field(schema, 'x-kubernetes-preserve-unknown-fields') === true;
    const names = Object.keys(field(schema, 'properties') ?? {});
    const type = TYPES.find((name) => name === textField(schema, 'type')) ?? (names[0] && 'object');
    if (!type) return {};
    if (type === 'array') return { type, items: shapeOf(field(schema, 'items'), open) };
    if (type !== 'object') {
      const choices = listField(schema, 'enum').flatMap((value) =>
        typeof value === 'object' ? [] : `${value}`,
      );
      return { type, choices: choices.length > 0 ? choices : undefined };
    }
    const values = field(schema, 'additionalProperties');
    return {
      type,
      fields: new Map(names.map((name) => [name, shapeOf(field(schema, 'properties', name))])),
      values: values ? shapeOf(values) : undefined,
      // A built-in type describes raw JSON as an object without fields.
      open: open || (names.length === 0 && !values),
    };
  }

  return shapeNamed;
}
