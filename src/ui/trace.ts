// What --trace-rules prints.
import type { KubeObject } from '../model/object.js';
import { unreviewed, type Plan } from '../model/plan.js';
import type { Matches, RuleTrace, TracedRule } from '../model/rule-trace.js';
import { printable } from '../model/safe-text.js';
import { flush, say } from './streams.js';
import { paint, paragraph, sections, styleOf, type Style } from './style.js';
import { count, number, some } from '../model/words.js';
import { namerFor } from './words.js';

const MOST_NAMED = 8;
const MOST_BUILT_IN = 30;

interface Layout {
  readonly style: Style;
  readonly name: (object: KubeObject) => string;
}

export async function printTrace(trace: RuleTrace, plan: Plan): Promise<void> {
  say([...traceLines(trace, plan, styleOf(process.stderr)), '']);
  await flush();
}

function traceLines({ rules, idle }: RuleTrace, plan: Plan, style: Style): string[] {
  const namer = namerFor(unreviewed(plan));
  const kept = new Set(plan.kept.map(({ object }) => object.uid));
  const name = (object: KubeObject): string =>
    namer.name(object) + (object.gone ? ' (gone)' : kept.has(object.uid) ? ' (kept)' : '');
  const layout = { style, name };
  const part = (title: string, lines: readonly string[]): string[] =>
    lines.length > 0 ? [paint(style, 'bold', title), ...lines] : [];
  const own = rules.filter(({ position }) => position).map((rule) => ruleLines(rule, layout));
  const builtIn = rules.filter(({ position }) => !position).map((rule) => ruleLines(rule, layout));
  const more = builtIn.length - MOST_BUILT_IN;
  const idleText = `${count(idle, `${builtIn.length > 0 ? 'other ' : ''}built-in rule`)} had no effect`;
  return sections(
    part('Trace of your rules', own.flat()),
    part('Trace of the built-in rules', [
      ...builtIn.slice(0, MOST_BUILT_IN).flat(),
      ...(more > 0 ? [`  … and ${number(more)} more`] : []),
    ]),
    idle > 0 ? paragraph(style, '', `${idleText}. To see why, give their pack's file to --rules.`) : [],
  );
}

function ruleLines({ pack, rule, verb, position, subjects, details }: TracedRule, layout: Layout): string[] {
  const where = position ? `, ${position.file}${position.line ? `:${position.line}` : ''}` : '';
  const title = `  ${paint(layout.style, 'cyan', `${pack}/${rule}`)} (${printable(verb + where)})`;
  if (details.length === 0) return [title, ...matchLines('    ', 'for', subjects, layout)];
  const more = subjects.objects.length - details.length;
  return [
    title,
    ...details.flatMap(({ subject, selections }) => [
      ...paragraph(layout.style, '    for: ', layout.name(subject)),
      ...[...selections].flatMap(([key, matches]) => matchLines('      ', key, matches, layout)),
    ]),
    ...(more > 0 ? [`    … and for ${count(more, 'more subject')}`] : []),
    ...missLines('    ', 'not for', subjects, layout),
  ];
}

function matchLines(indent: string, key: string, matches: Matches, layout: Layout): string[] {
  const { objects, reasons } = matches;
  const names = some(objects.map(layout.name), MOST_NAMED);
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
