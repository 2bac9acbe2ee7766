// What a plan says below its tree: refusals, hazards and warnings.
import { groupBy } from '../model/collections.js';
import type { Hazard, HazardType, ReviewedPlan, Refusal } from '../model/plan.js';
import { isHarmful } from '../model/impact.js';
import { isUnread } from '../verdict/verdict.js';
import { abridge, foldMessages } from './abridge.js';
import { elsewhereLines } from './elsewhere-text.js';
import { harmlessLines, impactLines } from './impact-text.js';
import { type Style, lineWidth, paint, paragraph, sections, widthOf } from './style.js';
import { unseenLines } from './unseen-text.js';
import { someOf } from '../model/words.js';
import { capped, namerFor } from './words.js';

/** In the order in which they are shown. */
const HEADINGS: Record<HazardType, string> = {
  'data-loss': 'Destroys data',
  'in-use': 'Still in use',
  protected: 'Protected',
  disruption: 'Disrupts what stays',
  'comes-back': 'Comes back',
  'blind-spots': 'Has effects that this plan cannot show',
};

const REASONS_SHOWN = 3;

/** What could be regretted comes first. */
export function cautionLines(plan: ReviewedPlan, style: Style): string[] {
  const namer = namerFor(plan);
  return sections(
    refusalLines(plan.refusals, style),
    skippedLines(plan, style),
    hazardLines(
      plan.hazards.filter(({ spot }) => style.wide || !spot),
      style,
      impactLines(plan.impacts.filter(isHarmful), namer, style),
      plan.impacts.filter(isHarmful).map(({ object }) => object.uid),
    ),
    harmlessLines(plan, namer, style),
    warningLines(plan.warnings, style),
    unseenLines([...(style.wide ? [] : plan.hazards), ...plan.gaps.filter(isUnread)], plan.unchecked, style),
  );
}

function skippedLines(plan: ReviewedPlan, style: Style): string[] {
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

/** `uses` has the details of the `in-use` hazards, for the members in `detailed`. */
export function hazardLines(
  hazards: readonly Hazard[],
  style: Style,
  uses: readonly string[] = [],
  detailed: readonly string[] = [],
): string[] {
  const said = new Set(detailed);
  const byType = groupBy(hazards, ({ type }) => type);
  return sections(
    ...(Object.keys(HEADINGS) as HazardType[]).map((type) => {
      const isInUse = type === 'in-use';
      const rest = (byType.get(type) ?? []).filter(({ uid }) => !(isInUse && said.has(uid ?? '')));
      const messages = rest.map(({ message }) => message);
      const lines = [
        ...(isInUse ? uses : []),
        ...messageLines(messages, style.wide ? '  ! ' : '  ', style),
        ...elsewhereLines(rest, style),
      ];
      const heading = style.wide
        ? `${paint(style, 'red', `Hazard: ${type}`)} (--allow=${type} accepts it)`
        : paint(style, 'red', HEADINGS[type]);
      return lines.length > 0 ? [heading, ...lines] : [];
    }),
  );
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
