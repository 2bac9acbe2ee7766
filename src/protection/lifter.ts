// `--allow=protected` during a run. A protection is lifted from one member at a time, as late as it can be. Its records
// are cleared once its object is marked, and a run that ends before that puts it back.
import { isDeepStrictEqual } from 'node:util';
import pLimit from 'p-limit';
import type { Cluster } from '../cluster/cluster.js';
import { allOnceSettled, append, once, reachable } from '../model/collections.js';
import { messageOf } from '../model/error.js';
import type { Result } from '../model/event.js';
import { ACCOUNT } from '../model/kinds.js';
import {
  isContainer,
  isHeld,
  isLifted,
  isMarked,
  ownFinalizers,
  typeByKind,
  type KubeObject,
} from '../model/object.js';
import type { Member, Plan } from '../model/plan.js';
import type { ProtectionWrite } from './changes.js';
import { isPolicyInstalled } from './policy.js';
import type { PlannedProtection } from './model.js';
import { commandFor, liftingWrites, savedProtection } from './planned.js';
import { recordIn, recordName } from './record.js';
import { sendWrite } from './write.js';

/** A protection that some plan of the run has had. */
interface Met {
  protection: PlannedProtection;
  /** Its writes go one at a time, since each changes the same record. */
  readonly inTurn: ReturnType<typeof pLimit>;
  /** The UIDs of the members that it has been lifted from, or may have been. */
  readonly liftedFrom: Set<string>;
  isCleared?: boolean;
}

/** A member that a protection guards. */
interface Guarded {
  readonly member: Member;
  readonly protection: PlannedProtection;
}

export class Lifter {
  /** By the UID of the protected object. */
  private readonly met = new Map<string, Met>();
  /** By a member's UID: what has to be lifted before it is marked. */
  private dueBefore = new Map<string, Guarded[]>();
  private plan?: Plan;
  private hasEnded = false;
  private isNeedless = false;
  /** Without the policy nothing has to be lifted, and so no right is needed for that. */
  private readonly isEnforced: () => Promise<boolean | undefined>;

  constructor(
    private readonly cluster: Cluster,
    isKnownEnforced: boolean,
  ) {
    const { namespace } = cluster.client.cluster;
    this.isEnforced = once(async () => isKnownEnforced || isPolicyInstalled(cluster, namespace));
  }

  /** Gives a promise until the cluster is free to delete what it is waiting to, below members that are marked already. */
  adopt(plan: Plan): Promise<unknown> | undefined {
    if (plan !== this.plan) {
      this.plan = plan;
      this.dueBefore = dueBeforeEach(plan);
      for (const protection of plan.protections ?? []) {
        const { protects, object } = protection;
        const liftedFrom = new Set(object && isLifted(object) ? [object.uid] : []);
        const met = this.met.get(protects.uid) ?? { inTurn: pLimit(1), liftedFrom };
        this.met.set(protects.uid, Object.assign(met, { protection }));
      }
    }
    return this.lift([...this.dueBefore].flatMap(([uid, due]) => (this.isGoing(uid) ? due : [])));
  }

  /** Gives a promise until the policy has nothing against this delete. */
  beforeDelete({ uid }: KubeObject): Promise<unknown> | undefined {
    return this.lift(this.dueBefore.get(uid) ?? []);
  }

  /** A record that outlasted its object would guard a Namespace for nothing. `conclude` tries again after a failure. */
  noteGoing({ uid }: KubeObject): void {
    const met = this.met.get(uid);
    if (met) this.clear(met).catch(() => {});
  }

