// Finds what the members leave unused: what only they use, and what only points at them. `--with-unused` takes it.
import { append, groupBy, reachable, uniqueBy } from '../model/collections.js';
import { CONFIG_MAP, NODE, SECRET, VOLUME } from '../model/kinds.js';
import { isKind, isMarked, objectName, type KubeObject } from '../model/object.js';
import type { Kept, Reason } from '../model/plan.js';
import type { Use } from '../model/references.js';
import type { RuleMatcher, RuleSet } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import { some } from '../model/words.js';
import { claimsOfSet } from '../volumes/set-claims.js';
import { holdersIn, type Holders } from './holders.js';
import { stayTests, type StayTests } from './impacts.js';
import { referencesOf } from './indirect-uses.js';
import { compareObjects } from './links.js';
import { resolveMembers, type ResolvedMembers } from './members.js';
import { seeksCallersBriefly, type PlanRequest, type Root } from './request.js';
import { unusedTag } from './root-label.js';
import { isAim, UnusedJudge, type Judgement, type Lead } from './unused-judge.js';
import { controllersOf, findUses, resolve, selectedWorkloads, stayingController } from './uses.js';

export interface Unused {
  readonly taken: readonly Taken[];
  /** What was considered, and stays. */
  readonly kept: readonly Kept[];
}

interface Taken {
  readonly object: KubeObject;
  readonly reason: Reason;
  /** The member, or the root that has gone, that it is found through. A manager's offer has none. */
  readonly from?: KubeObject;
}

/** By UID: the `from` of each object that is taken. */
type Reached = ReadonlyMap<string, Taken['from']>;

type Candidate = Judgement & { readonly object: KubeObject; readonly leads: readonly Lead[] };

interface Search extends StayTests {
  readonly snapshot: Snapshot;
  readonly judge: UnusedJudge;
  readonly leadsFrom: (going: readonly KubeObject[]) => Lead[];
}

const NAMES_IN_A_REASON = 2;
const GUESSED: Reason = { text: 'only a guessed reference leads to it' };

/** The members. With `--with-unused`, what they leave unused is added to the request's roots, and so goes as if named. */
export function resolveWithUnused(
  snapshot: Snapshot,
  rules: RuleSet,
  matcher: RuleMatcher,
  asked: PlanRequest,
): { request: PlanRequest; membership: ResolvedMembers; alsoKept: readonly Kept[] } {
  const first = resolveMembers(snapshot, matcher, asked);
  if (!asked.options.withUnused) return { request: asked, membership: first, alsoKept: [] };

  const { taken, kept } = findUnused(snapshot, rules, asked, first);
  const roots = new Map(asked.roots.map((root) => [root.object.uid, root]));
  const rootAbove = (uid = ''): Root | undefined =>
    [...reachable([uid], (one) => (first.linksTo.get(one) ?? []).map(({ from }) => from.uid))]
      .flatMap((one) => roots.get(one) ?? [])
      .at(-1) ?? asked.roots[0];
  const more = taken.map(({ object, reason, from }): Root => {
    const root = rootAbove(from?.uid);
    const unused = { reason, root: root?.object.uid ?? '' };
    return { object, tag: root?.tag ?? 'offered', origin: 'unused', keepable: true, unused };
  });
  const request = { ...asked, roots: [...asked.roots, ...more] };
  const membership = more.length > 0 ? resolveMembers(snapshot, matcher, request) : first;
  const listed = new Set([...membership.members.keys(), ...membership.kept.map(({ object }) => object.uid)]);
  const alsoKept = kept
    .filter(({ object }) => !listed.has(object.uid))
    .map((entry) => ({ ...entry, parent: rootAbove(entry.parent)?.object.uid, considered: true as const }));
  return { request, membership, alsoKept };
}

