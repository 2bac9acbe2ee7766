// All that one run tells the cluster about its teardown: the Lease, the labels that stand in for it, and the Events.
import type { Cluster } from '../cluster/cluster.js';
import { isLabelled } from '../execute/patches.js';
import { allOnceSettled } from '../model/collections.js';
import { isFinish, type Result } from '../model/event.js';
import { isHeld, isMarked, KEPT_LABEL } from '../model/object.js';
import { detachedOwners, type Acceptance, type Kept, type Member, type Plan } from '../model/plan.js';
import type { RunIdentity } from '../model/run.js';
import { keepText } from '../model/target.js';
import { commandTag, fingerprint } from '../runs/tags.js';
import { keysOf } from '../verdict/consent.js';
import { allowingFor } from './allowance.js';
import { endTeardowns, removeOutdatedLeases } from './end.js';
import { EVENTS_MS, sendEvents, type EventSubject } from './events.js';
import type { Recordable } from './foresee.js';
import { LeaseHolder, type Loss } from './holder.js';
import { KeepLabels, unrecordedKeepsText } from './keeps.js';
import { toName, type Lease, type LeaseContent } from './lease.js';
import { labelRoots } from './root-labels.js';
import { idsOn } from './signs.js';
import { possibleStrays } from './strays.js';
import { takeLease } from './take.js';
import { topsOf, type Unfinished } from './unfinished.js';

/** A run that is stopping does not wait longer for a server that may be down. Its Lease then lapses. */
const LEAVING_MS = 3000;
/** Time to take the keep label off some thousands of objects. */
const ENDING_MS = 60_000;

export interface RecordSetup extends Recordable {
  readonly command: string;
  readonly acceptance: Acceptance;
  readonly reason?: string;
  /** It is another for each run. */
  readonly token: string;
}

/** What a Lease says of the command behind its teardown. */
type Undertaking = Pick<LeaseContent, 'command' | 'tag' | 'roots' | 'strays' | 'allowed' | 'accepted'>;

/** A run of `--resume` has no command of its own, and leaves that as it was. */
function inherited(leases: readonly Lease[]): Undertaking {
  return {
    command: leases[0]?.command,
    tag: leases[0]?.tag,
    roots: toName(
      [],
      leases.map(({ roots }) => roots),
    ),
    strays: toName(
      [],
      leases.map(({ strays }) => strays),
    ),
    allowed: leases.flatMap(({ allowed }) => allowed),
    accepted: leases.flatMap(({ accepted }) => accepted),
  };
}

export class ClusterRecord {
  /** The teardown that this run carries on, as far as the cluster tells. */
  readonly earlier?: Unfinished;
  /** Why the run has to stop, once `lost` has aborted. */
  loss?: Loss;
  private readonly losing = new AbortController();
  readonly lost = this.losing.signal;
  /** `take` sets it. */
  private taken!: {
    readonly identity: RunIdentity;
    readonly keeps: KeepLabels;
    readonly holder?: LeaseHolder;
  };
  private earlyEvents?: Promise<boolean>;

  constructor(
    private readonly cluster: Cluster,
    private readonly setup: RecordSetup,
  ) {
    this.earlier = setup.unfinished.find(({ isSame }) => isSame);
  }

  /**
   * The last step that may refuse. `runsBefore` is how many runs of the teardown this machine knows of. `hasWaited` says
   * that the plan is old enough for another run to have begun.
   */
  async take(id: string, runsBefore: number | undefined, hasWaited: boolean): Promise<RunIdentity> {
    const { cluster, setup } = this;
    const { client } = cluster;
    const { home, leases, unfinished, request, token, resumed } = setup;
    const number = this.countRunsBefore(runsBefore) + 1;
    const user = (await client.whoAmI())?.name;
    const same = unfinished.flatMap((one) => (one.isSame ? one.leases : []));
    const content = {
      number,
      holder: `${user ?? 'unknown'}_${token}`,
      user,
      since: client.now(),
      runTag: request.runTag,
      keeps: request.keep.map(keepText),
      keepsData: request.options.keepData === true,
      flags: [
        ...(request.options.orphan ? ['cascade=orphan'] : []),
        ...(request.options.noHold ? ['no-hold'] : []),
      ],
      isResumed: resumed !== undefined,
      ...(resumed ? inherited(same) : this.undertaking(same)),
    };
    client.actFor(id, content.keeps.map(fingerprint));
    const wanted = home === undefined ? undefined : { namespace: home, content };
    const lease =
      wanted || hasWaited || unfinished.length > 0
        ? await takeLease(cluster, leases, {
            id,
            extent: { ...setup, plan: resumed?.whole ?? setup.plan },
            shown: unfinished,
            isResumed: content.isResumed,
            wanted,
          })
        : undefined;
    const onLoss = (loss: Loss): void => {
      this.loss = loss;
      this.losing.abort('stopped');
    };
    const identity = { id, number, lease: lease && { namespace: home!, name: lease.object.name } };
    const keeps = new KeepLabels(cluster, id, setup.unlabellable);
    this.taken = { identity, keeps, holder: lease && new LeaseHolder(cluster, lease, onLoss) };
    return identity;
  }

  /** Comes before the first hold or delete. */
  async begin(plan: Plan): Promise<void> {
    const labelling =
      (this.taken.holder ?? this.setup.resumed)
        ? undefined
        : labelRoots(this.cluster, this.setup.request, plan);
    await allOnceSettled([this.protect(plan), labelling]);
  }

