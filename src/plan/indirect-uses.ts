// What stops working at one remove: whatever calls a Service that loses its Pods, and runs as an account that loses rights.
import { isFinishedPod } from '../model/body.js';
import { groupBy, uniqueBy } from '../model/collections.js';
import { ACCOUNT, POD, SERVICE } from '../model/kinds.js';
import { groupOf, isKind, isMarked, scopeKey, type KubeObject } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import { namedAccounts, parseBinding, RBAC } from '../rbac/bindings.js';
import type { Holder, Reference, Use } from '../model/references.js';
import { matchesSelector } from '../model/selector.js';
import type { Extractor, Snapshot } from '../model/snapshot.js';
import type { Holders } from './holders.js';
import { podLabelsOf } from './pod-templates.js';
import type { PlanRequest } from './request.js';
import { controllersOf, resolve } from './uses.js';

/** The user really refers to `through`, which stays. */
export type StayingUse = Use & { readonly through?: KubeObject };

export interface UseSearch {
  readonly snapshot: Snapshot;
  readonly holders: Holders;
  isMember(object: KubeObject): boolean;
  stays(object: KubeObject): boolean;
  /** The uses of these by what stays. */
  usesOf(objects: readonly KubeObject[]): Use[];
}

/** Whether it is of a kind that only passes requests on to a Service. */
export function isRoute({ type }: KubeObject): boolean {
  return /Route$|^(Ingress|VirtualService|HTTPProxy)$/.test(type.kind);
}

export function needsAny(reference: Reference): boolean {
  return reference.selector !== undefined && reference.needs === 'any';
}

export function amended<T extends Use>(
  use: T,
  change: Partial<Pick<Reference, 'optional' | 'companion' | 'effect'>>,
): T {
  return { ...use, reference: { ...use.reference, ...change } };
}

/**
 * Finds the selectors that would match nothing after the run. Each is reported as a use of the topmost members,
 * such as Deployments, and not of their Pods.
 */
export function lastBackends(search: UseSearch, uses: readonly Use[]): Use[] {
  const { snapshot } = search;
  return [...groupBy(uses, ({ reference }) => reference).values()].flatMap((alike) => {
    const { user, reference } = alike[0]!;
    if (hasBackendLeft(search, reference)) return [];
    const tops = uniqueBy(
      alike.map(
        ({ used }) => controllersOf(snapshot, used, (owner) => search.isMember(owner)).at(-1) ?? used,
      ),
      ({ uid }) => uid,
    );
    // A workload that stays replaces its Pods. What an operator does for its own resource is not known.
    const isReplaced = (top: KubeObject): boolean => controllersOf(snapshot, top)[1]?.type.group === 'apps';
    return tops.some(isReplaced) ? [] : tops.map((used) => ({ user, used, reference }));
  });
}

function hasBackendLeft(search: UseSearch, reference: Reference): boolean {
  const { snapshot } = search;
  // A workload replaces a Pod that has ended. A Job leaves it, often with the labels of the chart's other Pods.
  const hasEnded = (object: KubeObject): boolean =>
    isKind(object, POD) &&
    !object.owners.some(({ apiVersion }) => groupOf(apiVersion) === 'apps') &&
    isFinishedPod(snapshot.body(object));
  return resolve(snapshot, reference).some(
    (object) => search.stays(object) && !isMarked(object) && !hasEnded(object),
  );
}

/** `emptied` comes from `lastBackends`. A route to such a Service is a companion, but a webhook stops working. */
export function usesThroughServices(search: UseSearch, emptied: readonly Use[]): StayingUse[] {
  const causes = groupBy(
    emptied.filter(({ reference }) => !reference.optional),
    ({ user }) => user.uid,
  );
  return search
    .usesOf([...causes.values()].map((uses) => uses[0]!.user))
    .map(asCompanionIfRoute)
    .flatMap((use) =>
      (causes.get(use.used.uid) ?? []).map(({ used }) => ({ ...use, used, through: use.used })),
    );
}

