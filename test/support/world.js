// The input of the planner, made from a few lines: every object is known, and nothing is left to read.
import { Gates } from '../../src/execute/core/gates.ts';
import { formerObject, nameKey, objectName, scopeKey } from '../../src/model/object.ts';
import { examine } from '../../src/plan/facts.ts';
import { makePlan } from '../../src/plan/plan.ts';
import { createRuleSet } from '../../src/rules/rule-set.ts';
import { nothingMissing } from '../../src/cluster/asking.ts';
import { emptyRecords, rightKey } from '../../src/cluster/records.ts';
import { IndexedSnapshot } from '../../src/cluster/indexed-snapshot.ts';
import { BUILT_IN } from './built-in-packs.js';

const KINDS = {
  '': 'Namespace* ConfigMap Secret Pod Service ServiceAccount PersistentVolumeClaim PersistentVolume*',
  apps: 'Deployment ReplicaSet StatefulSet ControllerRevision',
  'apiextensions.k8s.io': 'CustomResourceDefinition*',
  'admissionregistration.k8s.io': 'ValidatingWebhookConfiguration*',
  'example.com': 'App Part Tenant*',
};

export const TYPES = Object.fromEntries(
  Object.entries(KINDS).flatMap(([group, kinds]) =>
    kinds.split(' ').map((word) => {
      const kind = word.replace('*', '');
      const plural = `${kind.toLowerCase()}s`;
      const verbs = ['list', 'delete', 'patch'];
      return [kind, { group, version: 'v1', kind, plural, namespaced: !word.endsWith('*'), verbs }];
    }),
  ),
);

function refOf(id) {
  const [kind, name] = id.split('/');
  return { type: TYPES[kind], name, namespace: TYPES[kind].namespaced ? 'shop' : undefined };
}

/** `id` is `Kind/name`, and serves as the UID. `managedBy` and `ownedBy` are ids or lists of them. */
export function object(id, { managedBy = [], ownedBy = [], marked, ...rest } = {}) {
  const reference = (controller) => (uid) => {
    const { type, name } = refOf(uid);
    return { apiVersion: type.group ? `${type.group}/v1` : 'v1', kind: type.kind, name, uid, controller };
  };
  const owners = [...[managedBy].flat().map(reference(true)), ...[ownedBy].flat().map(reference(false))];
  const deletionTimestamp = marked ? '2030-01-01T00:00:00Z' : undefined;
  const blank = { resourceVersion: '1', labels: {}, annotations: {}, finalizers: [] };
  return { ...refOf(id), uid: id, ...blank, owners, deletionTimestamp, ...rest };
}

/** `denied` lists `verb Kind`; `unlistable` maps a kind, or `Kind namespace`, to its scan's failure. */
export function recordsOf(objects, { denied = [], unlistable = {} } = {}) {
  const records = emptyRecords({ types: Object.values(TYPES), failed: [] });
  for (const item of objects) {
    records.objects.set(item.uid, item);
    records.bodies.set(item.uid, { body: item.body ?? {} });
  }
  for (const { owners } of objects) {
    for (const { uid } of owners) if (!records.objects.has(uid)) records.gone.set(uid, 0);
  }
  for (const type of Object.values(TYPES)) {
    const outcome = unlistable[type.kind] ?? { resourceVersion: '1' };
    for (const scope of [{ type }, { type, namespace: 'shop' }])
      records.scans.set(scopeKey(scope), { scope, ...outcome });
  }
  for (const [key, outcome] of Object.entries(unlistable).filter(([key]) => key.includes(' '))) {
    const [kind, namespace] = key.split(' ');
    const scope = { type: TYPES[kind], namespace };
    records.scans.delete(scopeKey({ type: scope.type }));
    records.scans.set(scopeKey(scope), { scope, ...outcome });
  }
  records.rights.set('*', denied.length === 0);
  for (const [verb, kind] of denied.map((right) => right.split(' '))) {
    for (const { type, namespace, name } of objects.filter((item) => item.type.kind === kind)) {
      for (const scope of [{ type }, { type, namespace }, { type, namespace, name }]) {
        records.rights.set(rightKey(verb, scope), false);
      }
    }
  }
  return records;
}

