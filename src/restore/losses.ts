// What a restore cannot bring back, in words.
import { restorable } from '../files/restorable.js';
import { kubectl } from '../model/kubectl.js';
import { field, listField, objectName, textField } from '../model/object.js';
import type { ClusterInfo } from '../model/plan.js';
import { someOf } from '../model/words.js';
import type { Assessment } from './assessment.js';
import type { Saved } from './contents.js';

/** The control plane's own finalizers clean up nothing outside it, but for a load balancer's. */
const BUILT_IN_FINALIZER = /^([\w.]+\.)?(kubernetes|k8s)\.io\//;

export function findLosses(now: Assessment): string[] {
  const { all, backup } = now.contents;
  const missing = all.filter((saved) => now.isMissing(saved));
  const about = (fits: (saved: Saved) => boolean, text: (names: string) => string): string[] => {
    const names = missing.filter(fits).map(objectName);
    return names.length > 0 ? [text(someOf(names, 60))] : [];
  };
  const isService = ({ kind, body }: Saved): boolean =>
    kind === '/Service' && (textField(body, 'spec', 'clusterIP') ?? 'None') !== 'None';
  const isBalancer = ({ kind, body }: Saved): boolean =>
    kind === '/Service' && textField(body, 'spec', 'type') === 'LoadBalancer';
  const hasCleanedUp = ({ body }: Saved): boolean =>
    listField(restorable(body), 'metadata', 'finalizers').some(
      (name) => !BUILT_IN_FINALIZER.test(name as string),
    );
  const isCustom = ({ type }: Saved): boolean =>
    type.group.includes('.') && !/(?<!x-)k8s\.io$/.test(type.group);

  return [
    ...all.flatMap((saved) => lostData(saved, now) ?? []),
    ...about(
      (saved) => field(saved.body, 'metadata', 'finalizers') !== undefined && hasCleanedUp(saved),
      (names) => `Cloud resources, and whatever else was cleaned up for ${names}. An operator starts afresh`,
    ),
    ...about(isBalancer, (names) => `The load balancer of ${names}, and its address`),
    ...about(isService, (names) => `The cluster IP address of ${names}`),
    ...about(
      ({ body }) => body.type === 'kubernetes.io/service-account-token',
      (names) => `The token in ${names}. The control plane issues a new one`,
    ),
    ...about(
      (saved) => isCustom(saved) && field(saved.body, 'status') !== undefined,
      (names) => `The status of ${names}. What runs once, such as a workflow, may run again`,
    ),
    ...(backup.manifest?.missing ?? []).map((text) => `Not in the backup: ${text}`),
  ];
}

export function lostData(saved: Saved, now: Assessment): string | undefined {
  const binding = now.binding(saved);
  if (binding?.state !== 'lost') return undefined;
  const isNamed = field(restorable(saved.body), 'spec', 'volumeName') !== undefined;
  const fate = isNamed ? 'The claim names it, and stays Pending' : 'The claim comes back empty';
  return `The data of ${objectName(saved)}: volume ${binding.volumeName} ${binding.why}. ${fate}`;
}

/** Why a claim cannot be given a volume that may still have its data. */
export function volumeProblem(saved: Saved, now: Assessment, cluster: ClusterInfo): string | undefined {
  const binding = now.binding(saved);
  if (binding?.state === 'taken')
    return `Volume ${binding.volumeName} still has the data of ${objectName(saved)}, but ${binding.why}`;
  if (binding?.state !== 'unknown') return undefined;
  const free = kubectl(
    cluster,
    undefined,
    'patch',
    'pv',
    binding.volumeName,
    '-p',
    '{"spec":{"claimRef":{"uid":null}}}',
  );
  return (
    `${objectName(saved)} waits for its volume ${binding.volumeName}, and ${binding.why}. If that was deleted, ` +
    `create the claim again without its volumeName. If not, have an administrator run: ${free}`
  );
}

export function droppedOwners(saved: Saved, now: Assessment): string[] {
  return now
    .ownership(saved)
    .dropped.map(
      ({ kind, name }) =>
        `${objectName(saved)} comes back without its owner ${kind}/${name}, which was not found`,
    );
}
