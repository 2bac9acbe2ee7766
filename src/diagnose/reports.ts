import { compareText } from '../model/collections.js';
import { listField, objectName, textField, type Json, type KubeObject } from '../model/object.js';
import { bodyOf, every, type Evidence } from './evidence.js';
import { clip, duration } from './wording.js';

const RECENT_MS = 60 * 60 * 1000;
const MOST_REPORTS = 3;

/** Conditions that are bad news when true. The rest, like `Ready`, are when they are not. */
const BAD_WHEN_TRUE = /fail|error|degraded|stalled|remaining|terminating|deleting|paused|blocked|pressure/i;

export interface Condition {
  readonly type: string;
  readonly status: string;
  readonly reason: string;
  readonly message: string;
  readonly since: number;
}

export function conditionsOf(body: Json | undefined): Condition[] {
  return listField(body, 'status', 'conditions').map((condition) => ({
    type: textField(condition, 'type') ?? '',
    status: textField(condition, 'status') ?? '',
    reason: textField(condition, 'reason') ?? '',
    message: textField(condition, 'message') ?? '',
    since: Date.parse(textField(condition, 'lastTransitionTime') ?? ''),
  }));
}

export function badConditions(body: Json | undefined): Condition[] {
  return conditionsOf(body).filter(({ type, status }) => (status === 'True') === BAD_WHEN_TRUE.test(type));
}

export function describeCondition({ type, status, reason, message }: Condition): string {
  const detail = clip(message || reason);
  return `${type}=${status}${detail && `: ${detail}`}`;
}

/** What controllers have said about an object, in its conditions and recent Events. It costs two requests. */
export function reportsOn(evidence: Evidence, object: KubeObject, withinMs = RECENT_MS): string[] {
  const conditions = badConditions(bodyOf(evidence, object))
    .slice(0, MOST_REPORTS)
    .map((condition) => `${objectName(object)} has condition ${describeCondition(condition)}`);
  return [...conditions, ...recentEvents(evidence, object, Math.min(withinMs, RECENT_MS))];
}

function recentEvents(evidence: Evidence, object: KubeObject, withinMs: number): string[] {
  const query = { namespace: object.namespace, fieldSelector: `involvedObject.uid=${object.uid}` };
  return (every(evidence, { group: '', kind: 'Event' }, query) ?? [])
    .map(({ body }) => ({ body, age: evidence.now - lastSeen(body), type: textField(body, 'type') ?? '' }))
    .filter(({ age }) => age <= withinMs)
    .sort((a, b) => compareText(b.type, a.type) || a.age - b.age) // Warning before Normal.
    .slice(0, MOST_REPORTS)
    .map(({ body, age, type }) => {
      const title = `${type} Event ${textField(body, 'reason') ?? ''}`.trim();
      return `${title} on ${objectName(object)}, ${duration(age)} ago: ${clip(textField(body, 'message') ?? '')}`;
    });
}

/** The two Event APIs fill in different fields. */
function lastSeen(event: Json): number {
  return Date.parse(
    textField(event, 'series', 'lastObservedTime') ??
      textField(event, 'lastTimestamp') ??
      textField(event, 'eventTime') ??
      textField(event, 'metadata', 'creationTimestamp') ??
      '',
  );
}
