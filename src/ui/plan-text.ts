import type { ReviewedPlan } from '../model/plan.js';
import { cautionLines } from './cautions.js';
import { alsoStayingLines, hookLines, recordsText, releaseLines } from '../helm/text.js';
import { copyLines, keptVolumeLines, unrestorableLines } from './safeguard-text.js';
import { type Style, paragraph, sections } from './style.js';
import { treeLines } from './tree.js';
import { count, number } from '../model/words.js';
import { type Namer, capped, clusterText, namerFor } from './words.js';

/** A plan for people: where, what, in which order, and what could be regretted. */
export function planLines(plan: ReviewedPlan, style: Style): string[] {
  const namer = namerFor(plan);
  return sections(
    [...headingLines(plan, namer, style), ...releaseLines(plan, style), ...goneRootLines(plan, namer, style)],
    hookLines(plan, 'pre-delete', namer, style),
    treeLines(plan, namer, style),
    hookLines(plan, 'post-delete', namer, style),
    alsoStayingLines(plan, namer, style),
    keptVolumeLines(plan, namer, style),
    cautionLines(plan, style),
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

function goneRootLines(plan: ReviewedPlan, namer: Namer, style: Style): string[] {
  const gone = plan.roots.filter((root) => root.gone);
  return capped(gone, (root) => paragraph(style, '', `${namer.name(root)} is gone already.`));
}

function totalsText({ members, kept, hazards, helm }: ReviewedPlan, { wide }: Style): string {
  const waves = members.reduce((last, { wave }) => Math.max(last, wave), 0);
  const parts = [
    members.length > 0
      ? `${number(members.length)} to delete${wide ? ` in ${count(waves, 'wave')}` : ''}`
      : helm
        ? 'No object to delete'
        : 'Nothing to delete',
  ];
  if (kept.length > 0) parts.push(`${number(kept.length)} kept`);
  if (wide && hazards.length > 0) parts.push(count(hazards.length, 'hazard'));
  return `${parts.join(', ')}.${helm ? ` ${recordsText(helm)}` : ''}`;
}
