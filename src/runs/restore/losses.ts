// What a restore cannot bring back, in words.
import { restorable } from '../restorable.js';
import { isBuiltIn } from '../../model/kinds.js';
import { kubectl } from '../../model/kubectl.js';
import { field, listField, objectName, textField } from '../../model/object.js';
import type { ClusterInfo } from '../../model/plan.js';
import { someOf } from '../../model/words.js';
import type { Assessment } from './assessment.js';
import type { Saved } from './contents.js';
import { hasFinished } from './left-out.js';
import { namesItsVolume } from '../../volumes/binding.js';

/** The control plane's own finalizers clean up nothing outside it, but for a load balancer's. */
const BUILT_IN_FINALIZER = /^([\w.]+\.)?(kubernetes|k8s)\.io\//;

export function findLosses(now: Assessment): string[] {
  const { all } = now.contents;
  const missing = all.filter((saved) => now.isMissing(saved));
  const about = (fits: (saved: Saved) => boolean, text: (names: string) => string): string[] => {
    const names = missing.filter(fits).map(objectName);
    return names.length > 0 ? [text(someOf(names, 60))] : [];
  };
  const isBalancer = ({ kind, outline }: Saved): boolean =>
    kind === '/Service' && textField(outline, 'spec', 'type') === 'LoadBalancer';
  const hasCleanedUp = ({ outline }: Saved): boolean =>
    listField(restorable(outline), 'metadata', 'finalizers').some(
      (name) => !BUILT_IN_FINALIZER.test(name as string),
    );

  return [
    ...all.flatMap((saved) => lostData(saved, now) ?? []),
    ...about(
      (saved) => field(saved.outline, 'metadata', 'finalizers') !== undefined && hasCleanedUp(saved),
      (names) => `Cloud resources, and whatever else was cleaned up for ${names}. An operator starts afresh`,
    ),
    ...about(isBalancer, (names) => `The load balancer of ${names}, and its address`),
    ...about(
      ({ kind, name }) => kind === '/ServiceAccount' && name !== 'default',
      (names) => `The tokens of ${names}. A token Secret that is not listed above has to be created again`,
    ),
    ...about(
      ({ outline }) => outline.type === 'kubernetes.io/service-account-token',
      (names) => `The token in ${names}. The control plane issues a new one`,
    ),
    ...about(
      ({ kind, outline }) =>
        kind === 'batch/Job' && !hasFinished(outline) && field(outline, 'status', 'startTime') !== undefined,
      (names) => `The progress of an unfinished Job: ${names} starts over`,
    ),
    ...about(
      ({ kind, outline }) =>
        kind === 'apps/StatefulSet' &&
        field(outline, 'status', 'currentRevision') !== field(outline, 'status', 'updateRevision'),
      (names) =>
        `An older version that was still running. Every Pod of ${names} starts with the newest template`,
    ),
    ...about(
      (saved) => !isBuiltIn(saved.type) && field(saved.outline, 'status') !== undefined,
      (names) => `The status of ${names}. What runs once, such as a workflow, may run again`,
    ),
  ];
}

export function lostData(saved: Saved, now: Assessment): string | undefined {
  const binding = now.binding(saved);
  if (binding?.state === 'unseen')
    return `The data of ${objectName(saved)}, unless its volume ${binding.volumeName} was retained and has been freed`;
  if (binding?.state !== 'lost') return undefined;
  const fate = namesItsVolume(saved) ? 'The claim names it, and stays Pending' : 'The claim comes back empty';
  return `The data of ${objectName(saved)}: volume ${binding.volumeName} ${binding.why}. ${fate}`;
}

/** Why a claim cannot be given a volume that may still have its data. */
export function volumeProblem(saved: Saved, now: Assessment, cluster: ClusterInfo): string | undefined {
  const binding = now.binding(saved);
  if (binding?.state === 'taken')
    return `Volume ${binding.volumeName} still has the data of ${objectName(saved)}, but ${binding.why}`;
  if (binding?.state !== 'unknown') return undefined;
  const free = freeCommand(cluster, binding.volumeName);
  return `${objectName(saved)} waits for its volume ${binding.volumeName}, and ${binding.why}. An administrator can free it: ${free}`;
}

export function freeCommand(cluster: ClusterInfo, volumeName: string): string {
  return kubectl(cluster, undefined, 'patch', 'pv', volumeName, '-p', '{"spec":{"claimRef":{"uid":null}}}');
}

export function droppedOwners(saved: Saved, now: Assessment): string[] {
  return now
    .ownership(saved)
    .dropped.map(
      ({ kind, name }) =>
        `${objectName(saved)} comes back without its owner ${kind}/${name}, which was not found`,
    );
}
