import type { KubeObject } from '../model/object.js';
import type { Membership } from '../model/rules.js';
import { readTexts, type ReadBody } from './path.js';
import { targetMatches } from './reference.js';
import type { SelectorQuery, Test } from './selector.js';
import { fitsAny } from './template.js';

/** What conditions are checked against. */
export interface MatchContext {
  readonly body: ReadBody;
  readonly membership?: Membership;
  /** Whether the query picks any live object, as seen from this one, that passes the test too. */
  has(query: SelectorQuery, object: KubeObject, test?: (found: KubeObject) => boolean): boolean;
}

export function passes(test: Test, object: KubeObject, subject: KubeObject, body: ReadBody): boolean {
  if (test.present !== undefined) return test.path.read(object, body).length > 0 === test.present;
  return fitsAny(test.anyOf, readTexts(test.path, object, body), subject, body, test.anyCase);
}

/** A condition of a query: one of its keys, a test, or the exception under `unless` that applies. */
export type Unmet =
  'type' | 'gone' | 'member' | 'root' | 'backRef' | 'listedBy' | 'has' | Test | SelectorQuery;

export function satisfies(
  query: SelectorQuery,
  object: KubeObject,
  subject: KubeObject,
  context: MatchContext,
): boolean {
  return query.mayFit(object) && firstUnmet(query, object, subject, context) === undefined;
}

/** The first of a query's conditions that `object` fails. What metadata can settle comes first, to save reads. */
export function firstUnmet(
  query: SelectorQuery,
  object: KubeObject,
  subject: KubeObject,
  context: MatchContext,
): Unmet | undefined {
  const { membership } = context;
  if (!query.acceptsType(object.type)) return 'type';
  if (query.gone !== undefined && query.gone !== (object.gone === true)) return 'gone';
  if (query.member !== undefined && query.member !== membership?.members.has(object.uid)) return 'member';
  if (query.root !== undefined && query.root !== membership?.roots.has(object.uid)) return 'root';
  return unmetValue(query, object, subject, context);
}

function unmetValue(
  query: SelectorQuery,
  object: KubeObject,
  subject: KubeObject,
  context: MatchContext,
): Unmet | undefined {
  const { body } = context;
  const excludes = (exception: SelectorQuery): boolean => satisfies(exception, object, subject, context);
  return (
    query.tests.find((test) => !test.needsBody && !passes(test, object, subject, body)) ??
    query.unless.find((exception) => isFree(exception) && excludes(exception)) ??
    query.tests.find((test) => test.needsBody && !passes(test, object, subject, body)) ??
    (query.backRefs.length === 0 || namesSubject(query, object, subject, body) ? undefined : 'backRef') ??
    (isListed(query, object, subject, context) ? undefined : 'listedBy') ??
    query.unless.find((exception) => !isFree(exception) && excludes(exception)) ??
    (query.has.length === 0 || query.has.some((related) => context.has(related, object)) ? undefined : 'has')
  );
}

function isListed(
  { listedBy }: SelectorQuery,
  object: KubeObject,
  subject: KubeObject,
  context: MatchContext,
): boolean {
  if (!listedBy) return true;
  return listedBy.holders.some((query) =>
    context.has(query, subject, (holder) => listedBy.lists(holder, object, context.body)),
  );
}

function namesSubject(
  query: SelectorQuery,
  object: KubeObject,
  subject: KubeObject,
  body: ReadBody,
): boolean {
  return query.backRefs.some((read) =>
    read(object, body).some((target) => targetMatches(target, object, subject)),
  );
}

function isFree(query: SelectorQuery): boolean {
  return (
    query.has.length + query.backRefs.length === 0 &&
    !query.listedBy &&
    !query.tests.some((test) => test.needsBody)
  );
}
