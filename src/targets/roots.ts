import type { SavedPlan } from '../runs/saved-plan.js';
import { uniqueBy } from '../model/collections.js';
import { withCode } from '../model/error.js';
import { formerObject, type ObjectRef } from '../model/object.js';
import { isFromManifests, type PlanOptions, type RootOptions } from '../model/options.js';
import type { MissingRoot, RootSelection, Targets } from '../model/target.js';
import { askForSchemas } from '../plan/holders.js';
import type { PlanRequest, Root } from '../plan/request.js';
import { olderThan } from './age.js';
import { findEarlierRun, type EarlierRun } from './earlier-run.js';
import { resolveKeep } from './keep.js';
import { formerRoot, namedRoot } from './named-root.js';
import { resolveTargets } from './resolve.js';
import type { Manager } from './manager.js';
import type { Cluster } from '../cluster/cluster.js';
import type { JournalledCaller } from '../runs/journal.js';
import { runTag, selectionTag } from '../runs/tags.js';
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
  caller: JournalledCaller,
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
  const { gone, strays }: EarlierRun =
    planning.leftovers || saved || options.purpose === 'lift'
      ? { gone: missing }
      : await findEarlierRun(cluster, caller, request, targets, {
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
  return { request: { ...request, roots: distinct, strays }, planning, targets, saved };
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

function selectedRoots(selection: RootSelection): Root[] {
  const { type, namespace, objects } = selection;
  const tag = selectionTag(selection);
  return [
    { object: formerObject({ type, namespace, name: tag }), tag, origin: 'selector' },
    ...objects.map((object): Root => ({ object, tag, origin: 'selected' })),
  ];
}
