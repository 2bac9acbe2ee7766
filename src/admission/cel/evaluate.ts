// Evaluates CEL over an object of which only a part is known. Whatever it cannot work out is UNKNOWN.
import type { Expression } from './parse.js';

export const UNKNOWN = Symbol('unknown');
/** What CEL gives for a field that is absent. */
export const ERROR = Symbol('error');

type Scalar = null | boolean | number | string;
export type Value = Scalar | Value[] | Fields | Optional | typeof UNKNOWN | typeof ERROR;
export type Names = Readonly<Record<string, Value | undefined>>;

/** An undefined field is known to be absent. One that is not listed is absent too, if `complete`. */
interface Fields {
  readonly fields: Names;
  readonly complete: boolean;
}

interface Optional {
  readonly optional: Value | undefined;
}

type Call = Extract<Expression, { is: 'call' }>;

/** Macros can be nested, so a short expression can take very long. This bounds the depth of the stack too. */
const MOST_STEPS = 500;
const MACROS = ['all', 'exists', 'exists_one', 'filter', 'map'];

export function evaluate(expression: Expression | undefined, globals: Names): Value {
  let steps = 0;

  function valueOf(node: Expression | undefined, names: Names): Value {
    if (!node || ++steps > MOST_STEPS) return UNKNOWN;
    if (node.is === 'literal') return node.value;
    if (node.is === 'name') return select({ fields: names, complete: false }, node.name, false);
    if (node.is === 'field') return select(valueOf(node.of, names), node.name, node.optional);

    const [first, second, third] = node.args;
    if (node.name === 'has' && first?.is === 'field')
      return apply('hasValue', [select(valueOf(first.of, names), first.name, true)]);
    if (node.name === '?:') {
      const condition = valueOf(first, names);
      if (typeof condition === 'boolean') return valueOf(condition ? second : third, names);
      return condition === ERROR ? ERROR : UNKNOWN;
    }
    if (node.on && MACROS.includes(node.name)) return macro(node, names);
    const operands = [node.on ?? [], node.args].flat().map((operand) => valueOf(operand, names));
    if (node.name === '||' || node.name === '&&') return decide(node.name === '||', operands);
    return apply(node.name, operands);
  }

  function macro({ name, on, args }: Call, names: Names): Value {
    const [variable, body] = args;
    const range = valueOf(on, names);
    const items = itemsOf(range);
    if (!items || variable?.is !== 'name' || args.length !== 2) return range === ERROR ? ERROR : UNKNOWN;
    const results = items.map((item) => valueOf(body, { ...names, [variable.name]: item }));
    if (name === 'all' || name === 'exists') return decide(name === 'exists', results);
    const chosen = items.filter((_, index) => results[index] === true);
    return doubtIn(results) ?? (name === 'map' ? results : name === 'filter' ? chosen : chosen.length === 1);
  }

  return valueOf(expression, globals);
}

/** `||` where `decisive` is true, and otherwise `&&`. In CEL one decisive operand outweighs an error. */
function decide(decisive: boolean, operands: readonly Value[]): Value {
  if (operands.includes(decisive)) return decisive;
  if (operands.some((operand) => operand !== !decisive && operand !== ERROR)) return UNKNOWN;
  return operands.includes(ERROR) ? ERROR : !decisive;
}

function select(from: Value, name: string, optional: boolean): Value {
  if (isOptional(from)) return from.optional === undefined ? from : select(from.optional, name, true);
  if (!isFields(from)) return from === ERROR ? ERROR : UNKNOWN;
  const listed = Object.hasOwn(from.fields, name);
  const value = listed ? from.fields[name] : undefined;
  if (!listed && !from.complete) return UNKNOWN;
  if (optional) return { optional: value };
  return value === undefined ? ERROR : value;
}

function apply(name: string, operands: readonly Value[]): Value {
  const doubt = doubtIn(operands);
  if (doubt) return doubt;
  const [a = UNKNOWN, b = UNKNOWN] = operands;
  if (name === '[]') return [...operands];
  if (name === '==') return equal(a, b);
  if (name === '!=') return apply('!', [equal(a, b)]);
  if (name === '!' && typeof a === 'boolean') return !a;
  if (name === 'size') return itemsOf(a)?.length ?? UNKNOWN;
  if (name === 'index' && typeof b === 'string') return select(a, b, false);
  if (name === 'hasValue' && isOptional(a)) return a.optional !== undefined;
  if (name === 'orValue' && isOptional(a)) return a.optional === undefined ? b : a.optional;
  if (name === 'in') return decide(true, itemsOf(b)?.map((item) => equal(a, item)) ?? [UNKNOWN]);
  if (typeof a === 'string' && typeof b === 'string') {
    if (name === 'startsWith') return a.startsWith(b);
    if (name === 'endsWith') return a.endsWith(b);
    if (name === 'contains') return a.includes(b);
  }
  if (typeof a === 'number' && typeof b === 'number') {
    if (name === '<' || name === '>=') return a < b === (name === '<');
    if (name === '>' || name === '<=') return a > b === (name === '>');
  }
  return UNKNOWN;
}

function equal(a: Value, b: Value): Value {
  if (isScalar(a) && isScalar(b)) return a === b;
  if (a === null || b === null) return false;
  if (!Array.isArray(a) || !Array.isArray(b)) return UNKNOWN;
  const pairs = a.map((item, index) => equal(item, b[index] ?? null));
  return a.length === b.length && decide(false, pairs);
}

function doubtIn(values: readonly Value[]): typeof ERROR | typeof UNKNOWN | undefined {
  return values.includes(ERROR) ? ERROR : values.includes(UNKNOWN) ? UNKNOWN : undefined;
}

/** A list's items, or a map's keys. */
function itemsOf(value: Value): Value[] | undefined {
  if (Array.isArray(value)) return value;
  return isFields(value) && value.complete ? Object.keys(value.fields) : undefined;
}

function isScalar(value: Value): value is Scalar {
  return value === null || (typeof value !== 'object' && typeof value !== 'symbol');
}

function isFields(value: Value): value is Fields {
  return typeof value === 'object' && value !== null && 'fields' in value;
}

function isOptional(value: Value): value is Optional {
  return typeof value === 'object' && value !== null && 'optional' in value;
}