export function viewOf(records, rules = createRuleSet(BUILT_IN)) {
  const missing = nothingMissing(['scopes', 'bodies', 'named', 'extracts', 'owners', 'rights']);
  const view = new IndexedSnapshot(records, (type) => rules.scan(type), missing);
  view.extract = ({ type, namespace }, { take }) =>
    view.canList(type, namespace)
      ? view.list(type, namespace).flatMap((item) => [take(item, item.body ?? {})].filter(Boolean))
      : undefined;
  return view;
}

/** A root is an id, of an object that may have gone before the run, or an object. `rules` are those of one more pack. */
export function planOf(
  objects,
  rootIds,
  { keep = [], rules = [], progress, foreseen, denied, unlistable, ...options } = {},
) {
  const ruleSet = createRuleSet([...BUILT_IN, { name: 'test', rules }]);
  const records = recordsOf(objects, { denied, unlistable });
  const roots = [rootIds].flat().map((id) => ({
    object: id.uid ? id : (records.objects.get(id) ?? formerObject(refOf(id))),
    tag: id.uid ?? id,
    origin: 'named',
  }));
  const request = {
    cluster: { context: 'test', server: 'https://127.0.0.1', namespace: 'shop' },
    roots,
    keep: keep.map(refOf),
    options,
    progress,
    foreseen,
  };
  return makePlan(examine(viewOf(records, ruleSet), ruleSet, request));
}

/** What a run knows when it has been shown this plan and has learned `more`. */
export function progressOf(plan, more) {
  return {
    planned: new Map(plan.members.map((member) => [member.object.uid, member])),
    kept: new Map(plan.kept.map((kept) => [kept.object.uid, kept.reasons])),
    wasShown: (uid) => plan.members.some((member) => member.object.uid === uid),
    memberNamed: (item) =>
      plan.members.find((member) => nameKey(member.object) === nameKey(item))?.object.uid,
    shownOrder: plan.order,
    recreatedUntil: new Map(),
    stalled: new Set(),
    overdue: new Set(),
    aboveOverdue: new Set(),
    awaiting: new Set(),
    operators: new Set(),
    unholdable: new Map(),
    finalizers: new Map(),
    busy: new Set(),
    markedEarly: new Map(),
    handedOver: false,
    ...more,
  };
}

/** One line for each object, in the order of disappearance. */
export function printed({ members, kept }) {
  const lines = members
    .toSorted((a, b) => a.wave - b.wave || (a.object.uid < b.object.uid ? -1 : 1))
    .map(({ object: item, wave, hold, deletedBy, labels }) =>
      [
        wave,
        objectName(item),
        hold && 'held',
        deletedBy === 'cluster' && 'left',
        Object.keys(labels).length > 0 && 'labelled',
      ]
        .filter(Boolean)
        .join(' '),
    );
  const stay = kept.map(
    ({ object: item, reasons, detachFrom }) =>
      `keep ${objectName(item)} (${reasons[0].text})${detachFrom.length > 0 ? ' detached' : ''}`,
  );
  return [...lines, ...stay];
}

/**
 * Takes every step that the order allows, as if each finalizer cleared at once, and gives them as `Kind/name step`.
 * `pick` chooses among the possible steps; `stuck` members never clear.
 */
export function walk(plan, { pick = () => 0, stuck = [] } = {}) {
  const gates = new Gates(plan.order, () => {});
  const next = new Map(plan.members.map((member) => [member, 'marked']));
  const isDue = ([{ object: item, hold }, step]) => {
    if (step === 'cleared') return !stuck.includes(item.uid);
    return (step === 'gone' && !hold) || gates.isOpen(item.uid, step);
  };
  const steps = [];
  for (let due = [...next].filter(isDue); due.length > 0; due = [...next].filter(isDue)) {
    const [member, step] = due[pick(due.length)];
    steps.push(`${member.object.uid} ${step}`);
    gates.pass(member.object.uid, step);
    if (step === 'gone') next.delete(member);
    else next.set(member, step === 'marked' ? 'cleared' : 'gone');
  }
  return steps;
}
