// What stops working at one remove: whatever calls a Service that loses its Pods, and runs as an account that loses rights.
import { groupBy, uniqueBy } from '../model/collections.js';
import { ACCOUNT, SERVICE } from '../model/kinds.js';
import { isKind, isMarked, type KubeObject } from '../model/object.js';
import { RBAC } from '../model/rbac.js';
import type { Holder, Reference, Use } from '../model/references.js';
import type { Snapshot } from '../model/snapshot.js';
import type { Holders } from './holders.js';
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

/** The kinds that only pass requests on to a Service. */
const ROUTE = /Route$|^(Ingress|VirtualService|HTTPProxy)$/;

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
  return resolve(search.snapshot, reference).some((object) => search.stays(object) && !isMarked(object));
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

/**
 * Makes a companion of each route to a member Service whose Pods go too. Once a teardown has `begun`, they may have gone
 * already.
 */
export function withIdleRoutes(search: UseSearch, uses: readonly Use[], begun: boolean): Use[] {
  const routed = uses.filter(({ user, used }) => isKind(used, SERVICE) && ROUTE.test(user.type.kind));
  if (routed.length === 0) return [...uses];
  const losesItsPods = ({ references }: Holder): boolean =>
    references.some(
      (reference) =>
        needsAny(reference) &&
        !hasBackendLeft(search, reference) &&
        (begun || resolve(search.snapshot, reference).length > 0),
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
  return ROUTE.test(use.user.type.kind) ? amended(use, { companion: true }) : use;
}

export function isAccountsUse({ user, reference }: Use): boolean {
  return reference.reverse === true && isKind(user, ACCOUNT);
}

/** The workloads whose account loses a member role or binding. Every Pod that names no account has `default`. */
export function usesThroughAccounts(search: UseSearch, uses: readonly Use[]): StayingUse[] {
  const roleUses = uses.filter(({ user, used }) => user.type.group === RBAC && used.type.group === RBAC);
  const bindings = groupBy(roleUses, ({ user }) => user.uid);
  const grants = [
    ...uses.filter(isAccountsUse).map(({ user: account, used: grant }) => ({ account, grant })),
    ...referencesOf(
      search,
      roleUses.map(({ user }) => user),
    ).flatMap(({ object, references }) =>
      references
        .filter(({ reverse }) => reverse)
        .flatMap((reference) => resolve(search.snapshot, reference))
        .flatMap((account) =>
          (bindings.get(object.uid) ?? []).map(({ used: grant }) => ({ account, grant })),
        ),
    ),
  ].filter(({ account }) => account.name !== 'default' && search.stays(account));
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
export function referencesOf({ snapshot, holders }: UseSearch, objects: readonly KubeObject[]): Holder[] {
  return holders.among(
    objects,
    snapshot.types.map((type) => ({ type })),
  );
}
