// What `--protect` and `--unprotect` print. schemas/protection.schema.json publishes the documents.
import { groupBy, uniqueBy } from '../model/collections.js';
import {
  API_VERSION,
  type EndingName,
  type ProtectionDocument,
  type ProtectionObject,
} from '../model/documents.js';
import { apiVersionOf, isKind, NAMESPACE, nameKey, objectName, type ObjectRef } from '../model/object.js';
import type { RunRecord } from '../model/run.js';
import { count, listText, number } from '../model/words.js';
import type { ProtectionEntry, ProtectionPlan } from '../protection/plan.js';
import type { Taker } from '../protection/takers.js';
import { refusalLines, warningLines } from './cautions.js';
import type { Report } from './report.js';
import { paint, paragraph, sections, type Style } from './style.js';
import { recordLines, STOPS } from './summary.js';
import { capped, clusterText, LIST_LIMIT, placeText, sharedNamespace } from './words.js';

export interface ProtectionResult {
  readonly plan: ProtectionPlan;
  readonly ending: EndingName;
  readonly done: ReadonlySet<ProtectionEntry>;
  readonly failures: ReadonlyMap<ProtectionEntry, string>;
  readonly record?: RunRecord;
  readonly carryOn: string;
}

const VERBS = { protect: 'Protect', unprotect: 'Unprotect' } as const;

const HEADINGS: Record<Exclude<ProtectionEntry['action'], 'none'>, string> = {
  protect: 'To protect',
  complete: 'Annotated already, and to be completed',
  unprotect: 'To lose their protection',
  clear: 'Gone, and their records are to be cleared',
};

export function protectionPlanReport(plan: ProtectionPlan): Report<ProtectionPlan> {
  const due = plan.entries.filter(isDue);
  return {
    type: 'protection-plan',
    value: plan,
    lines: (style) => planLines(plan, style),
    document: () => planDocument(plan),
    subjects: () => due.flatMap(({ ref }) => ref ?? []),
    aside: (style) => sections(refusalLines(plan.refusals, style), warningLines(plan.warnings, style)),
    question: () => ({
      text: `${VERBS[plan.operation]} ${count(due.length, 'object')}?`,
      where: clusterText(plan.cluster, homeOf(plan)),
    }),
  };
}

export function protectionResultReport(result: ProtectionResult): Report<ProtectionResult> {
  const { plan, ending, done, failures, record, carryOn } = result;
  const outcomeOf = (entry: ProtectionEntry): ProtectionObject['outcome'] =>
    failures.has(entry) ? 'failed' : isDue(entry) && !done.has(entry) ? 'pending' : 'done';
  return {
    type: 'protection-result',
    value: result,
    lines: (style) => [...resultLines(result, style), ...recordLines({ record })],
    document: (): ProtectionDocument => ({
      ...planDocument(plan),
      kind: 'ProtectionResult',
      objects: plan.entries.map((entry) => ({
        ...entryFields(entry),
        outcome: outcomeOf(entry),
        error: failures.get(entry),
      })),
      ending,
      record,
      commands: ending === 'verified' ? undefined : { carryOn },
    }),
    subjects: () => [...done].flatMap(({ ref }) => ref ?? []),
  };
}

/** For the history. */
export function titleOf([first, ...rest]: readonly ProtectionEntry[]): string {
  return `${first ? nameOf(first, undefined) : ''}${rest.length > 0 ? ` and ${number(rest.length)} more` : ''}`;
}

function isDue({ action }: ProtectionEntry): boolean {
  return action !== 'none';
}

function homeOf({ entries }: ProtectionPlan): string | undefined {
  return sharedNamespace(entries.flatMap(({ ref }) => ref ?? []));
}

function nameOf({ protects }: ProtectionEntry, home: string | undefined): string {
  return protects.object + placeText(protects, home);
}

