import { checkCluster, loadPlan, savedRoots, savePlan, type SavedPlan } from './saved-plan.js';
import { consentOutdated } from '../verdict/consent.js';
import { kubectl } from '../model/kubectl.js';
import { objectName, type KubeObject } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import type { MissingRoot, Targets } from '../model/target.js';
import { createLookup } from '../cluster/lookup.js';
import { identifyCluster } from '../cluster/identity.js';
import type { PlanOptions } from '../model/options.js';
import type { PlanRequest } from '../plan/request.js';
import type { Cluster } from '../cluster/cluster.js';

/** Gives what to tell the user. */
export async function saveForLater(
  cluster: Cluster,
  path: string,
  plan: Plan,
  { planning, request }: { readonly planning: PlanOptions; readonly request: PlanRequest },
): Promise<string> {
  const keepable = new Set(request.roots.filter((root) => root.keepable).map(({ object }) => object.uid));
  await savePlan(path, plan, planning, (await identifyCluster(cluster)).clusterUid, {
    keepable,
    fromManifests: request.fromManifests,
  });
  const command = kubectl(plan.cluster, undefined, 'safe-delete', `--plan=${path}`);
  return `The plan is saved, and nothing was changed. To run it: ${command}`;
}

/** Reads a saved plan and looks up its roots. One that was gone when it was saved counts as missing. */
export async function openSaved(
  cluster: Cluster,
  path: string,
): Promise<{ saved: SavedPlan; targets: Targets }> {
  const { client, discovery } = cluster;
  const saved = await loadPlan(path);
  checkCluster(saved, await identifyCluster(cluster));

  const roots = savedRoots(saved, discovery.types);
  const lookUp = createLookup(roots, client);
  const current = await Promise.all(roots.map(async (root) => (root.uid ? lookUp(root) : undefined)));
  const found: KubeObject[] = [];
  const missing: MissingRoot[] = [];
  for (const [index, root] of roots.entries()) {
    const object = current[index];
    if (!object) missing.push({ ...root, given: objectName(root) });
    else if (object.uid === root.uid) found.push(object);
    else {
      const message = `${objectName(root)} has been replaced since the plan was saved. Nothing was changed.`;
      throw consentOutdated(message, 'Save and review a new plan.');
    }
  }
  return { saved, targets: { found, missing, selections: [], notes: [] } };
}
