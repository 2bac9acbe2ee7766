import { groupBy, uniqueBy } from '../model/collections.js';
import {
  isHarmful,
  userOf,
  type Impact,
  type InstancesImpact,
  type ReferenceImpact,
} from '../model/impact.js';
import { removalCommands } from '../model/kubectl.js';
import { objectName, scopeKey, type KubeObject } from '../model/object.js';
import type { ReviewedPlan } from '../model/plan.js';
import { abridge } from './abridge.js';
import { type Style, commandLines, lineWidth, paint, paragraph, sections } from './style.js';
import { count, listText, number, someOf } from '../model/words.js';
import { type Namer, capped, finalizersText, kindsText, likeText } from './words.js';

/** How many members, and for each how many ways of use, effects and fixes, the default output shows. */
const SHOWN = { members: 10, uses: 5, effects: 3, fixes: 2, fields: 2 };

function distinct(texts: readonly (string | undefined)[]): string[] {
  return [...new Set(texts.filter((text) => text !== undefined))];
}

/** Where to look for the fields, if the user does not have them. */
function holderText({ holder, object }: ReferenceImpact): string {
  if (!holder) return '';
  return ` in ${holder.uid === object.uid ? 'this' : 'its'} ${holder.type.kind}`;
}

/** How the user depends on the member. Users with the same text share a line. */
function usageText(impact: Impact, namer: Namer, style: Style): string {
  if (impact.type !== 'reference' && impact.type !== 'operator') return '';
  const notes: string[] = [];
  if (impact.type === 'reference' && impact.optional && !impact.likely) notes.push('optional');
  if (impact.likely) notes.push('likely');
  if (impact.type === 'operator') {
    if (impact.finalizers.length > 0) notes.push(finalizersText(impact.finalizers));
  } else {
    const fields = impact.fields.slice(0, style.wide ? Infinity : SHOWN.fields);
    if (fields.length < impact.fields.length) fields.push('…');
    if (impact.through) notes.push(`through ${namer.name(impact.through)}`);
    if (fields.length > 0) notes.push(fields.join(', ') + holderText(impact));
  }
  return notes.length > 0 ? ` (${notes.join('; ')})` : '';
}

function instancesText({ counts }: InstancesImpact, room: number): string {
  const total = counts.reduce((sum, each) => sum + each.count, 0);
  const places = counts.flatMap((each) =>
    each.namespace === undefined ? [] : `${number(each.count)} in ${each.namespace}`,
  );
  const where = places.length > 0 ? `: ${someOf(places, room, 'namespace')}` : '';
  return `takes ${count(total, 'instance')} that you did not name${where}`;
}

function memberLines(impacts: readonly Impact[], namer: Namer, style: Style): string[] {
  const limit = (shown: number): number => (style.wide ? Infinity : shown);
  const room = limit(lineWidth(style));
  const ways = groupBy(impacts.filter(userOf), (impact) => impact.type + usageText(impact, namer, style));
  const uses = [
    ...impacts.flatMap((impact) => (impact.type === 'instances' ? instancesText(impact, room) : [])),
    ...impacts.flatMap((impact) =>
      impact.type === 'strangers'
        ? `takes what others have put in it: ${someOf(impact.objects.map(objectName), room * 2)}`
        : [],
    ),
    ...[...ways.values()].map((group) => {
      const users = distinct(group.map((impact) => namer.name(userOf(impact)!)));
      const lead = group[0]!.type === 'operator' ? 'as the operator of' : 'by';
      return `${lead} ${someOf(users, room)}${usageText(group[0]!, namer, style)}`;
    }),
  ];
  const name = namer.name(impacts[0]!.object);
  const item = (text: string): string[] => paragraph(style, '    ', text, undefined, 6);
  const hidden = uses.length - limit(SHOWN.uses);
  return [
    ...paragraph(style, '  ', uses.length === 1 ? `${name} ${uses[0]}` : name, undefined, 6),
    ...(uses.length === 1 ? [] : uses.slice(0, limit(SHOWN.uses)).flatMap(item)),
    ...(hidden > 0 ? item(`… and in ${count(hidden, 'more way')} (-o wide lists them)`) : []),
    ...distinct(impacts.map(({ effect }) => effect))
      .slice(0, limit(SHOWN.effects))
      .flatMap((effect) => paragraph(style, '    Effect: ', abridge(effect, style))),
    ...distinct(impacts.map(({ fix }) => fix))
      .slice(0, limit(SHOWN.fixes))
      .flatMap((fix) => paragraph(style, '    Fix: ', fix)),
  ];
}

