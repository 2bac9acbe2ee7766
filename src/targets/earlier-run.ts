// Tells a root that an earlier run of the command has deleted from one that is just missing.
import type { Cluster } from '../cluster/cluster.js';
import type { Lease } from '../leases/lease.js';
import { LeaseReader } from '../leases/reader.js';
import { idsOn } from '../leases/signs.js';
import { namedStrays } from '../leases/strays.js';
import type { Caller } from '../model/caller.js';
import { groupBy } from '../model/collections.js';
import { SafeDeleteError } from '../model/error.js';
import {
  formerObject,
  isHeld,
  KEPT_LABEL,
  objectName,
  refersTo,
  RUN_LABEL,
  scopeKey,
  type KubeObject,
} from '../model/object.js';
import type { MissingRoot, Targets } from '../model/target.js';
import type { PlanRequest } from '../plan/request.js';
import { labelledTag, unusedTag } from '../plan/root-label.js';
import type { JournalledCaller, JournalStore } from '../runs/journal.js';
import { fingerprint, isIdFor, rootTag } from '../runs/tags.js';
import { formerRoot } from './named-root.js';
import { notFoundError } from './not-found.js';

export interface EarlierRun {
  /** The missing roots that it deleted and did not finish with. */
  readonly gone: readonly MissingRoot[];
  /** See `PlanRequest`. They are given here only if nothing else of the teardown is left. */
  readonly strays?: readonly string[];
}

/** Throws for any root that is just missing. */
export async function findEarlierRun(
  cluster: Cluster,
  caller: JournalledCaller,
  request: PlanRequest,
  { found, missing }: Targets,
  { ignoreNotFound, isListed }: { ignoreNotFound: boolean; isListed: boolean },
): Promise<EarlierRun> {
  if (missing.length === 0) return { gone: [] };
  // Where no member takes a label, only the Lease tells of the earlier run.
  const namespaces = [...missing, ...found].flatMap(({ namespace }) => namespace ?? []);
  const leases = await new LeaseReader(cluster).read(namespaces);
  const { labelled, ids, references } = await cluster.look((snapshot) => {
    const places = [...groupBy([...missing, ...found], ({ namespace }) => namespace).values()].flatMap(
      (roots) => roots.slice(0, 1),
    );
    const objects = [
      ...found,
      ...leases.map(({ object }) => object),
      ...places.flatMap((root) => snapshot.withinReachOf(root)),
    ];
    return {
      labelled: new Set(
        objects.flatMap((object) =>
          [
            labelledTag(object) ?? (request.options.withUnused ? unusedTag(object) : undefined) ?? [],
            object.labels[RUN_LABEL] ?? [],
          ].flat(),
        ),
      ),
      ids: new Set(objects.flatMap((object) => idsOn(object).concat(object.labels[KEPT_LABEL] ?? []))),
      references: groupBy(
        objects.flatMap((object) => object.owners.map((owner) => ({ object, owner }))),
        ({ owner }) => owner.name,
      ),
    };
  });
  const hasRun = labelled.has(request.runTag ?? '') || [...ids].some((id) => isIdFor(request.runTag, id));
  // A dependent may have no label. Then its hold, the other roots or the Lease tell that this command had begun.
  const hasBegun = isListed || hasRun;
  const leased = new Set(leases.flatMap(({ roots }) => [...roots.values()].flat()));
  const hasLeftDependent = (root: MissingRoot): boolean =>
    (references.get(root.name) ?? []).some(
      ({ object, owner }) =>
        (hasBegun || isHeld(object) || leased.has(fingerprint(owner.uid))) &&
        object.namespace === (root.namespace ?? object.namespace) &&
        refersTo(owner, formerObject(root)),
    );
  const traced = missing.filter((root) => labelled.has(rootTag(root)) || hasLeftDependent(root));
  const earlier: EarlierRun =
    found.length + traced.length > 0 ? { gone: traced } : await byStrays(cluster, request, missing, leases);
  // What a manager lists is no typo, and a failed install lacks some of its objects.
  if (isListed) return earlier;
  const accounted = new Set(earlier.gone.map(({ given }) => given));
  const unaccounted = hasRun || earlier.strays ? [] : missing.filter(({ given }) => !accounted.has(given));
  const mayFail = unaccounted.length > 0 && !ignoreNotFound;
  const unexplained = mayFail && (await hasRunHere(caller.journals, request, found)) ? [] : unaccounted;

  if (unexplained.length > 0) {
    const hints = await leftoverHints(cluster, caller, request, unexplained);
    if (!ignoreNotFound) {
      const { message, suggestions } = await notFoundError(unexplained, cluster.client);
      throw new SafeDeleteError(message, [...hints, ...suggestions], 'not-found');
    }
    for (const hint of hints) caller.warn(hint);
  }
  const [first] =
    unexplained.length < missing.length ? missing.filter((root) => !unexplained.includes(root)) : [];
  if (first) caller.note(`${objectName(first)} is gone already: carrying on from an earlier run.`);
  return earlier;
}

/** Where the roots that are left took no label and there is no Lease, only this machine's history tells of the earlier run. */
async function hasRunHere(
  journals: JournalStore,
  { runTag }: PlanRequest,
  found: readonly KubeObject[],
): Promise<boolean> {
  if (found.length === 0) return false;
  const uids = new Set(found.map(({ uid }) => uid));
  // A history that cannot be read must not hide that a root was not found.
  const all = await journals.list().catch(() => []);
  const names = await Promise.all(
    all.filter(({ id }) => isIdFor(runTag, id)).map(({ id }) => journals.readNames(id)),
  );
  return names
    .flatMap(({ entries }) => entries)
    .some((entry) => 'members' in entry && entry.members.some(({ uid }) => uids.has(uid)));
}

/** What is left may be too far below the roots to name one. It is then shown with the first. */
async function byStrays(
  { inventory }: Cluster,
  { runTag }: PlanRequest,
  missing: readonly MissingRoot[],
  leases: readonly Lease[],
): Promise<EarlierRun> {
  // The tag of several roots leaves out their namespaces.
  const placed = missing.filter(({ namespace }) => namespace !== undefined).map(scopeKey);
  const isHere = ({ roots }: Lease): boolean =>
    placed.length === 0 || placed.some((scope) => roots.has(scope));
  for (const lease of leases.filter(isHere)) {
    const root = missing.find((one) => lease.tag === (runTag ?? rootTag(one)));
    if (!root) continue;
    const strays = await inventory.answer((snapshot) => namedStrays(snapshot, lease, new Set()));
    if (strays.length > 0) return { gone: [root], strays: strays.map(({ uid }) => uid) };
  }
  return { gone: [] };
}

async function leftoverHints(
  cluster: Cluster,
  caller: Caller,
  request: PlanRequest,
  roots: readonly MissingRoot[],
): Promise<string[]> {
  const { members, kept } = (await cluster.survey({ ...request, roots: roots.map(formerRoot) })).plan;
  const [first, ...rest] = members.length > 0 ? members : kept;
  if (!first) return [];
  const others = rest.length > 0 ? ` and ${rest.length} more` : '';
  const next = members.length > 0 ? 'To tear them down' : 'They are kept. To list them';
  return [
    `There are leftovers: ${objectName(first.object)}${others}. ${next}:`,
    caller.rerun({ add: ['--leftovers'] }),
  ];
}
