import { yamlText } from '../files/yaml-text.js';
import type { Explanation } from '../model/diagnosis.js';
import type { Result } from '../model/event.js';
import type { KubeObject, ObjectRef } from '../model/object.js';
import type { OutputFormat } from '../model/options.js';
import type { Plan } from '../model/plan.js';
import { jsonText, printable } from '../model/safe-text.js';
import { explanationLines } from './diagnosis-text.js';
import {
  entriesInOrder,
  eventRecord,
  explanationDocument,
  planDocument,
  resultDocument,
} from './document.js';
import { isMember } from './fold.js';
import { dotLines, graphOf, mermaidLines } from './graph.js';
import { planLines } from './plan-text.js';
import type { Style } from './style.js';
import { type Commands, summaryLines } from './summary.js';

/** A plan, a result or an explanation, ready to be put in any format. */
export interface OutputReport {
  readonly type: 'plan' | 'result' | 'explanation';
  readonly plan: Plan;
  readonly lines: (style: Style) => string[];
  readonly document: () => object;
  /** What `-o name` lists. */
  readonly subjects: () => readonly KubeObject[];
  readonly states: ReadonlyMap<string, string>;
}

function membersInOrder(plan: Plan): KubeObject[] {
  return entriesInOrder(plan)
    .filter(isMember)
    .map(({ object }) => object);
}

export function planReport(plan: Plan): OutputReport {
  return {
    type: 'plan',
    plan,
    lines: (style) => planLines(plan, style),
    document: () => planDocument(plan),
    subjects: () => membersInOrder(plan),
    states: new Map(),
  };
}

export function resultReport(result: Result, commands: Commands): OutputReport {
  const { plan, outcomes, ending, released } = result;
  return {
    type: 'result',
    plan,
    lines: (style) => summaryLines(result, commands, style),
    document: () => resultDocument(result, commands),
    subjects: () =>
      ending === 'released'
        ? released
        : membersInOrder(plan).filter(({ uid }) => outcomes.get(uid) === 'gone'),
    states: outcomes,
  };
}

export function explanationReport(plan: Plan, explanation: Explanation): OutputReport {
  const { diagnoses } = explanation;
  return {
    type: 'explanation',
    plan,
    lines: (style) => explanationLines(plan, explanation, style),
    document: () => explanationDocument(plan, explanation),
    subjects: () => [...new Map(diagnoses.flatMap(({ objects }) => objects).map((o) => [o.uid, o])).values()],
    states: new Map(diagnoses.flatMap(({ objects, cause }) => objects.map(({ uid }) => [uid, cause]))),
  };
}

export function formatReport(report: OutputReport, format: OutputFormat, style: Style): string {
  const joined = (lines: readonly string[]): string => lines.map((line) => `${line}\n`).join('');
  switch (format) {
    case 'tree':
    case 'wide':
      return joined(report.lines({ ...style, wide: format === 'wide' }));
    case 'json':
      return joined([jsonText(report.document(), 2)]);
    case 'jsonl':
      return joined([jsonText(eventRecord(report.type, { document: report.document() }))]);
    case 'yaml':
      return yamlText(report.document());
    case 'name':
      return joined(report.subjects().map(kubectlName));
    case 'dot':
      return joined(dotLines(graphOf(report.plan, report.states)));
    case 'mermaid':
      return joined(mermaidLines(graphOf(report.plan, report.states)));
  }
}

/** As `kubectl get -o name` prints it. */
export function kubectlName({ type, name }: ObjectRef): string {
  return printable(`${type.kind.toLowerCase()}${type.group && `.${type.group}`}/${name}`);
}