export function findUnused(
  snapshot: Snapshot,
  rules: RuleSet,
  request: PlanRequest,
  plan: Pick<ResolvedMembers, 'members' | 'kept'>,
): Unused {
  const members = [...plan.members.values()];
  const holders = holdersIn(snapshot, rules, seeksCallersBriefly(request));
  const search: Search = {
    ...stayTests(snapshot, rules, { members: members.map((object) => ({ object })), kept: plan.kept }),
    snapshot,
    judge: new UnusedJudge(snapshot, rules, request, holders, plan.members),
    // A run takes nothing by this route that its plan did not show.
    leadsFrom: (going) =>
      request.progress || going.length === 0 ? [] : findLeads(snapshot, rules, holders, going),
  };
  // A Pod whose Deployment stays is made again, and so leaves nothing unused.
  const ending = members.filter((one) => !one.gone && !stayingController(snapshot, one, plan.members));
  const candidates = consider(search, [...earlierLeads(snapshot, request), ...search.leadsFrom(ending)]);
  const { taken, reasons } = settle(search, candidates);

  const unused = { taken: [] as Taken[], kept: [] as Kept[] };
  for (const { object, leads: all } of candidates.sort((a, b) => compareObjects(a.object, b.object))) {
    const leads = all.filter((lead) => isStart(search, lead) || taken.has(lead.from?.uid ?? ''));
    if (taken.has(object.uid)) {
      unused.taken.push({ object, reason: whyTaken(snapshot, object, leads), from: taken.get(object.uid) });
    } else if (leads[0] && !goes(search, taken, object)) {
      const { from } = leads[0];
      const parent = (taken.get(from?.uid ?? '') ?? from)?.uid;
      unused.kept.push({ object, parent, reasons: [reasons.get(object.uid) ?? GUESSED], detachFrom: [] });
    }
  }
  return unused;
}

/** Follows the leads as far as they go, as if all that may be unused were. */
function consider({ snapshot, judge, isMember, leadsFrom }: Search, first: readonly Lead[]): Candidate[] {
  const leadsTo = new Map<string, Lead[]>();
  const candidates: Candidate[] = [];
  for (let leads = first; leads.length > 0;) {
    const fresh: KubeObject[] = [];
    for (const lead of leads.filter(({ to }) => !isMember(to))) {
      // What points at a member may have been read before it went, or be in a namespace that was not scanned.
      const object = lead.by === 'plan' ? lead.to : snapshot.find(lead.to);
      if (object?.uid !== lead.to.uid || (lead.by !== 'plan' && isMarked(object))) continue;
      if (!leadsTo.has(object.uid)) fresh.push(object);
      append(leadsTo, object.uid, lead);
    }
    const judged = [...judge.judgeAll(fresh, leadsTo)];
    for (const [object, judgement] of judged)
      candidates.push({ ...judgement, object, leads: leadsTo.get(object.uid) ?? [] });
    leads = leadsFrom(judged.flatMap(([object, { bar }]) => (bar ? [] : object)));
  }
  return candidates;
}

/**
 * Removes what must stay until nothing changes, and gives the `reasons` for that by UID. Building the set up instead would
 * never take a binding and its account, which each need the other to go.
 */
function settle(
  search: Search,
  candidates: readonly Candidate[],
): { taken: Reached; reasons: Map<string, Reason> } {
  const reasons = new Map(candidates.flatMap(({ object, bar }) => (bar ? [[object.uid, bar] as const] : [])));
  const certain = candidates.flatMap(({ leads }) => leads.filter(({ likely }) => !likely));
  for (;;) {
    const { size } = reasons;
    const taken = reachedBy(
      search,
      certain.filter(({ to }) => !reasons.has(to.uid)),
    );
    for (const { object, ties } of candidates.filter((one) => taken.has(one.object.uid))) {
      const open = ties.filter(({ other }) => !goes(search, taken, other));
      const how = (open.find((tie) => tie.how !== 'likely used by') ?? open[0])?.how;
      const others = open.flatMap((tie) => (tie.how === how ? tie.other : []));
      if (how) reasons.set(object.uid, { text: `${how} ${namesFor(search.snapshot, object, others).text}` });
    }
    if (reasons.size === size) return { taken, reasons };
  }
}

function reachedBy(search: Search, leads: readonly Lead[]): Reached {
  const onward = groupBy(leads, ({ from }) => from?.uid);
  const starts = leads.filter((lead) => isStart(search, lead));
  const reached = new Map(starts.toReversed().map(({ to, from }) => [to.uid, from]));
  for (const [uid, start] of reached)
    for (const { to } of onward.get(uid) ?? []) if (!reached.has(to.uid)) reached.set(to.uid, start);
  return reached;
}

function isStart({ isMember }: Search, { from, by }: Lead): boolean {
  return !from || (by !== 'use' && by !== 'aim') || isMember(from);
}

/** What a taken object alone owns goes with that, unless it is kept. */
function goes(search: Search, taken: Reached, object: KubeObject): boolean {
  if (!search.stays(object)) return true;
  for (const one of search.chainOf(object)) {
    if (taken.has(one.uid)) return true;
    if (one.owners.length !== 1 || search.judge.keepOf(one)) break;
  }
  return false;
}

