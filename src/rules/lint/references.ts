// Checks `ref`, `backRef` and `uses`: that the path exists, and that what it holds can name the other object.
import type { Shape } from '../../model/rule-check.js';
import { listOf, type ReferenceRule, type Selector, type Uses } from '../pack.js';
import { located, type Place } from '../selections.js';
import { pathsOf } from '../uses.js';
import { ANY_TYPE, anyOfText, error, type Lint, type Remark, type Types } from './context.js';
import { AS_KIND, checkType } from './kinds.js';
import { inspectPath } from './paths.js';

/** The object that has the reference, and the one that it names. */
interface Ends {
  readonly holder: Types;
  readonly target: Types;
}

export function checkReferences(
  lint: Lint,
  selector: Selector,
  key: 'ref' | 'backRef',
  ends: Ends,
  place: Place,
): void {
  const references = located(selector[key], [...place, key]).map(([reference, at]): Located => ({
    reference,
    at: typeof reference === 'string' ? at : [...at, 'at'],
  }));
  checkAlternatives(lint, references, ends, key === 'ref' && !selector.kind);
}

export function checkUses(lint: Lint, { under, references }: Uses, holder: Types, place: Place): void {
  for (const [entry, at] of located(references, [...place, 'references'])) {
    const kinds = listOf(entry.kind);
    const siblings = new Set(kinds);
    for (const [kind, kindAt] of located(entry.kind, [...at, 'kind']))
      checkType(lint, AS_KIND, kind, kindAt, siblings);
    const places = located(entry.at, [...at, 'at']);
    const paths = pathsOf(entry, under).map((path, index) => ({
      reference:
        entry.name === undefined
          ? path
          : `${path}${entry.name.includes('.') ? `[${entry.name}]` : `.${entry.name}`}`,
      at: places[index]?.[1] ?? at,
      isSelector: entry.selector !== undefined,
    }));
    // Here a reference without a namespace may mean any.
    checkAlternatives(lint, paths, { holder, target: ANY_TYPE }, kinds[0]?.includes('*') ?? false);
  }
}

interface Located {
  readonly reference: ReferenceRule;
  readonly at: Place;
  readonly isSelector?: boolean;
}

function checkAlternatives(lint: Lint, references: readonly Located[], ends: Ends, needsKind: boolean): void {
  const checks = references.map((one) => {
    const path = typeof one.reference === 'string' ? one.reference : one.reference.at;
    return { ...one, path, ...inspectPath(lint, path, ends.holder) };
  });
  // A list of paths often covers several releases of an operator, of which a cluster has one.
  const oneExists = checks.some(({ remark }) => !remark);
  for (const { reference, path, at, shapes, remark, absent, isSelector } of checks) {
    const problem = remark ?? (isSelector ? undefined : whyUseless(reference, path, shapes, ends, needsKind));
    if (problem) lint.report(at, oneExists && absent ? { ...problem, severity: 'note' } : problem);
  }
}

function whyUseless(
  reference: ReferenceRule,
  path: string,
  shapes: readonly Shape[] | undefined,
  { holder, target }: Ends,
  needsKind: boolean,
): Remark | undefined {
  const mayGive = (part: string): boolean =>
    typeof reference === 'string'
      ? !shapes || shapes.some((shape) => (shape.type === 'string' ? part === 'name' : mayHave(shape, part)))
      : listOf(reference.format).some((format) => format.includes(`{${part}}`));

  if (typeof reference !== 'string' && shapes?.every(({ type }) => type && type !== 'string'))
    return error(`${path} is not text, so no format fits it`);
  if (!mayGive('name')) {
    const inner = (shapes ?? [])
      .flatMap(({ fields }) => [...(fields ?? [])])
      .filter(([name, shape]) => /name$/i.test(name) || (shape.items ?? shape).fields?.has('name'))
      .map(([name]) => `${path}.${name}`);
    return error(`${path} is no reference: it is neither a name nor an object with one`, inner.slice(0, 3));
  }
  if (needsKind && !mayGive('kind'))
    return error(`${path} gives no kind, so the rule needs a \`kind\` that names one`);
  if (holder.namespaced === false && target.namespaced && !mayGive('namespace')) {
    const name = anyOfText(target.patterns) || 'a namespaced object';
    return error(`${path} gives no namespace, and its holder is cluster-scoped, so it cannot name ${name}`);
  }
  return undefined;
}

function mayHave({ type, open, values, fields }: Shape, name: string): boolean {
  return !type || Boolean(open) || values !== undefined || fields?.has(name) === true;
}
