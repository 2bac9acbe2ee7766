// Makes the plan again while noting what the matcher is asked and what it answers, and reports what each rule did.
import { groupBy } from '../../model/collections.js';
import type { KubeObject } from '../../model/object.js';
import { means, type Holder, type Reference } from '../../model/references.js';
import type { Matches, RuleTrace, TracedRule } from '../../model/rule-trace.js';
import type { Membership, RuleSet } from '../../model/rules.js';
import type { Snapshot } from '../../model/snapshot.js';
import { listOf, selectionsOf, verbOf, type Rule, type RulePack, type Selector } from '../pack.js';
import { positionIn, type Packs } from '../provenance.js';
import { createRuleSet } from '../rule-set.js';
import { createPicker, type Picker, type PickerFactory } from '../select.js';
import { queriesOf } from '../selector.js';
import { Explainer, type Answer } from './explain.js';

const MOST_SUBJECTS = { own: 10, builtIn: 3 };

type Traced = Pick<TracedRule, 'subjects' | 'details'>;

/** The last answer for each subject's UID. A selection is known by its first selector. */
type Answers = (first: Selector | undefined) => Map<string, Answer>;

/** `plan` plans with the rules that it is given, on this snapshot. `holders` are those that the plan has read. */
export function traceRules(
  packs: Packs,
  snapshot: Snapshot,
  plan: (rules: RuleSet) => Membership,
  holders: readonly Holder[] = [],
): RuleTrace {
  const inForce = new Map([...packs.builtIn, ...packs.own].map((pack) => [pack.name, pack])).values();
  // YAML aliases make rules share a selector. In a copy each has its own.
  const copies = new Map([...inForce].map((pack) => [pack, JSON.parse(JSON.stringify(pack)) as RulePack]));
  const recorded = new Map<Selector | undefined, Map<string, Answer>>();
  const answers: Answers = (first) => recorded.get(first) ?? recorded.set(first, new Map()).get(first)!;
  let forMemberRules: Picker | undefined;
  const ruleSet = createRuleSet([...copies.values()], (live, body, membership) => {
    const picker = recording(answers)(live, body, membership);
    return membership ? picker : (forMemberRules = picker);
  });
  const { members } = plan(ruleSet);
  const byName = groupBy(members.values(), ({ name }) => name);
  const explainer = new Explainer(snapshot, ruleSet);

  const all = [...packs.own, ...packs.builtIn].flatMap((pack) =>
    (copies.get(pack)?.rules ?? []).map((rule, index): TracedRule => {
      const own = packs.own.includes(pack);
      if (own && forMemberRules) askSkipped(rule, members.values(), forMemberRules, answers);
      const traced = rule.uses
        ? traceUses(`${pack.name}/${rule.name}`, own, holders, byName)
        : traceRule(rule, answers, own ? explainer : undefined);
      const position = own ? positionIn(pack, ['rules', index]) : undefined;
      return { pack: pack.name, rule: rule.name, verb: verbOf(rule), position, ...traced };
    }),
  );
  const rules = all.filter(({ position, subjects }) => position ?? subjects.objects.length > 0);
  return { rules, idle: all.length - rules.length };
}

function recording(answers: Answers): PickerFactory {
  return (live, body, membership) => {
    const by = createPicker(live, body, membership);
    return {
      ...by,
      fits(queries, subject) {
        const found = by.fits(queries, subject) ? [subject] : [];
        answers(queries[0]?.selector).set(subject.uid, { subject, found, by, live, among: live });
        return found.length > 0;
      },
      select(selection, subject, among = live) {
        const found = by.select(selection, subject, among);
        answers(listOf(selection)[0]).set(subject.uid, { subject, found, by, live, among });
        return found;
      },
    };
  };
}

