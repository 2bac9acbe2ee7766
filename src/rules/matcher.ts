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
import type { ReadBody } from './path.js';
import { liveObjects, membersOnly } from './population.js';
import { originOf, type LoadedRule, type Question, type RulesFor } from './rule.js';
import { createSearch } from './search.js';
import type { Selecting, SelectingFactory } from './select.js';

/** `types` are those that a selector may pick from. */
export function createMatcher(
  rulesFor: RulesFor,
  snapshot: Snapshot,
  types: readonly ResourceType[],
  selecting: SelectingFactory,
): RuleMatcher {
  const body: ReadBody = (object, part) => snapshot.body(object, part);
  const live = createSearch(liveObjects(snapshot), types, body);
  const beforeMembership = selecting(live, body);
  const added = new Map<KubeObject, readonly RuleMember[]>();
  let forKeeps: { membership: Membership; selection: Selecting } | undefined;

  function membersOf(subject: KubeObject): readonly RuleMember[] {
    const known = added.get(subject);
    if (known) return known;
    const members: RuleMember[] = [];
    for (const rule of rulesFor(subject.type).member) {
      if (!rule.member || rule.additions.every((query) => live.isFutile(query, subject))) continue;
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

  function keeps(object: KubeObject, membership: Membership): RuleKeep[] {
    if (forKeeps?.membership !== membership)
      forKeeps = { membership, selection: selecting(live, body, membership) };
    const { selection } = forKeeps;
    return rulesFor(object.type)
      .keep.filter((rule) => selection.fits(rule.subjects, object))
      .map((rule) => ({
        ...originOf(rule, object, body),
        ...(typeof rule.keep === 'object' && {
          inheritable: rule.keep.copiedAnnotation,
          unlessInside: rule.keep.unlessInside,
        }),
      }));
  }

  function effects(membership: Membership): RuleEffects {
    const selection = selecting(live, body, membership);
    const population = membersOnly(membership.members, snapshot, (object) =>
      membersOf(object).map((member) => member.object),
    );
    const amongMembers = createSearch(population, types, body);
    return effectsOf(subjectsOf('effect', membership, selection), {
      body,
      members: (objects, subject) => selection.select(objects, subject, amongMembers),
      live: (objects, subject) => selection.select(objects, subject),
    });
  }

  function advice(membership: Membership): RuleAdvice {
    const selection = selecting(live, body, membership);
    return adviceOf(subjectsOf('advice', membership, selection), {
      body,
      live: (objects, subject) => selection.select(objects, subject),
    });
  }

  function subjectsOf(
    question: Question,
    { members }: Membership,
    selection: Selecting,
  ): Map<LoadedRule, KubeObject[]> {
    const subjects = new Map<LoadedRule, KubeObject[]>();
    for (const object of members.values()) {
      for (const rule of rulesFor(object.type)[question]) {
        if (selection.fits(rule.subjects, object)) append(subjects, rule, object);
      }
    }
    return subjects;
  }

  return { membersOf, keeps, effects, advice };
}
