import { OWN_LABELS, type KubeObject } from '../model/object.js';

/**
 * Whether two versions of an object have the same owners and labels. Annotations are ignored, since controllers
 * often change them.
 */
export function sameOwnersAndLabels(a: KubeObject, b: KubeObject): boolean {
  return a.resourceVersion === b.resourceVersion || ownersAndLabelsOf(a) === ownersAndLabelsOf(b);
}

function ownersAndLabelsOf({ owners, labels }: KubeObject): string {
  return JSON.stringify([
    owners.map(({ uid, controller }) => [uid, controller ?? false]),
    Object.entries(labels).filter(([key]) => !OWN_LABELS.includes(key)),
  ]);
}
