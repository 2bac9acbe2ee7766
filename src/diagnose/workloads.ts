import { every, cannotListEverywhere, type Evidence } from '../cluster/evidence.js';
import type { WholeObject } from '../kube/client.js';
import { isBuiltIn, POD } from '../model/kinds.js';
import { field, isKind, listField, textField, type Json, type KubeObject } from '../model/object.js';
import type { ClusterInfo } from '../model/plan.js';
import type { RuleSet } from '../model/rules.js';
import { badConditions, describeCondition } from './reports.js';
import { fullName, kubectlOn } from './wording.js';

const REPLICA_SET = { group: 'apps', kind: 'ReplicaSet' };

const WORKLOAD_KINDS = ['Deployment', 'StatefulSet', 'DaemonSet'].map((kind) => ({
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

export type Labels = Readonly<Record<string, string>>;

export function labelsAt(value: Json | undefined, ...path: string[]): Labels {
  const found = field(value, ...path);
  return typeof found === 'object' && found !== null ? (found as Labels) : {};
}

/** An empty selector selects nothing here, as on a Service. */
export function hasLabels(labels: Labels, wanted: Labels): boolean {
  const pairs = Object.entries(wanted);
  return pairs.length > 0 && pairs.every(([key, value]) => labels[key] === value);
}

type Members = ReadonlyMap<string, KubeObject>;

export interface MemberWorkload {
  readonly object: KubeObject;
  /** It has the labels of an operator that a pack knows. */
  readonly known: boolean;
}

/** The members that keep a program running, by their metadata alone. */
export function memberWorkloads(rules: RuleSet, members: Members): MemberWorkload[] {
  const all = [...members.values()].filter((object) => isWorkload(object) || isReplica(object));
  const workloads = all.filter((object) => isWorkload(object) || standsAlone(object, members));
  const uids = new Set(workloads.map(({ uid }) => uid));
  // A Pod or a ReplicaSet shows in its metadata the labels of its controller's template.
  const known = new Set(
    all.flatMap((object) => {
      const shows = [object, ...object.owners].map(({ uid }) => uid).filter((uid) => uids.has(uid));
      const fits =
        shows.length > 0 && rules.operatorLabels.some((labels) => hasLabels(object.labels, labels));
      return fits ? shows : [];
    }),
  );
  return workloads.map((object) => ({ object, known: known.has(object.uid) }));
}

function isWorkload(object: KubeObject): boolean {
  return WORKLOAD_KINDS.some((kind) => isKind(object, kind));
}

function isReplica(object: KubeObject): boolean {
  return isKind(object, POD) || isKind(object, REPLICA_SET);
}

/**
 * Whether a Pod or ReplicaSet counts as a workload itself. It does not if its controller stays, which would
 * replace it, or is a built-in kind, which is then the workload or is a Job.
 */
function standsAlone({ owners }: KubeObject, members: Members): boolean {
  const reference = owners.find(({ controller }) => controller);
  const controller = reference && members.get(reference.uid);
  return !reference || (controller !== undefined && !isBuiltIn(controller.type));
}
