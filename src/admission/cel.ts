// Evaluates CEL over a request of which only a part is known. cel-js parses it, and does arithmetic and strings. Its
// own evaluator needs every value, and lacks some of Kubernetes' macros.
import { isDeepStrictEqual } from 'node:util';
import { Environment, type ASTNode, type ParseResult } from '@marcbachmann/cel-js';

/** What CEL gives for a field that is absent. */
export const ERROR = Symbol('error');

type Scalar = null | boolean | bigint | number | string;
export type Value = Scalar | Value[] | Fields | Optional | Unknown | typeof ERROR;
export type Names = Readonly<Record<string, Value | undefined>>;

/** An undefined field is absent. So is one that is not listed, unless `rest` names a part that is not known. */
interface Fields {
  readonly fields: Names;
  readonly rest?: string;
}

interface Optional {
  readonly optional: Value | undefined;
}

/** A value or an error. It keeps what it was made from, for `isSame`. */
interface Unknown {
  readonly unknown: readonly unknown[];
}

export function unknown(...madeFrom: unknown[]): Unknown {
  return { unknown: madeFrom };
}

/** Whether the server is sure to give the same for both, whatever that is. */
export function isSame(a: Value | undefined, b: Value | undefined): boolean {
  return unlessItThrows(() => isDeepStrictEqual(a, b)) ?? false;
}

/** Something that is not null, and of which only these fields are known. */
export function partly(rest: string, fields: Names = {}): Value {
  return { fields, rest };
}

/** Macros can be nested, so a short expression can take very long. */
const MOST_STEPS = 10_000;

/** cel-js agrees with the server on these, for ASCII. Its `matches` is JavaScript's, and not RE2. */
const FUNCTIONS = /^(size|startsWith|endsWith|contains|lowerAscii|upperAscii|split|join|substring)$/;
const LOOPS = /^(all|exists|exists_one|existsOne|filter|map|transformList)$/;

const cel = new Environment({ enableOptionalTypes: true, unlistedVariablesAreDyn: true });
const forms = new Map<string, ParseResult>();

/** An expression that cannot be parsed, or takes too long, may depend on every name. */
export function compile(source: string): (names: Names) => Value {
  const ast = unlessItThrows(() => cel.parse(source).ast);
  return (names) => {
    const value = ast && unlessItThrows(() => evaluate(ast, names));
    return value === undefined ? unknown(source, names) : value;
  };
}