/** By member: who uses it, through which field, and what then goes wrong. */
export function impactLines(impacts: readonly Impact[], namer: Namer, style: Style): string[] {
  const members = [...groupBy(impacts, ({ object }) => object.uid).values()];
  return capped(members, (group) => memberLines(group, namer, style), style.wide ? Infinity : SHOWN.members);
}

/** What is left unused, and what refers to a member and may work without it. */
export function harmlessLines(plan: ReviewedPlan, namer: Namer, style: Style): string[] {
  const harmless = plan.impacts.flatMap((impact) =>
    impact.type === 'reference' && !isHarmful(impact) ? impact : [],
  );
  const section = (heading: string, lines: readonly string[]): string[] =>
    lines.length > 0 ? [paint(style, 'bold', heading), ...lines] : [];
  const users = (likely: boolean): string[] =>
    impactLines(
      harmless.filter((impact) => !impact.companion && impact.likely === likely),
      namer,
      style,
    );
  return sections(
    section(
      'Left unused',
      unusedLines(
        plan,
        harmless.filter(({ companion }) => companion),
        namer,
        style,
      ),
    ),
    section('May be in use', users(true)),
    section('Used, but not needed', users(false)),
  );
}

function unusedLines(
  { unused = [], kept }: ReviewedPlan,
  companions: readonly ReferenceImpact[],
  namer: Namer,
  style: Style,
): string[] {
  const said = new Set([...unused, ...kept].map(({ object }) => object.uid));
  const others = companions.filter(({ user }) => !said.has(user.uid));
  const sentence = (objects: readonly KubeObject[], verb: string, end = ''): string[] => {
    const names = distinct(objects.map((object) => namer.name(object)));
    const flag = `--with-unused ${verb} ${names.length > 1 ? 'them' : 'it'}${end}`;
    const room = lineWidth(style) * (style.tight ? 1 : 4);
    const isCounted = listText(names).length > room;
    const each = uniqueBy(objects, ({ uid }) => uid);
    const counted = (): string =>
      new Set(each.map(scopeKey)).size === 1 ? likeText(each, namer, room) : kindsText(each);
    const what = isCounted ? counted() : listText(names);
    return names.length > 0 ? paragraph(style, '  ', `${what}. ${flag}`) : [];
  };
  if (style.wide) {
    const rows = unused.flatMap(({ object, reason }) =>
      paragraph(style, '  ', `${namer.name(object)}: ${reason.text}`),
    );
    return [...rows, ...impactLines(others, namer, style)];
  }
  return [
    ...sentence(
      unused.map(({ object }) => object),
      'takes',
      ' too',
    ),
    ...sentence(
      others.map(({ user }) => user),
      'keeps',
    ),
  ];
}

/** They name the objects, since nothing leads to those once the roots have gone. One for each namespace. */
export function unusedCommands({ unused = [], cluster }: ReviewedPlan): string[] {
  return removalCommands(
    cluster,
    unused.map(({ object }) => object),
  );
}

export function unusedReminder(plan: ReviewedPlan, style: Style): string[] {
  const size = plan.unused?.length ?? 0;
  if (size === 0) return [];
  const lead = `To delete the ${size > 1 ? `${number(size)} objects that are` : 'object that is'} left unused:`;
  return [lead, ...capped(unusedCommands(plan), (command) => commandLines(style, '  ', command))];
}

/** One sentence for the summary of a run. */
export function impactReminder(impacts: readonly Impact[], namer: Namer): string {
  const users = distinct(impacts.flatMap((impact) => userOf(impact) ?? []).map((user) => namer.name(user)));
  const names = distinct(impacts.map(({ object }) => namer.name(object)));
  return `${someOf(names, 40)} ${names.length === 1 ? 'was' : 'were'} still in use${users.length > 0 ? `. Check ${someOf(users, 40)}` : ''}.`;
}
