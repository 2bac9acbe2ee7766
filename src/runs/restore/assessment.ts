// A backup and one read of the cluster → what each object needs. Pure.
import { hasHoldOrNote, isLabelled } from '../../execute/patches.js';
import type { PatchOperation } from '../../kube/client.js';
import { isHeld, isMarked, type KubeObject, type OwnerReference } from '../../model/object.js';
import { RESTORING } from './model.js';
import { VOLUME_KIND, type Contents, type Saved } from './contents.js';
import { judgeRecords } from '../../helm/restore-records.js';
import { findLeftOut, type LeftOut } from './left-out.js';
import { isUnread, type Observation } from './observe.js';
import { accountSettings, missingSettings } from './service-account.js';
import { bindingOf, type Binding } from '../../volumes/binding.js';

/** What a run knows that no read shows. */
export interface Knowledge {
  readonly mayPatchVolumes: boolean;
  /** The UIDs of the objects that it has created. */
  readonly created: ReadonlySet<string>;
  /** It has waited long enough for the control plane to make an owner again. */
  readonly isOutOfPatience: boolean;
}

/** An object's owner references, with the UIDs that those names have now. */
export interface Ownership {
  readonly present: OwnerReference[];
  /** To owners that are still to come. */
  readonly awaited: OwnerReference[];
  /** To owners that do not come back. The garbage collector would delete an object that kept one. */
  readonly dropped: OwnerReference[];
}

/** Its answers follow the writes that are noted in the observation. */
export class Assessment {
  readonly leftOut: ReadonlyMap<Saved, LeftOut>;
  /** Their names have an object that is terminating, or is about to be. */
  readonly doomed = new Set<Saved>();
  /** For these two, see `RecordFindings`. */
  readonly superseded: ReadonlySet<Saved>;
  readonly reverts: ReadonlyMap<Saved, KubeObject>;

  constructor(
    readonly contents: Contents,
    readonly seen: Observation,
    readonly knowledge: Knowledge,
  ) {
    const { superseded, reverts } = judgeRecords(contents, seen);
    const leftOut = findLeftOut(contents, seen);
    for (const saved of superseded)
      leftOut.set(saved, { action: 'skip', reason: 'the release has been installed again' });
    this.leftOut = leftOut;
    this.superseded = superseded;
    this.reverts = reverts;

    for (const saved of contents.all) {
      const holders = [saved, seen.namespaceOf(saved), saved.definition].map((ref) => seen.live(ref));
      if (holders[0] && holders.some((one) => one && isMarked(one))) this.doomed.add(saved);
    }
    for (const saved of contents.all) if (this.isToBeCollected(saved)) this.doomed.add(saved);
    for (const owner of this.doomed)
      for (const saved of contents.dependentsOf(owner))
        if (this.isToBeCollected(saved)) this.doomed.add(saved);
  }

  /** The object under this name, unless it is on its way out. */
  staying(saved: Saved): KubeObject | undefined {
    return this.doomed.has(saved) ? undefined : this.seen.live(saved);
  }

  isWanted(saved: Saved): boolean {
    return saved.stored !== undefined && !this.leftOut.has(saved);
  }

  isMissing(saved: Saved): boolean {
    return this.isWanted(saved) && !this.staying(saved);
  }

  /** The teardown was stopped before it, or kept it. */
  isSurvivor(saved: Saved): boolean {
    return this.staying(saved)?.uid === saved.uid;
  }

  isUnfinished(saved: Saved): boolean {
    return this.staying(saved)?.labels[RESTORING] === saved.uid;
  }

  currentOwner(saved: Saved, reference: OwnerReference): KubeObject | undefined {
    const owner = this.contents.ownerOf(reference);
    return owner ? this.staying(owner) : this.seen.live(this.seen.ownerRef(saved, reference));
  }

  ownership(saved: Saved): Ownership {
    const ownership: Ownership = { present: [], awaited: [], dropped: [] };
    for (const reference of saved.references) {
      const owner = this.contents.ownerOf(reference);
      const live = this.currentOwner(saved, reference);
      if (live && !isMarked(live)) ownership.present.push({ ...reference, uid: live.uid });
      else if (owner && this.isToCome(owner)) ownership.awaited.push(reference);
      else ownership.dropped.push(reference);
    }
    return ownership;
  }

  /** The references that an object lacks, where it is this run's business to add them. */
  missingReferences(saved: Saved): OwnerReference[] {
    const live = this.staying(saved);
    const isOwn = live !== undefined && (this.isUnfinished(saved) || this.knowledge.created.has(live.uid));
    if (!live || (!isOwn && !this.isSurvivor(saved))) return [];
    const hasController = live.owners.some(({ controller }) => controller);
    // Where the owner is the very same, a survivor has lost its reference by somebody else's choice.
    const formerUids = new Set(isOwn || saved.wasKept ? [] : saved.references.map(({ uid }) => uid));
    return this.ownership(saved).present.filter(
      ({ uid, controller }) =>
        !formerUids.has(uid) &&
        !live.owners.some((owner) => owner.uid === uid) &&
        !(controller && hasController),
    );
  }

