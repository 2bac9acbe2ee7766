import { readWholes } from '../admission/read.js';
import type { Inventory } from '../cluster/inventory.js';
import type { KubeClient, Scope, User, WholeObject } from '../kube/client.js';
import { once, reachable } from '../model/collections.js';
import {
  isKind,
  listField,
  NAMESPACE,
  scopeKey,
  textField,
  type Json,
  type KubeObject,
  type ResourceType,
} from '../model/object.js';
import type { Plan } from '../model/plan.js';
import { matchesSelector } from '../model/selector.js';
import { accountIdentity, isAmong, RBAC, ruleCovers, subjectsOf } from './subjects.js';

const NEEDED_VERBS = ['delete', 'patch', 'get', 'list', 'watch'];

/** One binding that names the user, or the part of its rules that comes from one aggregated ClusterRole. */
interface UserBinding {
  readonly binding: KubeObject;
  /** The binding and its role, where they are members. */
  readonly members: readonly KubeObject[];
  /** Absent where the role cannot be read. */
  readonly rules?: readonly Json[];
}

interface NeededRight extends Scope {
  readonly verb: string;
}

/** By UID: the members without which the user could not finish, and the namespace if that is all they affect. */
export async function findOwnRights(
  client: KubeClient,
  inventory: Inventory,
  plan: Plan,
  user: User,
): Promise<Map<string, { namespace?: string }>> {
  const objects = plan.members.map(({ object }) => object);
  const found = new Map<string, { namespace?: string }>(
    objects.filter((object) => authenticates(object, user)).map(({ uid }) => [uid, {}]),
  );
  // The server lets this group do everything, whatever the bindings say.
  if (user.groups.includes('system:masters')) return found;

  const { types, mayDoAnything } = await inventory.answer((snapshot) => ({
    types: snapshot.types.filter(({ group }) => group === RBAC),
    mayDoAnything: snapshot.mayDoAnything(),
  }));
  const atRisk = plan.members.some(
    ({ object, deletedBy }) =>
      object.type.group === RBAC &&
      !(mayDoAnything && object.namespace) &&
      (deletedBy === 'tool' || object.owners.length > 0),
  );
  if (!atRisk) return found;

  const grants = await readUserBindings(client, types, objects, user);
  const staying = grants.filter(({ members }) => members.length === 0);
  const needs = needsOf(objects).filter((need) => !staying.some((grant) => gives(grant, need, 'surely')));
  const going = grants.filter(({ members }) => members.length > 0);
  const essential = await Promise.all(going.map((grant) => isEssential(client, grant, needs)));
  for (const { binding, members } of going.filter((_, index) => essential[index])) {
    for (const { uid } of members) {
      const { namespace } = found.get(uid) ?? binding;
      found.set(uid, namespace === binding.namespace ? { namespace } : {});
    }
  }
  return found;
}

/** A token is valid only while its ServiceAccount exists, and the Pod, Secret or Node that it is bound to. */
function authenticates(object: KubeObject, user: User): boolean {
  if (user.boundTo?.includes(object.uid)) return true;
  const is = (account: string | undefined): boolean =>
    user.name === accountIdentity(object.namespace, account).name;
  if (isKind(object, { group: '', kind: 'ServiceAccount' })) return is(object.name);
  return (
    isKind(object, { group: '', kind: 'Secret' }) &&
    is(object.annotations['kubernetes.io/service-account.name'])
  );
}

