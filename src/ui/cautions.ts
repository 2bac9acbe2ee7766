// What a plan says below its tree: refusals, hazards and warnings.
import { groupBy } from '../model/collections.js';
import type { Hazard, HazardType, Plan, Refusal } from '../model/plan.js';
import { abridge, foldMessages } from './abridge.js';
import { impactLines } from './impact-text.js';
import { type Style, lineWidth, paint, paragraph, sections, widthOf } from './style.js';
import { unseenLines } from './unseen-text.js';
import { someOf } from '../model/words.js';
import { capped, namerFor } from './words.js';

const HEADINGS = {
  'data-loss': 'Destroys data',
  'in-use': 'Still in use',
  protected: 'Protected',
  disruption: 'Disrupts',
  'comes-back': 'Comes back',
} as const;

const REASONS_SHOWN = 3;

/** What could be regretted comes first. */
export function cautionLines(plan: Plan, style: Style): string[] {
  return sections(
    refusalLines(plan.refusals, style),
    skippedLines(plan, style),
    ...(['data-loss', 'in-use', 'protected'] as const).map((type) => hazardLines(plan, type, style)),
    warningLines(plan.warnings, style),
    style.wide ? hazardLines(plan, 'blind-spots', style) : [],
    unseenLines(style.wide ? [] : plan.hazards, plan.unchecked, style),
  );
}

function skippedLines(plan: Plan, style: Style): string[] {
  if (!plan.skipped?.length) return [];
  const namer = namerFor(plan);
  return [
    paint(style, 'red', 'Refused, and left untouched:'),
    ...capped(plan.skipped, ({ object, refusals }) => [
      ...paragraph(style, '  ', namer.name(object)),
      ...reasonLines(refusals.slice(0, style.wide ? Infinity : REASONS_SHOWN), '    ', style),
    ]),
  ];
}

function messageLines(messages: readonly string[], lead: string, style: Style): string[] {
  const indent = ' '.repeat(Math.max(4, widthOf(lead)));
  const same = `${indent}The same goes for `;
  return capped(foldMessages(messages, style), ({ message, others }) => [
    ...paragraph(style, lead, abridge(message, style), undefined, indent.length),
    ...(others.length > 0 ? paragraph(style, same, someOf(others, lineWidth(style) - same.length)) : []),
  ]);
}

export function warningLines(warnings: readonly string[], style: Style): string[] {
  return messageLines(warnings, `${paint(style, 'yellow', 'Warning:')} `, style);
}

function hazardLines(plan: Plan, type: HazardType, style: Style): string[] {
  const impacts = type === 'in-use' ? plan.impacts : [];
  const detailed = new Set<string | undefined>(impacts.map(({ object }) => object.uid));
  const headingOf = ({ advisory }: Pick<Hazard, 'advisory'>): string => {
    if (!style.wide && type !== 'blind-spots') return paint(style, 'red', HEADINGS[type]);
    const accepted = advisory
      ? `--yes accepts it; with --strict, only --allow=${type} does`
      : `--allow=${type} accepts it`;
    return `${paint(style, 'red', `Hazard: ${type}`)} (${accepted})`;
  };
  const groups = groupBy(
    plan.hazards.filter((hazard) => hazard.type === type),
    headingOf,
  );
  const withImpacts = impacts.length > 0 ? headingOf({ advisory: true }) : undefined;
  if (withImpacts && !groups.has(withImpacts)) groups.set(withImpacts, []);
  return [...groups].flatMap(([heading, group]) => [
    heading,
    ...(heading === withImpacts ? impactLines(impacts, namerFor(plan), style) : []),
    ...messageLines(
      group.filter(({ uid }) => !detailed.has(uid)).map(({ message }) => message),
      style.wide ? '  ! ' : '  ',
      style,
    ),
  ]);
}

export function refusalLines(refusals: readonly Refusal[], style: Style): string[] {
  if (refusals.length === 0) return [];
  return [paint(style, 'red', 'Refused:'), ...reasonLines(refusals, '  ', style)];
}

function reasonLines(refusals: readonly Refusal[], indent: string, style: Style): string[] {
  return capped([...groupBy(refusals, ({ fix }) => fix)], ([fix, group]) => [
    ...messageLines(
      group.map(({ message }) => message),
      `${indent}- `,
      style,
    ),
    ...(fix === undefined ? [] : paragraph(style, `${indent}  Fix: `, fix)),
  ]);
}
