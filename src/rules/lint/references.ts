// Checks `ref` and `backRef`: that the path exists, and that what it holds can name the other object.
import type { Shape } from '../../model/rule-check.js';
import { listOf, type Reference, type Selector } from '../pack.js';
import { located, type Place } from '../selections.js';
import { anyOfText, error, type Lint, type Remark, type Types } from './context.js';
import { judgePath } from './paths.js';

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
  const checks = located(selector[key], [...place, key]).map(([reference, at]) => {
    const path = typeof reference === 'string' ? reference : reference.at;
    const pathAt = typeof reference === 'string' ? at : [...at, 'at'];
    return { reference, path, at: pathAt, ...judgePath(lint, path, ends.holder) };
  });
  // A list of paths often covers several releases of an operator, of which a cluster has one.
  const oneExists = checks.some(({ remark }) => !remark);
  for (const { reference, path, at, shapes, remark, absent } of checks) {
    const problem = remark ?? whyUseless(reference, path, shapes, ends, key === 'ref' && !selector.kind);
    if (problem) lint.report(at, oneExists && absent ? { ...problem, severity: 'note' } : problem);
  }
}

function whyUseless(
  reference: Reference,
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
  if (needsKind && !mayGive('kind')) return error(`${path} gives no kind, so the selector needs a \`kind\``);
  if (holder.namespaced === false && target.namespaced && !mayGive('namespace')) {
    const name = anyOfText(target.patterns) || 'a namespaced object';
    return error(`${path} gives no namespace, and its holder is cluster-scoped, so it cannot name ${name}`);
  }
  return undefined;
}

function mayHave({ type, open, values, fields }: Shape, name: string): boolean {
  return !type || Boolean(open) || values !== undefined || fields?.has(name) === true;
}
