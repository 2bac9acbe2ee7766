import { isHeld } from '../model/object.js';
import type { ReviewedPlan } from '../model/plan.js';
import { isBundle } from './by-kind.js';
import { cautionLines } from './cautions.js';
import { alsoStayingLines, hookLines, recordsText, releaseLines } from '../helm/text.js';
import { copyLines, keptVolumeLines, unrestorableLines } from './safeguard-text.js';
import { PROMPT_ROWS, type Style, heightOf, lineWidth, paragraph, sections } from './style.js';
import { kindLines, treeLines } from './tree.js';
import { count, number, someOf } from '../model/words.js';
import { type Namer, capped, clusterText, namerFor } from './words.js';

/** A log has no height, but a tree that is longer than a screen is no easier to read there. */
const LONG_TREE = 24;

/** A plan for people: where, what, in which order, and what could be regretted. */
export function planLines(plan: ReviewedPlan, style: Style): string[] {
  const namer = namerFor(plan);
  const tree = treeLines(plan, namer, style);
  const whole = around(tree, plan, namer, style);
  if (style.wide || !isBundle(plan)) return whole;
  if (style.height === undefined)
    return tree.length > LONG_TREE
      ? around(kindLines(plan, namer, style, Infinity), plan, namer, style)
      : whole;
  const height = style.height - PROMPT_ROWS;
  if (heightOf(whole, style) <= height) return whole;
  const tight = { ...style, tight: true };
  const rest = heightOf(around([''], plan, namer, tight), style) - 1;
  return around(kindLines(plan, namer, tight, height - rest), plan, namer, tight);
}

function around(table: readonly string[], plan: ReviewedPlan, namer: Namer, style: Style): string[] {
  const notes = [
    hookLines(plan, 'post-delete', namer, style),
    alsoStayingLines(plan, namer, style),
    liftLines(plan, namer, style),
    keptVolumeLines(plan, namer, style),
    cautionLines(plan, style),
  ];
  return sections(
    [...headingLines(plan, namer, style), ...releaseLines(plan, style), ...goneRootLines(plan, namer, style)],
    hookLines(plan, 'pre-delete', namer, style),
    table,
    ...(style.tight ? [notes.flat().filter(Boolean)] : notes),
    [
      ...copyLines(plan, style),
      ...unrestorableLines(plan, style),
      ...paragraph(style, '', totalsText(plan, style), 'bold'),
    ],
  );
}

export function headingLines(plan: ReviewedPlan, namer: Namer, style: Style): string[] {
  return paragraph(style, '', clusterText(plan.cluster, namer.home), 'bold');
}

function liftLines({ lifts = [] }: ReviewedPlan, namer: Namer, style: Style): string[] {
  const names = someOf(
    lifts.map((object) => namer.name(object)),
    style.wide ? Infinity : 2 * lineWidth(style),
  );
  const mark = lifts.every(isHeld) ? 'the hold' : "this tool's hold or label";
  return lifts.length > 0 ? paragraph(style, '', `Not deleted, so only ${mark} comes off: ${names}`) : [];
}

function goneRootLines(plan: ReviewedPlan, namer: Namer, style: Style): string[] {
  const gone = plan.roots.filter((root) => root.gone);
  return capped(gone, (root) => paragraph(style, '', `${namer.name(root)} is gone already.`));
}

function totalsText({ members, kept, hazards, helm }: ReviewedPlan, { wide }: Style): string {
  const waves = members.reduce((last, { wave }) => Math.max(last, wave), 0);
  const left = members.filter(({ deletedBy }) => deletedBy === 'nobody').length;
  const parts = [
    members.length > 0
      ? `${number(members.length - left)} to delete${wide ? ` in ${count(waves, 'wave')}` : ''}`
      : helm
        ? 'No object to delete'
        : 'Nothing to delete',
  ];
  if (left > 0) parts.push(`${number(left)} left in place`);
  if (kept.length > 0) parts.push(`${number(kept.length)} kept`);
  if (wide && hazards.length > 0) parts.push(count(hazards.length, 'hazard'));
  return `${parts.join(', ')}.${helm ? ` ${recordsText(helm)}` : ''}`;
}
