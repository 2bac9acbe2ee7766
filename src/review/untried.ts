// The dry run of a run's only write tells no more than the write. So it is put off until something unforeseen happens.
import type { Surveyed } from '../leases/carry-on.js';
import { isMarked, type KubeObject } from '../model/object.js';
import type { ReviewedPlan } from '../model/plan.js';
import { loneDelete } from '../plan/lone-delete.js';
import type { SavedPlan } from '../runs/saved-plan.js';
import type { Reviewed } from '../verdict/skip-refused.js';
import { verdictOn } from '../verdict/verdict.js';
import { reviewPlan } from './review.js';
import type { Reviewer } from './reviewer.js';

/** The plan as it would have been shown after its dry run. The cluster is still unchanged. */
export class LateRefusal extends Error {
  constructor(readonly plan: ReviewedPlan) {
    super('The delete was refused');
  }
}

export class Review {
  /** Present while the dry run of its delete is put off. */
  private untried?: KubeObject;

  constructor(
    private readonly reviewer: Reviewer,
    private readonly surveyed: Surveyed,
    private readonly approved: SavedPlan | undefined,
  ) {}

  /** `isImmediate` says that the first write follows at once: there is no prompt, and no backup that would stay. */
  async make(isImmediate: boolean): Promise<Reviewed> {
    const { choice, survey, unfinished } = this.surveyed;
    const { acceptance, skipRefused } = this.reviewer.options;
    const isPlain = isImmediate && !skipRefused && !choice.manager && unfinished.length === 0;
    if (!isPlain || !loneDelete(survey.plan)) return this.review();
    const reviewed = await this.review({ sendsNoDryRun: true });
    const { plan } = reviewed.shown;
    // A plan that stops has to give all of its reasons.
    if (verdictOn(plan, acceptance, { interactive: false, hasWork: true }).action === 'go')
      this.untried = loneDelete(plan);
    return this.untried ? reviewed : this.review();
  }

  /** Makes the dry run that was put off, if any. Throws a `LateRefusal` if that is denied and the object is untouched. */
  async tryOut(): Promise<void> {
    const { untried } = this;
    const { inventory } = this.reviewer.cluster;
    const isUntouched = (object?: KubeObject): boolean => object !== undefined && !isMarked(object);
    if (!untried || !isUntouched(inventory.get(untried.uid))) return;
    const { plan } = (await this.review()).shown;
    // A delete whose answer was lost may have worked.
    if (plan.refusals.length > 0 && isUntouched(await inventory.reread(untried, untried.uid)))
      throw new LateRefusal(plan);
    this.untried = undefined;
  }

  private review(more?: Pick<Reviewer, 'sendsNoDryRun'>): Promise<Reviewed> {
    const { choice, survey } = this.surveyed;
    return reviewPlan({ ...this.reviewer, ...more }, choice, survey, this.approved);
  }
}
