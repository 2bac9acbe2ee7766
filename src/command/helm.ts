// `--helm`: the objects of the releases are the roots, and their hooks and records surround the teardown.
import { checkNotCopied } from '../helm/copied.js';
import { diagnoseHooks } from '../helm/diagnose.js';
import { namingVariables } from '../helm/environment.js';
import { findHistory, releaseNotFound, storesFor } from '../helm/history.js';
import { releaseKeeps } from '../helm/keeps.js';
import { uninstalledWith } from '../helm/progress.js';
import { readRelease, stepsOf, targetsOf, type Release } from '../helm/release.js';
import { findReplacements } from '../helm/replaced.js';
import { reviewReleases } from '../helm/review.js';
import { unlistedLeftovers } from '../helm/staying.js';
import { nameKey, type KubeObject } from '../model/object.js';
import type { RootChoice } from './choice.js';
import { chooseRoots } from './roots.js';
import type { Stages } from './stages.js';
import { Uninstall } from './uninstall.js';

export async function chooseReleases(stages: Stages, names: readonly string[]): Promise<RootChoice> {
  const { client, discovery } = stages;
  const releases = await findReleases(stages, names);
  const choice = await chooseRoots(stages, await targetsOf(client, releases));
  if (releases.length === 0) return choice;

  const { keep } = choice.request;
  const steps = stepsOf(releases);
  const hooks = new Set(steps.map(({ hook }) => nameKey(hook.ref)));
  const helm = {
    keeps: releaseKeeps(releases),
    isHook: (object: KubeObject) => hooks.has(nameKey(object)),
  };
  return {
    ...choice,
    request: { ...choice.request, helm },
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

/** In the order given. One that is missing is an error, unless an earlier run of this command has removed it. */
async function findReleases(stages: Stages, names: readonly string[]): Promise<Release[]> {
  const { options, client, discovery, ui, helmEnvironment } = stages;
  const stores = storesFor(discovery, helmEnvironment.driver);
  const histories = await Promise.all(names.map((name) => findHistory(client, stores, name)));
  const found = histories.filter((history) => history !== undefined);
  const removed = new Set(found.flatMap(({ newest }) => uninstalledWith(newest)));
  for (const name of names.filter((_, index) => !histories[index])) {
    if (removed.has(name)) {
      ui.note(`Release ${name} is gone already: carrying on from an earlier run.`);
      continue;
    }
    const error = await releaseNotFound(client, stores, name);
    if (!options.ignoreNotFound) throw namingVariables(error, helmEnvironment);
    ui.note(`${error.message}.`);
  }
  return Promise.all(
    found.map(async (history) => {
      const release = await readRelease(client, discovery, history, options, helmEnvironment);
      await checkNotCopied(client, release);
      return release;
    }),
  );
}
