// What goes on other clusters, below the hazards that say so.
import { groupBy } from '../model/collections.js';
import type { Hazard, RemoteObject } from '../model/plan.js';
import { count, number, someOf } from '../model/words.js';
import { type Style, clip, lineWidth, paragraph } from './style.js';

const KINDS_SHOWN = 8;
/** These take data with them, so they lead the list. */
const GRAVEST = ['Namespace', 'PersistentVolumeClaim', 'PersistentVolume'];
const INDENT = '    ';

/** One list for all the hazards, with a line for each kind, so that any number of objects fits on a screen. */
export function elsewhereLines(hazards: readonly Hazard[], style: Style): string[] {
  const objects = hazards.flatMap(({ elsewhere = [] }) => elsewhere);
  if (objects.length === 0) return [];
  const isGrave = (kind: string): number => Number(GRAVEST.includes(kind));
  const kinds = [...groupBy(objects, ({ kind }) => kind)].sort(
    ([a, ofA], [b, ofB]) => isGrave(b) - isGrave(a) || ofB.length - ofA.length,
  );
  const shown = style.wide ? kinds : kinds.slice(0, KINDS_SHOWN);
  const rest = kinds.length - shown.length;
  return [
    `  Deleted there, as last reported: ${count(objects.length, 'object')}`,
    ...shown.flatMap(([kind, alike]) => kindLines(kind, alike, style)),
    ...(rest > 0 ? [`${INDENT}… and ${count(rest, 'other kind')} (-o json lists them all)`] : []),
  ];
}

function kindLines(kind: string, alike: readonly RemoteObject[], style: Style): string[] {
  const lead = `${kind}${alike.length > 1 ? ` × ${number(alike.length)}` : ''}: `;
  const names = [...new Set(alike.map(({ namespace, name }) => (namespace ? `${namespace}/${name}` : name)))];
  if (style.wide) return paragraph(style, INDENT, lead + names.join(', '), undefined, INDENT.length + 2);
  const room = lineWidth(style) - INDENT.length;
  return [INDENT + clip(lead + someOf(names, room - lead.length), room)];
}
