// Where the cluster enforces a protection, a run has to lift it. This finds out beforehand whether it can.
import { mayBeAggregated } from '../admission/aggregated.js';
import type { Denials } from '../admission/foreseen.js';
import type { Cluster } from '../cluster/cluster.js';
import { messageOf } from '../model/error.js';
import { kubectl } from '../model/kubectl.js';
import { objectName, type KubeObject } from '../model/object.js';
import type { Refusal, ReviewedPlan } from '../model/plan.js';
import { isPolicyInstalled } from '../protection/policy.js';
import type { PlannedProtection } from '../protection/model.js';
import { commandFor, liftingWrites } from '../protection/planned.js';
import { protectionsAgainst } from '../protection/protections.js';
import { placeOf } from '../protection/record.js';
import { sendWrite } from '../protection/write.js';
import { combine } from '../verdict/verdict.js';

interface Setting {
  /** The members whose dry runs the protection policy has denied. */
  readonly denied: Denials;
  readonly mayLift: boolean;
  readonly sendsDryRuns: boolean;
}

export async function reviewProtection(
  cluster: Cluster,
  plan: ReviewedPlan,
  { denied, mayLift, sendsDryRuns }: Setting,
): Promise<ReviewedPlan> {
  const { protections = [], helm } = plan;
  const byHelm = [...(helm?.replaced ?? []), ...(helm?.keepHistory ? [] : (helm?.records ?? []))];
  const besides = helm
    ? await cluster.inventory.answer((snapshot) => protectionsAgainst(snapshot, byHelm))
    : [];
  const stale = protections.filter(({ fate, object }) => mayLift && fate === 'gone' && !object);
  const warnings = stale.map(
    ({ protects }) => `${protects.object} was protected and has gone, so the record of that is cleared`,
  );
  const mayAsk = sendsDryRuns && protections.length + besides.length > 0;
  const isEnforced =
    denied.size > 0 || (mayAsk && (await isPolicyInstalled(cluster, plan.cluster.namespace)));
  if (!isEnforced) return combine(plan, { warnings });

  const known = new Set(protections.flatMap(({ guarded }) => guarded.map(({ uid }) => uid)));
  const unknown = plan.members
    .map(({ object }) => object)
    .filter(({ uid }) => denied.has(uid) && !known.has(uid));
  const unliftable = await Promise.all(protections.map((one) => whyNotLifted(cluster, one, mayLift)));
  return combine(
    { ...plan, isProtectionEnforced: true },
    {
      warnings,
      hazards: unknown.map(({ uid }) => ({ type: 'protected', message: denied.get(uid)!.message, uid })),
      refusals: [
        ...unliftable.flat(),
        ...unknown.map((object) => unread(plan, object)),
        ...besides.map(({ protects, guarded }): Refusal => ({
          code: 'protected',
          message: `The uninstall itself deletes ${objectName(guarded[0]!)}, which the protection of ${protects.object} prevents`,
          fix: `Lift that first: ${commandFor(plan.cluster, '--unprotect', protects)}`,
        })),
      ],
    },
  );
}

async function whyNotLifted(
  cluster: Cluster,
  protection: PlannedProtection,
  mayLift: boolean,
): Promise<Refusal[]> {
  const { client, inventory } = cluster;
  const { protects, guarded } = protection;
  const writes = await inventory.answer((snapshot) =>
    guarded
      .flatMap((object) => liftingWrites(protection, object, (uid) => snapshot.byUid(uid)))
      .filter(({ object }) => !mayBeAggregated(snapshot, object.type)),
  );
  const refusal = (message: string): Refusal[] => [
    {
      code: 'protected',
      message,
      fix: `Have someone who may run: ${commandFor(client.cluster, '--unprotect', protects)}`,
      uids: guarded.map(({ uid }) => uid),
    },
  ];
  if (writes.length > 0 && !mayLift)
    return refusal(`Only the command that began the teardown lifts the protection of ${protects.object}`);
  return Promise.all(writes.map((write) => sendWrite(cluster, write, { dryRun: true }))).then(
    () => [],
    (error: unknown) => refusal(`The protection of ${protects.object} cannot be lifted: ${messageOf(error)}`),
  );
}

function unread({ cluster }: ReviewedPlan, object: KubeObject): Refusal {
  return {
    code: 'protected',
    message: `The protection that guards ${objectName(object)} cannot be lifted, since its record could not be read`,
    fix: `Lift it as the policy says, or check that you may list it: ${kubectl(cluster, placeOf(object), 'auth', 'can-i', 'list', 'serviceaccounts')}`,
    uids: [object.uid],
  };
}
