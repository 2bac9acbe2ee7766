// A release's records go with their Namespace, and then no uninstall reaches its objects elsewhere. That is a note and
// no hazard: they go on as they are, and one that breaks, such as a webhook, has a hazard of its own.
import type { Cluster } from '../cluster/cluster.js';
import { groupBy } from '../model/collections.js';
import { kubectl } from '../model/kubectl.js';
import { isKind, isMarked, NAMESPACE, type KubeObject } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import { compareObjects } from '../plan/links.js';
import { releaseOf } from './keeps.js';
import type { Orphans } from './model.js';
import { isRecord, isSuperseded, POLICY } from './revisions.js';

/**
 * Helm's annotations tell whose an object is, and a Namespace's plan has listed them everywhere, so this reads no
 * record. `uninstalling` are the records of the releases that this run uninstalls.
 */
export async function findOrphans(
  cluster: Cluster,
  plan: Plan,
  uninstalling: readonly KubeObject[] = [],
): Promise<Orphans[] | undefined> {
  const members = plan.members.map(({ object }) => object);
  const namespaces = new Set(members.filter((one) => isKind(one, NAMESPACE)).map(({ name }) => name));
  const own = new Set(uninstalling.map(({ uid }) => uid));
  const records = members.filter(
    (one) => isRecord(one) && namespaces.has(one.namespace!) && !own.has(one.uid),
  );
  if (records.length === 0) return undefined;

  const planned = new Set([...members, ...plan.kept.map(({ object }) => object)].map(({ uid }) => uid));
  // A controller copies annotations to what it owns. Helm would leave what has a resource policy too.
  const isOrphaned = (one: KubeObject): boolean =>
    !planned.has(one.uid) && !isMarked(one) && one.owners.length === 0 && !(POLICY in one.annotations);
  const outside = await cluster.look((snapshot) => snapshot.everythingIn().filter(isOrphaned));
  const byRelease = groupBy(outside, (one) => `${releaseOf(one)?.namespace}/${releaseOf(one)?.name}`);
  const orphans = [...groupBy(records, ({ namespace, labels }) => `${namespace}/${labels.name}`)].flatMap(
    ([key, history]): Orphans[] => {
      const { namespace, labels } = history.find((one) => !isSuperseded(one, history))!;
      const objects = byRelease.get(key)?.sort(compareObjects);
      if (!objects || labels.status === 'uninstalled') return [];
      const uninstall = kubectl(plan.cluster, namespace, 'safe-delete', `--helm=${labels.name}`);
      return [{ release: labels.name!, namespace: namespace!, objects, uninstall }];
    },
  );
  return orphans.length > 0 ? orphans : undefined;
}
