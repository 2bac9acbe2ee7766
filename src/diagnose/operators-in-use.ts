// Finds the members that run an operator while custom resources that it serves stay.
import { bodyOf, type Evidence } from '../cluster/evidence.js';
import { groupBy, reachable, uniqueBy } from '../model/collections.js';
import type { Impact, OperatorImpact } from '../model/impact.js';
import { isBuiltIn } from '../model/kinds.js';
import { isMarked, scopeKey, typeName, type KubeObject, type ResourceType } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import { foreignFinalizers, type RuleSet } from '../model/rules.js';
import type { BlindSpot } from '../model/snapshot.js';
import { grantsAt, grantsKey, grantsOf, hasBoundAccount, mayDoEverything } from '../rbac/grants.js';
import { managerOf, namesAProgram } from './controller-signs.js';
import { prefer, sampleOf } from './controller.js';
import {
  isLabelled,
  isUp,
  memberWorkloads,
  toWorkload,
  workloadsNear,
  type MemberWorkload,
  type Workload,
} from './workloads.js';

const STRANDED = {
  effect: 'nothing may be left to clear their finalizers, and their deletion would then hang',
  fix: 'If they are to go too, name them in the same command, and they go first.',
};

interface Search {
  readonly evidence: Evidence;
  readonly rules: RuleSet;
  readonly members: ReadonlyMap<string, KubeObject>;
  /** The member workloads that may be operators. */
  readonly going: readonly Workload[];
}

/** The member workloads whose deletion may leave no controller for a resource or a finalizer. */
interface Verdict {
  readonly operators: readonly Workload[];
  readonly likely: boolean;
}

export interface OperatorsInUse {
  readonly impacts: readonly OperatorImpact[];
  readonly unchecked: readonly BlindSpot[];
}

/** Gives the evaluation for `gather` to repeat. What depends only on metadata is worked out once, beforehand. */
export function operatorsInUse(
  rules: RuleSet,
  objects: readonly KubeObject[],
): (evidence: Evidence) => OperatorsInUse {
  const members = new Map(objects.map((object) => [object.uid, object]));
  const workloads = memberWorkloads(rules, members);
  return (evidence) => {
    const types = evidence.types.filter(
      (type) => !isBuiltIn(type) && type.verbs.includes('list') && rules.scan(type) !== 'never',
    );
    const going = types.length > 0 ? possibleOperators(evidence, workloads) : [];
    return findOperatorImpacts({ evidence, rules, members, going }, types);
  };
}

/** Leaves out what a `breaks` rule says already, of the workload or of a member that it goes with. */
export function withoutRuled(
  operators: readonly OperatorImpact[],
  others: readonly Impact[],
  { members }: Plan,
): OperatorImpact[] {
  if (operators.length === 0) return [];
  const goesWith = new Map(members.map((member) => [member.object.uid, member.goesWith]));
  const ruled = new Set(
    others.flatMap((impact) => (impact.type === 'rule' ? `${impact.object.uid} ${impact.user?.uid}` : [])),
  );
  return [...groupBy(operators, ({ object }) => object.uid)].flatMap(([uid, own]) => {
    const above = [...reachable([uid], (below) => goesWith.get(below) ?? [])];
    return own.filter(({ user }) => !above.some((member) => ruled.has(`${member} ${user.uid}`)));
  });
}

function findOperatorImpacts(search: Search, types: readonly ResourceType[]): OperatorsInUse {
  const { evidence, members, going } = search;
  const scopes = uniqueBy(
    going.flatMap((workload) => scopesOf(search, workload, types)),
    scopeKey,
  );
  const staying = scopes
    .flatMap((scope) => evidence.list(scope) ?? [])
    .filter(({ uid }) => !members.has(uid));
  const impacts = uniqueBy(staying, ({ uid }) => uid).flatMap((user) => impactsOn(search, user));
  return {
    impacts: withoutParts(impacts),
    unchecked: [...evidence.failures].map(([subject, why]) =>
      why === 'forbidden'
        ? { subject, cause: 'reading it is forbidden', forbidden: true }
        : { subject, cause: why },
    ),
  };
}

/** A workload is read only if a pack knows its labels, or an account of its namespace has a role. */
function possibleOperators(evidence: Evidence, workloads: readonly MemberWorkload[]): Workload[] {
  return workloads
    .filter(({ object, known }) => known || hasBoundAccount(evidence, object.namespace))
    .flatMap(({ object }) => {
      const whole = evidence.whole(object);
      return whole && whole !== 'gone' && whole.object.uid === object.uid ? toWorkload(whole) : [];
    });
}

/** Where the workload's resources may be. */
function scopesOf(
  { evidence, rules }: Search,
  workload: Workload,
  types: readonly ResourceType[],
): { type: ResourceType; namespace?: string }[] {
  const granted = evidence.once(`scopes of ${workload.account}`, () =>
    types.flatMap((type) => {
      const reach = new Set(
        grantsOf(evidence, workload.account, type).map((grant) => grant.binding.namespace),
      );
      if (reach.has(undefined)) return [{ type, namespace: undefined }];
      return type.namespaced ? [...reach].map((namespace) => ({ type, namespace })) : [];
    }),
  );
  // If a role is a wildcard, or a known operator's cannot be read, its types are unknown, so every custom type is
  // searched.
  const known = rules.operatorLabels.some((labels) => isLabelled(workload, labels));
  const everywhere =
    (known || mayDoEverything(evidence, workload.account)) && granted.length === 0 && evidence.settled();
  return (everywhere ? types.map((type) => ({ type, namespace: undefined })) : granted).flatMap((scope) =>
    scope.type.namespaced && !scope.namespace && evidence.failures.has(typeName(scope.type))
      ? [scope, { ...scope, namespace: workload.object.namespace }]
      : scope,
  );
}

