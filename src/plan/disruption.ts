// A delete, unlike an eviction, asks no PodDisruptionBudget. This finds the deletes that should have been evictions.
import { isFinishedPod } from '../model/body.js';
import { groupBy, uniqueBy } from '../model/collections.js';
import { BUDGET, NODE, POD, VOLUME } from '../model/kinds.js';
import { kubectl } from '../model/kubectl.js';
import {
  field,
  isKind,
  isMarked,
  listField,
  objectName,
  textField,
  type GroupKind,
  type Json,
  type KubeObject,
} from '../model/object.js';
import type { Hazard, Plan } from '../model/plan.js';
import type { RuleSet } from '../model/rules.js';
import { matchesSelector } from '../model/selector.js';
import type { Extractor, Snapshot } from '../model/snapshot.js';
import { count, listText, some } from '../model/words.js';
import { stayingController } from './uses.js';

type Members = ReadonlyMap<string, KubeObject>;

const STATES: Extractor<{ object: KubeObject; isReady: boolean; runsOn?: string }> = {
  name: 'states',
  take: (object, body) => ({
    object,
    isReady: listField(body, 'status', 'conditions').some(
      (condition) => field(condition, 'type') === 'Ready' && field(condition, 'status') === 'True',
    ),
    runsOn: isFinishedPod(body) ? undefined : textField(body, 'spec', 'nodeName'),
  }),
};

const BUDGETS: Extractor<{ object: KubeObject; selector: Json; needed: number }> = {
  name: 'budgets',
  take(object, body) {
    const selector = field(body, 'spec', 'selector');
    // The status can lag, but it alone has the count for a percentage or for maxUnavailable.
    const needed = [field(body, 'spec', 'minAvailable'), field(body, 'status', 'desiredHealthy')].find(
      (value) => typeof value === 'number',
    );
    return selector && needed ? { object, selector, needed } : undefined;
  },
};

const LOCAL_VOLUMES: Extractor<{ object: KubeObject; terms: Json[] }> = {
  name: 'local volumes',
  take(object, body) {
    const terms = listField(body, 'spec', 'nodeAffinity', 'required', 'nodeSelectorTerms');
    return terms.length > 0 ? { object, terms } : undefined;
  },
};

export function findDisruptions(snapshot: Snapshot, rules: RuleSet, plan: Plan): Hazard[] {
  const members = new Map(plan.members.map(({ object }) => [object.uid, object]));
  const going = (kind: GroupKind): KubeObject[] =>
    [...members.values()].filter((object) => isKind(object, kind) && !isMarked(object));
  const alone = going(POD).filter((pod) => !hasController(pod) || stayingController(snapshot, pod, members));
  return [
    ...[...groupBy(alone, ({ namespace }) => namespace).values()].flatMap((pods) =>
      breachedBudgets(snapshot, pods, members),
    ),
    ...going(NODE).flatMap((node) => undrainedNode(snapshot, rules, node, members, plan)),
  ];
}

function extract<T extends { object: KubeObject }>(
  snapshot: Snapshot,
  kind: GroupKind,
  extractor: Extractor<T>,
  namespace?: string,
): readonly T[] {
  const type = snapshot.type(kind);
  const found = (type && snapshot.extract({ type, namespace }, extractor)) ?? [];
  return found.filter(({ object }) => !snapshot.hasGone(object.uid));
}

function hasController({ owners }: KubeObject): boolean {
  return owners.some(({ controller }) => controller);
}

/** `pods` are of one namespace, and go while their workloads stay. */
function breachedBudgets(snapshot: Snapshot, pods: readonly KubeObject[], members: Members): Hazard[] {
  const { namespace } = pods[0]!;
  const hazards = extract(snapshot, BUDGET, BUDGETS, namespace).flatMap(({ object, selector, needed }) => {
    // Pods without a controller are a workload that goes whole, if their budget goes too.
    const selected = pods.filter(
      (pod) => matchesSelector(selector, pod.labels) && (hasController(pod) || !members.has(object.uid)),
    );
    if (isMarked(object) || selected.length === 0) return [];
    const ready = new Set(
      extract(snapshot, POD, STATES, namespace)
        .filter((pod) => pod.isReady && !isMarked(pod.object) && matchesSelector(selector, pod.object.labels))
        .map((pod) => pod.object.uid),
    );
    const left = [...ready].filter((uid) => !members.has(uid)).length;
    const breach = `${objectName(object)} needs ${count(needed, 'ready Pod')}, and ${left} would be left`;
    return selected
      .filter(({ uid }) => left < needed && ready.has(uid))
      .map((pod): Hazard => ({ type: 'disruption', message: `${objectName(pod)}: ${breach}`, uid: pod.uid }));
  });
  return uniqueBy(hazards, ({ message }) => message);
}

function undrainedNode(
  snapshot: Snapshot,
  rules: RuleSet,
  node: KubeObject,
  members: Members,
  { cluster }: Plan,
): Hazard[] {
  const stays = ({ object }: { object: KubeObject }): boolean =>
    !members.has(object.uid) && !isMarked(object);
  const names = (found: readonly { object: KubeObject }[]): string =>
    some(found.map(({ object }) => [object.namespace ?? [], object.name].flat().join('/')));
  const isDrained = node.finalizers.some((name) => rules.finalizer(name)?.drains);
  const isReady =
    !isDrained && extract(snapshot, NODE, STATES).some((one) => one.object.uid === node.uid && one.isReady);
  const pods = (isDrained ? [] : extract(snapshot, POD, STATES)).filter(
    (pod) => pod.runsOn === node.name && stays(pod) && !belongsToNode(pod.object),
  );
  const volumes = extract(snapshot, VOLUME, LOCAL_VOLUMES).filter(
    (volume) => stays(volume) && volume.terms.some((term) => namesNode(term, node)),
  );
  const facts = [
    ...(isReady ? ['is ready'] : []),
    ...(pods.length > 0 ? [`runs ${count(pods.length, 'Pod')} (${names(pods)})`] : []),
    ...(volumes.length > 0 ? [`has ${count(volumes.length, 'local volume')} (${names(volumes)})`] : []),
  ];
  if (facts.length === 0) return [];
  const drain = kubectl(cluster, undefined, 'drain', node.name, '--ignore-daemonsets');
  const message = `${objectName(node)} ${listText(facts)}. To evict its Pods first: ${drain}`;
  return [{ type: 'disruption', message, uid: node.uid }];
}

/** A drain leaves the Pods of a DaemonSet, and the mirrors of the kubelet's own. */
function belongsToNode({ owners }: KubeObject): boolean {
  return owners.some(({ kind }) => kind === 'DaemonSet' || kind === 'Node');
}

/** A volume of a whole zone outlives any one Node. A local one names its Node, under a key that varies by driver. */
function namesNode(term: Json, { name, labels }: KubeObject): boolean {
  const own = [name, labels['kubernetes.io/hostname']];
  return [...listField(term, 'matchExpressions'), ...listField(term, 'matchFields')].some(
    (expression) =>
      field(expression, 'operator') === 'In' &&
      listField(expression, 'values').some((value) => typeof value === 'string' && own.includes(value)),
  );
}
