// Finds the members on which the user's own access rests.
import { readWholes } from '../cluster/bodies.js';
import type { Inventory } from '../cluster/inventory.js';
import type { KubeClient, Scope, User, WholeObject } from '../kube/client.js';
import { once, reachable, uniqueBy } from '../model/collections.js';
import { ACCOUNT, SECRET } from '../model/kinds.js';
import { authorizedIn, isKind, nameKey, scopeKey, typeByKind } from '../model/object.js';
import type { GroupKind, KubeObject, ResourceType } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import { accountIdentity, aggregates, allows, appliesTo, coversName, RBAC, roleOf } from './bindings.js';
import { CLUSTER_ROLE, CLUSTER_ROLE_BINDING, parseBinding, parseRole, ROLE_BINDING } from './bindings.js';
import type { Role, Rule } from './bindings.js';

const NEEDED_VERBS = ['delete', 'patch', 'get', 'list', 'watch'];

/** One binding that names the user, or the part of its rules that comes from one aggregated ClusterRole. */
interface UserBinding {
  readonly binding: KubeObject;
  /** The binding and its role, where they are members. */
  readonly members: readonly KubeObject[];
  /** Absent where the role cannot be read. */
  readonly rules?: readonly Rule[];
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
    types: snapshot.types,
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
  if (isKind(object, ACCOUNT)) return is(object.name);
  return isKind(object, SECRET) && is(object.annotations['kubernetes.io/service-account.name']);
}

async function readUserBindings(
  client: KubeClient,
  types: readonly ResourceType[],
  objects: readonly KubeObject[],
  user: User,
): Promise<UserBinding[]> {
  const served = { type: (kind: GroupKind) => typeByKind(types, kind) };
  const members = objects.filter(({ type }) => type.group === RBAC);
  const read = async (kind: GroupKind, namespace?: string): Promise<WholeObject[]> => {
    const type = served.type(kind);
    const known = members.filter((object) => isKind(object, kind) && object.namespace === namespace);
    return type ? (await readWholes(client, { type, namespace }, known)).wholes : [];
  };
  const namespaces = new Set(objects.flatMap(({ namespace }) => namespace ?? []));
  const lists = await Promise.all([
    read(CLUSTER_ROLE_BINDING),
    ...[...namespaces].map((namespace) => read(ROLE_BINDING, namespace)),
  ]);

  const own = lists
    .flat()
    .map(parseBinding)
    .filter((binding) => appliesTo(binding, user));
  const goingRoles = new Set(members.filter((object) => isKind(object, CLUSTER_ROLE)).map(({ uid }) => uid));
  const clusterRoles = once(async () => (await read(CLUSTER_ROLE)).map(parseRole));
  const grants = await Promise.all(
    own.map(async (binding) => {
      const ref = roleOf(binding, served);
      const whole = ref && (await client.getWhole(ref).catch(() => undefined));
      const role = whole && parseRole(whole);
      const grant = {
        binding: binding.object,
        members: members.filter(
          (one) => one.uid === binding.object.uid || (ref && nameKey(one) === nameKey(ref)),
        ),
        rules: role?.rules,
      };
      return role?.selectors.length && goingRoles.size > 0
        ? bySource(grant, role, await clusterRoles(), goingRoles)
        : grant;
    }),
  );
  return grants.flat();
}

/**
 * A controller fills an aggregating role with the rules of the ClusterRoles that it selects, which may aggregate too.
 * So each of those that goes takes its rules out of the binding.
 */
function bySource(
  grant: UserBinding,
  role: Role,
  clusterRoles: readonly Role[],
  going: ReadonlySet<string>,
): UserBinding[] {
  const others = clusterRoles.filter(({ object }) => object.uid !== role.object.uid);
  const selectedBy = (parent: Role): Role[] => others.filter((other) => aggregates(parent, other));
  const goes = ({ object }: Role): boolean => going.has(object.uid);
  const lost = [...reachable(selectedBy(role), selectedBy)].filter(goes);
  if (lost.length === 0) return [grant];
  const left = [...reachable([role], (parent) => selectedBy(parent).filter((one) => !goes(one)))];
  const rulesLeft = left.filter(({ selectors }) => selectors.length === 0).flatMap(({ rules }) => rules);
  return [
    grant.members.length > 0 ? grant : { ...grant, rules: rulesLeft },
    ...lost.map(({ object, rules }) => ({ binding: grant.binding, members: [object], rules })),
  ];
}

function needsOf(objects: readonly KubeObject[]): NeededRight[] {
  const scopes = objects.map((object) => ({ type: object.type, namespace: authorizedIn(object) }));
  return uniqueBy(scopes, (scope) => `${scopeKey(scope)} ${scope.namespace}`).flatMap((scope) =>
    NEEDED_VERBS.map((verb) => ({ ...scope, verb })),
  );
}

function gives(
  { binding, rules }: UserBinding,
  { verb, type, namespace }: NeededRight,
  how: 'surely' | 'maybe',
): boolean {
  if (binding.namespace !== undefined && binding.namespace !== namespace) return false;
  if (!rules) return how === 'maybe';
  return rules.some((rule) => allows(rule, verb, type) && (how === 'maybe' || coversName(rule)));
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
