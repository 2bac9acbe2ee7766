// What the unfinished teardowns that a plan meets mean for it: their keeps bind, and a run that is alive is not raced.
import type { Cluster } from '../cluster/cluster.js';
import type { Survey } from '../execute/survey.js';
import type { Caller } from '../model/caller.js';
import { reachable, uniqueBy } from '../model/collections.js';
import { typeName, type KubeObject, type ResourceType } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import { keepText, type KeepPattern } from '../model/target.js';
import { listText } from '../model/words.js';
import type { PlanRequest } from '../plan/request.js';
import { fingerprint } from '../runs/tags.js';
import type { RootChoice, RootsRequest } from '../targets/roots.js';
import { isInTheWay, runText, type Lease } from './lease.js';
import { isRenewed, waitingText } from './liveness.js';
import type { LeaseReader } from './reader.js';
import { noteOn, parentsIn } from './signs.js';
import { findStrays } from './strays.js';
import { findUnfinished, type Unfinished } from './unfinished.js';

export interface Surveyed {
  /** Its request has the keeps of the `unfinished`. */
  readonly choice: RootChoice;
  readonly survey: Survey;
  readonly leases: LeaseReader;
  readonly unfinished: readonly Unfinished[];
  readonly resumed?: Resumed;
}

/** Under `--resume`, whose plan may be only a part of the teardown. */
export interface Resumed {
  /** All that the original command would still delete. */
  readonly whole: Plan;
  /** Whether nothing is left for that command, as far as is known now. */
  isAll(): boolean;
}

/** For a delete, it waits to find out whether a Lease that seems to be alive is. */
export async function meetUnfinished(
  cluster: Cluster,
  caller: Caller,
  { choice, leases }: Pick<Surveyed, 'choice' | 'leases'>,
  purpose: RootsRequest['purpose'] | 'resume',
): Promise<Surveyed> {
  const records = choice.manager?.records ?? [];
  const lapsed = new Set<string>();
  for (;;) {
    const first = await cluster.survey(choice.request);
    const unfinished = await findUnfinished(cluster, leases, { plan: first.plan, records });
    const strays = choice.request.strays
      ? []
      : await findStrays(cluster, { plan: first.plan, records }, unfinished);
    if (strays.length > 0) {
      choice = { ...choice, request: { ...choice.request, strays } };
      continue;
    }
    const isDoubtful = (lease: Lease): boolean =>
      isInTheWay(lease, purpose === 'resume') && !lapsed.has(lease.object.resourceVersion);
    const doubtful =
      purpose === 'delete' || purpose === 'resume'
        ? unfinished.flatMap((one) => one.leases).filter(isDoubtful)
        : [];
    for (const lease of doubtful) caller.note(waitingText(lease, cluster.client.now()));
    const renewals = await Promise.all(doubtful.map((lease) => isRenewed(cluster, lease)));
    const running = doubtful.filter((_, index) => renewals[index]);
    if (doubtful.length > 0 && running.length === 0) {
      for (const { object } of doubtful) lapsed.add(object.resourceVersion);
      leases.forget();
      cluster.inventory.forgetExtracts();
      await cluster.inventory.refresh();
      continue;
    }
    const request = await withTheirKeeps(cluster, choice.request, first.plan, unfinished);
    for (const one of running.length === 0 ? unfinished : [])
      caller.note(
        purpose === 'explain' ? stateText(one, cluster.client.now()) : meetingText(one, request, purpose),
      );
    const rivals = unfinished.flatMap(({ leases, shared }) =>
      leases.filter((lease) => running.includes(lease)).map((lease) => ({ lease, shared })),
    );
    const survey = request === choice.request ? first : await cluster.survey(request);
    return { choice: { ...choice, request, rivals }, survey, leases, unfinished };
  }
}

async function withTheirKeeps(
  { inventory, discovery }: Cluster,
  request: PlanRequest,
  { members }: Plan,
  unfinished: readonly Unfinished[],
): Promise<PlanRequest> {
  const objects = members.map(({ object }) => object);
  const noted = inventory.all().some((object) => noteOn(object).keeps.length > 0)
    ? await inventory.answer((snapshot) =>
        [...reachable(objects, (one) => parentsIn(snapshot, one))].flatMap((one) => noteOn(one).keeps),
      )
    : [];
  if (unfinished.length + noted.length === 0) return request;
  const inherited = [
    ...unfinished.flatMap(({ id, leases }) =>
      leases.flatMap(({ keeps }) => patternsOf(keeps, discovery.types, `teardown ${id}`)),
    ),
    ...unfinished.flatMap(({ id }) => keepsInManagers(id, inventory.all(), discovery.types)),
    ...patternsOf(noted, discovery.types, 'an earlier run'),
  ];
  const keepData = request.options.keepData || unfinished.some(({ keepsData }) => keepsData);
  return {
    ...request,
    keep: uniqueBy([...request.keep, ...inherited], keepText),
    options: { ...request.options, keepData },
    meets: unfinished.map(({ id }) => id),
  };
}

/** A type that is not served has nothing to keep. */
function patternsOf(texts: readonly string[], types: readonly ResourceType[], from: string): KeepPattern[] {
  return texts.flatMap((text) => {
    const [word, name] = text.split('/');
    const type = types.find((one) => typeName(one) === word);
    return type ? { type, name, from } : [];
  });
}

/** A field manager has only the fingerprint of a pattern, so each type and each object is tried against that. */
function keepsInManagers(
  id: string,
  objects: readonly KubeObject[],
  types: readonly ResourceType[],
): KeepPattern[] {
  const fields = objects.flatMap(({ ownFields = [] }) => ownFields).filter(({ by }) => by === id);
  const recorded = new Set(fields.flatMap(({ keeps = [] }) => keeps));
  if (recorded.size === 0) return [];
  return [...types.map((type) => ({ type })), ...objects.map(({ type, name }) => ({ type, name }))]
    .filter((pattern) => recorded.has(fingerprint(keepText(pattern))))
    .map((pattern) => ({ ...pattern, from: `teardown ${id}` }));
}

function stateText({ id, leases: [lease] }: Unfinished, now: number): string {
  if (!lease) return `Teardown ${id} is unfinished. No Lease says whether its run is still going.`;
  return `This is being torn down: ${runText(lease, now)} ${lease.isAlive ? 'is still going' : 'has stopped'}.`;
}

function meetingText(
  { id, leases: [lease], isSame, keepsData }: Unfinished,
  { keep }: PlanRequest,
  purpose: 'delete' | 'lift' | 'resume',
): string {
  const teardown = `teardown ${id}${lease?.user ? `, last run by ${lease.user}` : ''}`;
  const flags = [
    ...(keep.some(({ from }) => from?.endsWith(id)) ? ['--keep'] : []),
    ...(keepsData ? ['--keep-data'] : []),
  ];
  const binding = flags.length > 0 ? ` This run obeys its ${listText(flags)}.` : '';
  const start = purpose === 'lift' ? 'This is part of' : isSame ? 'Carrying on' : 'This overlaps with';
  return `${start} ${teardown}.${binding}`;
}
