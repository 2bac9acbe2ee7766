// `--helm`: the objects of a release are the roots, and its hooks and records surround their teardown.
import { checkNotCopied } from '../helm/copied.js';
import { diagnoseHooks } from '../helm/diagnose.js';
import { namingVariables } from '../helm/environment.js';
import { findHistory, releaseNotFound, storesFor } from '../helm/history.js';
import { releaseKeeps } from '../helm/keeps.js';
import { readRelease, stepsOf, targetsOf } from '../helm/release.js';
import { findReplacements } from '../helm/replaced.js';
import { reviewRelease } from '../helm/review.js';
import { unlistedLeftovers, type Candidate } from '../helm/staying.js';
import { nameKey, type KubeObject } from '../model/object.js';
import type { RootChoice } from './choice.js';
import { chooseRoots } from './roots.js';
import type { Stages } from './stages.js';
import { Uninstall } from './uninstall.js';

export async function chooseRelease(stages: Stages, name: string): Promise<RootChoice> {
  const { options, client, discovery, ui, helmEnvironment } = stages;
  const stores = storesFor(discovery, helmEnvironment.driver);
  const history = await findHistory(client, stores, name);
  if (!history) {
    const error = await releaseNotFound(client, stores, name);
    if (!options.ignoreNotFound) throw namingVariables(error, helmEnvironment);
    ui.note(`${error.message}.`);
    return chooseRoots(stages, { found: [], missing: [], selections: [], notes: [] });
  }

  const release = await readRelease(client, discovery, history, options, helmEnvironment);
  await checkNotCopied(client, release);
  const choice = await chooseRoots(stages, await targetsOf(client, release));
  const hooks = new Set(stepsOf(release).map(({ hook }) => nameKey(hook.ref)));
  const helm = {
    keeps: releaseKeeps(release, release.entries),
    isHook: (object: KubeObject) => hooks.has(nameKey(object)),
  };
  const others = (): Promise<Candidate[]> => stages.look((snapshot) => unlistedLeftovers(snapshot, release));
  return {
    ...choice,
    request: { ...choice.request, helm },
    release: {
      review: async (plan) =>
        reviewRelease(client, release, plan, {
          others: await others(),
          replacements: await stages.look((snapshot) => findReplacements(snapshot, stepsOf(release))),
          keep: choice.request.keep,
        }),
      diagnose: () => diagnoseHooks(client, discovery, release),
      uninstall: new Uninstall(stages, release, others, choice.request.keep),
    },
  };
}