/** Makes a companion of each route to a member Service whose Pods, or whose workload without any, go too. */
export function withIdleRoutes(search: UseSearch, uses: readonly Use[], { roots, members }: Plan): Use[] {
  const { snapshot } = search;
  const routed = uses.filter(({ user, used }) => isKind(used, SERVICE) && isRoute(user));
  if (routed.length === 0) return [...uses];
  // The workload may have gone already.
  const hasBegun = roots.some((root) => root.gone ?? isMarked(root));
  const selectsWorkload = ({ selector, namespace }: Reference): boolean =>
    members.some(({ object }) => {
      const body =
        object.type.group === 'apps' && object.namespace === namespace ? snapshot.body(object) : undefined;
      const labels = body && podLabelsOf(object, body);
      return labels !== undefined && matchesSelector(selector, labels);
    });
  const losesItsPods = ({ references }: Holder): boolean =>
    references.some(
      (reference) =>
        needsAny(reference) &&
        !hasBackendLeft(search, reference) &&
        (hasBegun || resolve(snapshot, reference).length > 0 || selectsWorkload(reference)),
    );
  const idle = new Set(
    referencesOf(
      search,
      routed.map(({ used }) => used),
    )
      .filter(losesItsPods)
      .map(({ object }) => object.uid),
  );
  return uses.map((use) => (idle.has(use.used.uid) ? asCompanionIfRoute(use) : use));
}

function asCompanionIfRoute(use: Use): Use {
  return isRoute(use.user) ? amended(use, { companion: true }) : use;
}

export function isAccountsUse({ user, reference }: Use): boolean {
  return reference.reverse === true && isKind(user, ACCOUNT);
}

const BOUND_ACCOUNTS: Extractor<readonly [string, { namespace: string; name: string }[]]> = {
  name: 'bound accounts',
  take: (object, body) => [object.uid, namedAccounts(parseBinding({ object, body }))],
};

/**
 * The workloads whose account loses a member role or binding. Every Pod that names no account has `default`, so a
 * manifest that binds that one did not do so for the Pods that stay.
 */
export function usesThroughAccounts(
  search: UseSearch,
  uses: readonly Use[],
  { members }: Plan,
  { fromManifests }: PlanRequest,
): StayingUse[] {
  const { snapshot } = search;
  const type = snapshot.type(ACCOUNT);
  const bindings = [
    ...members.map(({ object }) => ({ binding: object, grant: object })),
    ...uses.map(({ user, used }) => ({ binding: user, grant: used })),
  ].filter(
    ({ binding, grant }) =>
      binding.type.kind.endsWith('Binding') && [binding, grant].every((one) => one.type.group === RBAC),
  );
  const named = new Map(
    uniqueBy(bindings, ({ binding }) => scopeKey(binding)).flatMap(
      ({ binding }) => snapshot.extract(binding, BOUND_ACCOUNTS) ?? [],
    ),
  );
  const grants = bindings
    .flatMap(({ binding, grant }) =>
      (named.get(binding.uid) ?? [])
        .flatMap((ref) => (type && snapshot.find({ type, ...ref })) ?? [])
        .map((account) => ({ account, grant })),
    )
    .filter(({ account }) => search.stays(account) && !(fromManifests && account.name === 'default'));
  const byAccount = groupBy(grants, ({ account }) => account.uid);
  return search
    .usesOf([...byAccount.values()].map((alike) => alike[0]!.account))
    .filter(({ reference }) => !reference.optional && !reference.companion)
    .map((use) => amended(use, { effect: 'its account loses those rights' }))
    .flatMap((use) =>
      (byAccount.get(use.used.uid) ?? []).map(({ grant }) => ({ ...use, used: grant, through: use.used })),
    );
}

/** These objects, with all their references. */
export function referencesOf(
  { snapshot, holders }: Pick<UseSearch, 'snapshot' | 'holders'>,
  objects: readonly KubeObject[],
): Holder[] {
  return holders.among(
    objects,
    snapshot.types.map((type) => ({ type })),
  );
}