/** The matcher skips a `member` rule that can find nothing, and its author needs to know why. */
function askSkipped(rule: Rule, members: Iterable<KubeObject>, picker: Picker, answers: Answers): void {
  if (!rule.member) return;
  const queries = queriesOf(rule.for);
  for (const object of members) {
    const isSkipped = !answers(queries[0]?.selector).has(object.uid);
    if (isSkipped && queries.some((query) => query.acceptsType(object.type)) && picker.fits(queries, object))
      picker.select(rule.member.objects, object);
  }
}

/** A built-in rule has no explainer, and is shown only where it took effect. */
function traceRule(rule: Rule, answers: Answers, explainer?: Explainer): Traced {
  const tested = [...answers(listOf(rule.for)[0]).values()];
  const subjects = tested.flatMap(({ found }) => found);
  const searches = selectionsOf(rule)
    // `related` only supplies words, so it has no part in whether the rule applies.
    .filter(({ keys }) => keys.at(-1) !== 'related')
    .map(({ keys, selection }) => {
      const bySubject = answers(listOf(selection)[0]);
      const taken = new Set([...bySubject.values()].flatMap(({ found }) => found.map(({ uid }) => uid)));
      return { key: keys.at(-1)!, selection, bySubject, taken };
    });
  const tookEffect = ({ uid }: KubeObject): boolean =>
    searches.every(({ bySubject }) => bySubject.get(uid)?.found[0]);
  const effective = subjects.filter(tookEffect);
  const others = explainer ? subjects.filter((subject) => !tookEffect(subject)) : [];
  const most = MOST_SUBJECTS[explainer ? 'own' : 'builtIn'];
  // Show some subjects for which the rule had an effect, and some for which it had none.
  const shown = [...effective.slice(0, Math.max(most / 2, most - others.length)), ...others].slice(0, most);
  return {
    subjects: explainer?.subjects(rule.for, tested) ?? matched(effective),
    details: (searches.length > 0 ? shown : []).map((subject) => ({
      subject,
      selections: new Map(
        searches.flatMap(({ key, selection, bySubject, taken }) => {
          const answer = bySubject.get(subject.uid);
          return answer
            ? [[key, explainer?.search(selection, answer, taken) ?? matched(answer.found)] as const]
            : [];
        }),
      ),
    })),
  };
}

/** `rule` is `pack/rule`. A built-in one is shown only where it names a member. */
function traceUses(
  rule: string,
  own: boolean,
  holders: readonly Holder[],
  byName: ReadonlyMap<string, KubeObject[]>,
): Traced {
  const meant = (reference: Reference): KubeObject[] =>
    (reference.name === undefined ? [...byName.values()].flat() : (byName.get(reference.name) ?? [])).filter(
      (one) => means(reference, one),
    );
  const found = holders
    .flatMap(({ object, references }) => {
      const ruled = references.filter((reference) => reference.rule === rule);
      const uses = matched([...new Set(ruled.flatMap(meant))], ruled.map(namesNoMember));
      return (own ? ruled : uses.objects).length > 0 ? { subject: object, uses } : [];
    })
    .sort((a, b) => Math.sign(b.uses.objects.length) - Math.sign(a.uses.objects.length));
  const none = 'no object that was read has such a reference. Only kinds that can name a member are read';
  return {
    subjects: matched(
      found.map(({ subject }) => subject),
      [none],
    ),
    details: found
      .slice(0, MOST_SUBJECTS[own ? 'own' : 'builtIn'])
      .map(({ subject, uses }) => ({ subject, selections: new Map([['uses', uses]]) })),
  };
}

function namesNoMember({ field, types, name, namespace }: Reference): string {
  if (name === undefined) return `${field} selects no member`;
  const where = namespace && types[0]?.namespaced ? ` in ${namespace}` : '';
  return `${field} names ${types[0]?.kind}/${name}${where}, which is no member`;
}

function matched(objects: readonly KubeObject[], reasons: readonly string[] = []): Matches {
  return { objects, misses: [], missCount: 0, reasons };
}
