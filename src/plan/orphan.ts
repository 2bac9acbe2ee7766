// `--cascade=orphan` speaks to the garbage collector. A Namespace or a CRD takes its contents whatever that says.
import { groupBy } from '../model/collections.js';
import { isMarked, objectName } from '../model/object.js';
import type { Refusal } from '../model/plan.js';
import { some } from '../model/words.js';
import type { Facts } from './facts.js';

export function cannotOrphan({ request, rules, membership: { linksTo, roots } }: Facts): Refusal[] {
  if (!request.options.orphan) return [];
  const lost = [...linksTo.values()]
    .flat()
    .filter(({ via, from, to }) => via === 'container' && !isMarked(from) && !roots.has(to.uid))
    .filter(({ to }) => !isMarked(to) && !rules.isRegenerated(to));
  return [...groupBy(lost, ({ from }) => from)].map(([container, links]) => ({
    code: 'cannot-keep',
    message: `--cascade=orphan cannot keep ${some(links.map(({ to }) => objectName(to)))}: Kubernetes deletes all that is in ${objectName(container)}`,
    fix: `Leave out --cascade=orphan, or leave ${objectName(container)} in place.`,
    uids: [container.uid],
  }));
}
