import { isContainer, isMarked, ROOT_LABEL, RUN_LABEL, type KubeObject } from '../model/object.js';
import type { Member } from '../model/plan.js';
import type { Link } from './links.js';
import type { Placement } from './owner-edges.js';
import { rootLabel } from './root-label.js';
import type { Setting } from './setting.js';
import { goTogether } from './tree.js';

/** A later run finds a member through what it goes with. Where that may go first, a label takes its place. */
export function labeller(
  { steps, findings, tree }: Setting,
  { late }: Placement,
): (object: KubeObject, hold: boolean) => Member['labels'] {
  const { request, census, unpatchable } = findings;
  const roots = new Map(request.roots.map((root) => [root.object.uid, root]));
  const tags = new Map<string, string>();
  for (const { uid } of tree.objects) {
    tags.set(uid, roots.get(uid)?.tag ?? tags.get(tree.entry.get(uid)?.from.uid ?? '') ?? '');
  }
  const outlives = (link: Link, hold: boolean): boolean => {
    const { from } = link;
    if (from.gone) return request.options.leftovers && census.roots.has(from.uid);
    if (isContainer(from)) return link.via === 'container' || !isMarked(from);
    // Others can remove an owner at any time, and no hold below it may be lost from sight.
    if (hold) return false;
    return steps.canHold(from) && !late.has(link) && !goTogether(tree, link);
  };

  return ({ uid, labels }, hold) => {
    if (unpatchable.has(uid) || request.foreseen?.denied?.label?.has(uid)) return {};
    const tag = tags.get(uid) ?? '';
    const run: Member['labels'] = request.runTag ? { [RUN_LABEL]: request.runTag } : {};
    const origin = roots.get(uid)?.origin;
    // Once it is marked, its operator may change what it was selected by.
    if (origin === 'selected') return hold ? { [ROOT_LABEL]: rootLabel(tag, 'selected') } : {};
    if (origin) return run;

    const links = census.linksTo.get(uid) ?? [];
    const inside = links.some(({ via, from }) => via === 'container' && census.roots.has(from.uid));
    if (
      inside ||
      tree.up.get(uid)?.some((link) => outlives(link, hold)) ||
      labels[ROOT_LABEL]?.startsWith(tag)
    )
      return {};
    const owned = links.every(({ via }) => via === 'owner');
    return { ...run, [ROOT_LABEL]: rootLabel(tag, owned ? 'owned' : 'ruled') };
  };
}
