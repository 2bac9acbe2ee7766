// What is left of a release once it is uninstalled.
import { hasStatus } from '../kube/api-error.js';
import type { KubeClient } from '../kube/client.js';
import { uniqueBy } from '../model/collections.js';
import type { Staying } from './model.js';
import { CLAIM } from '../model/kinds.js';
import { nameKey, objectName, type KubeObject, type ObjectRef } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import type { Snapshot } from '../model/snapshot.js';
import { createLookup } from '../cluster/lookup.js';
import { removalCommand } from './checks.js';
import type { Hook } from './contents.js';
import { definitionsOf, IN_THE_CHART } from './definitions.js';
import { belongsTo } from './keeps.js';
import type { Release } from './release.js';

export interface Candidate {
  /** Its name. */
  readonly release?: string;
  readonly ref: ObjectRef | KubeObject;
  readonly reason: string;
}

export function hookCandidate({ name }: Release, { ref, events }: Hook, created?: KubeObject): Candidate {
  return { release: name, ref: created ?? ref, reason: `a ${events.join(' and ')} hook, which Helm leaves` };
}

/** What may outlive a release and is not in its manifest, hooks aside. */
export function unlistedLeftovers(snapshot: Snapshot, releases: readonly Release[]): Candidate[] {
  return releases.flatMap((release) =>
    [
      ...definitionsOf(snapshot, release, releases).map(({ object, reason, stays }) => ({
        ref: object,
        reason: stays ? `${reason}; ${stays}` : reason,
      })),
      // These are read by name, in case CRDs cannot be listed.
      ...release.crds.map((ref) => ({ ref, reason: IN_THE_CHART })),
      ...claimsOf(snapshot, release),
      ...ofEarlierRevisions(snapshot, release),
    ].map((candidate) => ({ ...candidate, release: release.name })),
  );
}

/**
 * Finds the claims of the release's StatefulSets from the manifest, since a StatefulSet may have gone in an
 * earlier run.
 */
export function claimsOf(snapshot: Snapshot, { entries }: Release): { ref: KubeObject; reason: string }[] {
  const type = snapshot.type(CLAIM);
  return entries.flatMap(({ ref, claimTemplates }) => {
    if (!type || claimTemplates.length === 0) return [];
    const stems = claimTemplates.map((template) => `${template}-${ref.name}`);
    return snapshot
      .list(type, ref.namespace)
      .filter(({ name }) => stems.includes(/^(.*)-\d+$/.exec(name)?.[1] ?? ''))
      .map((claim) => ({ ref: claim, reason: `left behind by ${objectName(ref)}, with its data` }));
  });
}

/**
 * Helm deletes only what the newest manifest has, so objects of earlier revisions may remain, with the release's
 * annotations. Owned objects are left out, since controllers copy annotations to them.
 */
function ofEarlierRevisions(snapshot: Snapshot, release: Release): Candidate[] {
  const refs = release.entries.map(({ ref }) => ref);
  const home = { ...release.history.newest.object, namespace: release.namespace };
  const listed = new Set(refs.map(nameKey));
  return uniqueBy([home, ...refs], ({ namespace }) => namespace ?? release.namespace)
    .flatMap((ref) => snapshot.withinReachOf(ref))
    .filter(
      (object) => belongsTo(object, release) && object.owners.length === 0 && !listed.has(nameKey(object)),
    )
    .map((ref) => ({ ref, reason: 'of an earlier revision, which Helm leaves' }));
}

/** What the plan keeps, and each candidate that is no member, if a fresh read finds it. */
export async function findStaying(
  client: KubeClient,
  plan: Plan,
  candidates: readonly Candidate[],
): Promise<Staying[]> {
  const keptUids = new Set(plan.kept.map(({ object }) => object.uid));
  const members = new Set(plan.members.map(({ object }) => object.uid));
  const releaseOf = new Map(candidates.map(({ ref, release }) => [nameKey(ref), release]));
  // What stays only because its owner does is removed with that.
  const kept = plan.kept
    .filter(({ parent }) => !keptUids.has(parent ?? ''))
    // What the release's objects only used is not the release's to remove.
    .filter(({ object, considered }) => !considered || releaseOf.has(nameKey(object)))
    .map(({ object, reasons }) => ({ ref: object, reason: reasons.map(({ text }) => text).join('; ') }));
  const all = uniqueBy<Candidate>([...kept, ...candidates], ({ ref }) => nameKey(ref));
  const lookup = createLookup(
    all.map(({ ref }) => ref),
    client,
  );
  const found = all.map(async ({ ref, reason }) => {
    const object = await lookup(ref).catch((error: unknown) => {
      if (!hasStatus(error, 403)) throw error;
      return 'uid' in ref ? ref : undefined;
    });
    if (!object || members.has(object.uid)) return [];
    return [
      {
        release: releaseOf.get(nameKey(ref)),
        object,
        reason,
        command: removalCommand(client.cluster, object),
      },
    ];
  });
  return (await Promise.all(found)).flat();
}
