// What keeps an object that a member uses, or that points at one, from counting as unused.
import { append, groupBy, once } from '../model/collections.js';
import { CLAIM, SECRET, SERVICE } from '../model/kinds.js';
import {
  CRD,
  field,
  isFormer,
  isKind,
  isMarked,
  listField,
  typeName,
  type KubeObject,
} from '../model/object.js';
import type { Reason } from '../model/plan.js';
import type { Holder, Reference } from '../model/references.js';
import { foreignFinalizers, type RuleMatcher, type RuleSet } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import { some } from '../model/words.js';
import { RBAC } from '../rbac/bindings.js';
import { setsOfClaim } from '../volumes/set-claims.js';
import type { Holders } from './holders.js';
import { isRoute, referencesOf } from './indirect-uses.js';
import { KeepDecider } from './keep-decider.js';
import { protectionOf } from './protection.js';
import type { PlanRequest } from './request.js';
import { unusedTag } from './root-label.js';
import { findUses, resolve, selectionFinder } from './uses.js';

/** A way in which an object comes to be considered. */
export interface Lead {
  /** `from` uses it, or it points at `from`. Or it is in this run's plan, has an earlier run's label, or is the manager's offer. */
  readonly by: 'use' | 'aim' | 'plan' | 'label' | 'offer';
  readonly from?: KubeObject;
  readonly to: KubeObject;
  readonly likely?: boolean;
  readonly reason?: Reason;
  /** Why the manager will not have it taken. */
  readonly stays?: string;
}

/** The object stays unless `other` goes. */
interface Tie {
  readonly other: KubeObject;
  readonly how: 'also points at' | 'also used by' | 'likely used by' | 'still has';
}

export interface Judgement {
  /** Why it stays whatever else goes. */
  readonly bar?: Reason;
  readonly ties: readonly Tie[];
}

/** Whether the reference is one that the holder is there for: a companion's, or a route's to a backend. */
export function isAim(holder: KubeObject, reference: Reference): boolean {
  // A binding is there for its subjects, and uses its role.
  if (!isRoute(holder)) return reference.companion === true && reference.field !== 'roleRef';
  return /backend/i.test(reference.field) || reference.types.some((type) => isKind({ type }, SERVICE));
}

export class UnusedJudge {
  private readonly matcher: RuleMatcher;
  private readonly decider: KeepDecider;
  private readonly selectedBy: ReturnType<typeof selectionFinder>;
  private readonly ownManagers = once(
    () => new Set([...this.members.values(), ...this.roots()].flatMap((one) => this.rules.managersOf(one))),
  );
  private readonly goneTags = once(
    () => new Set(this.request.roots.flatMap(({ object, tag }) => (isFormer(object) ? tag : []))),
  );
  private readonly reached = once(() => ({
    members: this.members,
    roots: new Set<string>(),
    linksTo: new Map(),
  }));

  constructor(
    private readonly snapshot: Snapshot,
    private readonly rules: RuleSet,
    private readonly request: PlanRequest,
    private readonly holders: Holders,
    private readonly members: ReadonlyMap<string, KubeObject>,
  ) {
    this.matcher = rules.on(snapshot);
    this.selectedBy = selectionFinder(snapshot, holders);
    this.decider = new KeepDecider(snapshot, this.matcher, request);
  }

  /** It asks the snapshot about all of them at once, so that the reads run side by side. */
  judgeAll(
    objects: readonly KubeObject[],
    leadsTo: ReadonlyMap<string, readonly Lead[]>,
  ): Map<KubeObject, Judgement> {
    const judged = new Map<KubeObject, Judgement>();
    const open: KubeObject[] = [];
    for (const object of objects) {
      // It is too late to keep what the run has marked.
      const isDecided = object.gone ?? isMarked(object);
      const bar = isDecided ? undefined : this.barOf(object, leadsTo.get(object.uid) ?? []);
      if (isDecided || bar) judged.set(object, { bar, ties: [] });
      else open.push(object);
    }
    if (open.length === 0) return judged;

    const members = new Map(open.map((object) => [object.uid, object]));
    const { blocks, breakages } = this.matcher.advice({ members, roots: new Set() });
    const ties = new Map<string, Tie[]>();
    for (const { user, used, reference } of findUses(this.snapshot, this.holders, open)) {
      // A binding or a monitor that stays has other things to point at.
      if (reference.optional && reference.companion) continue;
      append(ties, used.uid, { other: user, how: reference.likely ? 'likely used by' : 'also used by' });
    }
    for (const { object, users = [] } of breakages)
      for (const other of users) append(ties, object.uid, { other, how: 'also used by' });
    const objections = groupBy(
      [
        ...blocks.filter(({ severity }) => severity === 'protected'),
        ...breakages.filter(({ users }) => !users),
      ],
      ({ object }) => object.uid,
    );

    const companions = this.companionsAmong(open);
    for (const object of open) {
      const leads = leadsTo.get(object.uid) ?? [];
      const holder = companions.get(object.uid);
      const aims = holder && this.aimsOf(holder, leads);
      const [text] = [
        objections.get(object.uid)?.[0]?.because,
        !holder && this.isCompanion(object) ? 'it cannot be read' : aims?.bar,
        this.unseenUser(object),
        this.snapshot.may('delete', object) ? undefined : 'you may not delete it',
      ].filter(Boolean);
      judged.set(object, {
        bar: text === undefined ? undefined : { text },
        ties: [...this.tiesOf(object), ...(aims?.ties ?? []), ...(ties.get(object.uid) ?? [])].filter(
          ({ other }) => !this.request.manager?.isIdle(other),
        ),
      });
    }
    return judged;
  }