function impactsOn(search: Search, user: KubeObject): OperatorImpact[] {
  const finalizers = foreignFinalizers(search.rules, user);
  const alike = grantsKey(search.evidence, user);
  const jobs = [...finalizers, undefined].flatMap((finalizer) => {
    const key = `operators ${alike} ${finalizer ?? ''}`;
    const { operators, likely } = search.evidence.once(key, () =>
      finalizer === undefined ? whoReconciles(search, user) : whoClears(search, user, finalizer),
    );
    return operators.map(({ object }) => ({ object, finalizer, likely }));
  });
  const stranded = jobs.filter(({ finalizer }) => finalizer !== undefined);
  return [...groupBy(stranded.length > 0 ? stranded : jobs, ({ object }) => object)].map(([object, own]) => ({
    type: 'operator',
    object,
    user,
    finalizers: own.flatMap(({ finalizer }) => finalizer ?? []),
    likely: own.every(({ likely }) => likely),
    ...(stranded.length > 0 && STRANDED),
  }));
}

/** Any client may have the right to update a type. The right to update its status marks the type's controller. */
function whoReconciles(search: Search, user: KubeObject): Verdict {
  const accounts = accountsAt(search.evidence, user, true);
  const able = workloadsAround(search, user).filter(({ account }) => accounts.has(account));
  return {
    operators: able.some((one) => keepsRunning(search, one)) ? [] : goingAmong(search, able),
    likely: true,
  };
}

function whoClears(search: Search, user: KubeObject, finalizer: string): Verdict {
  const { evidence, rules } = search;
  const all = workloadsAround(search, user);
  const wanted = rules.finalizer(finalizer)?.workloadLabels;
  const labelled = wanted ? all.filter((one) => isLabelled(one, wanted)) : [];
  const [updaters, reconcilers] = [accountsAt(evidence, user, false), accountsAt(evidence, user, true)];
  const mayUpdate = ({ account }: Workload): boolean => updaters.has(account);
  const mayClear = (one: Workload): boolean => mayUpdate(one) || mayDoEverything(evidence, one.account);
  const candidates = labelled.length > 0 ? labelled : goingAmong(search, all).filter(mayClear);
  if (goingAmong(search, candidates).length === 0) return { operators: [], likely: true };

  const manager = managerOf(bodyOf(evidence, sampleOf(evidence, user, finalizer)), finalizer);
  // A deployment tool that wrote the whole manifest, finalizer included, does not clear it.
  const program = manager && !manager.author && namesAProgram(manager.name) ? manager.name : undefined;
  const setIt = ({ aliases }: Workload): boolean => program !== undefined && aliases.includes(program);

  if (labelled.length > 0) {
    // If several namespaces run this operator, prefer the one in the resource's own namespace.
    const isNear = ({ object }: Workload): boolean => object.namespace === user.namespace;
    const best = prefer(labelled, setIt);
    const own = best.some(mayUpdate) ? best.filter(mayUpdate) : prefer(best, isNear);
    return {
      operators: own.some((one) => keepsRunning(search, one)) ? [] : goingAmong(search, own),
      likely: false,
    };
  }
  const able = all.filter((one) => mayUpdate(one) || setIt(one));
  const best = prefer(prefer(able, setIt), ({ account }) => reconcilers.has(account));
  const served = new Set(best.filter((one) => keepsRunning(search, one)).map(({ account }) => account));
  return { operators: goingAmong(search, best).filter(({ account }) => !served.has(account)), likely: true };
}

function accountsAt(evidence: Evidence, user: KubeObject, reconciling: boolean): Set<string> {
  const grants = grantsAt(evidence, user).filter((grant) => grant.reconciles || !reconciling);
  return new Set(grants.map(({ account }) => account));
}

/** All workloads that may be the operator, whether or not they are members. */
function workloadsAround({ evidence, members, going }: Search, { namespace }: KubeObject): Workload[] {
  return [
    ...going,
    ...workloadsNear(evidence, namespace).found.filter(({ object }) => !members.has(object.uid)),
  ];
}

function goingAmong({ members }: Search, workloads: readonly Workload[]): Workload[] {
  return workloads.filter(({ object }) => members.has(object.uid));
}

function keepsRunning({ members }: Search, workload: Workload): boolean {
  return !members.has(workload.object.uid) && !isMarked(workload.object) && isUp(workload);
}

/** Leaves out a resource whose controlling owner is reported too, unless it has a finalizer of its own. */
function withoutParts(impacts: OperatorImpact[]): OperatorImpact[] {
  const named = new Set(impacts.map(({ object, user }) => `${object.uid} ${user.uid}`));
  return impacts.filter(
    ({ object, user, finalizers }) =>
      finalizers.length > 0 ||
      !user.owners.some(
        ({ controller, uid }) => controller && uid !== user.uid && named.has(`${object.uid} ${uid}`),
      ),
  );
}
