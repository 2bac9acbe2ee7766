import { bodyOf, every, type Evidence } from '../cluster/evidence.js';
import { compareText } from '../model/collections.js';
import { SECRET } from '../model/kinds.js';
import {
  isKind,
  listField,
  markedAt,
  objectName,
  TEARDOWN_LABEL,
  textField,
  type Json,
  type KubeObject,
} from '../model/object.js';
import { roughDuration, shorten } from '../model/words.js';

const RECENT_MS = 60 * 60 * 1000;
const MOST_REPORTS = 3;

/** Condition types that report a problem when true. The others, like `Ready`, report one when they are not true. */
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
  const detail = shorten(message || reason);
  return `${type}=${status}${detail && `: ${detail}`}`;
}

/** Something that a controller has said about an object. */
export interface Report {
  /** As a line of evidence. */
  readonly line: string;
  /** The same without its age, since a summary must not change merely because time passes. */
  readonly quote: string;
  /** The controller's whole message. */
  readonly message: string;
  /** NaN where it has no date. */
  readonly at: number;
  /** It reports a problem, and has a message. */
  readonly complains: boolean;
}

/** An object's bad conditions and recent Events. It costs two requests. */
export function reportsOn(evidence: Evidence, object: KubeObject, withinMs = RECENT_MS): Report[] {
  // A Secret has no conditions, so its data need not be fetched.
  const body = isKind(object, SECRET) ? undefined : bodyOf(evidence, object);
  const conditions = badConditions(body)
    .slice(0, MOST_REPORTS)
    .map((condition) => {
      const { message, since } = condition;
      const line = `${objectName(object)} has condition ${describeCondition(condition)}`;
      return { line, quote: line, message, at: since, complains: message !== '' };
    });
  return [...conditions, ...recentEvents(evidence, object, Math.min(withinMs, RECENT_MS))];
}

/** What has gone wrong with an object since it, or another, was deleted. The latest comes first. */
export function complaintsSinceMark(evidence: Evidence, object: KubeObject, marked = object): Report[] {
  return reportsOn(evidence, object)
    .filter(({ complains, at }) => complains && at >= (markedAt(marked) ?? Infinity))
    .sort((a, b) => b.at - a.at);
}

function recentEvents(evidence: Evidence, object: KubeObject, withinMs: number): Report[] {
  const query = { namespace: object.namespace, fieldSelector: `involvedObject.uid=${object.uid}` };
  return (every(evidence, { group: '', kind: 'Event' }, query) ?? [])
    .filter(({ object }) => !(TEARDOWN_LABEL in object.labels))
    .map(({ body }) => ({ body, at: lastSeen(body), type: textField(body, 'type') ?? '' }))
    .filter(({ at }) => evidence.now - at <= withinMs)
    .sort((a, b) => compareText(b.type, a.type) || b.at - a.at) // Warning before Normal.
    .slice(0, MOST_REPORTS)
    .map(({ body, at, type }) => {
      const title = `${type} Event ${shorten(textField(body, 'reason') ?? '')}`.trim();
      const message = textField(body, 'message') ?? '';
      return {
        line: `${title} on ${objectName(object)}, ${roughDuration(evidence.now - at)} ago: ${shorten(message)}`,
        quote: `${objectName(object)} has ${title}: ${shorten(message)}`,
        message,
        at,
        complains: type === 'Warning' && message !== '',
      };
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
