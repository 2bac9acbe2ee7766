// What a backup says that it lacks. Each follows "Not in the backup:".
import { messageOf } from '../model/error.js';
import { isContainer, objectName, type KubeObject } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import { someOf } from '../model/words.js';
import { placeText } from '../ui/words.js';
import { isUnread } from '../verdict/verdict.js';
import type { Unread } from './saved-objects.js';

export function describeTooLate(object: KubeObject): string {
  return `${objectName(object)}${placeText(object, undefined)}, which came late and went before it could be read`;
}

export function describeRestless(object: KubeObject): string {
  return `any last edit of ${objectName(object)}${placeText(object, undefined)}, which never stopped changing`;
}

export function describeOutdated(object: KubeObject): string {
  return `the last edit of ${objectName(object)}${placeText(object, undefined)}, which went before it could be read again`;
}

export function describeUnread({ objects, error }: Unread): string {
  return `${someOf(objects.map(objectName), 60)}${placeText(objects[0]!, undefined)} could not be read: ${messageOf(error)}`;
}

/**
 * The cluster deletes what cannot be listed along with its Namespace or its owner, and unsaved. Most users may not list
 * every type, so a lack of rights is only worth saying where a Namespace or a CRD goes.
 */
export function describeUnlisted({ hazards, gaps, members }: Plan): string[] {
  const takesAll = members.some(({ object }) => isContainer(object));
  const spots = [...hazards, ...gaps.filter(isUnread)].flatMap(({ spot, hides }) =>
    spot && hides === 'dependents' && (takesAll || !spot.forbidden) ? spot : [],
  );
  const subjects = [...new Set(spots.map(({ subject }) => subject))];
  return subjects.length > 0 ? [`any ${someOf(subjects, 60, 'type')}, which could not be listed`] : [];
}
