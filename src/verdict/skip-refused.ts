// `--skip-refused`: plans again without the roots that are refused, until the rest can go.
import type { ReviewedSurvey } from '../execute/survey.js';
import { append, uniqueBy } from '../model/collections.js';
import { lineageOf, type Acceptance, type Plan, type Refusal, type Skipped } from '../model/plan.js';
import type { KubeObject } from '../model/object.js';
import { unaccepted } from './verdict.js';
import { asRefusal, refusalsForSkipped } from '../plan/refused-roots.js';
import type { PlanRequest } from '../plan/request.js';

export interface Reviewed {
  /** With what the review has learned. */
  readonly request: PlanRequest;
  readonly shown: ReviewedSurvey;
}

/** A refusal that is about no root in particular stays in the plan, and stops it all. */
export async function withoutRefused(
  acceptance: Acceptance,
  asked: PlanRequest,
  first: Reviewed,
  reviewAgain: (request: PlanRequest) => Promise<Reviewed>,
): Promise<Reviewed> {
  const skipped: Skipped[] = [];
  const spared = new Map<string, KubeObject>();
  let { roots } = asked;
  for (let reviewed = first; ; reviewed = await reviewAgain({ ...asked, roots })) {
    const { plan } = reviewed.shown;
    // Without --yes the user is asked about hazards, so they refuse no root.
    const hazards = acceptance.yes ? unaccepted(plan, acceptance) : [];
    const obstacles = [
      ...plan.refusals,
      ...hazards.map((one) => asRefusal(one, plan)),
      ...refusalsForSkipped(plan, spared),
    ];
    const lineage = lineageOf(plan);
    const byRoot = new Map<string, Refusal[]>();
    const rootUids = new Set(roots.map(({ object }) => object.uid));
    for (const obstacle of obstacles) {
      for (const uid of lineage.above(obstacle.uids ?? []))
        if (rootUids.has(uid)) append(byRoot, uid, obstacle);
    }
    if (byRoot.size === 0) return { ...reviewed, shown: { ...reviewed.shown, plan: { ...plan, skipped } } };

    const underLiveRoots = lineage.below(
      roots.flatMap(({ object, origin }) => (origin === 'selector' ? [] : object.uid)),
    );
    for (const { object, origin } of roots.filter((root) => byRoot.has(root.object.uid))) {
      const refusals = uniqueBy(byRoot.get(object.uid) ?? [], ({ message }) => message);
      // A selector has a placeholder root, which stands for what an earlier run left under roots that have gone. Show
      // those objects instead.
      const shownAs =
        origin === 'selector'
          ? leftUnder(object, plan).filter(({ uid }) => !underLiveRoots.has(uid) && !spared.has(uid))
          : [object];
      for (const root of shownAs) {
        skipped.push({ object: root, refusals });
        for (const uid of lineage.below([root.uid])) if (!spared.has(uid)) spared.set(uid, root);
      }
    }
    roots = roots.filter(({ object }) => !byRoot.has(object.uid));
  }
}

function leftUnder({ uid }: KubeObject, { members }: Plan): KubeObject[] {
  return members.filter(({ goesWith, root }) => !root && goesWith.includes(uid)).map(({ object }) => object);
}
