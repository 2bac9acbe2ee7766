// What a backup and a restore have to know of Helm.
import { groupKindOf } from '../model/body.js';
import { textField, type JsonObject, type KubeObject } from '../model/object.js';
import { listText } from '../model/words.js';
import type { HelmPlan } from './model.js';

export const RECORD_SELECTOR = 'owner=helm';

/** Once it exists, Flux creates what its release lacks: an empty claim, or a Secret with a new password. */
export const INSTALLER_KIND = 'helm.toolkit.fluxcd.io/HelmRelease';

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

/** Without its records, Helm would not know a release that has been restored. */
export function objectsToSave({ replaced = [], records }: HelmPlan): KubeObject[] {
  return [...replaced, ...records];
}

export function backupTitle({ releases }: HelmPlan): string {
  return listText(releases.map(({ name, namespace }) => `release ${name} in ${namespace}`));
}
