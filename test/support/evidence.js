// The input of the pure judgements in src/diagnose, made from manifests.
import { diagnoseAll, diagnoseStall } from '../../src/diagnose/find-causes.ts';
import { contextOf, planFactsOf } from '../../src/diagnose/context.ts';
import { toWhole } from '../../src/kube/metadata.ts';
import { describeHold } from '../../src/leases/holds.ts';
import { groupBy } from '../../src/model/collections.ts';
import { groupOf, isHeld, nameKey } from '../../src/model/object.ts';
import {
  ClusterRole,
  ClusterRoleBinding,
  Deployment,
  grant,
  podTemplate,
  ServiceAccount,
} from './objects.js';

export const NOW = Date.parse('2030-01-01T12:00:00Z');
export const ago = (seconds) => new Date(NOW - seconds * 1000).toISOString();

const CLUSTER_SCOPED =
  /^(Namespace|Node|PersistentVolume|APIService|ClusterRole.*|Custom.*|.*Configuration)$/;

function typeOf({ group, kind }) {
  const plural = `${kind.toLowerCase()}s`;
  return { group, kind, version: 'v1', plural, namespaced: !CLUSTER_SCOPED.test(kind), verbs: ['list'] };
}

/** As the server would give it back: with a UID, and in namespace `shop` unless it says otherwise. */
export function stored(manifest, metadata) {
  const namespace = CLUSTER_SCOPED.test(manifest.kind) ? undefined : (manifest.metadata.namespace ?? 'shop');
  const uid = `${manifest.kind} ${namespace} ${manifest.metadata.name}`;
  return { ...manifest, metadata: { uid, ...manifest.metadata, namespace, ...metadata } };
}

export const marked = (manifest, metadata) => stored(manifest, { deletionTimestamp: ago(600), ...metadata });

export function setBy(manager, finalizer, fields) {
  const fieldsV1 = { ...fields, 'f:metadata': { 'f:finalizers': { '.': {}, [`v:"${finalizer}"`]: {} } } };
  return {
    managedFields: [
      { manager: 'someone-else', fieldsV1: { 'f:spec': {} } },
      { manager, fieldsV1 },
    ],
  };
}

/** A Deployment in namespace `ops`, and the rights of its ServiceAccount. */
export function operatorOf(type, name, { replicas = 1, ready = replicas, rule, labels } = {}) {
  const template = podTemplate(name, { serviceAccountName: name });
  const status = { readyReplicas: ready };
  const rules = [{ apiGroups: [type.group], resources: [type.plural], verbs: ['update'], ...rule }];
  const role = ClusterRole(name, { rules });
  return [
    Deployment(name, { namespace: 'ops', labels, spec: { replicas, template }, status }),
    role,
    ClusterRoleBinding(name, grant(role, ServiceAccount(name, { namespace: 'ops' }))),
  ];
}

export function wholeOf(manifest) {
  return toWhole(typeOf({ group: groupOf(manifest.apiVersion), kind: manifest.kind }), stored(manifest));
}

/** `unreadable` names kinds. Every other question has its answer at once. */
export function evidenceOf(manifests, unreadable = []) {
  const wholes = manifests.map(wholeOf);
  const byName = new Map(wholes.map((whole) => [nameKey(whole.object), whole]));
  const byKind = groupBy(wholes, (whole) => whole.object.type.kind);
  const derived = new Map();
  const failed = ({ type }) => unreadable.includes(type.kind);
  const whole = (ref) => (failed(ref) ? undefined : (byName.get(nameKey(ref)) ?? 'gone'));
  const listWhole = (query) =>
    failed(query) ? undefined : (byKind.get(query.type.kind) ?? []).filter((one) => inQuery(one, query));
  return {
    now: NOW,
    types: [...byKind.values()].map(([{ object }]) => object.type),
    type: typeOf,
    whole,
    find: (ref) => whole(ref)?.object ?? whole(ref),
    listWhole,
    list: (query) => listWhole(query)?.map((one) => one.object),
    failed,
    settled: () => true,
    failures: new Map(unreadable.map((kind) => [`${kind.toLowerCase()}s`, 'forbidden'])),
    unread: unreadable.map((kind) => `Could not read ${kind}`),
    once: (key, compute) => (derived.has(key) ? derived : derived.set(key, compute())).get(key),
  };
}

function inQuery({ object, body }, { namespace, labelSelector, fieldSelector }) {
  const [label, value] = labelSelector?.split('=') ?? [];
  const involved = /^involvedObject.uid=(.*)/.exec(fieldSelector)?.[1];
  return (
    (namespace === undefined || object.namespace === namespace) &&
    (label === undefined || object.labels[label] === value) &&
    (involved === undefined || body.involvedObject.uid === involved)
  );
}

/** Each member goes with its owners, its Namespace and its CRD, where they are members too. */
export function planOf(manifests, { context = 'prod', hazards = [], kept = [] } = {}) {
  const objects = manifests.map((manifest) => wholeOf(manifest).object);
  const uids = new Set(objects.map((object) => object.uid));
  const sourcesOf = ({ owners, namespace, type }) => [
    ...owners.map((owner) => owner.uid),
    `Namespace undefined ${namespace}`,
    `CustomResourceDefinition undefined ${type.plural}.${type.group}`,
  ];
  return {
    cluster: { context },
    roots: [],
    members: objects.map((object) => ({
      object,
      goesWith: sourcesOf(object).filter((uid) => uids.has(uid)),
    })),
    kept: kept.map((manifest) => wholeOf(manifest)),
    hazards,
  };
}

/** Options: `around` (the rest of the cluster), `unreadable`, `facts` (by finalizer), `blocks`, the two probes, and `planOf`'s. */
export function contextFor(
  members,
  {
    around = [],
    unreadable,
    facts = {},
    blocks = [],
    tryRemoval = () => undefined,
    relationsOf = () => undefined,
    ...options
  } = {},
) {
  const plan = planOf(members, options);
  const rules = { finalizer: (name) => facts[name], scan: () => 'always' };
  const evidence = evidenceOf([...members, ...around], unreadable);
  const setting = planFactsOf(plan, blocks, rules);
  return contextOf(setting, evidence, setting.links.members.values(), { tryRemoval, relationsOf });
}

/** The holds in a context, with no Lease. */
export const holdsIn = ({ tree }) =>
  [...tree.live.values()].filter(isHeld).map((object) => describeHold(object));

export function explain(members, options) {
  const context = contextFor(members, options);
  return diagnoseAll(context, holdsIn(context));
}

export const stall = (members, options) => diagnoseStall(contextFor(members, options));

/** `['operator-down: a b', …]` */
export const outline = (diagnoses) =>
  diagnoses.map(({ cause, objects }) => `${cause}: ${objects.map((object) => object.name).join(' ')}`);
