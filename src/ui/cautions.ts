// What a plan says below its tree: refusals, hazards and warnings.
import { groupBy } from '../model/collections.js';
import type { Hazard, HazardType, ReviewedPlan, Refusal } from '../model/plan.js';
import { isHarmful, type Impact, type InstancesImpact } from '../model/impact.js';
import { isUnread } from '../verdict/verdict.js';
import { besidesOrphans, orphanLines } from '../helm/orphan-text.js';
import { abridge, foldMessages } from './abridge.js';
import { elsewhereLines } from './elsewhere-text.js';
import { harmlessLines, impactLines } from './impact-text.js';
import { type Style, lineWidth, paint, paragraph, sections, splitCommand, widthOf } from './style.js';
import { unseenLines } from './unseen-text.js';
import { count, someOf } from '../model/words.js';
import { type Namer, capped, kindsText, namerFor } from './words.js';

/** In the order in which they are shown. */
const HEADINGS: Record<HazardType, string> = {
  'data-loss': 'Destroys data',
  'in-use': 'Still in use',
  protected: 'Protected',
  disruption: 'Disrupts what stays',
  'comes-back': 'Comes back',
  'blind-spots': 'Has effects that this plan cannot show',
};

export const GRAVEST_FIRST = Object.keys(HEADINGS) as HazardType[];

const REASONS_SHOWN = 3;

/** What could be regretted comes first. */
export function cautionLines(whole: ReviewedPlan, style: Style): string[] {
  const plan = style.wide ? whole : besidesOrphans(whole);
  const namer = namerFor(plan);
  const { harmful, instances, optional, notes } = sortImpacts(plan, style);
  return sections(
    refusalLines(plan.refusals, style),
    skippedLines(plan, style),
    hazardLines(
      plan.hazards.filter(({ spot }) => style.wide || !spot),
      style,
      [...instancesLines(instances, style), ...impactLines(harmful, namer, style)],
      plan.impacts.filter(isHarmful).map(({ object }) => object.uid),
    ),
    orphanLines(plan, namer, style),
    harmlessLines({ ...plan, impacts: notes }, namer, style),
    optionalLines(optional, namer, style),
    warningLines(plan.warnings, style),
    unseenLines([...(style.wide ? [] : plan.hazards), ...plan.gaps.filter(isUnread)], plan.unchecked, style),
  );
}

interface SortedImpacts {
  readonly harmful: readonly Impact[];
  readonly instances: readonly InstancesImpact[];
  readonly optional: readonly Impact[];
  readonly notes: readonly Impact[];
}

/** Where there is little room, `instances` and `optional` are each summed up in a sentence. */
function sortImpacts({ impacts }: ReviewedPlan, { tight = false }: Style): SortedImpacts {
  const notes = impacts.filter((impact) => !isHarmful(impact));
  const isOptional = (one: Impact): boolean =>
    tight && one.type === 'reference' && !one.companion && !one.likely;
  const ofDefinitions = impacts.filter((impact) => impact.type === 'instances');
  const instances = tight && ofDefinitions.length > 1 ? ofDefinitions : [];
  return {
    harmful: impacts.filter((one) => isHarmful(one) && !(one.type === 'instances' && instances.length > 0)),
    instances,
    optional: notes.filter(isOptional),
    notes: notes.filter((impact) => !isOptional(impact)),
  };
}

function instancesLines(impacts: readonly InstancesImpact[], style: Style): string[] {
  if (impacts.length === 0) return [];
  const objects = impacts.flatMap((impact) => impact.objects);
  const places = [...new Set(objects.flatMap(({ namespace }) => namespace ?? []))];
  const where = places.length > 0 ? `, in ${someOf(places, 40, 'namespace')}` : '';
  const what = `${count(objects.length, 'instance')} that you did not name${where}`;
  return paragraph(style, '  ', `${impacts.length} CRDs take ${what}: ${kindsText(objects)}`, undefined, 6);
}

function optionalLines(impacts: readonly Impact[], namer: Namer, style: Style): string[] {
  const names = [...new Set(impacts.map(({ object }) => namer.name(object)))];
  const lead = 'Used, but not needed';
  if (names.length === 0) return [];
  const room = lineWidth(style) - lead.length - 2;
  return paragraph(style, `${paint(style, 'bold', lead)}: `, someOf(names, room), undefined, 2);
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
  return capped(foldMessages(messages, style), ({ message, others }) => {
    const text = abridge(message, style);
    const said = (all: string): string[] => paragraph(style, lead, all, undefined, indent.length);
    if (others.length === 0) return said(text);
    const names = someOf(others, lineWidth(style) - same.length);
    // A name that needs a line of its own says less than that line would elsewhere.
    if (style.tight && same.length + names.length > lineWidth(style) && !splitCommand(text)[1])
      return said(`${text.replace(/\.$/, '')}. The same goes for ${others.length} more`);
    return [...said(text), ...paragraph(style, same, names)];
  });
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
    ...GRAVEST_FIRST.map((type) => {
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
