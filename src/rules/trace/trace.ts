// Makes the plan again while recording every match, and reports what each rule did.
import type { KubeObject } from '../../model/object.js';
import type { Matches, RuleTrace, SubjectTrace, TracedRule } from '../../model/rule-trace.js';
import type { Holder } from '../../model/references.js';
import type { Membership, RuleSet } from '../../model/rules.js';
import type { Snapshot } from '../../model/snapshot.js';
import type { Rule, RulePack } from '../pack.js';
import { positionIn, type Packs } from '../provenance.js';
import { createRuleSet } from '../rule-set.js';
import { selectionsOf, verbOf } from '../selections.js';
import { queriesOf } from '../selector.js';
import { Explainer } from './explain.js';
import { createRecorder, type Recorder } from './record.js';
import { traceUses } from './uses.js';

const OWN = { shown: 'plausible', misses: 5, subjects: 10 } as const;
const BUILT_IN = { shown: 'close', misses: 3, subjects: 3 } as const;
/** Looking for near misses goes through every object of a kind, so it is done for this many subjects of a rule. */
const MOST_EXPLAINED = 20;

/** `plan` plans with the rules that it is given, on this snapshot. `holders` are those that the plan has read. */
export function traceRules(
  packs: Packs,
  snapshot: Snapshot,
  plan: (rules: RuleSet) => Membership,
  holders: readonly Holder[] = [],
): RuleTrace {
  const recorder = createRecorder();
  const inForce = new Set(
    new Map([...packs.builtIn, ...packs.own].map((pack) => [pack.name, pack])).values(),
  );
  // YAML aliases make rules share a selector. In a copy each has its own, which the recorder goes by.
  const copies = new Map([...inForce].map((pack) => [pack, JSON.parse(JSON.stringify(pack)) as RulePack]));
  const ruleSet = createRuleSet([...copies.values()], recorder.createPicker);
  const membership = plan(ruleSet);

  const rules: TracedRule[] = [];
  let idle = 0;
  for (const pack of [...packs.own, ...packs.builtIn].filter((pack) => inForce.has(pack))) {
    const own = packs.own.includes(pack);
    const explainer = new Explainer(snapshot, ruleSet, own ? OWN : BUILT_IN);
    for (const [index, rule] of (copies.get(pack)?.rules ?? []).entries()) {
      if (own) askSkipped(rule, membership, recorder);
      const traced = rule.uses
        ? traceUses(`${pack.name}/${rule.name}`, own, holders, membership)
        : traceRule(rule, own, recorder, explainer);
      const position = own ? positionIn(pack, ['rules', index]) : undefined;
      if (own || traced.subjects.objects.length + traced.subjects.missCount > 0)
        rules.push({ pack: pack.name, rule: rule.name, verb: verbOf(rule), position, ...traced });
      else idle++;
    }
  }
  return { rules, idle };
}

/**
 * The matcher skips a `member` rule that can find nothing. Its author needs to know why, so the trace runs it
 * anyway.
 */
function askSkipped(rule: Rule, { members }: Membership, recorder: Recorder): void {
  if (!rule.member) return;
  const queries = queriesOf(rule.for);
  const { objects } = rule.member;
  for (const object of members.values()) {
    if (recorder.tested(rule.for).has(object.uid) || !queries.some((query) => query.acceptsType(object.type)))
      continue;
    recorder.ask((selection) => selection.fits(queries, object) && selection.select(objects, object));
  }
}

function traceRule(
  rule: Rule,
  own: boolean,
  recorder: Recorder,
  explainer: Explainer,
): Pick<TracedRule, 'subjects' | 'details'> {
  const subjects = explainer.subjects(rule.for, [...recorder.tested(rule.for).values()]);
  // `related` only supplies words, so it has no part in whether the rule applies.
  const deciding = selectionsOf(rule).filter(({ keys }) => keys.at(-1) !== 'related');
  const searches = deciding.map(({ keys, selection }) => {
    const bySubject = recorder.searched(selection);
    const taken = new Set([...bySubject.values()].flatMap(({ found }) => found.map(({ uid }) => uid)));
    return { key: keys.at(-1) ?? '', selection, bySubject, taken };
  });
  if (searches.length === 0) return { subjects, details: [] };

  const detail = (subject: KubeObject): SubjectTrace => ({
    subject,
    selections: new Map(
      searches.flatMap(({ key, selection, bySubject, taken }): [string, Matches][] => {
        const searched = bySubject.get(subject.uid);
        return searched ? [[key, explainer.search(selection, searched, taken)]] : [];
      }),
    ),
  });
  const tookEffect = ({ uid }: KubeObject): boolean =>
    searches.every(({ bySubject }) => (bySubject.get(uid)?.found.length ?? 0) > 0);
  const effective = subjects.objects.filter(tookEffect);
  const others = subjects.objects.filter((subject) => !tookEffect(subject));

  if (own) {
    // Show some subjects for which the rule had an effect, and some for which it had none.
    const shown = effective.slice(0, Math.max(OWN.subjects / 2, OWN.subjects - others.length));
    return { subjects, details: [...shown, ...others].slice(0, OWN.subjects).map(detail) };
  }
  const nearly = others
    .slice(0, MOST_EXPLAINED)
    .map(detail)
    .filter(({ selections }) => [...selections.values()].some(({ missCount }) => missCount > 0));
  return {
    subjects: { ...subjects, objects: [...effective, ...nearly.map(({ subject }) => subject)] },
    details: [...effective.slice(0, BUILT_IN.subjects).map(detail), ...nearly.slice(0, BUILT_IN.subjects)],
  };
}
