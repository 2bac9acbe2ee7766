// What a plan and a summary say of the objects whose release loses its records.
import { groupBy } from '../model/collections.js';
import { isHarmful, userOf } from '../model/impact.js';
import { removalCommands } from '../model/kubectl.js';
import { scopeKey, type KubeObject } from '../model/object.js';
import type { ReviewedPlan } from '../model/plan.js';
import { count } from '../model/words.js';
import { type Style, commandLines, lineWidth, paragraph } from '../ui/style.js';
import { type Namer, capped, kindsText, likeText } from '../ui/words.js';
import type { Orphans } from './model.js';

/** A line for each kind and namespace. */
function objectLines(objects: readonly KubeObject[], namer: Namer, style: Style): string[] {
  const room = style.wide ? Infinity : lineWidth(style) - 2;
  return [...groupBy(objects, scopeKey).values()].flatMap((like) =>
    paragraph(style, '  ', likeText(like, namer, room), undefined, 4),
  );
}

function releaseText({ release, namespace, objects }: Orphans, { home }: Namer): string {
  return `${count(objects.length, 'object')} of Helm release ${release}${namespace === home ? '' : ` in ${namespace}`}`;
}

/** Without the other notes on the orphans, and the other advice for them: the uninstall takes them all. */
export function besidesOrphans(plan: ReviewedPlan): ReviewedPlan {
  const uids = new Set(plan.orphans?.flatMap(({ objects }) => objects.map(({ uid }) => uid)));
  return {
    ...plan,
    unused: plan.unused?.filter(({ object }) => !uids.has(object.uid)),
    impacts: plan.impacts.flatMap((impact) => {
      if (!uids.has(userOf(impact)?.uid ?? '')) return impact;
      return isHarmful(impact) ? { ...impact, fix: undefined } : [];
    }),
  };
}

export function orphanLines({ orphans = [], hazards }: ReviewedPlan, namer: Namer, style: Style): string[] {
  return capped(orphans, (one) => [
    ...paragraph(style, '', `Orphans ${releaseText(one, namer)}, whose records go`, 'yellow', 2),
    // The room goes to the hazards first.
    ...(style.tight && hazards.length > 0
      ? paragraph(style, '  ', kindsText(one.objects))
      : objectLines(one.objects, namer, style)),
    ...paragraph(style, '  ', `Uninstall it first: ${one.uninstall}`),
  ]);
}

/** With the records gone, only their names lead to them. */
export function orphanedLines({ orphans = [], cluster }: ReviewedPlan, namer: Namer, style: Style): string[] {
  return capped(orphans, (one) => [
    ...paragraph(style, '', `Orphaned: ${releaseText(one, namer)}. To remove them:`, 'yellow', 2),
    ...removalCommands(cluster, one.objects).flatMap((command) => commandLines(style, '  ', command)),
  ]);
}
