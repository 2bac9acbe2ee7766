// What an uninstall has to leave alone.
import { groupBy } from '../model/collections.js';
import { nameKey, type KubeObject } from '../model/object.js';
import type { Reason } from '../model/plan.js';
import type { ManifestEntry } from './contents.js';
import { POLICY } from './revisions.js';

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

interface Listing extends ReleaseName {
  readonly status: string;
  readonly entries: readonly ManifestEntry[];
}

/** Judges the objects of the manifests as they are at the time, so that a takeover during a run counts too. */
export function releaseKeeps(releases: readonly Listing[]): (object: KubeObject) => Reason | undefined {
  const listings = groupBy(
    releases.flatMap((release) => release.entries.map((entry) => ({ release, entry }))),
    ({ entry }) => nameKey(entry.ref),
  );
  return (object) => {
    const all = listings.get(nameKey(object));
    if (object.gone || !all) return undefined;
    // Of several releases that list it, the one that has taken it over decides.
    const { release } =
      all.find((one) => belongsTo(object, one.release) && one.release.status !== 'uninstalled') ?? all[0]!;
    const other = otherRelease(object, release);
    if (other) return { text: `taken over by ${other}` };
    if (all.some(({ entry }) => entry.kept) || POLICY in object.annotations)
      return { text: `annotated ${POLICY}` };
    const isOwned = releaseOf(object) && object.labels['app.kubernetes.io/managed-by'] === 'Helm';
    return isOwned
      ? undefined
      : { text: "it lacks Helm's label or annotations, so it may be somebody else's" };
  };
}
