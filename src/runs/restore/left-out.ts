// The objects in a backup that a restore does not create, whatever the cluster is like.
import { isDeleteHook } from '../../helm/saving.js';
import { isMadeByFinalizer } from '../made-by-finalizer.js';
import { makerOf, remadeTest } from '../restorable.js';
import { groupKindOf, isFinishedPod } from '../../model/body.js';
import { field, listField, textField, type JsonObject, type Lifetime } from '../../model/object.js';
import { isRecordBody } from '../../protection/record.js';
import { isRetained, FORMER_POLICY } from '../../volumes/model.js';
import { VOLUME_KIND, type Contents, type Saved } from './contents.js';
import type { Observation } from './observe.js';
import { accountSettings } from './service-account.js';

export interface LeftOut {
  readonly action: 'remade' | 'skip';
  readonly reason?: string;
}

const REVISION = 'deployment.kubernetes.io/revision';
const REMADE: LeftOut = { action: 'remade' };
const skip = (reason: string): LeftOut => ({ action: 'skip', reason });

export function hasFinished(job: JsonObject): boolean {
  return (
    groupKindOf(job) === 'batch/Job' &&
    listField(job, 'status', 'conditions').some(
      (one) =>
        ['Complete', 'Failed'].includes(textField(one, 'type') ?? '') && textField(one, 'status') === 'True',
    )
  );
}

export function hasPodEnded(pod: JsonObject): boolean {
  return groupKindOf(pod) === '/Pod' && isFinishedPod(pod);
}

/** `seen` tells which makers are alive outside the backup. They have replaced what was deleted already. */
export function findLeftOut(contents: Contents, seen: Observation): Map<Saved, LeftOut> {
  const { objects, manifest } = contents.backup;
  const isRemade = remadeTest(objects.map(({ outline }) => outline));
  const keptVolumes = new Set(manifest?.keptVolumes);
  const madeByFinalizers = new Set(manifest?.madeByFinalizers);

  function judge(saved: Saved): LeftOut | undefined {
    const { kind, outline, type, name } = saved;
    if (madeByFinalizers.has(saved.uid) || cameAfterOwnersMark(saved, contents))
      return skip('made by the teardown');
    if (kind === '/Event' || kind === 'events.k8s.io/Event') return skip('of the past');
    if (isRecordBody(outline)) return skip('a record of protection, which is written anew');
    if (hasPodEnded(outline)) return skip('finished, and not run again');
    if (isDeleteHook(outline) && !hasFinished(outline)) return skip('a Helm delete hook, and not run again');
    // The control plane deletes a token whose account does not exist.
    const account = seen.accountOf(saved);
    if (account && !seen.find(account) && !contents.named('/ServiceAccount', account.namespace, account.name))
      return skip('its ServiceAccount is gone');
    const maker = makerOf(outline);
    if (hasFinished(outline) && field(outline, 'spec', 'ttlSecondsAfterFinished') !== undefined)
      return skip('finished, and set to expire');
    if (hasFinished(outline) && maker) return skip('finished, and not run again');
    if (accountSettings(saved) || isNeededReplicaSet(saved, contents)) return undefined;
    if (isRemade(outline) || type.partOf) return REMADE;
    if (maker) {
      const hasMaker = contents.ownerOf(maker) ?? seen.find(seen.ownerRef(saved, maker));
      return hasMaker ? REMADE : skip(`its ${maker.kind} is gone`);
    }
    if (type.verbs.length > 0 && !type.verbs.includes('create')) return skip('its type cannot be created');
    const wasRetained =
      isRetained(outline) ||
      textField(outline, 'metadata', 'annotations', FORMER_POLICY) !== undefined ||
      keptVolumes.has(name);
    return kind === VOLUME_KIND && !wasRetained ? skip('its storage was erased') : undefined;
  }

  const leftOut = new Map<Saved, LeftOut>();
  for (const saved of contents.all) {
    const verdict = saved.stored ? judge(saved) : undefined;
    if (verdict) leftOut.set(saved, verdict);
  }
  // What belongs to a Pod that is replaced, or to something that does not come back, has no use without it.
  for (const [owner, { action }] of leftOut) {
    if (action === 'remade' && owner.kind !== '/Pod') continue;
    for (const saved of contents.dependentsOf(owner)) {
      const hasOtherOwner = saved.references.some((reference) => !leftOut.has(contents.ownerOf(reference)!));
      if (!leftOut.has(saved) && saved.stored && !hasOtherOwner)
        leftOut.set(saved, skip(`its ${owner.type.kind} does not come back as it was`));
    }
  }
  return leftOut;
}

/**
 * A Deployment makes only its latest ReplicaSet again, and none while it is paused. The others are its history, and in
 * the middle of a rollout they run the version that works. Then the latest has to keep its size too.
 */
function isNeededReplicaSet({ kind, outline }: Saved, contents: Contents): boolean {
  const maker = kind === 'apps/ReplicaSet' ? makerOf(outline) : undefined;
  const deployment = maker && contents.ownerOf(maker);
  if (!deployment) return false;
  const revisionOf = (one: JsonObject): string | undefined =>
    textField(one, 'metadata', 'annotations', REVISION);
  const isOld = (one: JsonObject): boolean => revisionOf(one) !== revisionOf(deployment.outline);
  const isRollingOut = contents
    .dependentsOf(deployment)
    .some(
      (other) =>
        other.kind === kind && isOld(other.outline) && field(other.outline, 'spec', 'replicas') !== 0,
    );
  return field(deployment.outline, 'spec', 'paused') === true || isOld(outline) || isRollingOut;
}

/** For an object that was saved when its owner was terminating already. */
function cameAfterOwnersMark(saved: Saved, contents: Contents): boolean {
  const lifetime = (outline: JsonObject): Lifetime => outline.metadata as Lifetime;
  return contents
    .ownersOf(saved)
    .some(({ outline }) =>
      isMadeByFinalizer(lifetime(saved.outline), { saved: outline, seen: lifetime(outline) }, false),
    );
}
