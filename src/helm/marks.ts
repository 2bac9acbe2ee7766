// How Helm's own objects are told from others, for a backup and a restore.
import { groupKindOf } from '../model/body.js';
import { textField, type JsonObject } from '../model/object.js';

export const RECORD_SELECTOR = 'owner=helm';

export function isHelmRecord(body: JsonObject): boolean {
  return (
    textField(body, 'metadata', 'labels', 'owner') === 'helm' &&
    textField(body, 'data', 'release') !== undefined
  );
}

/** Once created, it would act on the release that is being restored. */
export function isDeleteHook(body: JsonObject): boolean {
  const events = textField(body, 'metadata', 'annotations', 'helm.sh/hook') ?? '';
  return ['batch/Job', '/Pod'].includes(groupKindOf(body)) && events.includes('-delete');
}
