// A snapshot of a few objects that notes what it is asked for.
import { isSuperseded } from '../../../src/helm/revisions.ts';
import { groupBy } from '../../../src/model/collections.ts';
import { nameKey, typeName } from '../../../src/model/object.ts';
import { createRuleSet } from '../../../src/rules/rule-set.ts';
import { validatePack } from '../../../src/rules/validate.ts';

const types = new Map();
let uids = 0;

export function typeOf(text, namespaced = true) {
  const [kind, ...group] = text.split('.');
  const plural = `${kind.toLowerCase()}s`;
  if (!types.has(text))
    types.set(text, { kind, group: group.join('.'), plural, namespaced, verbs: ['list'], categories: [] });
  return types.get(text);
}

/** `path` is `namespace/name`, or a name at cluster scope. What is not metadata becomes the body. */
export function object(
  kind,
  path,
  { labels = {}, annotations = {}, finalizers = [], owners = [], gone, ...body } = {},
) {
  const [name, namespace] = path.split('/').reverse();
  return {
    type: typeOf(kind, namespace !== undefined),
    uid: `uid-${++uids}`,
    owners: owners.map(({ type, name, uid }) => ({
      apiVersion: `${type.group}/v1`,
      kind: type.kind,
      name,
      uid,
    })),
    ...{ name, namespace, labels, annotations, finalizers, gone },
    body: gone ? undefined : body,
  };
}

export function world(rules, objects) {
  const live = objects.filter(({ gone }) => !gone);
  const byType = groupBy(live, ({ type }) => type);
  const byName = new Map(live.map((each) => [nameKey(each), each]));
  const byUid = new Map(live.map((each) => [each.uid, each]));
  const byOwner = groupBy(live, ({ owners }) => owners[0]?.uid);
  const asked = { lists: [], bodies: [] };
  const snapshot = {
    types: [...new Set(objects.map(({ type }) => type))],
    list(type, namespace) {
      asked.lists.push(`${typeName(type)} in ${type.namespaced ? (namespace ?? 'all') : 'cluster'}`);
      return (byType.get(type) ?? []).filter((each) => !namespace || each.namespace === namespace);
    },
    byUid: (uid) => byUid.get(uid),
    hasGone: () => false,
    find: (ref) => byName.get(nameKey(ref)),
    dependentsOf: ({ uid }) => byOwner.get(uid) ?? [],
    ownerOf: (_, { uid }) => byUid.get(uid) ?? 'gone',
    releaseSummary: (record) => (isSuperseded(record, live) ? undefined : record.body),
    body(each) {
      asked.bodies.push(each.name);
      return each.body;
    },
  };
  return { matcher: rules.on(snapshot), snapshot, asked };
}

export function rulesOf(...rules) {
  const named = rules.map((rule, index) => ({ name: `r${index}`, because: 'it says so', ...rule }));
  const value = { apiVersion: 'safe-delete.dev/v1', kind: 'RulePack', name: 'test', rules: named };
  return createRuleSet([validatePack({ value, locate: () => 'test' })]);
}

export function membership(members, roots = members.slice(0, 1)) {
  return {
    members: new Map(members.map((each) => [each.uid, each])),
    roots: new Set(roots.map(({ uid }) => uid)),
  };
}

export const names = (objects) => objects.map((each) => (each.object ?? each).name).sort();

/** The refusals, and for whatever a controller would delete the rule's hazard, or else the refusal of a keep. */
export function blocksIn({ blocks, deletions }) {
  const said = ({ about, objects, hazard = 'refuse' }) =>
    about(objects).map((block) => ({ ...block, severity: hazard }));
  return [...blocks, ...deletions.flatMap(said)];
}
