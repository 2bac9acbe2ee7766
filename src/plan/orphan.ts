// `--cascade=orphan` speaks to the garbage collector. A Namespace or a CRD takes its contents whatever that says.
import { groupBy } from '../model/collections.js';
import type { Impact } from '../model/impact.js';
import { POD } from '../model/kinds.js';
import { isKind, isMarked, objectName } from '../model/object.js';
import { lineageOf, type Plan, type Refusal } from '../model/plan.js';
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

/** A workload whose Pods are orphaned goes on doing its work, for example as an operator. */
export function withoutStillRunning(plan: Plan, impacts: Impact[]): Impact[] {
  if (!plan.members.some(({ orphans }) => orphans)) return impacts;
  const pods = plan.kept.map(({ object }) => object).filter((one) => isKind(one, POD) && !isMarked(one));
  const running = lineageOf(plan).above(pods.map(({ uid }) => uid));
  return impacts.filter(
    ({ type, object }) => !(type !== 'reference' && object.type.group === 'apps' && running.has(object.uid)),
  );
}
