// Whether a hook has ended, and why it has not succeeded. A container's log and last message may hold secrets.
import type { Discovery, KubeClient, WholeObject } from '../kube/client.js';
import { POD } from '../model/kinds.js';
import { kubectl } from '../model/kubectl.js';
import {
  field,
  isKind,
  listField,
  objectName,
  textField,
  typeByKind,
  type Json,
  type ObjectRef,
} from '../model/object.js';

const JOB = { group: 'batch', kind: 'Job' };
const PODS_SHOWN = 3;

/** Any other hook is done once it has been created. */
export function isAwaited(ref: ObjectRef): boolean {
  return isKind(ref, JOB) || isKind(ref, POD);
}

export function outcomeOf({ object, body }: WholeObject): 'succeeded' | 'failed' | undefined {
  const phase = isKind(object, POD) ? textField(body, 'status', 'phase') : undefined;
  if (phase === 'Succeeded' || condition(body, 'Complete', 'True')) return 'succeeded';
  return phase === 'Failed' || condition(body, 'Failed', 'True') ? 'failed' : undefined;
}

/** What the hook and its Pods report, and a command that shows more. */
export async function hookTrouble(
  client: KubeClient,
  { types }: Discovery,
  hook: WholeObject,
): Promise<{ facts: string[]; command: string }> {
  const { object, body } = hook;
  const type = typeByKind(types, POD);
  const query = type && {
    type,
    namespace: object.namespace,
    labelSelector: `batch.kubernetes.io/controller-uid=${object.uid}`,
  };
  const pods = isKind(object, JOB) && query ? await client.listWhole(query).catch(() => undefined) : [hook];
  const hasNoPod = pods?.length === 0;
  // A Pod that has not started has no log. Its events say why.
  const unstarted = pods?.find((pod) => textField(pod.body, 'status', 'phase') === 'Pending')?.object;
  const verb = hasNoPod || unstarted ? 'describe' : 'logs';
  return {
    facts: [
      ...reasonIn(condition(body, 'Failed', 'True')),
      ...(hasNoPod ? ['It has no Pod'] : (pods ?? []).slice(0, PODS_SHOWN).flatMap(podLines)),
    ],
    command: kubectl(client.cluster, object.namespace, verb, objectName(unstarted ?? object).toLowerCase()),
  };
}

function podLines({ object, body }: WholeObject): string[] {
  const containers = ['initContainerStatuses', 'containerStatuses']
    .flatMap((key) => listField(body, 'status', key))
    .flatMap(containerState);
  const facts = [
    ...reasonIn(field(body, 'status')),
    ...reasonIn(condition(body, 'PodScheduled', 'False')),
    ...containers,
  ];
  const phase = textField(body, 'status', 'phase') ?? 'Pending';
  return [`${objectName(object)} is ${phase}${facts.length > 0 ? `: ${facts.join('; ')}` : ''}`];
}

function containerState(status: Json): string[] {
  const name = `container ${textField(status, 'name')}`;
  const ended = field(status, 'state', 'terminated') ?? field(status, 'lastState', 'terminated');
  const code = Number(field(ended, 'exitCode') ?? 0);
  const waiting = textField(status, 'state', 'waiting', 'reason');
  return [
    ...(code === 0 ? [] : [`${name} exited with ${code} (${textField(ended, 'reason') ?? 'Error'})`]),
    ...(waiting ? [`${name} waits (${waiting})`] : []),
  ];
}

function condition(body: Json, type: string, status: string): Json | undefined {
  return listField(body, 'status', 'conditions').find(
    (one) => textField(one, 'type') === type && textField(one, 'status') === status,
  );
}

function reasonIn(report: Json | undefined): string[] {
  const parts = ['reason', 'message'].flatMap((key) => textField(report, key) || []);
  return parts.length > 0 ? [parts.join(': ')] : [];
}