function whyTaken(snapshot: Snapshot, object: KubeObject, leads: readonly Lead[]): Reason {
  const certain = leads.filter(({ likely }) => !likely);
  const first = certain.find(({ by }) => by !== 'label') ?? certain[0]!;
  if (first.reason) return first.reason;
  const { text, size } = namesFor(
    snapshot,
    object,
    certain.flatMap(({ by, from }) => (by === first.by && from) || []),
  );
  return {
    text: first.by === 'aim' ? `only points at ${text}` : `only ${text} ${size > 1 ? 'use' : 'uses'} it`,
  };
}

/** The others as the object's row names them: a Deployment, and not its Pods. */
function namesFor(
  snapshot: Snapshot,
  { namespace }: KubeObject,
  others: readonly KubeObject[],
): { text: string; size: number } {
  const tops = others.map((other) => controllersOf(snapshot, other).at(-1) ?? other);
  const names = uniqueBy(tops, ({ uid }) => uid)
    .sort(compareObjects)
    .map(
      (top) => objectName(top) + (top.namespace && top.namespace !== namespace ? ` in ${top.namespace}` : ''),
    );
  return { text: some(names, NAMES_IN_A_REASON), size: names.length };
}

/** What needs no reference, since its user may have gone: this run's plan has it, an earlier run labelled it, or the manager offers it. */
function earlierLeads(snapshot: Snapshot, { roots, progress, manager }: PlanRequest): Lead[] {
  const offered = (manager?.offers?.(snapshot) ?? []).map(({ object, reason, stays }): Lead => ({
    by: 'offer',
    to: object,
    reason: { text: reason },
    stays,
  }));
  if (progress) {
    const objects = new Map(roots.map(({ object }) => [object.uid, object]));
    const planned = [...progress.planned.values()].filter(({ unusedWith }) => unusedWith !== undefined);
    return [
      ...planned.map(({ object, reasons: [reason], unusedWith = '' }): Lead => {
        const to = snapshot.byUid(object.uid) ?? { ...object, gone: true };
        return { by: 'plan', to, from: objects.get(unusedWith), reason };
      }),
      ...offered.filter(({ to }) => progress.planned.has(to.uid)),
    ];
  }
  const tagged = roots.filter(({ origin }) => origin !== 'selected');
  const labelled = [...groupBy(tagged, ({ object }) => object.namespace).values()].flatMap((alike) => {
    const byTag = new Map(alike.map(({ tag, object }) => [tag, object]));
    return snapshot.withinReachOf(alike[0]!.object).flatMap((to): Lead[] => {
      const from = byTag.get(unusedTag(to) ?? '');
      return from ? [{ by: 'label', to, from, reason: { text: 'left unused by an earlier run' } }] : [];
    });
  });
  return [...offered, ...labelled];
}

/** What these objects use, and what points at them. */
function findLeads(
  snapshot: Snapshot,
  rules: RuleSet,
  holders: Holders,
  going: readonly KubeObject[],
): Lead[] {
  const named = referencesOf({ snapshot, holders }, going).flatMap(({ object: user, references }) =>
    references
      .filter(({ name, reverse, types }) => name !== undefined && !reverse && types.some(isWorthALook))
      .flatMap((reference) => resolve(snapshot, reference).map((used): Use => ({ user, used, reference }))),
  );
  // Anybody may be calling a Service or a workload, so only what runs nothing can be known to be unused.
  const used = named
    .filter(
      ({ user, used, reference }) => !isAim(user, reference) && (!used.namespace || rules.isPassive(used)),
    )
    // Every Pod is given the cluster's certificate, so nobody takes that for a part of an app.
    .filter(({ used }) => !(isKind(used, CONFIG_MAP) && rules.isRegenerated(used)));
  // Whoever holds an account's token is out of sight, so its Secret is a user of the account and no companion.
  const aims = [...findUses(snapshot, holders, going), ...selectedWorkloads(snapshot, holders, going)].filter(
    ({ user, reference }) => isAim(user, reference) && !isKind(user, SECRET),
  );
  return [
    ...aims.map(({ user, used, reference: { likely } }): Lead => ({
      by: 'aim',
      from: used,
      to: user,
      likely,
    })),
    ...used.map(({ user, used, reference: { likely } }): Lead => ({
      by: 'use',
      from: user,
      to: used,
      likely,
    })),
    ...going.flatMap((from) => claimsOfSet(snapshot, from).map((to): Lead => ({ by: 'use', from, to }))),
  ];
}

/** Nobody expects a Node to go with its Pod, and a volume goes or stays by its reclaim policy. */
function isWorthALook(type: KubeObject['type']): boolean {
  return !isKind({ type }, NODE) && !isKind({ type }, VOLUME);
}