function evaluate(ast: ASTNode, globals: Names): Value {
  let steps = 0;

  function valueOf(node: ASTNode | undefined, names: Names): Value {
    if (!node || ++steps > MOST_STEPS) throw new RangeError('The expression cannot be evaluated');
    const all = (nodes: readonly ASTNode[]): Value[] => nodes.map((one) => valueOf(one, names));
    switch (node.op) {
      case 'value':
        return isScalar(node.args) ? node.args : unknown(node.start);
      case 'id':
        return select(partly('', names), node.args);
      case '.':
      case '.?':
        return select(valueOf(node.args[0], names), node.args[1], node.op === '.?');
      case '[]':
      case '[?]':
        return select(valueOf(node.args[0], names), valueOf(node.args[1], names), node.op === '[?]');
      case '||':
      case '&&':
        return decide(node.op === '||', all(node.args));
      case '?:': {
        const [test, ...branches] = node.args;
        const condition = valueOf(test, names);
        if (typeof condition === 'boolean') return valueOf(branches[condition ? 0 : 1], names);
        return condition === ERROR ? ERROR : unknown(condition, all(branches));
      }
      case 'list':
        return listOf(all(node.args));
      case 'map': {
        const entries = node.args.map(all);
        const list = listOf(entries.flat());
        if (!Array.isArray(list)) return list;
        return entries.every(([key]) => typeof key === 'string')
          ? { fields: Object.fromEntries(entries) as Names }
          : unknown(entries);
      }
      case '!_':
      case '-_':
        return apply(`${node.op[0]}a`, all([node.args]));
      case 'call': {
        const [name, args] = node.args;
        if (name !== 'has' || args[0]?.op !== '.') return call(name, all(args), `${name}(a)`);
        const [owner, key] = args[0].args;
        return has(valueOf(owner, names), key);
      }
      case 'rcall':
        return method(...node.args, names);
      default:
        return isMisread(node) ? unknown(node.op, all(node.args)) : apply(`a ${node.op} b`, all(node.args));
    }
  }

  /** The arguments of a macro are evaluated only where they are needed. */
  function method(name: string, receiver: ASTNode, args: ASTNode[], names: Names): Value {
    const [first, second] = args;
    if (receiver.op === 'id' && receiver.args === 'optional' && (name === 'of' || name === 'none'))
      return optionalOf(first && valueOf(first, names));
    const on = valueOf(receiver, names);
    if (on === ERROR) return ERROR;
    if (is(on, 'optional')) {
      const value = on.optional;
      if (name === 'hasValue') return value !== undefined;
      if (name === 'value') return value === undefined ? ERROR : value;
      if (name === 'or') return value === undefined ? valueOf(first, names) : on;
      if (name === 'orValue') return value === undefined ? valueOf(first, names) : value;
      if (name === 'optMap' || name === 'optFlatMap') {
        if (value === undefined) return on;
        const result = valueOf(second, bind(names, [first], [value]));
        return name === 'optMap' ? optionalOf(result) : result;
      }
    }
    const entries = LOOPS.test(name) && entriesOf(on);
    if (!entries) {
      const operands: Value[] = [on, ...args.map((arg) => valueOf(arg, names))];
      return call(name, operands, `a.${name}(${['b', 'c'].slice(0, args.length).join()})`);
    }

    return loop(name, Array.isArray(on), entries, args, names);
  }

  /** Two variables are an index or a key, and its value. One is a list's item, or a map's key. */
  function loop(
    name: string,
    isList: boolean,
    entries: [Value, Value][],
    args: ASTNode[],
    names: Names,
  ): Value {
    const transforms = name === 'map' || name === 'transformList';
    const count = name === 'transformList' || (!transforms && args.length === 3) ? 2 : 1;
    const [variables, bodies] = [args.slice(0, count), args.slice(count)];
    const transform = transforms ? bodies.pop() : variables[0];
    const scopes = entries.map((entry) => bind(names, variables, count === 1 && isList ? [entry[1]] : entry));
    const passes = scopes.map((scope) => !bodies[0] || valueOf(bodies[0], scope));
    if (name === 'all' || name === 'exists') return name === 'all' ? and(passes) : or(passes);
    const results = scopes.filter((_, n) => passes[n] !== false).map((scope) => valueOf(transform, scope));
    if (passes.includes(ERROR)) return ERROR;
    if (passes.some((one) => typeof one !== 'boolean')) return unknown(passes, results);
    return name.startsWith('exists') ? results.length === 1 : listOf(results);
  }

  return valueOf(ast, globals);
}

function bind(names: Names, variables: readonly (ASTNode | undefined)[], values: readonly Value[]): Names {
  return { ...names, ...Object.fromEntries(variables.map((id, n) => [id?.args as string, values[n]])) };
}

/** cel-js reads `a == b in c` as `a == (b in c)`, and the server as `(a == b) in c`. */
function isMisread({ op, input, args: [left, right] }: ASTNode & { args: [ASTNode, ASTNode] }): boolean {
  const isBracketed =
    input.slice(left.end, right.start).includes('(') && /^\s*\)/.test(input.slice(right.end));
  return /^[=!]=$/.test(op) && /^(in|[<>]=?)$/.test(right.op) && !isBracketed;
}

export const and = (operands: readonly Value[]): Value => decide(false, operands);
const or = (operands: readonly Value[]): Value => decide(true, operands);

/** In CEL one decisive operand outweighs an error. */
function decide(decisive: boolean, operands: readonly Value[]): Value {
  if (operands.includes(decisive)) return decisive;
  const open = operands.filter((operand) => operand !== !decisive);
  if (open.length === 0) return !decisive;
  return open.every((operand) => operand === ERROR) ? ERROR : unknown(decisive, open);
}

