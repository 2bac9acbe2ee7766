// What an uninstall has to leave alone.
import { nameKey, type KubeObject } from '../model/object.js';
import type { Reason } from '../model/plan.js';
import { POLICY, type ManifestEntry } from './contents.js';

export interface ReleaseName {
  readonly name: string;
  readonly namespace: string;
}

/** The release that an object's annotations name. */
export function releaseOf({ annotations }: KubeObject): ReleaseName | undefined {
  const name = annotations['meta.helm.sh/release-name'];
  const namespace = annotations['meta.helm.sh/release-namespace'] ?? '';
  return name === undefined ? undefined : { name, namespace };
}

export function belongsTo(object: KubeObject, { name, namespace }: ReleaseName): boolean {
  const owner = releaseOf(object);
  return owner?.name === name && owner.namespace === namespace;
}

/** `release shop in namespace prod`, where the object has an owner other than this one. */
export function otherRelease(object: KubeObject, release: ReleaseName): string | undefined {
  const owner = releaseOf(object);
  if (!owner || belongsTo(object, release)) return undefined;
  const isElsewhere = owner.namespace !== '' && owner.namespace !== release.namespace;
  return `release ${owner.name}${isElsewhere ? ` in namespace ${owner.namespace}` : ''}`;
}

/** Judges the objects of the manifest as they are at the time, so that a takeover during a run counts too. */
export function releaseKeeps(
  release: ReleaseName,
  entries: readonly ManifestEntry[],
): (object: KubeObject) => Reason | undefined {
  const listed = new Set(entries.map(({ ref }) => nameKey(ref)));
  const kept = new Set(entries.filter((entry) => entry.kept).map(({ ref }) => nameKey(ref)));
  return (object) => {
    const key = nameKey(object);
    if (object.gone || !listed.has(key)) return undefined;
    const other = otherRelease(object, release);
    if (other) return { text: `taken over by ${other}` };
    if (kept.has(key) || POLICY in object.annotations) return { text: `annotated ${POLICY}` };
    const isOwned = releaseOf(object) && object.labels['app.kubernetes.io/managed-by'] === 'Helm';
    return isOwned
      ? undefined
      : { text: "it lacks Helm's label or annotations, so it may be somebody else's" };
  };
}
