import { append } from '../model/collections.js';
import type { KubeObject, ResourceType } from '../model/object.js';
import type {
  Membership,
  RuleAdvice,
  RuleEffects,
  RuleKeep,
  RuleMatcher,
  RuleMember,
  RuleOrigin,
} from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import { adviceOf } from './advice.js';
import { effectsOf } from './effects.js';
import { bodiesIn } from './path.js';
import { originOf, type LoadedRule, type RulePurpose, type RulesFor } from './rule.js';
import { createSearch, liveObjects, membersOnly, type Search } from './search.js';
import type { Picker, PickerFactory } from './select.js';

/** `types` are those that a selector may pick from. */
export function createMatcher(
  rulesFor: RulesFor,
  snapshot: Snapshot,
  types: readonly ResourceType[],
  createPicker: PickerFactory,
): RuleMatcher {
  const body = bodiesIn(snapshot);
  const live = createSearch(liveObjects(snapshot), types, body);
  const beforeMembership = createPicker(live, body);
  const added = new Map<KubeObject, readonly RuleMember[]>();
  let forKeeps: { membership: Membership; picker: Picker } | undefined;

  function membersOf(subject: KubeObject): readonly RuleMember[] {
    const known = added.get(subject);
    if (known) return known;
    const members: RuleMember[] = [];
    for (const rule of rulesFor(subject.type, 'member')) {
      if (!rule.member || rule.additions.every((query) => live.isKnownEmpty(query, subject))) continue;
      if (!beforeMembership.fits(rule.subjects, subject)) continue;
      const { objects, managed = false, despiteOwners = false } = rule.member;
      let origin: RuleOrigin | undefined;
      for (const object of beforeMembership.select(objects, subject)) {
        origin ??= originOf(rule, subject, body);
        members.push({ ...origin, object, managed, despiteOwners });
      }
    }
    if (members.length > 0) added.set(subject, members);
    return members;
  }

  function possibleMembersOf(root: KubeObject): KubeObject[] {
    return rulesFor(root.type, 'member').flatMap(({ member }) =>
      member ? beforeMembership.select(member.objects, root) : [],
    );
  }

  function deletedWith(subject: KubeObject): KubeObject[] {
    const membership = { members: new Map([[subject.uid, subject]]), roots: new Set([subject.uid]) };
    const picker = createPicker(live, body, membership);
    return rulesFor(subject.type, 'effect').flatMap(({ deletes, subjects }) =>
      deletes && picker.fits(subjects, subject) ? picker.select(deletes.objects, subject) : [],
    );
  }

  function keeps(object: KubeObject, membership: Membership): RuleKeep[] {
    if (forKeeps?.membership !== membership)
      forKeeps = { membership, picker: createPicker(live, body, membership) };
    const { picker } = forKeeps;
    return rulesFor(object.type, 'keep')
      .filter((rule) => picker.fits(rule.subjects, object))
      .map((rule) => ({
        ...originOf(rule, object, body),
        ...(typeof rule.keep === 'object' && {
          inheritable: rule.keep.copiedAnnotation,
          unlessInside: rule.keep.unlessInside,
        }),
      }));
  }

  function effects(membership: Membership): RuleEffects {
    const picker = createPicker(live, body, membership);
    const source = membersOnly(membership.members, snapshot, (object) =>
      membersOf(object).map((member) => member.object),
    );
    const amongMembers = createSearch(source, types, body);
    // Members are left out before any condition is tested, since that may read them whole.
    const amongOthers: Search = {
      ...live,
      candidates: (...search) =>
        [...live.candidates(...search)].filter(({ uid }) => !membership.members.has(uid)),
    };
    return effectsOf(subjectsOf('effect', membership, picker), {
      body,
      members: (objects, subject) => picker.select(objects, subject, amongMembers),
      nonMembers: (objects, subject) => picker.select(objects, subject, amongOthers),
      live: (objects, subject) => picker.select(objects, subject),
    });
  }

  function advice(membership: Membership): RuleAdvice {
    const picker = createPicker(live, body, membership);
    return adviceOf(subjectsOf('advice', membership, picker), {
      body,
      live: (objects, subject) => picker.select(objects, subject),
    });
  }

  function subjectsOf(
    purpose: RulePurpose,
    { members }: Membership,
    picker: Picker,
  ): Map<LoadedRule, KubeObject[]> {
    const subjects = new Map<LoadedRule, KubeObject[]>();
    for (const object of members.values()) {
      for (const rule of rulesFor(object.type, purpose)) {
        if (picker.fits(rule.subjects, object)) append(subjects, rule, object);
      }
    }
    return subjects;
  }

  return { membersOf, possibleMembersOf, deletedWith, keeps, effects, advice };
}