function planLines(plan: ProtectionPlan, style: Style): string[] {
  const { operation, entries } = plan;
  const home = homeOf(plan);
  const list = (heading: string, texts: readonly string[]): string[] => {
    const rows = capped(
      texts,
      (text) => paragraph(style, '  ', text, undefined, 4),
      style.wide ? Infinity : LIST_LIMIT,
    );
    return rows.length > 0 ? [paint(style, 'bold', `${heading}:`), ...rows] : [];
  };
  const listOf = (action: ProtectionEntry['action'], heading: string): string[] =>
    list(
      heading,
      entries
        .filter((one) => one.action === action)
        .map((one) => nameOf(one, home) + (one.reason ? ` (${one.reason})` : '')),
    );
  const takers = entries
    .filter(isDue)
    .flatMap(({ takers: all, outOfReach }) => all.filter((one) => !outOfReach.includes(one)));
  const places = entries.flatMap(({ writes }) =>
    writes.flatMap(({ kind, object }) => (kind === 'record' ? object.namespace! : [])),
  );
  const recorded = `Each protection is recorded in a ServiceAccount without rights, in ${listText([...new Set(places)])}.`;
  return sections(
    paragraph(style, '', clusterText(plan.cluster, home), 'bold'),
    ...Object.entries(HEADINGS).map(([action, heading]) => listOf(action as keyof typeof HEADINGS, heading)),
    list(
      'Guarded too, since deleting one would take them along',
      [...groupBy(takers, nameKey).values()].map((ways) => takerText(ways, home)),
    ),
    listOf('none', operation === 'protect' ? 'Protected already' : 'Not protected'),
    places.length > 0 ? paragraph(style, '', recorded, 'dim') : [],
    refusalLines(plan.refusals, style),
    warningLines(plan.warnings, style),
    entries.some(isDue) || plan.refusals.length > 0 ? [] : [`Nothing to ${operation}.`],
  );
}

/** `ways` are one taker's, for each object that it takes along. */
function takerText(ways: readonly Taker[], home: string | undefined): string {
  const [first, ...rest] = uniqueBy(ways, ({ takes }) => nameKey(takes)) as [Taker, ...Taker[]];
  const name = (object: ObjectRef): string => objectName(object) + placeText(object, home);
  const verb = { owner: 'owns', rule: 'takes', container: isKind(first, NAMESPACE) ? 'contains' : 'defines' }[
    first.via
  ];
  return `${name(first)}, which ${verb} ${name(first.takes)}${rest.length > 0 ? ` and ${number(rest.length)} more` : ''}`;
}

function resultLines({ plan, ending, done, failures, carryOn }: ProtectionResult, style: Style): string[] {
  const total = count(plan.entries.filter(isDue).length, 'object');
  if (ending === 'verified')
    return done.size > 0 ? paragraph(style, '', `${VERBS[plan.operation]}ed ${total}.`, 'green') : [];
  return [
    ...paragraph(style, '', `${STOPS[ending]}: ${number(done.size)} of ${total} ${plan.operation}ed.`, 'red'),
    ...capped([...failures], ([entry, why]) =>
      paragraph(style, '  ', `${nameOf(entry, homeOf(plan))}: ${why}`, undefined, 4),
    ),
    ...paragraph(style, '', `To carry on: ${carryOn}`),
  ];
}

function planDocument(plan: ProtectionPlan): ProtectionDocument {
  return {
    apiVersion: API_VERSION,
    kind: 'ProtectionPlan',
    context: plan.cluster.context,
    server: plan.cluster.server,
    operation: plan.operation,
    enforced: plan.isEnforced,
    objects: plan.entries.map(entryFields),
    refusals: plan.refusals.map(({ code, message, fix }) => ({ code, message, fix })),
    warnings: plan.warnings,
  };
}

function entryFields({
  protects,
  ref,
  action,
  reason,
  takers,
  outOfReach,
}: ProtectionEntry): ProtectionObject {
  const { object, namespace, name, uid } = protects;
  return {
    apiVersion: ref && apiVersionOf(ref.type),
    kind: object.slice(0, object.indexOf('/')),
    namespace,
    name,
    uid,
    action,
    reason,
    takers: takers.map((taker) => ({
      apiVersion: apiVersionOf(taker.type),
      kind: taker.type.kind,
      namespace: taker.namespace,
      name: taker.name,
      uid: taker.uid,
      via: taker.via,
      guarded: !outOfReach.includes(taker),
    })),
  };
}
