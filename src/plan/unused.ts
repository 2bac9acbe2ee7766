// Finds what the members leave unused: what only they use, and what only points at them. `--with-unused` takes it.
import { append, groupBy, reachable, uniqueBy } from '../model/collections.js';
import { NODE, SECRET, VOLUME } from '../model/kinds.js';
import { isKind, isMarked, objectName, type KubeObject } from '../model/object.js';
import type { Kept, Reason } from '../model/plan.js';
import type { Use } from '../model/references.js';
import type { RuleMatcher, RuleSet } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import { some } from '../model/words.js';
import { claimsOfSet } from '../volumes/set-claims.js';
import { holdersIn, type Holders } from './holders.js';
import { stayTests } from './impacts.js';
import { referencesOf } from './indirect-uses.js';
import { compareObjects } from './links.js';
import { resolveMembers, type ResolvedMembers } from './members.js';
import type { PlanRequest, Root } from './request.js';
import { unusedTag } from './root-label.js';
import { isAim, UnusedJudge, type Judgement, type Lead, type Tie } from './unused-judge.js';
import { controllersOf, findUses, resolve, selectedWorkloads, stayingController } from './uses.js';

export interface Unused {
  /** `from` is the member, or the root that has gone, that it is found through. */
  readonly taken: readonly { object: KubeObject; reason: Reason; from?: KubeObject }[];
  /** What was considered, and stays. */
  readonly kept: readonly Kept[];
}

type Candidate = Judgement & { readonly object: KubeObject; readonly leads: readonly Lead[] };

const NAMES_IN_A_REASON = 2;
const GUESSED = 'the reference to it, or from it, is only a guess';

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
    .map((entry) => ({ ...entry, parent: rootAbove(entry.parent)?.object.uid }));
  return { request, membership, alsoKept };
}

/**
 * Starts with all that references lead to, and removes what must stay until nothing changes. Building the set up instead
 * would never take a binding and its account, which each need the other to go.
 */
