// `--cascade=orphan` speaks to the garbage collector. A Namespace, a CRD or an operator may take dependents anyway.
import { groupBy } from '../model/collections.js';
import type { Impact } from '../model/impact.js';
import { POD } from '../model/kinds.js';
import { isKind, isMarked, objectName } from '../model/object.js';
import { lineageOf, reasonText, type Plan, type Refusal } from '../model/plan.js';
import { hasForeignFinalizer } from '../model/rules.js';
import { some } from '../model/words.js';
import type { Facts } from './facts.js';
import { reasonOf } from './links.js';

export function cannotOrphan(facts: Facts): Refusal[] {
  return facts.request.options.orphan ? [...takenByContainers(facts), ...takenByFinalizers(facts)] : [];
}

function takenByContainers({ rules, membership: { linksTo, roots } }: Facts): Refusal[] {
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

/** The finalizer would race the collector for a dependent that names its owner. Only a hold makes a detachment last. */
function takenByFinalizers({ rules, effects, kept }: Facts): Refusal[] {
  const detached = new Map(kept.map(({ object, detachFrom }) => [object.uid, detachFrom]));
  return effects.delegatedOthers.flatMap((delegation): Refusal[] => {
    const { leader, objects } = delegation;
    const lost = objects.filter((one) => !isMarked(one) && !detached.get(one.uid)?.includes(leader.uid));
    if (lost.length === 0 || leader.gone || isMarked(leader) || !hasForeignFinalizer(rules, leader))
      return [];
    return [
      {
        code: 'cannot-keep',
        message: `--cascade=orphan cannot keep ${some(lost.map(objectName))}: ${reasonText(reasonOf(delegation))}`,
        fix: `Remove the owner references to ${objectName(leader)} yourself first, or leave out --cascade=orphan.`,
        uids: [leader.uid],
      },
    ];
  });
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
