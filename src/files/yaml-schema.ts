import { CORE_SCHEMA, Type, types } from 'js-yaml';

declare module 'js-yaml' {
  /** js-yaml exports these, but its type definitions leave them out. */
  export const types: Record<'bool' | 'float' | 'int' | 'merge' | 'null', Type>;
}

const finiteFloat = new Type('tag:yaml.org,2002:float', {
  kind: 'scalar',
  resolve: (text) => types.float.resolve(text) && Number.isFinite(types.float.construct(text)),
  construct: Number,
});

/** kubectl takes more spellings than YAML 1.2 does, such as `!!bool yes`. Those stay text here. */
function orText(name: string, type: Type): Type {
  return new Type(`tag:yaml.org,2002:${name}`, {
    kind: 'scalar',
    construct: (text: string): unknown => (type.resolve(text) ? type.construct(text) : text),
  });
}

/** Gives only what JSON has: a date, an infinity, or a value with an unknown tag stays as it is written. */
export const SCHEMA = CORE_SCHEMA.extend({
  implicit: [types.merge, finiteFloat],
  explicit: [
    orText('bool', types.bool),
    orText('float', finiteFloat),
    orText('int', types.int),
    orText('null', types.null),
    ...(['scalar', 'sequence', 'mapping'] as const).map((kind) => new Type('', { kind, multi: true })),
  ],
});

/** For a file that starts with `%YAML 1.1`, where `yes` and `off` are booleans too. */
export const SCHEMA_1_1 = SCHEMA.extend({
  implicit: [
    new Type('tag:yaml.org,2002:bool', {
      kind: 'scalar',
      resolve: (text: string) => /^(?:true|false|y|yes|n|no|on|off)$/i.test(text),
      construct: (text: string) => /^(?:t|y|on)/i.test(text),
    }),
  ],
});