  /** Gives a warning for each protection that it leaves in disorder. */
  async conclude({ ending, plan }: Result): Promise<string[]> {
    const { inventory } = this.cluster;
    this.hasEnded = true;
    const left = plan.members.filter(({ deletedBy }) => ending === 'accepted' && deletedBy !== 'nobody');
    const leftToCluster = new Set(left.map(({ object }) => object.uid));
    const goes = (uid: string): boolean => leftToCluster.has(uid) || this.isGoing(uid);
    const unfinished: Met[] = [];
    const settle = async (met: Met): Promise<string[]> => {
      const { protection, liftedFrom } = met;
      const { object, fate, records } = protection;
      // A write that was cut off may have worked.
      await met.inTurn(() => {
        const uids = liftedFrom.size > 0 ? [...liftedFrom, ...records.map(({ account }) => account.uid)] : [];
        const unsure = uids.flatMap((uid) => inventory.get(uid) ?? []);
        return Promise.allSettled(unsure.map((one) => inventory.reread(one, one.uid)));
      });
      if (fate !== 'gone' && !(object && goes(object.uid))) {
        if (![...liftedFrom].every(goes)) unfinished.push(met);
        return [];
      }
      return this.clearOrWarn(met);
    };
    const warnings = (await Promise.all([...this.met.values()].map(settle))).flat();
    if (unfinished.length === 0) return warnings;
    const { putBack } = await import('./put-back.js');
    const saved = unfinished.map(({ protection }) => savedProtection(protection));
    const notPutBack = await putBack(this.cluster, saved);
    // A finalizer may have deleted the object just before its protection could be put back.
    const overtaken = unfinished.filter(({ protection: { object } }) => object && this.isGoing(object.uid));
    const uncleared = await Promise.all(overtaken.map((met) => this.clearOrWarn(met)));
    return [...warnings, ...notPutBack, ...uncleared.flat()];
  }

  private clearOrWarn(met: Met): Promise<string[]> {
    const { protects } = met.protection;
    return this.clear(met).then(
      () => [],
      (error: unknown) => [
        `A record of the protection of ${protects.object} is left: ${messageOf(error)}. ` +
          `To clear it: ${commandFor(this.cluster.client.cluster, '--unprotect', protects)}`,
      ],
    );
  }

  private isGoing(uid: string): boolean {
    const current = this.cluster.inventory.get(uid);
    return !current || isMarked(current);
  }

  private lift(due: readonly Guarded[]): Promise<unknown> | undefined {
    const writesFor = ({ member, protection }: Guarded): ProtectionWrite[] =>
      liftingWrites(protection, member.object, (uid) => this.cluster.inventory.get(uid));
    const pending = this.isNeedless ? [] : due.filter((one) => writesFor(one).length > 0);
    if (pending.length === 0) return undefined;
    const liftOne = (guarded: Guarded): Promise<void> => {
      const met = this.met.get(guarded.protection.protects.uid)!;
      return met.inTurn(async () => {
        for (const write of this.hasEnded ? [] : writesFor(guarded)) {
          met.liftedFrom.add(guarded.member.object.uid);
          await sendWrite(this.cluster, write);
        }
      });
    };
    return this.isEnforced().then((isEnforced) => {
      this.isNeedless = !isEnforced;
      return allOnceSettled(isEnforced ? pending.map(liftOne) : []);
    });
  }

  private clear(met: Met): Promise<void> {
    const { client, discovery } = this.cluster;
    const { tag, protects } = met.protection;
    const type = typeByKind(discovery.types, ACCOUNT)!;
    const clearIn = async (namespace: string): Promise<void> => {
      const account = await client.get({ type, namespace, name: recordName(tag) });
      // The record of a namesake has the same name, and the record that leads here may be anybody's.
      if (account && isDeepStrictEqual(recordIn(account)?.protects, protects))
        await sendWrite(this.cluster, { kind: 'clear', object: account });
    };
    return met.inTurn(async () => {
      if (!met.isCleared) await allOnceSettled(savedProtection(met.protection).places.map(clearIn));
      met.isCleared = true;
    });
  }
}

/**
 * What the collector or a finalizer may delete has to be free before any member above it is marked. A Namespace and a
 * CRD take their contents whatever the policy says.
 */
function dueBeforeEach({ members, protections = [] }: Plan): Map<string, Guarded[]> {
  const byUid = new Map(members.map((member) => [member.object.uid, member]));
  const above = (uid: string): readonly string[] => byUid.get(uid)?.goesWith ?? [];
  const due = new Map<string, Guarded[]>();
  for (const protection of protections) {
    for (const { uid } of protection.guarded) {
      const member = byUid.get(uid)!;
      if (member.deletedBy === 'nobody') continue;
      const mayTakeIt = (other: string): boolean => {
        const { object, hold } = byUid.get(other) ?? {};
        if (object && isContainer(object)) return false;
        if (member.deletedBy === 'cluster') return true;
        return object !== undefined && (ownFinalizers(object).length > 0 || !(hold || isHeld(object)));
      };
      for (const first of [uid, ...[...reachable(above(uid), above)].filter(mayTakeIt)])
        append(due, first, { member, protection });
    }
  }
  return due;
}
