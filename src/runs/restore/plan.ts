// Reads the cluster, and says what a restore would do. Changes nothing.
import type { KubeClient, Discovery } from '../../kube/client.js';
import type { Backup, DetachedObject, ListedBackup } from '../manifest.js';
import { groupBy } from '../../model/collections.js';
import { objectName } from '../../model/object.js';
import type { Refusal } from '../../model/plan.js';
import { isToDo, type RestoreEntry, type RestorePlan } from './model.js';
import { someOf } from '../../model/words.js';
import type { RuleSet } from '../../model/rules.js';
import { planPuttingBack } from '../../protection/put-back.js';
import { Assessment } from './assessment.js';
import { Comparison } from './comparison.js';
import { Contents, type Saved } from './contents.js';
import { reviewHooks } from '../../helm/restore-hooks.js';
import { hasFinished } from './left-out.js';
import { findLosses } from './losses.js';
import { Observation } from './observe.js';
import { findRefused, findUnseenVolumes } from './refusals.js';
import { findStrangers, type Look } from './strangers.js';
import { findWarnings } from './warnings.js';

export interface RestoreInput {
  readonly backup: Backup;
  readonly otherBackups: readonly ListedBackup[];
  /** What the backup lacks besides what its manifest lists, a sentence each. Each is shown after "Not in the backup:". */
  readonly missing?: readonly string[];
  readonly dryRuns: boolean;
  readonly look: Look;
  readonly rules: RuleSet;
  /** An object that has a hazard is refused, so that the rest can be restored without it. */
  readonly skipsHazards: boolean;
}

/** A plan, with what it takes to carry it out. Its entries are in the order of the contents. */
export interface PlannedRestore {
  readonly plan: RestorePlan;
  readonly contents: Contents;
  readonly seen: Observation;
  readonly comparison: Comparison;
  readonly refused: ReadonlyMap<Saved, Refusal>;
  readonly mayPatchVolumes: boolean;
  /** The plan's refusals of single objects, which the rest can be restored without. */
  readonly skippable: readonly Refusal[];
}

export async function planRestore(
  client: KubeClient,
  discovery: Discovery,
  request: RestoreInput,
): Promise<PlannedRestore> {
  const { backup, otherBackups } = request;
  const { cluster } = client;
  const read = async (strangers?: readonly DetachedObject[]): Promise<Assessment> => {
    const contents = new Contents(backup, discovery, strangers);
    const seen = await new Observation(client, discovery).read(contents);
    const volume = contents.all.map((saved) => seen.volumeOf(saved)).find(Boolean);
    const mayPatchVolumes = !volume || (await client.may('patch', { type: volume.type }).catch(() => true));
    return new Assessment(contents, seen, { mayPatchVolumes, created: new Set(), isOutOfPatience: false });
  };
  const first = await read();
  const strangers = await findStrangers(first, request.look);
  const now = strangers.length > 0 ? await read(strangers) : first;
  const { contents, seen } = now;
  const { mayPatchVolumes } = now.knowledge;
  const comparison = new Comparison(client, discovery, request.rules);
  const compared = await comparison.compare(now);
  const [refused, hooks, warnings] = await Promise.all([
    findRefused(client, now, request),
    reviewHooks(client, discovery, now),
    findWarnings(client, now, otherBackups),
  ]);

  const risks = findUnseenVolumes(cluster, now);
  const fix = 'To accept that, add --allow=data-loss';
  for (const [saved, message] of request.skipsHazards ? risks : [])
    refused.set(saved, { code: 'hazard', message, fix });

  const entries = contents.all.map((saved): RestoreEntry => {
    const { type, namespace, name, uid } = saved;
    return {
      object: { type, namespace, name },
      formerUid: uid,
      ...actionFor(saved, now, refused.get(saved)?.message),
    };
  });
  const objectRefusals = [...groupBy(refused, ([, { message }]) => message)].map(([why, group]) => {
    const names = group.map(([saved]) => objectName(saved));
    return { ...group[0]![1], message: `${someOf(names, 60)}: ${why}` };
  });
  const missing = [...new Set([...(request.missing ?? []), ...(backup.manifest?.missing ?? [])])];
  const plan: RestorePlan = {
    cluster,
    backup: { directory: backup.directory, manifest: backup.manifest },
    otherBackups,
    entries,
    protections: await toProtectAgain(request, entries),
    losses: [...missing.map((text) => `Not in the backup: ${text}`), ...findLosses(now), ...hooks.losses],
    missing,
    differences: compared.differences,
    warnings: [...warnings, ...compared.warnings],
    gaps: [],
    hazards: [...risks]
      .filter(([saved]) => !refused.has(saved))
      .map(([saved, risk]) => ({ type: 'data-loss', message: `${objectName(saved)}: ${risk}` })),
    refusals: [...hooks.refusals, ...objectRefusals],
  };
  return { plan, contents, seen, comparison, refused, mayPatchVolumes, skippable: objectRefusals };
}

/** A record names UIDs, so it is outdated by whatever is made anew. */
async function toProtectAgain(
  { backup, look, rules }: RestoreInput,
  entries: readonly RestoreEntry[],
): Promise<string[]> {
  const saved = backup.manifest?.protections ?? [];
  if (saved.length === 0) return [];
  const writes = await look((snapshot) => planPuttingBack(snapshot, rules, saved));
  const hasMore = entries.some(isToDo);
  return saved
    .filter(({ places }, index) => writes[index]!.length > 0 || (hasMore && places.length > 0))
    .map(({ object }) => object);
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
  if (!now.staying(saved)) return { action: 'skip', reason: 'it was kept, and has gone since' };
  const why = saved.wasKept ? 'it was kept' : 'it was not deleted';
  return { action: 'exists', reason: now.isSurvivor(saved) ? why : undefined };
}

function creationNote(saved: Saved, now: Assessment): string | undefined {
  const binding = now.binding(saved);
  const notes = [
    now.doomed.has(saved) && 'once the old one has finished terminating',
    binding?.state === 'lost' && 'without its data',
    binding &&
      ['retain', 'free', 'waiting'].includes(binding.state) &&
      `with its volume ${binding.volumeName}`,
    saved.wasKept && 'it was kept, and something else has deleted it',
    hasFinished(saved.outline) && 'finished, and not run again',
  ];
  return notes.filter(Boolean).join('; ') || undefined;
}
