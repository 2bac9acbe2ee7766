import { append } from '../model/collections.js';
import { objectName, type KubeObject } from '../model/object.js';
import type { Kept, Plan } from '../model/plan.js';

/** The kept objects that are to be detached, by the UID of each owner. */
export function keptByOwner(plan: Plan): Map<string, Kept[]> {
  const byOwner = new Map<string, Kept[]>();
  for (const kept of plan.kept) for (const uid of kept.detachFrom) append(byOwner, uid, kept);
  return byOwner;
}

export function adoptedAgainText(kept: readonly { readonly object: KubeObject }[]): string {
  const names = kept.slice(0, 3).map(({ object }) => objectName(object));
  return `what is kept is adopted again each time that it is detached: ${names.join(', ')}`;
}
