import type { SavedPlan } from '../runs/saved-plan.js';
import { groupBy, uniqueBy } from '../model/collections.js';
import { SafeDeleteError, withCode } from '../model/error.js';
import {
  formerObject,
  isHeld,
  KEPT_LABEL,
  objectName,
  refersTo,
  RUN_LABEL,
  type KubeObject,
  type ObjectRef,
} from '../model/object.js';
import { isFromManifests, type PlanOptions, type RootOptions } from '../model/options.js';
import type { MissingRoot, RootSelection, Targets } from '../model/target.js';
import { askForSchemas } from '../plan/holders.js';
import type { PlanRequest, Root } from '../plan/request.js';
import { labelledTag, unusedTag } from '../plan/root-label.js';
import { olderThan } from './age.js';
import { resolveKeep } from './keep.js';
import { notFoundError } from './not-found.js';
import { resolveTargets } from './resolve.js';
import type { Manager } from './manager.js';
import type { Cluster } from '../cluster/cluster.js';
import type { Caller } from '../model/caller.js';
import { LeaseReader } from '../leases/reader.js';
import { idsOn } from '../leases/signs.js';
import { fingerprint, isIdFor, rootTag, runTag, selectionTag } from '../runs/tags.js';
import type { Rival } from '../verdict/rivals.js';

export interface RootsRequest extends RootOptions {
  readonly purpose: 'delete' | 'explain' | 'lift';
  /** A root from a manifest or a selector goes although it is marked to be kept. */
  readonly overridesKeeps?: boolean;
}

/** What the user asked for, as the planner needs it. */
export interface RootChoice {
  readonly request: PlanRequest;
  readonly planning: PlanOptions;
  readonly targets: Targets;
  readonly saved?: SavedPlan;
  readonly manager?: Manager;
  /** The runs that are deleting some of the same objects. */
  readonly rivals?: readonly Rival[];
}

/** `listed` is what a manager lists, in place of what the request names. */
export async function chooseRoots(
  cluster: Cluster,
  caller: Caller,
  options: RootsRequest,
  listed?: Targets,
): Promise<RootChoice> {
  const { client, discovery, inventory } = cluster;
  const resolve = (): Promise<Targets> =>
    withCode(
      'invalid-roots',
      resolveTargets(options.targets, client, discovery, (refs) => readAhead(cluster, options, refs)),
    );
  const { targets: asked, saved } =
    options.planFile === undefined
      ? { targets: listed ?? (await resolve()), saved: undefined }
      : await (await import('../runs/saved.js')).openSaved(cluster, options.planFile);
  const { olderThanMs } = options.targets;
  const targets = olderThanMs === undefined ? asked : olderThan(asked, olderThanMs, client.now());
  const planning = saved ? { keepData: options.planning.keepData, ...saved.options } : options.planning;
  const keep = resolveKeep(planning.keep, discovery);
  const { found, missing, selections } = targets;
  for (const note of targets.notes) caller.warn(note);
  for (const object of [...found, ...selections.flatMap(({ objects }) => objects)])
    inventory.observe(object, true);

  const several = asked.found.length + new Set(missing.map(({ given }) => given)).size > 1;
  const request: PlanRequest = {
    cluster: client.cluster,
    roots: [],
    runTag: several ? runTag([...asked.found, ...missing]) : undefined,
    fromManifests: saved ? saved.fromManifests : isFromManifests(options.targets),
    keep,
    options: planning,
  };
  await forgetMissing(cluster, missing);
  const gone =
    planning.leftovers || saved || options.purpose === 'lift'
      ? missing
      : await rootsOfEarlierRun(cluster, caller, request, targets, {
          ...options,
          isListed: listed !== undefined,
        });
  const roots = [
    ...selections.flatMap(selectedRoots),
    ...found.map((object) => (planning.leftovers ? formerRoot(object) : namedRoot(object))),
    ...gone.map(formerRoot),
  ];
  const isKeepable = keepableTest(options, saved);
  const distinct = uniqueBy(roots, ({ object }) => object.uid).map((root) => ({
    ...root,
    keepable: !root.object.gone && isKeepable(root),
  }));
  return { request: { ...request, roots: distinct }, planning, targets, saved };
}

/** Starts what the plan and its review will need, while the roots are read. Whoever needs a read reports its failure. */
function readAhead(
  { inventory, rules }: Cluster,
  { purpose }: RootsRequest,
  refs: readonly ObjectRef[],
): void {
  inventory.listAhead(refs);
  if (purpose !== 'delete') return;
  inventory.answer((snapshot) => askForSchemas(snapshot, rules)).catch(() => {});
}

/**
 * The lists run beside the reads of the roots, so one may still have a root that has gone. That would pass for a
 * replacement, and hide what the root left.
 */
async function forgetMissing({ inventory }: Cluster, missing: readonly MissingRoot[]): Promise<void> {
  const listed = await inventory.answer((snapshot) => missing.flatMap((root) => snapshot.find(root) ?? []));
  await Promise.all(listed.map((object) => inventory.reread(object, object.uid)));
}

/** Only a name on the command line, or `--allow=kept`, overrides a keep. A saved plan knows which it was. */
function keepableTest(
  { targets, overridesKeeps }: RootsRequest,
  saved: SavedPlan | undefined,
): (root: Root) => boolean {
  if (saved) {
    const keepable = new Set(saved.roots.filter((root) => root.keepable).map(({ uid }) => uid));
    return ({ object }) => keepable.has(object.uid);
  }
  return ({ origin }) => !overridesKeeps && (origin === 'selected' || isFromManifests(targets));
}

function namedRoot(object: KubeObject): Root {
  return { object, tag: rootTag(object), origin: 'named' };
}

function formerRoot(ref: ObjectRef): Root {
  return namedRoot(formerObject(ref));
}

function selectedRoots(selection: RootSelection): Root[] {
  const { type, namespace, objects } = selection;
  const tag = selectionTag(selection);
  return [
    { object: formerObject({ type, namespace, name: tag }), tag, origin: 'selector' },
    ...objects.map((object): Root => ({ object, tag, origin: 'selected' })),
  ];
}

/** Gives the missing roots that an earlier run deleted and did not finish with. Throws for any that is just missing. */
async function rootsOfEarlierRun(
  cluster: Cluster,
  caller: Caller,
  request: PlanRequest,
  { found, missing }: Targets,
  { ignoreNotFound, isListed }: { ignoreNotFound: boolean; isListed: boolean },
): Promise<MissingRoot[]> {
  if (missing.length === 0) return [];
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
  const begun = missing.filter((root) => labelled.has(rootTag(root)) || hasLeftDependent(root));
  // What a manager lists is no typo, and a failed install lacks some of its objects.
  if (isListed) return begun;
  const accounted = new Set(begun.map(({ given }) => given));
  const unexplained = hasRun ? [] : missing.filter(({ given }) => !accounted.has(given));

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
  return begun;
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
