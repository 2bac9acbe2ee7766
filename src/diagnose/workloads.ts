import type { WholeObject } from '../kube/client.js';
import { POD } from '../model/kinds.js';
import { field, isKind, listField, textField, type Json, type KubeObject } from '../model/object.js';
import type { ClusterInfo } from '../model/plan.js';
import { kubectlOn } from './commands.js';
import { every, cannotListEverywhere, type Evidence } from '../cluster/evidence.js';
import { badConditions, describeCondition } from './reports.js';
import { hasLabels, labelsAt, type Labels } from './labels.js';
import { fullName } from './wording.js';

export const WORKLOAD_KINDS = ['Deployment', 'StatefulSet', 'DaemonSet'].map((kind) => ({
  group: 'apps',
  kind,
}));

/** Something that may run a controller. */
export interface Workload {
  readonly object: KubeObject;
  /** As `namespace/name`. */
  readonly account: string;
  readonly podLabels: Labels;
  /** What its program may be called. A client's default field manager is the name of its executable. */
  readonly aliases: readonly string[];
  readonly wanted: number;
  readonly ready: number;
  readonly complaints: readonly string[];
}

export interface Workloads {
  readonly found: readonly Workload[];
  /** Every namespace was read, so one that is not found does not exist. */
  readonly complete: boolean;
}

/** Every workload in the cluster or, for a user who may not see that far, in one namespace. */
export function workloadsNear(evidence: Evidence, namespace: string | undefined): Workloads {
  const narrow =
    namespace !== undefined && WORKLOAD_KINDS.some((kind) => cannotListEverywhere(evidence, kind));
  return workloadsIn(evidence, narrow ? namespace : undefined);
}

export function workloadsIn(evidence: Evidence, namespace: string | undefined): Workloads {
  return evidence.once(`workloads ${namespace ?? ''}`, () => {
    const lists = WORKLOAD_KINDS.map((kind) => every(evidence, kind, { namespace }));
    return {
      found: lists.flatMap((list) => list ?? []).map(toWorkload),
      complete: namespace === undefined && lists.every((list) => list !== undefined),
    };
  });
}

/** Takes a ReplicaSet or a Pod too. A Pod counts as wanting no replicas. */
export function toWorkload({ object, body }: WholeObject): Workload {
  const template = isKind(object, POD) ? body : field(body, 'spec', 'template');
  const pod = field(template, 'spec');
  const account = textField(pod, 'serviceAccountName') ?? 'default';
  const daemon = object.type.kind === 'DaemonSet';
  const programs = listField(pod, 'containers').flatMap((container) => [
    textField(container, 'name'),
    baseName(listField(container, 'command')[0]),
    baseName(field(container, 'image')),
  ]);
  return {
    object,
    account: `${object.namespace}/${account}`,
    podLabels: labelsAt(template, 'metadata', 'labels'),
    aliases: [object.name, account, ...programs].filter((alias) => alias !== undefined),
    wanted: Number(
      (daemon ? field(body, 'status', 'desiredNumberScheduled') : field(body, 'spec', 'replicas')) ?? 0,
    ),
    ready: Number(field(body, 'status', daemon ? 'numberReady' : 'readyReplicas') ?? 0),
    complaints: badConditions(body).map(describeCondition),
  };
}

/** Whether the workload or its Pods have these labels. */
export function isLabelled({ object, podLabels }: Workload, wanted: Labels): boolean {
  return hasLabels(object.labels, wanted) || hasLabels(podLabels, wanted);
}

function baseName(path: Json | undefined): string | undefined {
  return typeof path === 'string' ? path.split('/').at(-1)?.split(/[:@]/)[0] : undefined;
}

/** A workload that is scaled to zero counts as down, even while its status still shows ready Pods. */
export function isUp({ wanted, ready }: Workload): boolean {
  return wanted > 0 && ready > 0;
}

function isScaledToZero({ object, wanted }: Workload): boolean {
  return wanted === 0 && object.type.kind !== 'DaemonSet';
}

/** A clause to follow the workload's name. */
export function stateOf(workload: Workload): string {
  if (isScaledToZero(workload)) return 'is scaled to zero';
  return `has ${workload.ready} of ${workload.wanted} replicas ready`;
}

export function describeWorkload(workload: Workload): string[] {
  const name = fullName(workload.object);
  const complaints = isUp(workload) ? [] : workload.complaints.slice(0, 2);
  return [`${name} ${stateOf(workload)}`, ...complaints.map((text) => `${name} has condition ${text}`)];
}

export function fixWorkload(cluster: ClusterInfo, workload: Workload): string {
  if (isScaledToZero(workload)) return kubectlOn(cluster, 'scale', workload.object, '--replicas=1');
  if (!isUp(workload)) return kubectlOn(cluster, 'describe', workload.object);
  return kubectlOn(cluster, 'logs', workload.object, '--all-containers', '--tail=100');
}
