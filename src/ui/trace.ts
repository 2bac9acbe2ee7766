// What --trace-rules prints.
import type { KubeObject } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import type { Matches, RuleTrace, SubjectTrace, TracedRule } from '../model/rule-trace.js';
import { printable } from '../model/safe-text.js';
import { flush, say } from './streams.js';
import { paint, paragraph, sections, styleOf, type Style } from './style.js';
import { count, namerFor, number } from './words.js';

const MOST_NAMED = 8;

interface Layout {
  readonly style: Style;
  readonly name: (object: KubeObject) => string;
}

export async function printTrace(trace: RuleTrace, plan: Plan): Promise<void> {
  say([...traceLines(trace, plan, styleOf(process.stderr)), '']);
  await flush();
}

function traceLines({ rules, idle }: RuleTrace, plan: Plan, style: Style): string[] {
  const namer = namerFor(plan);
  const kept = new Set(plan.kept.map(({ object }) => object.uid));
  const name = (object: KubeObject): string =>
    namer.name(object) + (object.gone ? ' (gone)' : kept.has(object.uid) ? ' (kept)' : '');
  const part = (title: string, traced: readonly TracedRule[]): string[] =>
    traced.length > 0
      ? [paint(style, 'bold', title), ...traced.flatMap((rule) => ruleLines(rule, { style, name }))]
      : [];
  const builtIn = rules.filter(({ position }) => !position);
  return sections(
    part(
      'Trace of your rules',
      rules.filter(({ position }) => position),
    ),
    part('Trace of the built-in rules', builtIn),
    idle > 0 ? [`${count(idle, `${builtIn.length > 0 ? 'other ' : ''}built-in rule`)} matched nothing.`] : [],
  );
}

function ruleLines({ pack, rule, verb, position, subjects, details }: TracedRule, layout: Layout): string[] {
  const where = position ? `, ${position.file}${position.line ? `:${position.line}` : ''}` : '';
  const title = `  ${paint(layout.style, 'cyan', `${pack}/${rule}`)} (${printable(verb + where)})`;
  if (details.length === 0) return [title, ...matchLines('    ', 'for', subjects, layout)];
  const more = subjects.objects.length - details.length;
  return [
    title,
    ...details.flatMap((detail) => subjectLines(detail, layout)),
    ...(more > 0 ? [`    … and for ${count(more, 'more subject')}`] : []),
    ...missLines('    ', 'not for', subjects, layout),
  ];
}

function subjectLines({ subject, selections }: SubjectTrace, layout: Layout): string[] {
  return [
    ...paragraph(layout.style, '    for: ', layout.name(subject)),
    ...[...selections].flatMap(([key, matches]) => matchLines('      ', key, matches, layout)),
  ];
}

function matchLines(indent: string, key: string, matches: Matches, layout: Layout): string[] {
  const { objects, reasons } = matches;
  const more = objects.length - MOST_NAMED;
  const names =
    objects.slice(0, MOST_NAMED).map(layout.name).join(', ') + (more > 0 ? ` and ${number(more)} more` : '');
  const nothing = reasons.length > 0 ? `nothing, since ${reasons.slice(0, 3).join('; and ')}` : 'nothing';
  return [
    ...paragraph(layout.style, `${indent}${key}: `, names || nothing),
    ...missLines(key === 'for' ? indent : `${indent}  `, key === 'for' ? 'not for' : 'not', matches, layout),
  ];
}

function missLines(
  indent: string,
  lead: string,
  { misses, missCount }: Matches,
  { style, name }: Layout,
): string[] {
  const more = missCount - misses.length;
  return [
    ...misses.flatMap(({ object, why }) => paragraph(style, `${indent}${lead} `, `${name(object)}: ${why}`)),
    ...(more > 0 ? [`${indent}… and ${number(more)} more that came no nearer`] : []),
  ];
}