  /** Gives a promise while a delete has to wait: for the plan's keeps to be labelled, or for the Lease to be confirmed. */
  protect(plan: Plan): Promise<unknown> | undefined {
    const { keeps, holder } = this.taken;
    const [labelling, confirming] = [keeps.cover(plan), holder?.confirm()];
    return labelling || confirming ? Promise.all([labelling, confirming]) : undefined;
  }

  /** Every member was seen to go. The Events are sent beside the closing scan, so that they cost no time. */
  noteAllGone(): void {
    if (this.setup.records.length === 0)
      this.earlyEvents ??= sendEvents(this.cluster, this.subject(), 'verified');
  }

  /**
   * Whether the teardown ends with this run. It does not if the run had only a part of it. It does if a first run stops
   * before it has deleted or detached anything, and takes its holds and labels off.
   */
  isOver({ ending, plan }: Result): boolean {
    if (isFinish(ending)) return this.earlier ? this.isCovered(this.earlier) : true;
    const isUntouched = ({ object: { uid } }: Member): boolean => {
      const object = this.cluster.inventory.get(uid);
      return object !== undefined && !isMarked(object) && !isHeld(object) && !isLabelled(object);
    };
    const isAttached = (kept: Kept): boolean => {
      const { owners } = this.cluster.inventory.get(kept.object.uid) ?? kept.object;
      return detachedOwners(kept).every((uid) => owners.some((owner) => owner.uid === uid));
    };
    // A keep label may be all that an earlier run has left, and this run has taken that label over.
    const hasInherited = this.setup.plan.kept.some(({ object }) => KEPT_LABEL in object.labels);
    const isFirst = this.taken.identity.number === 1 && this.setup.unfinished.length === 0 && !hasInherited;
    return (
      isFirst &&
      !this.loss &&
      this.setup.records.length === 0 &&
      plan.members.every(isUntouched) &&
      plan.kept.every(isAttached)
    );
  }

  /** Gives warnings, and never throws. */
  async conclude(result: Result, stop: AbortSignal | undefined): Promise<string[]> {
    const { cluster, loss } = this;
    const { keeps, holder } = this.taken;
    holder?.stopRenewing();
    const isFinished = isFinish(result.ending);
    const [warnings] = await Promise.all([
      allowingFor(
        cluster,
        isFinished ? ENDING_MS : LEAVING_MS,
        this.leave(result),
        isFinished ? stop : undefined,
      ),
      this.tell(result),
    ]);
    const unrecorded = [...this.setup.unlabellable, ...keeps.refused];
    const isUnforeseen = keeps.refused.length > 0 || this.setup.home !== undefined;
    const isUnrecorded = !isFinished && !holder && unrecorded.length > 0 && isUnforeseen;
    return [
      ...(loss ? [loss.message] : []),
      ...(isUnrecorded ? [unrecordedKeepsText(unrecorded)] : []),
      ...(warnings ?? []),
    ];
  }

  private undertaking(earlier: readonly Lease[]): Undertaking {
    const { plan, records, command, acceptance, request } = this.setup;
    return {
      command,
      tag: commandTag(request),
      roots: toName(
        [...records, ...topsOf(plan)],
        earlier.map(({ roots }) => roots),
      ),
      strays: toName(
        possibleStrays(plan),
        earlier.map(({ strays }) => strays),
      ),
      allowed: acceptance.allow,
      accepted: plan.hazards.flatMap(keysOf).map(fingerprint),
    };
  }

  private isCovered({ isCovered, isSame }: Unfinished): boolean {
    const { resumed } = this.setup;
    return resumed ? isSame && resumed.isAll() : isCovered;
  }

  private countRunsBefore(knownHere: number | undefined): number {
    const { earlier, setup } = this;
    if (earlier) return earlier.leases[0]?.number ?? Math.max(knownHere ?? 0, 1);
    // The holds and labels of an earlier version have no ID.
    const isOld = ({ object }: Member): boolean =>
      (isHeld(object) || isLabelled(object)) && idsOn(object).length === 0;
    return knownHere ?? (setup.plan.members.some(isOld) ? 1 : 0);
  }

  private async tell({ ending }: Result): Promise<void> {
    const sending = async (): Promise<unknown> =>
      (ending === 'verified' && (await this.earlyEvents)) || sendEvents(this.cluster, this.subject(), ending);
    await allowingFor(this.cluster, EVENTS_MS, sending());
  }

  private async leave(result: Result): Promise<string[]> {
    const { cluster, setup, earlier } = this;
    const { identity, holder, keeps } = this.taken;
    const isOver = this.isOver(result);
    if (isOver) await keeps.rereadUnanswered();
    const own = { ids: isOver ? [identity.id] : [], leases: isOver && holder ? [holder.lease] : [] };
    if (!isFinish(result.ending))
      return (await holder?.leave()) === false ? [] : endTeardowns(cluster, own.ids, own.leases);
    const ended = setup.unfinished.filter((one) => this.isCovered(one) && !(holder && one === earlier));
    const [warnings] = await Promise.all([
      endTeardowns(
        cluster,
        [...own.ids, ...ended.map(({ id }) => id)],
        [...own.leases, ...ended.flatMap(({ leases }) => leases)],
      ),
      !isOver && holder?.leave(),
      holder && removeOutdatedLeases(cluster, setup.leases, setup, holder.lease),
    ]);
    return warnings;
  }

  private subject(): EventSubject {
    return { ...this.setup, id: this.taken.identity.id };
  }
}
