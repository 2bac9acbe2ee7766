// Reads the cluster, and says what a restore would do. Changes nothing.
import type { KubeClient, Discovery } from '../kube/client.js';
import type { Backup, ListedBackup } from '../model/backup.js';
import { groupBy } from '../model/collections.js';
import { objectName } from '../model/object.js';
import type { Refusal } from '../model/plan.js';
import type { RestoreEntry, RestorePlan } from '../model/restore.js';
import { someOf } from '../model/words.js';
import { Assessment } from './assessment.js';
import { Contents, type Saved } from './contents.js';
import { hasFinished } from './left-out.js';
import { droppedOwners, findLosses, volumeProblem } from './losses.js';
import { Observation } from './observe.js';
import { findRefused } from './refusals.js';

export interface RestoreRequest {
  readonly backup: Backup;
  readonly otherBackups: readonly ListedBackup[];
  readonly dryRuns: boolean;
}

/** A plan, with what it takes to carry it out. Its entries are in the order of the contents. */
export interface PreparedRestore {
  readonly plan: RestorePlan;
  readonly contents: Contents;
  readonly seen: Observation;
  readonly refused: ReadonlyMap<Saved, Refusal>;
  readonly mayPatchVolumes: boolean;
}

export async function prepareRestore(
  client: KubeClient,
  discovery: Discovery,
  request: RestoreRequest,
): Promise<PreparedRestore> {
  const { backup, otherBackups, dryRuns } = request;
  const { cluster } = client;
  const contents = new Contents(backup, discovery);
  const seen = await new Observation(client, discovery).read(contents);
  const volume = contents.all.map((saved) => seen.volumeOf(saved)).find(Boolean);
  const mayPatchVolumes = !volume || (await client.may('patch', { type: volume.type }).catch(() => true));
  const now = new Assessment(contents, seen, { mayPatchVolumes, created: new Set(), isOutOfPatience: false });
  const refused = await findRefused(client, now, dryRuns);

  const entries = contents.all.map((saved): RestoreEntry => {
    const { type, namespace, name, uid } = saved;
    return {
      object: { type, namespace, name },
      formerUid: uid,
      ...actionFor(saved, now, refused.get(saved)?.message),
    };
  });
  const plan: RestorePlan = {
    cluster,
    backup: { directory: backup.directory, manifest: backup.manifest },
    otherBackups,
    entries,
    losses: findLosses(now),
    warnings: contents.all.flatMap((saved) => [
      ...(now.isMissing(saved) ? droppedOwners(saved, now) : []),
      ...[volumeProblem(saved, now, cluster) ?? []].flat(),
    ]),
    refusals: [...groupBy(refused, ([, { message }]) => message)].map(([why, group]) => ({
      code: group[0]![1].code,
      message: `${someOf(
        group.map(([saved]) => objectName(saved)),
        60,
      )}: ${why}`,
    })),
  };
  return { plan, contents, seen, refused, mayPatchVolumes };
}

function actionFor(
  saved: Saved,
  now: Assessment,
  refusal: string | undefined,
): Pick<RestoreEntry, 'action' | 'reason'> {
  if (refusal !== undefined) return { action: 'refused', reason: refusal };
  if (now.isMissing(saved)) return { action: 'create', reason: creationNote(saved, now) };
  const needs = now.needs(saved);
  if (needs) return { action: 'mend', reason: needs };
  const leftOut = now.leftOut.get(saved);
  if (leftOut) return leftOut;
  if (!saved.wasKept)
    return { action: 'exists', reason: now.isSurvivor(saved) ? 'it was not deleted' : undefined };
  return now.isSurvivor(saved)
    ? { action: 'exists', reason: 'it was kept' }
    : { action: 'skip', reason: 'it was kept, and has gone since' };
}

function creationNote(saved: Saved, now: Assessment): string | undefined {
  const binding = now.binding(saved);
  const notes = [
    now.doomed.has(saved) && 'once the old one has finished terminating',
    binding?.state === 'lost' && 'without its data',
    (binding?.state === 'free' || binding?.state === 'waiting') && `with its volume ${binding.volumeName}`,
    hasFinished(saved.body) && 'finished, and not run again',
  ];
  return notes.filter(Boolean).join('; ') || undefined;
}
