// Decides which of the objects that failed a selector are worth showing, and in what order.
import { isBuiltIn } from '../../model/kinds.js';
import type { KubeObject } from '../../model/object.js';
import { namesSubject, passes, type Unmet } from '../conditions.js';
import { listOf } from '../pack.js';
import { readTexts, type ReadBody } from '../path.js';
import type { SelectorQuery, Test } from '../selector.js';
import { isTypoOf } from '../../model/similar.js';
import { expand } from '../template.js';

export interface Failure {
  readonly query: SelectorQuery;
  readonly object: KubeObject;
  /** The object itself, for a rule's `for`. */
  readonly subject: KubeObject;
  /** Absent where it meets every condition, and lies outside what was searched. */
  readonly unmet?: Unmet;
}

export interface Nearness {
  readonly score: number;
  /** Worth showing to the author of the rule. */
  readonly plausible: boolean;
  /** Worth showing even for a built-in rule. */
  readonly close: boolean;
}

export function nearnessOf({ query, object, subject, unmet }: Failure, body: ReadBody): Nearness {
  const { selector } = query;
  const isSubject = object === subject;
  const telling = query.tests.filter(({ key, present }) => key !== 'namespace' && present !== false);
  const met = telling.filter((test) => passes(test, object, subject, body));
  const tied =
    Boolean(selector.is ?? selector.ref) ||
    met.some(({ constant }) => !constant) ||
    (query.backRefs.length > 0 && namesSubject(query, object, subject, body));
  const test = typeof unmet === 'object' && 'path' in unmet ? unmet : undefined;
  const hasValue = test !== undefined && test.path.read(object, body).length > 0;
  const hasKey = hasValue && isTagged(test);
  const typo = test !== undefined && looksMistyped(test, object, subject, body);
  const kinds = listOf(selector.kind ?? selector.resource);
  const ofItsKind = kinds.length > 0 && kinds.every((kind) => !kind.startsWith('*.*') && kind !== '*');

  const score = met.length + (tied ? 3 : 0) + (typo ? 2 : 0) + Number(hasKey) + (unmet ? 0 : 1);
  // A miss on `member` or `root` follows from the plan and is not a mistake in the rule, so it never counts as
  // close.
  const byValue = typeof unmet === 'object' || unmet === 'has' || unmet === 'listedBy' || unmet === 'backRef';
  const byOne = byValue && telling.length - met.length <= 1;
  const nearlySubject =
    hasKey || typo || met.some(expectsOneValue) || (ofItsKind && isCustom(object) && (hasValue || !test));
  return {
    score,
    plausible: ofItsKind || score > 0,
    close: byOne && (isSubject ? nearlySubject : tied),
  };
}

function expectsOneValue({ anyOf }: Test): boolean {
  return anyOf.some(({ text }) => text !== '*');
}

function isTagged({ path }: Test): boolean {
  return path.segments[0] === 'labels' || path.segments[0] === 'annotations';
}

/** Rules about Kubernetes' own kinds nearly match in every plan. */
function isCustom({ type }: KubeObject): boolean {
  return !isBuiltIn(type);
}

function looksMistyped(test: Test, object: KubeObject, subject: KubeObject, body: ReadBody): boolean {
  const found = readTexts(test.path, object, body);
  if (found.length === 0) {
    const [map, key = ''] = test.path.segments;
    const keys = map === 'labels' || map === 'annotations' ? Object.keys(object[map]) : [];
    return keys.some((other) => isTypoOf(key, other));
  }
  const expected = expand(
    test.anyOf.filter(({ exact }) => exact),
    subject,
    body,
  );
  return found.some((text) => expected.some((wanted) => isTypoOf(text, wanted)));
}
