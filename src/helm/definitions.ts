// The CRDs that a release's charts have in crds/, which Helm installs and never deletes. The record has the files of the
// chart itself. It has none of a subchart's, and Helm does not label a CRD, so those are known only by signs.
import { groupBy } from '../model/collections.js';
import { CONFIG_MAP, SECRET } from '../model/kinds.js';
import { CRD, groupOfDefinition, nameKey, typeName, type KubeObject } from '../model/object.js';
import type { Snapshot } from '../model/snapshot.js';
import type { Offer } from '../plan/request.js';
import { watchersOf } from '../rbac/watchers.js';
import { releaseOf } from './keeps.js';
import type { Release } from './release.js';
import { HOOK, isRecord, isUninstalling, revisionOf, type ReleaseSummary } from './revisions.js';

/** Helm creates the CRDs, waits up to a minute for them, and then notes the time of the install. */
const INSTALL_MS = 120_000;

export const IN_THE_CHART = "in the chart's crds/, which Helm leaves";

/** `going` are all the releases of this run. */
export function definitionsOf(snapshot: Snapshot, release: Release, going: readonly Release[]): Offer[] {
  const own = release.crds.flatMap((ref) => snapshot.find(ref) ?? []);
  return [
    ...own.map((object) => ({
      object,
      reason: IN_THE_CHART,
      stays: isByHelm(object)
        ? otherNeed(snapshot, object, release.origin.charts.slice(0, 1), going)
        : 'something other than Helm created it',
    })),
    ...ofSubcharts(snapshot, release, going).filter(({ object }) => !own.includes(object)),
  ];
}

/** Programs that embed Helm write under their own names, such as `helm-controller`. */
function isByHelm({ writers = [] }: KubeObject): boolean {
  return writers.some((name) => name.includes('helm'));
}

/**
 * A CRD counts as a subchart's if Helm created it as this install began, and the release has a use for it. With only
 * the first of those signs, or only a role that may change its instances, that is no more than likely.
 */
function ofSubcharts(snapshot: Snapshot, release: Release, going: readonly Release[]): Offer[] {
  const { origin, entries } = release;
  const type = origin.hasSubcharts ? snapshot.type(CRD) : undefined;
  const unclaimed = (type ? snapshot.list(type) : []).filter(
    (one) => isByHelm(one) && !releaseOf(one) && !(HOOK in one.annotations),
  );
  const rules = entries.flatMap((entry) => entry.rules);
  return unclaimed.flatMap((object): Offer[] => {
    const created = Date.parse(object.creationTimestamp ?? '');
    const named = rules.filter(({ apiGroups }) => apiGroups?.includes(groupOfDefinition(object.name)));
    const isUsed = named.length > 0 || entries.some(({ ref }) => typeName(ref.type) === object.name);
    const isOperated = named.some(({ verbs }) =>
      ['*', 'update', 'patch'].some((one) => verbs?.includes(one)),
    );
    const isTimely = created <= origin.installedAt && origin.installedAt - created < INSTALL_MS;
    if (!isTimely && !isOperated) return [];

    const others = otherReleases(snapshot, [release])
      .flatMap(({ summary }) => summary ?? [])
      .filter(({ hasSubcharts, crds }) => hasSubcharts || crds.some(({ name }) => name === object.name));
    const isFirst =
      isTimely &&
      !others.some(({ installedAt }) => created <= installedAt && installedAt < origin.installedAt);
    if (isFirst && isUsed) {
      const stays = otherNeed(snapshot, object, origin.charts, going);
      return [{ object, reason: "in a subchart's crds/, which Helm leaves", stays }];
    }
    const reason = "likely in a subchart's crds/, which Helm leaves";
    return isFirst || isOperated ? [{ object, reason, stays: 'no record says whose it is' }] : [];
  });
}

/** Who else needs a CRD that may have no instance yet. `charts` are the names of those that may have brought it. */
export function otherNeed(
  snapshot: Snapshot,
  definition: KubeObject,
  charts: readonly string[],
  going: readonly Release[],
): string | undefined {
  // That spares whoever works in one namespace the reads of the whole cluster.
  if (!snapshot.may('delete', definition)) return 'you may not delete it';
  const others = otherReleases(snapshot, going);
  const ours = new Set(
    going.flatMap(({ entries, hooks }) => [...entries, ...hooks].map(({ ref }) => nameKey(ref))),
  );
  const watchers = watchersOf(snapshot, definition, (object) => !ours.has(nameKey(object)));

  const sharer = others.find(
    ({ summary }) =>
      summary?.crds.some(({ name }) => name === definition.name) ||
      summary?.charts.some((name) => charts.includes(name)),
  );
  if (sharer) return `release ${sharer.name} may need it too`;
  if (watchers?.[0]) return `ServiceAccount/${watchers[0].name} in ${watchers[0].namespace} may need it too`;
  const unread = others.find(({ summary }) => !summary);
  if (unread) return `the record of release ${unread.name} cannot be read`;
  const isWhole = watchers && storesIn(snapshot).every((type) => snapshot.canList(type));
  return isWhole ? undefined : 'the releases and roles of other namespaces cannot be read';
}

function storesIn(snapshot: Snapshot): KubeObject['type'][] {
  return [SECRET, CONFIG_MAP].flatMap((kind) => snapshot.type(kind) ?? []);
}

/** It costs a request for each release in the cluster. */
function otherReleases(
  snapshot: Snapshot,
  except: readonly Release[],
): { name: string; summary?: ReleaseSummary }[] {
  const nameOf = ({ labels, namespace }: KubeObject): string => `${labels.name} in ${namespace}`;
  const excepted = new Set(except.map(({ history }) => nameOf(history.newest.object)));
  const records = storesIn(snapshot).flatMap((type) => snapshot.list(type).filter(isRecord));
  return [...groupBy(records, nameOf)].flatMap(([name, history]) => {
    const newest = history.reduce((a, b) => (revisionOf(a) > revisionOf(b) ? a : b));
    if (excepted.has(name) || isUninstalling(newest)) return [];
    return { name, summary: snapshot.releaseSummary(newest)?.release as ReleaseSummary | undefined };
  });
}
