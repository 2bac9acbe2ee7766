// The part of CEL that admission policies commonly use. The server has checked each expression already.

/** An operator is a call without a target. So are `[]` for a list, `?:`, and `index`. */
export type Expression =
  | { readonly is: 'literal'; readonly value: null | boolean | number | string }
  | { readonly is: 'name'; readonly name: string }
  | { readonly is: 'field'; readonly of: Expression; readonly name: string; readonly optional: boolean }
  | { readonly is: 'call'; readonly name: string; readonly on?: Expression; readonly args: Expression[] };

/** Strings with escapes, and numbers that are not whole, are left out on purpose: they do not parse. */
const TOKEN = /\/\/.*|'[^'\\]*'|"[^"\\]*"|\w+|&&|\|\||[=!<>]=|\.\?|\S/g;

/** From the loosest to the tightest. */
const OPERATORS = [['||'], ['&&'], ['==', '!=', '<', '<=', '>', '>=', 'in'], ['+', '-'], ['*', '/', '%']];

const CONSTANTS = new Map([
  ['true', true],
  ['false', false],
  ['null', null],
]);

/** Gives nothing for syntax that it does not know. */
export function parse(source: string): Expression | undefined {
  const tokens = (source.match(TOKEN) ?? []).filter((token) => !token.startsWith('//')).reverse();
  const accept = (...wanted: string[]): string | undefined =>
    wanted.includes(tokens.at(-1) ?? '') ? tokens.pop() : undefined;
  const take = (pattern: RegExp): string => {
    const token = tokens.pop() ?? '';
    if (!pattern.test(token)) throw new SyntaxError(`Unexpected ${token}`);
    return token;
  };
  const call = (name: string, ...args: Expression[]): Expression => ({ is: 'call', name, args });

  function conditional(): Expression {
    const condition = binary(0);
    if (!accept('?')) return condition;
    const then = binary(0);
    take(/^:$/);
    return call('?:', condition, then, conditional());
  }

  function binary(level: number): Expression {
    const operators = OPERATORS[level];
    if (!operators) return accept('!') ? call('!', binary(level)) : suffixes(primary());
    let left = binary(level + 1);
    for (let operator = accept(...operators); operator; operator = accept(...operators))
      left = call(operator, left, binary(level + 1));
    return left;
  }

  function suffixes(of: Expression): Expression {
    const suffix = accept('.', '.?', '[');
    if (!suffix) return of;
    if (suffix === '[') return suffixes(call('index', of, ...listUntil(']')));
    const name = take(/^[a-z_]\w*$/i);
    if (accept('(')) return suffixes({ is: 'call', name, on: of, args: listUntil(')') });
    return suffixes({ is: 'field', of, name, optional: suffix === '.?' });
  }

  function primary(): Expression {
    if (accept('[')) return call('[]', ...listUntil(']'));
    if (accept('(')) {
      const inner = conditional();
      take(/^\)$/);
      return inner;
    }
    const token = take(/^(['"].|\d+$|[a-z_])/is);
    if (/^['"]/.test(token)) return { is: 'literal', value: token.slice(1, -1) };
    const value = /^\d/.test(token) ? Number(token) : CONSTANTS.get(token);
    if (value !== undefined) return { is: 'literal', value };
    return accept('(') ? call(token, ...listUntil(')')) : { is: 'name', name: token };
  }

  function listUntil(end: string): Expression[] {
    const items: Expression[] = [];
    while (!accept(end)) {
      items.push(conditional());
      if (tokens.at(-1) !== end) take(/^,$/);
    }
    return items;
  }

  try {
    const expression = conditional();
    return tokens.length === 0 ? expression : undefined;
  } catch {
    return undefined;
  }
}
