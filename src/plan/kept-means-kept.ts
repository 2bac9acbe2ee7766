// A keep binds this tool and, through detaching, the garbage collector. It does not bind a controller that finds what to
// delete in another way. So where a pack says that one would delete a kept object, the run is refused.
import { isKind, isMarked, NAMESPACE, objectName, type KubeObject } from '../model/object.js';
import type { Kept, Refusal } from '../model/plan.js';
import type { Membership, RuleBlock, RuleDeletion, RuleMatcher } from '../model/rules.js';
import type { Snapshot } from '../model/snapshot.js';
import { covers } from '../model/target.js';
import type { VolumeFindings } from '../volumes/judge.js';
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
  const { snapshot } = keeps;
  const isKept = keptTest(keeps);
  const withContents = (object: KubeObject): readonly KubeObject[] =>
    isKind(object, NAMESPACE) ? [object, ...snapshot.everythingIn(object.name)] : [object];

  return deletions.flatMap((deletion) => {
    const say = (objects: KubeObject[], severity: RuleBlock['severity'], ending: string): RuleBlock[] =>
      deletion
        .about(objects)
        .map((block) => ({ ...block, severity, because: `${block.because}, ${ending}` }));
    const objects = deletion.objects.filter((object) => !isMarked(object));
    const kept = objects.flatMap(withContents).filter(isKept);
    if (kept.length > 0) return say(kept, 'refuse', 'which this plan keeps');
    return deletion.hazard && objects.length > 0
      ? say(objects, deletion.hazard, 'which this plan does not list')
      : [];
  });
}

/** Kubernetes itself is such a controller, for the volume of a claim. */
export function judgeKeptVolumes({ lost }: VolumeFindings, keeps: Keeps): Refusal[] {
  const isKept = keptTest(keeps);
  return lost
    .filter(({ member, volume }) => !isMarked(member) && isKept(volume))
    .map(({ member, volume }) => ({
      code: 'cannot-keep',
      message: `${objectName(volume)} cannot be kept: its reclaim policy deletes it with ${objectName(member)}`,
      fix: 'Add --keep-data, which sets the policy to Retain, or keep the claim too.',
      uids: [member.uid],
    }));
}

function keptTest({ matcher, request, membership, kept }: Keeps): (object: KubeObject) => boolean {
  const listed = new Set(kept.map(({ object }) => object.uid));
  // Outside the plan, another tool's annotation speaks only of that tool's own pruning.
  const hasKeep = (object: KubeObject): boolean =>
    request.keep.some((pattern) => covers(pattern, object)) ||
    matcher.keeps(object, membership).some(({ inheritable, unlessInside }) => !inheritable && !unlessInside);
  return (object) =>
    !isMarked(object) && !membership.members.has(object.uid) && (listed.has(object.uid) || hasKeep(object));
}