  keepOf(object: KubeObject): Reason | undefined {
    return this.decider.protections(object, this.reached())[0];
  }

  private roots(): KubeObject[] {
    return this.request.roots.map(({ object }) => object);
  }

  private isCompanion(object: KubeObject): boolean {
    const reader = this.rules.references(this.snapshot.types);
    return isRoute(object) || (reader.hasCompanion(object.type) && !isKind(object, SECRET));
  }

  /** What its metadata alone tells. */
  private barOf(object: KubeObject, leads: readonly Lead[]): Reason | undefined {
    const offer = leads.find(({ by }) => by === 'offer');
    const protection = protectionOf(this.snapshot, object);
    const owner = object.owners.find((one) => this.snapshot.ownerOf(object, one) !== 'gone');
    const text = [
      offer?.stays,
      protection && `it ${protection}`,
      this.rules.isRegenerated(object) && 'the cluster makes it in every namespace',
      owner && `owned by ${owner.kind}/${owner.name}`,
      !offer && this.whyShared(object, leads),
      this.otherManager(object, offer !== undefined),
    ].find((one) => typeof one === 'string');
    return this.keepOf(object) ?? (text === undefined ? undefined : { text });
  }

  private whyShared(object: KubeObject, leads: readonly Lead[]): string | undefined {
    const { namespace, type } = object;
    if (!namespace && type.group !== RBAC && !this.isCompanion(object))
      return 'it is there for the whole cluster';
    // A later run would not look for it there. Nor can the references from a namespace to another be found for certain.
    const isNear = ({ by, from }: Lead): boolean =>
      by === 'plan' || (from?.namespace ? from.namespace === namespace : !from || this.members.has(from.uid));
    if (namespace && !leads.some(isNear)) return 'it is in another namespace';
    const [finalizer] = this.isCompanion(object) ? [] : foreignFinalizers(this.rules, object);
    return finalizer && `an operator has put its finalizer ${finalizer} on it`;
  }

  /** The members' own manager is no other: the user has chosen to delete what it manages. */
  private otherManager(object: KubeObject, isOffered: boolean): string | undefined {
    // Who managed a root that has gone is not known any more, but the run that labelled this knew.
    if (isOffered || this.goneTags().has(unusedTag(object) ?? '')) return undefined;
    const other = this.rules.managersOf(object).find((one) => !this.ownManagers().has(one));
    return other && `managed by ${other}`;
  }

  /** The ties that no reference shows. */
  private tiesOf(object: KubeObject): Tie[] {
    const { snapshot } = this;
    const instances = isKind(object, CRD) && snapshot.types.find((type) => typeName(type) === object.name);
    return [
      ...(instances ? snapshot.list(instances) : []).map((other): Tie => ({ other, how: 'still has' })),
      ...(isKind(object, CLAIM) ? setsOfClaim(snapshot, object) : []).map((other): Tie => ({
        other,
        how: 'also used by',
      })),
    ];
  }

  /** What is to be deleted is read whole. That pins its delete, so that an edit during the run brings a new plan. */
  private companionsAmong(objects: readonly KubeObject[]): Map<string, Holder> {
    const { snapshot, holders } = this;
    const companions = objects.filter((object) => this.isCompanion(object));
    const read = this.request.options.withUnused
      ? companions.flatMap((object) => {
          const body = snapshot.body(object);
          return body ? holders.of(object, body) : [];
        })
      : [
          ...companions.map((object) => ({ object, references: [] })),
          ...referencesOf({ snapshot, holders }, companions),
        ];
    return new Map(read.map((holder) => [holder.object.uid, holder]));
  }

  private aimsOf(
    { object, references, beyond }: Holder,
    leads: readonly Lead[],
  ): { bar?: string; ties: Tie[] } {
    const { snapshot } = this;
    const aims = references.filter((one) => isAim(object, one));
    const isNew = leads.every(({ by }) => by === 'aim' || by === 'use');
    const bars = [beyond];
    if (aims.length === 0 && !leads.some(({ by }) => by === 'offer'))
      bars.push('it points at nothing in particular');
    const others = aims.flatMap((aim) => {
      if (aim.name === undefined) {
        const selected = this.selectedBy(aim);
        if (!isParticular(aim.selector)) bars.push('its selector takes in whatever it does not leave out');
        if (!selected) bars.push('may also select what cannot be read');
        return selected ?? [];
      }
      const found = resolve(snapshot, aim);
      const isUnread = aim.types.some((type) => !snapshot.canList(type, aim.namespace));
      // Under a teardown that has begun, what is missing may have been a member.
      const why = isUnread ? 'cannot be read' : isNew && 'does not exist';
      if (found.length === 0 && why)
        bars.push(`also points at ${aim.types[0]?.kind}/${aim.name}, which ${why}`);
      return found;
    });
    return { bar: bars.find(Boolean), ties: others.map((other) => ({ other, how: 'also points at' })) };
  }

  private unseenUser(object: KubeObject): string | undefined {
    const { snapshot } = this;
    const instances = isKind(object, CRD) && snapshot.types.find((type) => typeName(type) === object.name);
    if (instances && !snapshot.canList(instances)) return 'its instances cannot be read';
    const subjects = this.holders.unreadAround(object);
    return subjects.length > 0 ? `may be used by ${some(subjects, 1)}, which cannot be read` : undefined;
  }
}

/** A policy for all Pods but some matches a member too, and is the namespace's own. */
function isParticular(selector: Reference['selector']): boolean {
  return (
    Object.keys(field(selector, 'matchLabels') ?? {}).length > 0 ||
    listField(selector, 'matchExpressions').some((one) => field(one, 'operator') === 'In')
  );
}
