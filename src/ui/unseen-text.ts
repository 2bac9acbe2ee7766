import { groupBy } from '../model/collections.js';
import type { Hazard } from '../model/plan.js';
import type { BlindSpot } from '../model/snapshot.js';
import { abridge } from './abridge.js';
import { type Style, lineWidth, paragraph } from './style.js';
import { count, someOf } from '../model/words.js';
import { capped } from './words.js';

const FAULTS_SHOWN = 5;

function subjectsOf(spots: readonly BlindSpot[]): string[] {
  // Namespaced types come first, since they are more likely to matter.
  const ranked = spots.toSorted((a, b) => Number(!a.namespace) - Number(!b.namespace));
  return [...new Set(ranked.map(({ subject }) => subject))];
}

/**
 * One line on what could not be read, and so may hide dependents, users or hazards. A failure other than a 403 gets a
 * line with its cause.
 */
export function unseenLines(
  hazards: readonly Hazard[],
  unchecked: readonly BlindSpot[],
  style: Style,
): string[] {
  const blind = hazards.filter(({ spot }) => spot);
  const spots = [...blind.flatMap(({ spot }) => spot ?? []), ...unchecked];
  if (spots.length === 0) return [];

  const sought = [
    blind.some(({ hides }) => hides === 'dependents') && 'dependents',
    unchecked.length > 0 && 'users',
    blind.some(({ hides }) => hides === 'hazards') && 'hazards',
  ].filter(Boolean);
  const lead = `Could not be checked for ${sought.join(' or ')}: `;
  const subjects = subjectsOf(spots);
  const detailed = spots.filter(({ forbidden }) => style.wide || !forbidden);
  const why = detailed.length === 0 ? ' (forbidden)' : '';
  const room = lineWidth(style) - lead.length - why.length;
  const named = someOf(subjects, room);
  const counted = count(subjects.length, 'type') + (why && ' that you may not read');
  const what = named.length > room && subjects.length > 1 ? counted : named + why;
  const causeLines = ([cause, group]: [string, BlindSpot[]]): string[] => {
    const which = someOf(subjectsOf(group), style.wide ? Infinity : lineWidth(style));
    return paragraph(style, '  ', `${which} could not be read: ${abridge(cause, style)}`, undefined, 4);
  };
  return [
    ...paragraph(style, '', lead + what, 'yellow', 2),
    ...capped(
      [...groupBy(detailed, ({ cause }) => cause)],
      causeLines,
      style.wide ? undefined : FAULTS_SHOWN,
    ),
  ];
}
