// Labels what `--keep` or a user's pack spares, so that it binds whoever carries on, with or without rights on Leases.
import { denialIn } from '../admission/denial.js';
import { outcomeOfError } from '../admission/dry-run.js';
import type { Cluster } from '../cluster/cluster.js';
import { ApiError } from '../kube/api-error.js';
import { allOnceSettled } from '../model/collections.js';
import { messageOf } from '../model/error.js';
import { KEPT_LABEL, objectName, type KubeObject } from '../model/object.js';
import { keptByFlag, type Plan } from '../model/plan.js';
import { some } from '../model/words.js';
import type { PlanRequest } from '../plan/request.js';
import { packsOf } from '../rules/provenance.js';
import { oncePerPlan } from '../runs/per-plan.js';
import { setLabel } from './labels.js';

/** Those that the user's rights, or admission, let no label be put on. */
export async function unlabellable(
  { inventory }: Cluster,
  { foreseen }: PlanRequest,
  plan: Plan,
): Promise<KubeObject[]> {
  const kept = keptByFlag(plan);
  if (kept.length === 0) return [];
  return inventory.answer((snapshot) =>
    kept.filter(
      (object) =>
        !(KEPT_LABEL in object.labels) &&
        (foreseen?.denied?.label?.has(object.uid) || !snapshot.may('patch', object)),
    ),
  );
}

export function unrecordedKeepsText(objects: readonly KubeObject[]): string {
  const names = some(objects.map(objectName));
  return `--keep cannot be recorded for ${names}, by a label or in a Lease. After a stop, whoever carries on has to repeat it`;
}

export class KeepLabels {
  /** Those whose label was refused. */
  readonly refused: KubeObject[] = [];
  private readonly settled: Set<string>;
  /** By UID: those whose label was sent, and got no answer. */
  private readonly unanswered = new Map<string, KubeObject>();

  constructor(
    private readonly cluster: Cluster,
    private readonly id: string,
    skipped: readonly KubeObject[],
  ) {
    this.settled = new Set(skipped.map(({ uid }) => uid));
  }

  /** Gives a promise until what the plan keeps is labelled. A failure that may pass is thrown, and tried again. */
  readonly cover = oncePerPlan(
    (plan: Plan) => this.dueIn(plan).length > 0,
    (plan) => allOnceSettled(this.dueIn(plan).map((object) => this.label(object))),
  );

  /** A label whose write was cut off may be on its object all the same, and only a read shows that. */
  async rereadUnanswered(): Promise<void> {
    const { inventory } = this.cluster;
    await Promise.allSettled([...this.unanswered.values()].map((one) => inventory.reread(one, one.uid)));
  }

  private dueIn(plan: Plan): KubeObject[] {
    const own = packsOf.get(this.cluster.rules)?.own.map(({ name }) => name) ?? [];
    // `--resume` may lack the pack, and would leave these to the collector.
    const byOwnPack = plan.kept
      .filter(
        ({ detachFrom, reasons }) =>
          detachFrom.length > 0 && reasons.every(({ pack = '' }) => own.includes(pack)),
      )
      .map(({ object }) => object);
    return [...keptByFlag(plan), ...byOwnPack].filter(
      ({ uid, labels }) => labels[KEPT_LABEL] !== this.id && !this.settled.has(uid),
    );
  }

  private async label(object: KubeObject): Promise<void> {
    this.unanswered.set(object.uid, object);
    try {
      await setLabel(this.cluster, object, KEPT_LABEL, this.id);
    } catch (error) {
      if (!(error instanceof ApiError)) throw error;
      // The plan found that this user may write the label. Going on without it would leave the keep unrecorded, unasked.
      const hasLostRights = error.status === 403 && !denialIn(messageOf(error));
      if (hasLostRights || outcomeOfError(error).is === 'unknown')
        throw new ApiError(
          `${objectName(object)} could not be labelled as kept: ${messageOf(error)}`,
          error.status,
        );
      this.refused.push(object);
    }
    this.settled.add(object.uid);
    this.unanswered.delete(object.uid);
  }
}
