import type { KubeObject } from '../model/object.js';
import type { Membership } from '../model/rules.js';
import { readTexts, type ReadBody } from './path.js';
import { refersTo } from './reference.js';
import type { Query, Test } from './selector.js';
import { fitsAny } from './template.js';

/** What conditions are checked against. */
export interface Evidence {
  readonly body: ReadBody;
  readonly membership?: Membership;
  /** Whether the query picks any live object, as seen from this one. */
  has(query: Query, object: KubeObject): boolean;
}

export function passes(test: Test, object: KubeObject, subject: KubeObject, body: ReadBody): boolean {
  if (test.present !== undefined) return test.path.read(object, body).length > 0 === test.present;
  return fitsAny(test.anyOf, readTexts(test.path, object, body), subject, body, test.anyCase);
}

/** Whether `object` meets a query's conditions. What metadata can settle comes first, to save reads. */
export function satisfies(
  query: Query,
  object: KubeObject,
  subject: KubeObject,
  evidence: Evidence,
): boolean {
  const { membership } = evidence;
  return (
    query.mayFit(object) &&
    query.acceptsType(object.type) &&
    (query.gone === undefined || query.gone === (object.gone === true)) &&
    (query.member === undefined || query.member === membership?.members.has(object.uid)) &&
    (query.root === undefined || query.root === membership?.roots.has(object.uid)) &&
    meetsValues(query, object, subject, evidence)
  );
}

function meetsValues(query: Query, object: KubeObject, subject: KubeObject, evidence: Evidence): boolean {
  const { body } = evidence;
  const excludes = (exception: Query): boolean => satisfies(exception, object, subject, evidence);
  return (
    query.tests.every((test) => test.needsBody || passes(test, object, subject, body)) &&
    !query.unless.some((exception) => isFree(exception) && excludes(exception)) &&
    query.tests.every((test) => !test.needsBody || passes(test, object, subject, body)) &&
    (query.backRefs.length === 0 ||
      query.backRefs.some((read) =>
        read(object, body).some((target) => refersTo(target, object, subject)),
      )) &&
    !query.unless.some((exception) => !isFree(exception) && excludes(exception)) &&
    (query.has.length === 0 || query.has.some((related) => evidence.has(related, object)))
  );
}

function isFree(query: Query): boolean {
  return query.has.length + query.backRefs.length === 0 && !query.tests.some((test) => test.needsBody);
}