async function readUserBindings(
  client: KubeClient,
  types: readonly ResourceType[],
  objects: readonly KubeObject[],
  user: User,
): Promise<UserBinding[]> {
  const typeOf = (kind: string | undefined): ResourceType | undefined =>
    types.find((one) => one.kind === kind);
  const members = objects.filter(({ type }) => type.group === RBAC);
  const read = async (kind: string, namespace?: string): ReturnType<typeof readWholes> => {
    const type = typeOf(kind);
    const known = members.filter((object) => object.type.kind === kind && object.namespace === namespace);
    return type ? readWholes(client, { type, namespace }, known) : { wholes: [], complete: true };
  };
  const namespaces = new Set(objects.flatMap(({ namespace }) => namespace ?? []));
  const lists = await Promise.all([
    read('ClusterRoleBinding'),
    ...[...namespaces].map((namespace) => read('RoleBinding', namespace)),
  ]);

  const own = lists
    .flatMap(({ wholes }) => wholes)
    .filter(({ object, body }) => isAmong(user, subjectsOf(object, body)));
  const goingRoles = new Set(members.filter(({ type }) => type.kind === 'ClusterRole').map(({ uid }) => uid));
  const clusterRoles = once(() => read('ClusterRole'));
  const grants = await Promise.all(
    own.map(async ({ object: binding, body }) => {
      const type = typeOf(textField(body, 'roleRef', 'kind'));
      const name = textField(body, 'roleRef', 'name') ?? '';
      const ref = type && { type, name, namespace: type.namespaced ? binding.namespace : undefined };
      const role = ref && (await client.getWhole(ref).catch(() => undefined));
      const isRole = (object: KubeObject): boolean =>
        ref !== undefined && object.name === name && scopeKey(object) === scopeKey(ref);
      const grant = {
        binding,
        members: members.filter((object) => object.uid === binding.uid || isRole(object)),
        rules: role && listField(role.body, 'rules'),
      };
      return role && goingRoles.size > 0 && selectorsOf(role).length > 0
        ? bySource(grant, role, (await clusterRoles()).wholes, goingRoles)
        : grant;
    }),
  );
  return grants.flat();
}

function selectorsOf({ body }: WholeObject): Json[] {
  return listField(body, 'aggregationRule', 'clusterRoleSelectors');
}

/**
 * A controller fills an aggregating role with the rules of the ClusterRoles that it selects, which may aggregate too.
 * So each of those that goes takes its rules out of the binding.
 */
function bySource(
  grant: UserBinding,
  role: WholeObject,
  clusterRoles: readonly WholeObject[],
  going: ReadonlySet<string>,
): UserBinding[] {
  const selectedBy = (parent: WholeObject): WholeObject[] =>
    clusterRoles.filter(
      ({ object }) =>
        object.uid !== role.object.uid &&
        selectorsOf(parent).some((selector) => matchesSelector(selector, object.labels)),
    );
  const goes = ({ object }: WholeObject): boolean => going.has(object.uid);
  const rulesOf = ({ body }: WholeObject): Json[] => listField(body, 'rules');
  const lost = [...reachable(selectedBy(role), selectedBy)].filter(goes);
  if (lost.length === 0) return [grant];
  const left = [...reachable([role], (parent) => selectedBy(parent).filter((one) => !goes(one)))];
  const rulesLeft = left.filter((one) => selectorsOf(one).length === 0).flatMap(rulesOf);
  return [
    grant.members.length > 0 ? grant : { ...grant, rules: rulesLeft },
    ...lost.map((one) => ({ binding: grant.binding, members: [one.object], rules: rulesOf(one) })),
  ];
}

/** A request for a Namespace is authorized as one inside it. */
function needsOf(objects: readonly KubeObject[]): NeededRight[] {
  const scopes = objects.map((object) => ({
    type: object.type,
    namespace: isKind(object, NAMESPACE) ? object.name : object.namespace,
  }));
  const distinct = new Map(scopes.map((scope) => [`${scopeKey(scope)} ${scope.namespace}`, scope]));
  return [...distinct.values()].flatMap((scope) => NEEDED_VERBS.map((verb) => ({ ...scope, verb })));
}

function gives(
  { binding, rules }: UserBinding,
  { verb, type, namespace }: NeededRight,
  how: 'surely' | 'maybe',
): boolean {
  if (binding.namespace !== undefined && binding.namespace !== namespace) return false;
  if (!rules) return how === 'maybe';
  return rules.some(
    (rule) =>
      ruleCovers(rule, 'verbs', verb) &&
      ruleCovers(rule, 'apiGroups', type.group) &&
      ruleCovers(rule, 'resources', type.plural) &&
      (how === 'maybe' || listField(rule, 'resourceNames').length === 0),
  );
}

/**
 * Whether the run needs a right that this binding may give. A right that the user also has cluster-wide does not depend
 * on a RoleBinding.
 */
async function isEssential(
  client: KubeClient,
  grant: UserBinding,
  needs: readonly NeededRight[],
): Promise<boolean> {
  const given = needs.filter((need) => gives(grant, need, 'maybe'));
  if (grant.binding.namespace === undefined) return given.length > 0;
  const everywhere = await Promise.all(
    given.map(({ verb, type }) => client.may(verb, { type }).catch(() => false)),
  );
  return everywhere.includes(false);
}