  /** For an object that is not this run's to mend: it does not name an owner that it had, and that is there or comes back. */
  lacksOwner(saved: Saved): boolean {
    const { owners } = this.staying(saved)!;
    const isAbsent = ({ uid }: OwnerReference): boolean => !owners.some((owner) => owner.uid === uid);
    return this.lacksAwaitedOwner(saved) || this.ownership(saved).present.some(isAbsent);
  }

  /** The UIDs of a survivor's owners that are going or gone, and would take it with them. */
  fatalOwners(saved: Saved): string[] {
    return this.isSurvivor(saved) ? this.goingOwners(saved).map(({ uid }) => uid) : [];
  }

  /** It has a hold or a label of the teardown's. */
  hasTraces(saved: Saved): boolean {
    const live = this.staying(saved);
    return (
      live !== undefined &&
      (isHeld(live) || isLabelled(live) || (hasHoldOrNote(live) && this.isSurvivor(saved)))
    );
  }

  isHeldBack(saved: Saved): boolean {
    const live = this.seen.live(saved);
    return live !== undefined && this.doomed.has(saved) && isHeld(live);
  }

  /** For a `default` ServiceAccount that was made again. */
  settingsPatch(saved: Saved): readonly PatchOperation[] {
    if (!this.staying(saved)) return [];
    const whole = accountSettings(saved) && !this.isSurvivor(saved) ? this.seen.whole(saved) : undefined;
    return whole && !isUnread(whole) ? missingSettings(saved.outline, whole.body) : [];
  }

  binding(saved: Saved): Binding | undefined {
    const ref = this.isWanted(saved) ? this.seen.volumeOf(saved) : undefined;
    const volume = ref && this.contents.named(VOLUME_KIND, undefined, ref.name);
    const isRemade = volume !== undefined && this.knowledge.created.has(this.staying(volume)?.uid ?? '');
    return (
      ref &&
      bindingOf(saved, this.seen, {
        claimExists: this.staying(saved) !== undefined,
        volumeReturns:
          volume !== undefined && (this.isMissing(volume) || (isRemade && !this.seen.whole(ref))),
        isTerminating: this.doomed.has(saved),
        mayPatch: this.knowledge.mayPatchVolumes,
      })
    );
  }

  /** What an object that exists still needs, in a few words. */
  needs(saved: Saved): string | undefined {
    if (this.isHeldBack(saved) && !this.isWanted(saved)) return 'its hold is lifted';
    if (!this.staying(saved)) return undefined;
    if (this.isUnfinished(saved)) return 'an earlier restore left it unfinished';
    const isDetached = this.isSurvivor(saved) && this.lacksAwaitedOwner(saved);
    if (isDetached || this.fatalOwners(saved).length > 0 || this.missingReferences(saved).length > 0)
      return 'attached to its owner again';
    if (this.reverts.has(saved)) return 'no longer marked as uninstalled';
    if (this.settingsPatch(saved).length > 0) return 'given its settings again';
    const binding = this.binding(saved);
    if (binding?.state === 'policy') return `volume ${binding.volumeName} gets its reclaim policy back`;
    if (binding && ['free', 'waiting', 'unknown'].includes(binding.state))
      return `bound to volume ${binding.volumeName}`;
    return this.hasTraces(saved) ? "this tool's hold and labels are taken off" : undefined;
  }

  private lacksAwaitedOwner(saved: Saved): boolean {
    return this.ownership(saved).awaited.some((reference) =>
      this.isWanted(this.contents.ownerOf(reference)!),
    );
  }

  /** Of what the control plane makes again, only a ReplicaSet has its old name and can own what is restored. */
  private isToCome(owner: Saved): boolean {
    const isRemade = this.leftOut.get(owner)?.action === 'remade' && owner.kind === 'apps/ReplicaSet';
    return this.isWanted(owner) || (isRemade && !this.knowledge.isOutOfPatience);
  }

  private goingOwners(saved: Saved): OwnerReference[] {
    return (this.seen.live(saved)?.owners ?? []).filter((reference) => {
      const owner = this.contents.ownerOf(reference);
      return (
        owner !== undefined && !isUnread(this.seen.find(owner)) && this.staying(owner)?.uid !== reference.uid
      );
    });
  }

  /** The garbage collector will take it, and nothing is to stop that: it is not the object that was saved, or is not wanted. */
  private isToBeCollected(saved: Saved): boolean {
    const live = this.seen.live(saved);
    const going = this.goingOwners(saved);
    if (!live || going.length === 0 || going.length < live.owners.length) return false;
    if (live.uid !== saved.uid) return true;
    // A ReplicaSet is saved from its Deployment's end, so that its Pods keep running.
    const action = this.leftOut.get(saved)?.action;
    return (
      action === 'skip' ||
      (action === 'remade' && !going.some((one) => this.isWanted(this.contents.ownerOf(one)!)))
    );
  }
}
