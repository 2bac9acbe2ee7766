// `--helm`: the objects of the releases are the roots, and their hooks and records surround the teardown.
import { checkNotCopied } from './copied.js';
import { diagnoseHooks } from './diagnose.js';
import { namingVariables } from './environment.js';
import { findHistory, releaseNotFound, storesFor } from './history.js';
import { releaseKeeps } from './keeps.js';
import { uninstalledWith } from './progress.js';
import { readRelease, stepsOf, targetsOf, type Release } from './release.js';
import { findReplacements } from './replaced.js';
import { reviewReleases } from './review.js';
import { unlistedLeftovers } from './staying.js';
import { isNamespaceGoing, unfinishedRoots } from './unrecorded.js';
import { isKind, nameKey, NAMESPACE, RUN_LABEL, type KubeObject } from '../model/object.js';
import type { RootChoice } from '../targets/choice.js';
import { chooseRoots } from '../targets/roots.js';
import type { Stages } from '../operations/stages.js';
import { runTag } from '../runs/tags.js';
import { Uninstall } from './uninstall.js';

export async function chooseReleases(stages: Stages, names: readonly string[]): Promise<RootChoice> {
  const { client, discovery } = stages;
  const { releases, unfinished } = await findReleases(stages, names);
  const targets = await targetsOf(client, releases);
  const choice = await chooseRoots(stages, { ...targets, found: [...targets.found, ...unfinished] });

  const { keep } = choice.request;
  const steps = stepsOf(releases);
  const hooks = new Set(steps.map(({ hook }) => nameKey(hook.ref)));
  const helm = {
    keeps: releaseKeeps(releases),
    isHook: (object: KubeObject) => hooks.has(nameKey(object)),
  };
  const request = { ...choice.request, helm, runTag: runTagOf(choice, unfinished) };
  if (releases.length === 0) return { ...choice, request };
  return {
    ...choice,
    request,
    release: {
      async review(plan) {
        const found = await stages.look((snapshot) => ({
          others: unlistedLeftovers(snapshot, releases),
          replacements: findReplacements(snapshot, steps),
        }));
        return reviewReleases(client, discovery, releases, plan, { ...found, keep });
      },
      diagnose: async () =>
        (await Promise.all(releases.map((one) => diagnoseHooks(client, discovery, one)))).flat(),
      uninstall: new Uninstall(stages, releases, keep),
    },
  };
}

/**
 * The run label is what leads to a release's Namespace once the records have gone, so that gets one even as the only
 * root. A run that carries on keeps the earlier tag, and so adds to the earlier backup.
 */
function runTagOf({ request, targets }: RootChoice, unfinished: readonly KubeObject[]): string | undefined {
  const earlier = unfinished.map(({ labels }) => labels[RUN_LABEL]).find(Boolean);
  const hasNamespace = targets.found.some((object) => isKind(object, NAMESPACE));
  return earlier ?? request.runTag ?? (hasNamespace ? runTag(targets.found) : undefined);
}

/** In the order given. One that is missing is an error, unless an earlier run of this command has removed its records. */
async function findReleases(
  stages: Stages,
  names: readonly string[],
): Promise<{ releases: Release[]; unfinished: KubeObject[] }> {
  const { options, client, discovery, ui, helmEnvironment } = stages;
  const stores = storesFor(discovery, helmEnvironment.driver);
  const histories = await Promise.all(names.map((name) => findHistory(client, stores, name)));
  const found = histories.filter((history) => history !== undefined);
  const removed = new Set(found.flatMap(({ newest }) => uninstalledWith(newest)));
  const missing = names.filter((_, index) => !histories[index]);
  const unfinished =
    missing.length > 0 && (await isNamespaceGoing(client, discovery))
      ? await stages.look((snapshot) => unfinishedRoots(snapshot, missing, client.cluster.namespace))
      : [];
  for (const name of missing) {
    if (removed.has(name) || unfinished.length > 0) {
      ui.note(`The records of release ${name} are gone already: carrying on from an earlier run.`);
      continue;
    }
    const error = await releaseNotFound(client, stores, name);
    if (!options.ignoreNotFound) throw namingVariables(error, helmEnvironment);
    ui.note(`${error.message}.`);
  }
  const releases = await Promise.all(
    found.map(async (history) => {
      const release = await readRelease(client, discovery, history, options, helmEnvironment);
      await checkNotCopied(client, release);
      return release;
    }),
  );
  return { releases, unfinished };
}
