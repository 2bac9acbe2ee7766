// The reports of the operations that have roots.
import { releaseQuestion } from '../helm/text.js';
import { uniqueBy } from '../model/collections.js';
import type { Diagnosis, Explanation } from '../model/diagnosis.js';
import type { Result } from '../model/event.js';
import { objectName, type KubeObject } from '../model/object.js';
import type { ClusterInfo, Findings, ReviewedPlan } from '../model/plan.js';
import { count } from '../model/words.js';
import { leftInPlace } from './accepted-text.js';
import { cautionLines, hazardLines, refusalLines } from './cautions.js';
import { explanationLines } from './diagnosis-text.js';
import { entriesInOrder, explanationDocument, planDocument, resultDocument } from './document.js';
import { isMember } from './fold.js';
import { graphOf } from './graph.js';
import { planLines } from './plan-text.js';
import { isDocument, type Question, type Report } from './report.js';
import { riskWord } from './risk-word.js';
import { copyCaveat } from './safeguard-text.js';
import { paragraph, sections, type Style } from './style.js';
import { type Commands, summaryLines } from './summary.js';
import { capped, clusterText, sharedNamespace } from './words.js';

export function membersInOrder(plan: ReviewedPlan): KubeObject[] {
  return entriesInOrder(plan)
    .filter(isMember)
    .map(({ object }) => object);
}

export function planReport(plan: ReviewedPlan): Report<ReviewedPlan> {
  return {
    type: 'plan',
    value: plan,
    lines: (style) => planLines(plan, style),
    document: () => planDocument(plan),
    subjects: () => membersInOrder(plan),
    graph: () => graphOf(plan, new Map()),
    aside: (style, format) =>
      isDocument(format) ? refusalLines(plan.refusals, style) : cautionLines(plan, style),
    question: () => planQuestion(plan),
  };
}

function planQuestion(plan: ReviewedPlan): Question {
  const objects = count(plan.members.filter(({ deletedBy }) => deletedBy !== 'nobody').length, 'object');
  const caveat = copyCaveat(plan);
  const { start, places } = plan.helm ? releaseQuestion(plan.helm) : { start: 'Delete', places: plan.roots };
  return {
    text:
      plan.lifts && !plan.helm && plan.members.length === 0
        ? `Release ${count(plan.lifts.length, 'object')}?`
        : `${start} ${objects}${caveat}?`,
    word: riskWord(plan),
    caveat,
    where: clusterText(plan.cluster, sharedNamespace(places)),
  };
}

export function resultReport(
  result: Result,
  commands: Commands,
  wasShown: (diagnosis: Diagnosis) => boolean = () => false,
): Report<Result> {
  const { plan, outcomes, ending, released, diagnoses } = result;
  return {
    type: 'result',
    value: result,
    lines: (style) => summaryLines(result, commands, style),
    briefLines: (style) =>
      summaryLines({ ...result, diagnoses: diagnoses.filter((one) => !wasShown(one)) }, commands, style),
    document: () => resultDocument(result, commands),
    subjects() {
      if (ending === 'released') return released;
      const left = new Set(leftInPlace(result).map(({ object }) => object.uid));
      return membersInOrder(plan).filter(({ uid }) =>
        ending === 'accepted' ? !left.has(uid) : outcomes.get(uid) === 'gone',
      );
    },
    graph: () => graphOf(plan, outcomes),
  };
}

export function explanationReport(plan: ReviewedPlan, explanation: Explanation): Report<Explanation> {
  const { diagnoses } = explanation;
  const lines = (style: Style): string[] => explanationLines(plan, explanation, style);
  return {
    type: 'explanation',
    value: explanation,
    lines,
    document: () => explanationDocument(plan, explanation),
    subjects: () =>
      uniqueBy(
        diagnoses.flatMap(({ objects }) => objects),
        ({ uid }) => uid,
      ),
    graph: () =>
      graphOf(
        plan,
        new Map(diagnoses.flatMap(({ objects, cause }) => objects.map(({ uid }) => [uid, cause]))),
      ),
    aside: (style, format) => (isDocument(format) ? [] : lines(style)),
  };
}

/** The holds that `--release` is to lift. Whoever is not asked sees only what is at risk. */
export function liftingReport(
  cluster: ClusterInfo,
  held: readonly KubeObject[],
  { hazards, refusals }: Findings,
  isAsked: boolean,
): Report {
  const home = sharedNamespace(held);
  const nameOf = (object: KubeObject): string =>
    objectName(object) + (object.namespace && !home ? ` in ${object.namespace}` : '');
  const where = clusterText(cluster, home);
  const inFull = (style: Style): string[] =>
    sections(
      paragraph(style, '', where, 'bold'),
      ['Held:', ...capped(held, (object) => paragraph(style, '  ', nameOf(object)))],
      hazardLines(hazards, style),
      paragraph(
        style,
        '',
        'An owner that is terminating then goes before its dependents. That cannot be undone.',
      ),
    );
  return {
    type: 'holds',
    value: held,
    lines: (style) =>
      isAsked ? inFull(style) : sections(refusalLines(refusals, style), hazardLines(hazards, style)),
    question: () => ({ text: `Lift ${count(held.length, 'hold')}?`, word: 'release', where }),
  };
}
