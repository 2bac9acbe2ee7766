// An uninstall's delete hooks cannot be taken back, and one that is still at work would act on what is restored.
import { hooksOf, type Hook } from './contents.js';
import { decodeRecord } from './record.js';
import { revisionOf } from './revisions.js';
import type { Discovery, KubeClient } from '../kube/client.js';
import { toObject } from '../kube/metadata.js';
import { isHelmRecord } from './saving.js';
import { groupBy } from '../model/collections.js';
import { SafeDeleteError } from '../model/error.js';
import { kubectl } from '../model/kubectl.js';
import { objectName } from '../model/object.js';
import type { Refusal } from '../model/plan.js';
import { someOf } from '../model/words.js';
import type { Assessment } from '../runs/restore/assessment.js';
import { hasFinished, hasPodEnded } from '../runs/restore/left-out.js';

export async function reviewHooks(
  client: KubeClient,
  discovery: Discovery,
  now: Assessment,
): Promise<{ losses: string[]; refusals: Refusal[] }> {
  const records = now.contents.all
    .filter((saved) => isHelmRecord(saved.outline) && (now.isMissing(saved) || now.needs(saved)))
    .map((saved) => ({ object: toObject(saved.type, saved.outline), saved }))
    .sort((a, b) => revisionOf(b.object) - revisionOf(a.object));
  const found = { losses: [] as string[], refusals: [] as Refusal[] };
  for (const [newest] of groupBy(
    records,
    ({ object }) => `${object.namespace}/${object.labels.name}`,
  ).values()) {
    const { object, saved } = newest!;
    const hooks = await now.contents.withBody(saved, (body) =>
      deleteHooks(() => hooksOf(decodeRecord({ object, body }), discovery, false)),
    );
    if (hooks.length === 0) continue;
    const names = someOf(
      hooks.map(({ ref }) => objectName(ref)),
      60,
    );
    found.losses.push(`Whatever the delete hooks of release ${object.labels.name} did: ${names}`);
    for (const { ref } of hooks.filter(
      (hook) => !hook.generated && ['Job', 'Pod'].includes(hook.ref.type.kind),
    )) {
      const live = await client.getWhole(ref).catch(() => undefined);
      if (!live || hasFinished(live.body) || hasPodEnded(live.body)) continue;
      found.refusals.push({
        code: 'helm-hook',
        message: `The delete hook ${objectName(ref)} is still at work, and would act on what is restored`,
        fix: `Wait for it, or stop it: ${kubectl(client.cluster, ref.namespace, 'delete', ref.type.singular, ref.name)}`,
      });
    }
  }
  return found;
}

/** A record that cannot be decoded is restored all the same. */
function deleteHooks(read: () => Hook[]): Hook[] {
  try {
    return read().filter(({ events }) => events.some((event) => event.endsWith('-delete')));
  } catch (error) {
    if (error instanceof SafeDeleteError) return [];
    throw error;
  }
}
