// A keep binds this tool and, through detaching, the garbage collector. It does not bind a controller that finds what to
// delete in another way. So where a pack says that one would delete a kept object, the run is refused.
import { isKind, isMarked, NAMESPACE, type KubeObject } from '../model/object.js';
import type { Kept } from '../model/plan.js';
import type { Membership, RuleBlock, RuleDeletion, RuleMatcher } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import { covers } from '../model/target.js';
import type { PlanRequest } from './request.js';

interface Keeps {
  readonly snapshot: Snapshot;
  readonly matcher: RuleMatcher;
  readonly request: PlanRequest;
  readonly membership: Membership;
  readonly kept: readonly Kept[];
}

/** Gives a refusal for what is kept, and the rule's hazard, if it names one, for what the plan does not list at all. */
export function judgeDeletions(deletions: readonly RuleDeletion[], keeps: Keeps): RuleBlock[] {
  const { snapshot, matcher, request, membership } = keeps;
  const listed = new Set(keeps.kept.map(({ object }) => object.uid));
  const isGoing = (object: KubeObject): boolean => isMarked(object) || membership.members.has(object.uid);
  // Outside the plan, another tool's annotation speaks only of that tool's own pruning.
  const isKept = (object: KubeObject): boolean =>
    listed.has(object.uid) ||
    request.keep.some((pattern) => covers(pattern, object)) ||
    matcher.keeps(object, membership).some(({ inheritable, unlessInside }) => !inheritable && !unlessInside);
  const withContents = (object: KubeObject): readonly KubeObject[] =>
    isKind(object, NAMESPACE) ? [object, ...snapshot.everythingIn(object.name)] : [object];

  return deletions.flatMap((deletion) => {
    const say = (objects: KubeObject[], severity: RuleBlock['severity'], ending: string): RuleBlock[] =>
      deletion
        .about(objects)
        .map((block) => ({ ...block, severity, because: `${block.because}, ${ending}` }));
    const objects = deletion.objects.filter((object) => !isGoing(object));
    const kept = objects.flatMap(withContents).filter((object) => !isGoing(object) && isKept(object));
    if (kept.length > 0) return say(kept, 'refuse', 'which this plan keeps');
    return deletion.hazard ? say(objects, deletion.hazard, 'which this plan does not list') : [];
  });
}
