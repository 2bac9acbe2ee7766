// `--helm`: the objects of the releases are the roots, and their hooks and records surround the teardown.
import { checkNotCopied } from './copied.js';
import { namingVariables } from './environment.js';
import { findHistory, releaseNotFound, storesFor } from './history.js';
import type { HelmOptions } from './model.js';
import { plannerRules } from './planner-rules.js';
import { uninstalledWith } from './progress.js';
import { readRelease, targetsOf, type Release } from './release.js';
import { isNamespaceGoing, unfinishedRoots } from './unrecorded.js';
import { isKind, NAMESPACE, RUN_LABEL, type KubeObject } from '../model/object.js';
import { chooseRoots, type RootChoice, type RootsRequest } from '../targets/roots.js';
import type { Cluster } from '../cluster/cluster.js';
import type { JournalledCaller } from '../runs/journal.js';
import { runTag } from '../runs/tags.js';
import { Uninstall } from './uninstall.js';

export async function chooseReleases(
  cluster: Cluster,
  caller: JournalledCaller,
  asked: RootsRequest,
  options: HelmOptions,
): Promise<RootChoice> {
  const { releases, unfinished } = await findReleases(cluster, caller, options, asked.ignoreNotFound);
  const targets = await targetsOf(cluster.client, releases);
  const choice = await chooseRoots(cluster, caller, asked, {
    ...targets,
    found: [...targets.found, ...unfinished],
  });
  const { roots } = choice.request;
  return {
    ...choice,
    request: {
      ...choice.request,
      manager: plannerRules(cluster.rules, releases, roots),
      runTag: runTagOf(choice, unfinished),
    },
    manager: releases.length > 0 ? new Uninstall(cluster, caller, releases) : undefined,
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
  cluster: Cluster,
  caller: JournalledCaller,
  options: HelmOptions,
  ignoreNotFound: boolean,
): Promise<{ releases: Release[]; unfinished: KubeObject[] }> {
  const { client, discovery } = cluster;
  const { releases: names, environment } = options;
  const stores = storesFor(discovery, environment.driver);
  const histories = await Promise.all(names.map((name) => findHistory(client, stores, name)));
  const found = histories.filter((history) => history !== undefined);
  const removed = new Set(found.flatMap(({ newest }) => uninstalledWith(newest)));
  const missing = names.filter((_, index) => !histories[index]);
  const unfinished =
    missing.length > 0 && (await isNamespaceGoing(client, discovery))
      ? await cluster.look((snapshot) => unfinishedRoots(snapshot, missing, client.cluster.namespace))
      : [];
  for (const name of missing) {
    if (removed.has(name) || unfinished.length > 0) {
      caller.note(`The records of release ${name} are gone already: carrying on from an earlier run.`);
      continue;
    }
    const error = await releaseNotFound(client, stores, name);
    if (!ignoreNotFound) throw namingVariables(error, environment);
    caller.warn(`${error.message}.`);
  }
  const releases = await Promise.all(
    found.map(async (history) => {
      const release = await readRelease(client, discovery, history, options);
      await checkNotCopied(client, release);
      return release;
    }),
  );
  return { releases, unfinished };
}
