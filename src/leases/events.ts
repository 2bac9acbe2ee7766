// Tells the cluster who deleted what, and why. No run fails for want of an Event.
import type { Connection } from '../cluster/cluster.js';
import { hasStatus } from '../kube/api-error.js';
import type { Ending } from '../model/event.js';
import {
  apiVersionOf,
  isKind,
  NAMESPACE,
  TEARDOWN_LABEL,
  typeByKind,
  type KubeObject,
} from '../model/object.js';
import type { Plan } from '../model/plan.js';
import { count, shorten, timeText } from '../model/words.js';
import { COMMON_NAMESPACE } from './reader.js';
import { topsOf } from './unfinished.js';

/** No run waits longer for its Events. */
export const EVENTS_MS = 1000;

/** More roots than this get one Event together. */
const MOST_EVENTS = 10;
const LONGEST_MESSAGE = 1000;

export interface EventSubject {
  readonly id: string;
  /** It is another for each run. */
  readonly token: string;
  readonly plan: Plan;
  readonly reason?: string;
}

/** Sending the same ones again changes nothing. Says whether the server has answered each. */
export async function sendEvents(
  { client, discovery }: Connection,
  { id, token, plan, reason }: EventSubject,
  ending: Ending,
): Promise<boolean> {
  const type = typeByKind(discovery.types, { group: '', kind: 'Event' });
  const tops = topsOf(plan);
  // A Namespace takes its Events with it.
  const going = new Set(tops.flatMap((object) => (isKind(object, NAMESPACE) ? object.name : [])));
  const roots = tops.filter(({ namespace = '' }) => !going.has(namespace));
  if (!type || roots.length === 0) return true;

  const isBatch = roots.length > MOST_EVENTS;
  const what = isBatch ? `this and ${count(tops.length - 1, 'other root')}` : 'this';
  const deeds: Partial<Record<Ending, [string, string]>> = {
    verified: ['Deleted', `deleted ${what}`],
    accepted: ['Accepted', `deleted ${what} without waiting`],
    released: ['Released', `left ${what} to the cluster`],
  };
  const [word, deed] = deeds[ending] ?? ['Stopped', `stopped deleting ${what} (${ending})`];
  const user = (await client.whoAmI())?.name ?? 'An unknown user';
  const message = `${user} ${deed}, in teardown ${id}.${reason ? ` Reason: ${reason}` : ''}`;
  const time = timeText(client.now());

  const send = (root: KubeObject, index: number): Promise<unknown> => {
    const { namespace, name, serverUid: uid = root.uid } = root;
    // The server takes an Event about a cluster-scoped object only in that namespace.
    const scope = { type, namespace: namespace ?? COMMON_NAMESPACE };
    return client.create(scope, {
      apiVersion: 'v1',
      kind: 'Event',
      metadata: {
        name: `safe-delete-${id}.${token}.${word.toLowerCase()}-${index}`,
        labels: { [TEARDOWN_LABEL]: id },
      },
      involvedObject: { apiVersion: apiVersionOf(root.type), kind: root.type.kind, namespace, name, uid },
      type: 'Normal',
      reason: `Teardown${word}`,
      message: shorten(message, LONGEST_MESSAGE),
      source: { component: 'kubectl-safe-delete' },
      firstTimestamp: time,
      lastTimestamp: time,
      count: 1,
    });
  };
  const results = await Promise.allSettled(roots.slice(0, isBatch ? 1 : undefined).map(send));
  return !results.some((result) => result.status === 'rejected' && hasStatus(result.reason, 0));
}
