import { groupBy } from '../model/collections.js';
import type { Hazard, Plan, Refusal } from '../model/plan.js';
import { type Style, paint, paragraph, sections } from './style.js';
import { treeLines } from './tree.js';
import { type Namer, capped, clusterText, count, namerFor, number } from './words.js';

/** A plan for people: where, what, in which order, and what stands in the way. */
export function planLines(plan: Plan, style: Style): string[] {
  const namer = namerFor(plan);
  return sections(
    [...headingLines(plan, namer, style), ...goneRootLines(plan, namer, style)],
    treeLines(plan, namer, style),
    cautionLines(plan, style),
    paragraph(style, '', totalsText(plan), 'bold'),
  );
}

export function headingLines(plan: Plan, namer: Namer, style: Style): string[] {
  return paragraph(style, '', clusterText(plan.cluster, namer.home), 'bold');
}

function goneRootLines(plan: Plan, namer: Namer, style: Style): string[] {
  const gone = plan.roots.filter((root) => root.gone);
  return capped(gone, (root) => paragraph(style, '', `${namer.name(root)} is gone already.`));
}

export function totalsText({ members, kept, hazards }: Plan): string {
  const waves = members.reduce((last, { wave }) => Math.max(last, wave), 0);
  const parts = [
    members.length > 0
      ? `${number(members.length)} to delete in ${count(waves, 'wave')}`
      : 'Nothing to delete',
  ];
  if (kept.length > 0) parts.push(`${number(kept.length)} kept`);
  if (hazards.length > 0) parts.push(count(hazards.length, 'hazard'));
  return `${parts.join(', ')}.`;
}

/** Warnings, hazards and refusals, the gravest nearest to the prompt. */
export function cautionLines(plan: Plan, style: Style): string[] {
  return sections(
    warningLines(plan.warnings, style),
    hazardLines(plan.hazards, style),
    refusalLines(plan.refusals, style),
  );
}

export function warningLines(warnings: readonly string[], style: Style): string[] {
  return capped(warnings, (warning) => paragraph(style, `${paint(style, 'yellow', 'Warning:')} `, warning));
}

function hazardLines(hazards: readonly Hazard[], style: Style): string[] {
  const headingOf = ({ type, advisory }: Hazard): string =>
    `${paint(style, 'red', `Hazard: ${type}`)} (${advisory ? `--yes accepts it; with --strict, only --allow=${type} does` : `--allow=${type} accepts it`})`;
  return [...groupBy(hazards, headingOf)].flatMap(([heading, group]) => [
    heading,
    ...capped(group, ({ message }) => paragraph(style, '  ! ', message)),
  ]);
}

export function refusalLines(refusals: readonly Refusal[], style: Style): string[] {
  if (refusals.length === 0) return [];
  return [
    paint(style, 'red', 'Refused:'),
    ...capped([...groupBy(refusals, ({ fix }) => fix)], ([fix, group]) => [
      ...capped(group, ({ message }) => paragraph(style, '  - ', message)),
      ...(fix === undefined ? [] : paragraph(style, '    Fix: ', fix)),
    ]),
  ];
}