function select(from: Value, key: Value, optional = false): Value {
  if (from === ERROR) return ERROR;
  if (is(from, 'optional')) return from.optional === undefined ? from : select(from.optional, key, true);
  let value: Value | undefined;
  if (Array.isArray(from) && typeof key === 'bigint') value = from[Number(key)];
  else if (!is(from, 'fields') || typeof key !== 'string') return unknown(from, key);
  else if (Object.hasOwn(from.fields, key)) value = from.fields[key];
  else if (from.rest !== undefined) return unknown(from.rest, key);
  return optional ? optionalOf(value) : value === undefined ? ERROR : value;
}

function has(from: Value, key: Value): Value {
  const found = select(from, key, true);
  return is(found, 'optional') ? found.optional !== undefined : found;
}

/** A function that is not known may be a macro, and leave a failing argument unevaluated. */
function call(name: string, operands: readonly Value[], form: string): Value {
  const size = name === 'size' ? entriesOf(operands[0]!)?.length : undefined;
  if (size !== undefined) return BigInt(size);
  if (name === 'dyn') return operands[0]!;
  return FUNCTIONS.test(name) ? apply(form, operands) : unknown(form, operands);
}

/** `form` is an expression that calls its operands `a`, `b` and `c`. */
function apply(form: string, operands: readonly Value[]): Value {
  const [a = null, b = null, c = null] = operands;
  if (operands.includes(ERROR)) return ERROR;
  if (operands.some((operand) => is(operand, 'unknown'))) return unknown(form, operands);
  if (form === 'a == b') return equal(a, b);
  if (form === 'a != b') return apply('!a', [equal(a, b)]);
  if (form === 'a in b') return Array.isArray(b) ? or(b.map((item) => equal(a, item))) : has(b, a);
  const isPlain = (value: Value): boolean => isScalar(value) && !/\P{ASCII}/u.test(String(value));
  if (!operands.flat().every(isPlain)) return unknown(form, operands);
  if (!forms.has(form)) forms.set(form, cel.parse(form));
  return unlessItThrows(() => forms.get(form)!({ a, b, c }) as Value) ?? unknown(form, operands);
}

/** `undefined` is a field that is absent. */
function equal(a: Value | undefined, b: Value | undefined): Value {
  if (is(a, 'unknown') || is(b, 'unknown')) return unknown('==', a, b);
  if (a === undefined || b === undefined || a === null || b === null) return a === b;
  // An integer equals the double that has its value.
  if (isScalar(a) && isScalar(b)) return isNumber(a) && isNumber(b) ? a == b : a === b;
  if (is(a, 'optional') && is(b, 'optional')) return equal(a.optional, b.optional);
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && and(a.map((item, n) => equal(item, b[n])));
  if (!is(a, 'fields') || !is(b, 'fields') || a.rest !== b.rest) return unknown('==', a, b);
  const keys = Object.keys({ ...a.fields, ...b.fields });
  return and(keys.map((key) => equal(select(a, key, true), select(b, key, true))));
}

function listOf(items: Value[]): Value {
  if (items.includes(ERROR)) return ERROR;
  return items.some((item) => is(item, 'unknown')) ? unknown(items) : items;
}

function optionalOf(value: Value | undefined): Value {
  return value === ERROR || is(value, 'unknown') ? value : { optional: value };
}

function entriesOf(value: Value): [Value, Value][] | undefined {
  if (Array.isArray(value)) return value.map((item, index) => [BigInt(index), item]);
  if (!is(value, 'fields') || value.rest !== undefined) return undefined;
  return Object.entries(value.fields) as [string, Value][];
}

function is<Key extends 'fields' | 'optional' | 'unknown'>(
  value: Value | undefined,
  key: Key,
): value is Extract<Value, Record<Key, unknown>> {
  return typeof value === 'object' && value !== null && key in value;
}

function isScalar(value: unknown): value is Scalar {
  return value === null || isNumber(value) || typeof value === 'string' || typeof value === 'boolean';
}

function isNumber(value: unknown): value is bigint | number {
  return typeof value === 'bigint' || typeof value === 'number';
}

function unlessItThrows<T>(compute: () => T): T | undefined {
  try {
    return compute();
  } catch {
    return undefined;
  }
}