export function findUnused(
  snapshot: Snapshot,
  rules: RuleSet,
  request: PlanRequest,
  plan: Pick<ResolvedMembers, 'members' | 'kept'>,
): Unused {
  const members = [...plan.members.values()];
  const holders = holdersIn(snapshot, rules);
  const judge = new UnusedJudge(snapshot, rules, request, holders, plan.members);
  const tests = stayTests(snapshot, rules, {
    members: members.map((object) => ({ object })),
    kept: plan.kept,
  });
  // A run takes nothing by this route that its plan did not show.
  const leadsFrom = (going: readonly KubeObject[]): Lead[] =>
    request.progress || going.length === 0 ? [] : findLeads(snapshot, rules, holders, going);

  const leadsTo = new Map<string, Lead[]>();
  const candidates = new Map<string, Candidate>();
  let leads = [
    ...earlierLeads(snapshot, request),
    // A Pod whose Deployment stays is made again, and so leaves nothing unused.
    ...leadsFrom(members.filter((one) => !one.gone && !stayingController(snapshot, one, plan.members))),
  ];
  while (leads.length > 0) {
    const fresh = new Map<string, KubeObject>();
    for (const lead of leads.filter(({ to }) => !tests.isMember(to))) {
      // What points at a member may have been read before it went, or be in a namespace that was not scanned.
      const object = lead.by === 'plan' ? lead.to : snapshot.find(lead.to);
      if (object?.uid !== lead.to.uid || (lead.by !== 'plan' && isMarked(object))) continue;
      append(leadsTo, object.uid, lead);
      if (!candidates.has(object.uid)) fresh.set(object.uid, object);
    }
    const judged = judge.judgeAll([...fresh.values()], leadsTo);
    for (const [object, judgement] of judged)
      candidates.set(object.uid, { ...judgement, object, leads: leadsTo.get(object.uid) ?? [] });
    leads = leadsFrom([...judged].flatMap(([object, { bar }]) => (bar ? [] : object)));
  }

  const reasons = new Map<string, Reason>();
  for (const [uid, { bar }] of candidates) if (bar) reasons.set(uid, bar);
  let taken = new Map<string, KubeObject | undefined>();
  const goes = (object: KubeObject): boolean => {
    if (!tests.stays(object)) return true;
    for (const one of tests.chainOf(object)) {
      if (taken.has(one.uid)) return true;
      if (one.owners.length !== 1 || judge.keepOf(one)) break;
    }
    return false;
  };
  const topOf = (object: KubeObject): KubeObject => controllersOf(snapshot, object).at(-1) ?? object;
  const namesOf = (objects: readonly KubeObject[], namespace?: string): string[] =>
    uniqueBy(objects.map(topOf), ({ uid }) => uid)
      .sort(compareObjects)
      .map(
        (one) =>
          objectName(one) + (one.namespace && one.namespace !== namespace ? ` in ${one.namespace}` : ''),
      );
  for (let size = -1; size !== reasons.size;) {
    size = reasons.size;
    taken = reachedBy([...leadsTo.values()].flat(), tests.isMember, reasons);
    for (const uid of taken.keys()) {
      const { object, ties } = candidates.get(uid)!;
      const open = ties.filter(({ other }) => !goes(other));
      const how = (open.find((tie) => tie.how !== 'likely used by') ?? open[0])?.how;
      const others = open.flatMap((tie: Tie) => (tie.how === how ? tie.other : []));
      if (how)
        reasons.set(uid, { text: `${how} ${some(namesOf(others, object.namespace), NAMES_IN_A_REASON)}` });
    }
  }

  const isLive = (lead: Lead): boolean => isStart(lead, tests.isMember) || taken.has(lead.from?.uid ?? '');
  const whyTaken = ({ object, leads }: Candidate): Reason => {
    const certain = leads.filter((lead) => !lead.likely && isLive(lead));
    const first = certain.find(({ by }) => by !== 'label') ?? certain[0]!;
    if (first.reason) return first.reason;
    const names = namesOf(
      certain.flatMap(({ by, from }) => (by === first.by && from) || []),
      object.namespace,
    );
    const others = some(names, NAMES_IN_A_REASON);
    if (first.by === 'aim') return { text: `only points at ${others}` };
    return { text: `only ${others} ${names.length > 1 ? 'use' : 'uses'} it` };
  };
  const unused = { taken: [] as Unused['taken'][number][], kept: [] as Kept[] };
  for (const candidate of [...candidates.values()].sort((a, b) => compareObjects(a.object, b.object))) {
    const { object } = candidate;
    const lead = candidate.leads.find(isLive);
    if (taken.has(object.uid))
      unused.taken.push({ object, reason: whyTaken(candidate), from: taken.get(object.uid) });
    // What a taken object owns goes with that.
    else if (lead && !goes(object)) {
      const parent = (taken.get(lead.from?.uid ?? '') ?? lead.from)?.uid;
      unused.kept.push({
        object,
        parent,
        reasons: [reasons.get(object.uid) ?? { text: GUESSED }],
        detachFrom: [],
      });
    }
  }
  return unused;
}

function isStart({ from, by }: Lead, isMember: (object: KubeObject) => boolean): boolean {
  return !from || (by !== 'use' && by !== 'aim') || isMember(from);
}

/** By UID: what certain leads reach without passing through anything that stays, with the member that they start from. */
function reachedBy(
  leads: readonly Lead[],
  isMember: (object: KubeObject) => boolean,
  staying: ReadonlyMap<string, unknown>,
): Map<string, KubeObject | undefined> {
  const open = leads.filter(({ to, likely }) => !likely && !staying.has(to.uid));
  const onward = groupBy(open, ({ from }) => from?.uid);
  const starts = open.filter((lead) => isStart(lead, isMember));
  const reached = new Map(starts.toReversed().map(({ to, from }) => [to.uid, from]));
  for (const [uid, start] of reached)
    for (const { to } of onward.get(uid) ?? []) if (!reached.has(to.uid)) reached.set(to.uid, start);
  return reached;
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
  const used = named.filter(
    ({ user, used, reference }) => !isAim(user, reference) && (!used.namespace || rules.isPassive(used)),
  );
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
