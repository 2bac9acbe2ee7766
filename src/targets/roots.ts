import type { SavedPlan } from '../runs/saved-plan.js';
import { groupBy, uniqueBy } from '../model/collections.js';
import { SafeDeleteError, withCode } from '../model/error.js';
import { formerObject, objectName, RUN_LABEL, type KubeObject, type ObjectRef } from '../model/object.js';
import { isFromManifests, type Options } from '../model/options.js';
import type { MissingRoot, RootSelection, Targets } from '../model/target.js';
import { askForSchemas } from '../plan/holders.js';
import type { PlanRequest, Root } from '../plan/request.js';
import { labelledTag } from '../plan/root-label.js';
import { olderThan } from './age.js';
import { resolveKeep } from './keep.js';
import { notFoundError } from './not-found.js';
import { resolveTargets } from './resolve.js';
import type { RootChoice } from './choice.js';
import type { Stages } from '../operations/stages.js';
import { rootTag, runTag, selectionTag } from '../runs/tags.js';

/** `given` stands in for what the command line names. */
export async function chooseRoots(stages: Stages, given?: Targets): Promise<RootChoice> {
  const { options, client, discovery, inventory, ui } = stages;
  const { targets: asked, saved } =
    options.planFile === undefined
      ? {
          targets:
            given ??
            (await withCode(
              'invalid-roots',
              resolveTargets(options.targets, client, discovery, (refs) => readAhead(stages, refs)),
            )),
          saved: undefined,
        }
      : await (await import('../runs/saved.js')).openSaved(stages, options.planFile);
  const { olderThanMs } = options.targets;
  const targets = olderThanMs === undefined ? asked : olderThan(asked, olderThanMs, client.now());
  const planning = saved ? { keepData: options.planning.keepData, ...saved.options } : options.planning;
  const keep = resolveKeep(planning.keep, discovery);
  const { found, missing, selections } = targets;
  for (const note of targets.notes) ui.note(note);
  for (const object of [...found, ...selections.flatMap(({ objects }) => objects)]) inventory.observe(object);

  const several = asked.found.length + new Set(missing.map(({ given }) => given)).size > 1;
  const request: PlanRequest = {
    cluster: client.cluster,
    roots: [],
    runTag: several ? runTag([...asked.found, ...missing]) : undefined,
    fromManifests: saved ? saved.fromManifests : isFromManifests(options.targets),
    keep,
    options: planning,
  };
  await forgetMissing(stages, missing);
  const gone =
    planning.leftovers || saved || options.mode === 'release'
      ? missing
      : await rootsOfEarlierRun(stages, request, targets);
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
function readAhead({ options, inventory, rules }: Stages, refs: readonly ObjectRef[]): void {
  inventory.listAhead(refs);
  if (options.mode === 'explain' || options.mode === 'release') return;
  inventory.answer((snapshot) => askForSchemas(snapshot, rules)).catch(() => {});
}

/**
 * The lists run beside the reads of the roots, so one may still have a root that has gone. That would pass for a
 * replacement, and hide what the root left.
 */
async function forgetMissing({ inventory }: Stages, missing: readonly MissingRoot[]): Promise<void> {
  const listed = await inventory.answer((snapshot) => missing.flatMap((root) => snapshot.find(root) ?? []));
  await Promise.all(listed.map((object) => inventory.reread(object, object.uid)));
}

/** Only a name on the command line, or `--allow=kept`, overrides a keep. A saved plan knows which it was. */
function keepableTest({ targets, allow }: Options, saved: SavedPlan | undefined): (root: Root) => boolean {
  if (saved) {
    const keepable = new Set(saved.roots.filter((root) => root.keepable).map(({ uid }) => uid));
    return ({ object }) => keepable.has(object.uid);
  }
  return ({ origin }) => !allow.includes('kept') && (origin === 'selected' || isFromManifests(targets));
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
  stages: Stages,
  request: PlanRequest,
  { found, missing }: Targets,
): Promise<MissingRoot[]> {
  if (missing.length === 0) return [];
  const labelled = await stages.look((snapshot) => {
    const places = [...groupBy(missing, ({ namespace }) => namespace).values()].flatMap((roots) =>
      roots.slice(0, 1),
    );
    const objects = [...found, ...places.flatMap((root) => snapshot.withinReachOf(root))];
    return new Set(
      objects.flatMap((object) => [labelledTag(object) ?? [], object.labels[RUN_LABEL] ?? []].flat()),
    );
  });
  const begun = missing.filter((root) => labelled.has(rootTag(root)));
  // With --helm, a missing root is no typo: the release's record names it, and a failed release lacks some of its
  // objects.
  if (stages.options.targets.helmReleases !== undefined) return begun;
  const accounted = new Set(begun.map(({ given }) => given));
  const unexplained = labelled.has(request.runTag ?? '')
    ? []
    : missing.filter(({ given }) => !accounted.has(given));

  if (unexplained.length > 0) {
    const hints = await leftoverHints(stages, request, unexplained);
    if (!stages.options.ignoreNotFound) {
      const { message, suggestions } = await notFoundError(unexplained, stages.client);
      throw new SafeDeleteError(message, [...hints, ...suggestions], 'not-found');
    }
    for (const hint of hints) stages.ui.note(hint);
  }
  const [first] =
    unexplained.length < missing.length ? missing.filter((root) => !unexplained.includes(root)) : [];
  if (first) stages.ui.note(`${objectName(first)} is gone already: carrying on from an earlier run.`);
  return begun;
}

async function leftoverHints(
  stages: Stages,
  request: PlanRequest,
  roots: readonly MissingRoot[],
): Promise<string[]> {
  const { members, kept } = (await stages.survey({ ...request, roots: roots.map(formerRoot) })).plan;
  const [first, ...rest] = members.length > 0 ? members : kept;
  if (!first) return [];
  const others = rest.length > 0 ? ` and ${rest.length} more` : '';
  const next = members.length > 0 ? 'To tear them down' : 'They are kept. To list them';
  return [
    `There are leftovers: ${objectName(first.object)}${others}. ${next}:`,
    stages.rerun({ add: ['--leftovers'] }),
  ];
}
