// Tells whether `unless` excludes everything that the rest of its selector picks.
import { isDeepStrictEqual } from 'node:util';
import { glob, kindMatcher } from '../glob.js';
import { listOf, type Expected, type Selector } from '../pack.js';
import type { Types } from './context.js';

/**
 * Each value of the selector is compared with each of its exceptions. That is left out where the two
 * lengths, as JSON, multiply to more than this.
 */
const MOST_WORK = 100_000_000;

export function excludesAll(selector: Selector, types: Types): boolean {
  const { unless, ...rest } = selector;
  if (!unless || JSON.stringify(rest).length * JSON.stringify(unless).length > MOST_WORK) return false;
  const applicable = listOf(unless).filter((exception) => followsFrom(selector, exception, types));
  const isExcluded = (pattern: string): boolean => {
    const [kind = '', ...group] = (pattern === '*' ? '*.*' : pattern).split('.');
    // Treat the pattern as a plain name. An exception then matches it only if the exception is at least as wide.
    return applicable.some((exception) =>
      kindMatcher(listOf(exception.kind ?? '*'))({ kind, group: group.join('.') }),
    );
  };
  return listOf(selector.kind ?? '*').every(isExcluded);
}

/** Whether each object that meets the selector meets the exception too, its kind aside. */
function followsFrom(selector: Selector, exception: Selector, types: Types): boolean {
  return (Object.keys(exception) as (keyof Selector)[]).every((key) => {
    switch (key) {
      case 'kind':
        return true;
      case 'scope':
        return types.namespaced === (exception.scope === 'namespaced');
      case 'name':
      case 'namespace':
        return exception[key] === '*' || implies(selector[key], exception[key]);
      case 'labels':
      case 'annotations':
      case 'fields':
        return Object.entries(exception[key] ?? {}).every(([name, value]) =>
          implies(selector[key]?.[name], value),
        );
      default:
        return isDeepStrictEqual(selector[key], exception[key]);
    }
  });
}

function implies(given: Expected | undefined, asked: Expected | undefined): boolean {
  if (given === undefined || asked === undefined) return false;
  if (isDeepStrictEqual(given, asked)) return true;
  const [values, wanted] = [plainValues(given), plainValues(asked)];
  if (!values) return false;
  if (!wanted) return isDeepStrictEqual(asked, { present: true });
  // A wider pattern must not match inside a placeholder, whose value is unknown.
  const covers = (pattern: string, value: string): boolean =>
    pattern === value || (!pattern.includes('{') && glob(pattern)(value.replace(/\{[^{}]*\}/g, '\0')));
  return values.every((value) => wanted.some((pattern) => covers(pattern, value)));
}

function plainValues(expected: Expected): string[] | undefined {
  const values = [expected].flat();
  return values.every((value) => typeof value !== 'object') ? values.map(String) : undefined;
}
