// What one command writes to a journal.
import pLimit from 'p-limit';
import type { Cluster } from '../cluster/cluster.js';
import { identifyCluster } from '../cluster/identity.js';
import { messageOf } from '../model/error.js';
import type { Result, RunEvent } from '../model/event.js';
import { isHeld, isMarked, ownFinalizers, type KubeObject, type ObjectRef } from '../model/object.js';
import type { Acceptance, Hazard, Member } from '../model/plan.js';
import type { RunRecord } from '../model/run.js';
import { batched } from './batch.js';
import { isWorthSaving } from './edits.js';
import { MOST_NAMED, type Began, type Ended, type JournalledCaller, type NamesEntry } from './journal.js';
import { savedName } from './manifest.js';

/** What the user agreed to. */
export interface Undertaking extends Pick<
  Began,
  'operation' | 'title' | 'objectCount' | 'number' | 'lease' | 'backup'
> {
  readonly id: string;
  readonly roots: readonly ObjectRef[];
  readonly hazards: readonly Hazard[];
}

export class RunJournal {
  /** The ID and the entry, once it has begun. */
  private begun?: { readonly id: string; readonly entry: Began };
  private hasFailed = false;
  private writing: Promise<unknown> = Promise.resolve();

  /** By UID: the members that were named without a hold. */
  private readonly unheld = new Map<string, Member>();
  private readonly noted = { deleting: new Set<string>(), lifting: new Set<string>() };
  private readonly addNote = {
    deleting: this.inBatches((deleting) => ({ deleting })),
    lifting: this.inBatches((lifting) => ({ lifting })),
  };

  constructor(
    private readonly cluster: Cluster,
    private readonly host: JournalledCaller,
    private readonly request: { readonly acceptance: Acceptance; readonly reason?: string },
  ) {}

  /** Gives when it began. A journal that cannot be written stops no run, unless it `isNeeded` to find a copy. */
  async begin({ id, roots, hazards, ...rest }: Undertaking, isNeeded = false): Promise<string> {
    const { client } = this.cluster;
    const { context, server } = client.cluster;
    const identifying = identifyCluster(this.cluster).catch(() => ({ context, server }));
    const [user, cluster] = await Promise.all([client.whoAmI(), identifying]);
    const entry: Began = {
      type: 'began',
      at: this.host.journals.now(),
      user: user?.name,
      cluster,
      reason: this.request.reason,
      consent: this.request.acceptance.yes ? 'yes' : 'prompt',
      ...rest,
      roots: roots.slice(0, MOST_NAMED).map(savedName),
      rootCount: roots.length,
      hazards: hazards.slice(0, MOST_NAMED).map(({ type, message }) => ({ type, message })),
      hazardCount: hazards.length,
    };
    this.begun = { id, entry };
    const add = (): Promise<void> => this.host.journals.add(id, entry);
    await (isNeeded ? add() : this.write(add));
    return entry.at;
  }

  name(members: readonly Member[]): void {
    for (const member of members) if (!member.hold) this.unheld.set(member.object.uid, member);
    const named = members.map(({ object, deletedBy, goesWith, hold }) => ({
      ...savedName(object),
      uid: object.uid,
      isLeftToCluster: deletedBy !== 'tool' || isMarked(object) || !isWorthSaving(object) || undefined,
      goesWith: goesWith.length > 0 ? goesWith : undefined,
      takesOthers: (!hold && !isHeld(object)) || ownFinalizers(object).length > 0 || undefined,
      isHeld: hold || isHeld(object) || undefined,
    }));
    void this.write((id) => this.host.journals.addNames(id, { members: named }));
  }

  /** Gives a promise, unless this step has been noted for this object already. */
  noteAhead(step: 'deleting' | 'lifting', uid: string): Promise<void> | undefined {
    if (this.noted[step].has(uid)) return undefined;
    this.noted[step].add(uid);
    return this.addNote[step](uid);
  }

  note(event: RunEvent): void {
    if (event.type === 'joined') this.name([event.member]);
    // A late dependent can give a member a hold that the plan did not have.
    const member = event.type === 'held' ? this.unheld.get(event.object.uid) : undefined;
    if (member) this.name([{ ...member, hold: true }]);
    // What others delete under the eyes of a run that saves objects is saved as well as what it deletes itself.
    if (this.begun?.entry.backup && (event.type === 'marked' || event.type === 'gone')) {
      void this.noteAhead('deleting', event.object.uid);
      if (event.type === 'gone' && isHeld(event.object)) void this.noteAhead('lifting', event.object.uid);
    }
    if (event.type !== 'stripped') return;
    const { object, finalizer } = event.strip;
    const entry = {
      type: 'stripped',
      at: this.host.journals.now(),
      object: savedName(object),
      finalizer,
    } as const;
    void this.write((id) => this.host.journals.add(id, entry));
  }

  /** Notes which members have gone or are going, and gives how many have gone. */
  noteOutcomes({ plan, outcomes, held, failures }: Result): number {
    const objects = plan.members.map(({ object }) => object);
    const gone = objects.filter(({ uid }) => outcomes.get(uid) === 'gone');
    // A stop may have cut off the answer to a delete.
    const wasSent = ({ uid }: KubeObject): boolean => this.noted.deleting.has(uid) && !failures.has(uid);
    const deleted = [...new Set([...gone, ...objects.filter((one) => isMarked(one) || wasSent(one))])].map(
      ({ uid }) => uid,
    );
    const stillHeld = new Set(held.map(({ uid }) => uid));
    const lifted = [...plan.members, ...plan.kept]
      .map(({ object }) => object.uid)
      .filter((uid) => !stillHeld.has(uid));
    void this.write((id) => this.host.journals.addNames(id, { deleted, lifted }));
    return gone.length;
  }

  /** Gives nothing for a command that never began. */
  async end(ending: Omit<Ended, 'type' | 'at'>): Promise<RunRecord | undefined> {
    if (!this.begun) return undefined;
    const { id, entry } = this.begun;
    const at = this.host.journals.now();
    await this.write(() => this.host.journals.add(id, { type: 'ended', at, ...ending }));
    return { id, user: entry.user, startedAt: entry.at, endedAt: at };
  }

  /** For a teardown's first run, if it is refused after it has begun and has changed nothing. */
  async withdraw(): Promise<void> {
    await this.write((id) => this.host.journals.remove(id));
    this.begun = undefined;
  }

  private inBatches(entryOf: (uids: readonly string[]) => NamesEntry): (uid: string) => Promise<void> {
    return batched(pLimit(1), (uids) => this.write((id) => this.host.journals.addNames(id, entryOf(uids))));
  }

  /** Settles once this and every earlier addition has. */
  private async write(add: (id: string) => Promise<void>): Promise<void> {
    if (!this.begun || this.hasFailed) return;
    const adding = add(this.begun.id).catch((error: unknown) => {
      if (!this.hasFailed) this.host.warn(`Warning: this run is not in the history: ${messageOf(error)}`);
      this.hasFailed = true;
    });
    await (this.writing = Promise.all([this.writing, adding]).then(() => {}));
  }
}
