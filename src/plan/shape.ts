import { OWN_LABELS, ownFinalizers, type KubeObject } from '../model/object.js';

/** Whether two versions of an object agree in who it says that it belongs to. Controllers often write annotations. */
export function sameAllegiance(a: KubeObject, b: KubeObject): boolean {
  return a.resourceVersion === b.resourceVersion || allegianceOf(a) === allegianceOf(b);
}

/** Whether they agree in all the metadata that a plan is made from. */
export function sameShape(a: KubeObject, b: KubeObject): boolean {
  const rest = (object: KubeObject): string => JSON.stringify([object.annotations, ownFinalizers(object)]);
  return a.resourceVersion === b.resourceVersion || (sameAllegiance(a, b) && rest(a) === rest(b));
}

function allegianceOf({ owners, labels }: KubeObject): string {
  return JSON.stringify([
    owners.map(({ uid, controller }) => [uid, controller ?? false]),
    Object.entries(labels).filter(([key]) => !OWN_LABELS.includes(key)),
  ]);
}
