import { isDeepStrictEqual } from 'node:util';
import { hasStatus } from '../kube/api-error.js';
import type { KubeClient } from '../kube/client.js';
import {
  isKind,
  isMarked,
  NAMESPACE,
  objectName,
  scopeKey,
  type Json,
  type KubeObject,
} from '../model/object.js';
import type { Plan, Refusal } from '../model/plan.js';
import type { Denial, Denials, Foreseen, PolicyJudge } from './foreseen.js';
import type { PlanRequest } from '../plan/request.js';
import { isProtectionDenial } from '../protection/denial.js';
import type { Inventory } from '../cluster/inventory.js';
import { findDeadWebhooks, type WebhookFacts } from './dead-webhooks.js';
import { dryRun, trySample, type TrialOutcome, type Trial } from './dry-run.js';
import { dependsOn } from './matching.js';
import { readAdmission, readParams, type Admission } from './read.js';
import { findOwnRights } from '../rbac/own-rights.js';
import { plannedWrites, type TrialWrite } from './writes.js';
import type { Survey } from '../execute/survey.js';

export interface PreflightSetup {
  readonly client: KubeClient;
  readonly inventory: Inventory;
  /** Whose deletes must be admitted now. With `none`, nothing is sent as a dry run at all. */
  readonly dryRuns: 'none' | 'roots' | 'members';
  readonly survey: (request: PlanRequest) => Promise<Survey>;
  readonly explainRejection: (error: unknown, object: KubeObject) => Promise<Refusal>;
  /** For each webhook's `clientConfig`: whether the cluster shows that nothing serves it. */
  readonly areUnserved: (clientConfigs: readonly (Json | undefined)[]) => Promise<boolean[]>;
}

export interface PreflightResult {
  /** The request with what preflight has learned, for later plans. */
  readonly request: PlanRequest;
  readonly survey: Survey;
  readonly refusals: readonly Refusal[];
  /** The deletes that the protection policy denies. They are no refusals, since a run can lift that. */
  readonly guarded: Denials;
}

/** Learns what admission and the user's own rights mean for a plan, without changing anything, and plans again. */
export async function runPreflight(
  preflight: PreflightSetup,
  asked: PlanRequest,
  first: Survey,
): Promise<PreflightResult> {
  const { client, inventory, dryRuns } = preflight;
  let [request, survey] = [asked, first];
  if (first.plan.members.length === 0) return { request, survey, refusals: [], guarded: new Map() };

  const user = await client.whoAmI();
  const [admission, ownRights] = await Promise.all([
    readAdmission(client, inventory),
    user && findOwnRights(client, inventory, first.plan, user),
  ]);
  let foreseen: Foreseen = {
    user,
    policies: await judgesOf(preflight, admission, first.plan, user),
    ownRights,
    deadWebhooks: new Set(),
    denied: {},
  };
  request = { ...asked, foreseen };
  if (admission.validating.length > 0 || ownRights?.size) survey = await preflight.survey(request);

  const attempt = (write: TrialWrite): Promise<TrialOutcome> => dryRun(preflight, write);

  // One denial can call for other writes, as when the dependents of an owner without a hold need labels.
  const writes = new Map<string, TrialWrite>();
  const trials: Trial[] = [];
  const guarded = new Map<string, Denial>();
  for (;;) {
    const { plan } = survey;
    const planned = await inventory.answer((snapshot) =>
      plannedWrites(snapshot, plan, admission, dryRuns === 'members' ? 'members' : 'roots'),
    );
    // Some webhooks treat a dry run as a real attempt, and repeat the delete later. So a delete that a rule refuses is
    // not tried.
    const blocked = new Set(
      survey.blocks.flatMap(({ object, severity }) => (severity === 'refuse' ? object.uid : [])),
    );
    const added = planned.filter(
      (write) => !writes.has(writeKey(write)) && !(write.kind === 'delete' && blocked.has(write.object.uid)),
    );
    for (const write of added) writes.set(writeKey(write), write);
    const [facts, tried] = await Promise.all([
      webhookFacts(preflight, plan, admission, [...writes.values()]),
      dryRuns === 'none' ? [] : trySample(added, attempt),
    ]);
    for (const trial of tried) {
      const { write, outcome } = trial;
      if (outcome.is === 'denied' && isProtectionDenial(outcome.error))
        guarded.set(write.object.uid, outcome.denial);
      else trials.push(trial);
    }

    const dead = findDeadWebhooks(facts, [...writes.values()], trials);
    const { denied, rejected } = verdictsOf(plan, dead.trials);
    const learned = { ...foreseen, deadWebhooks: dead.goFirst, denied };
    const isOutdated = tried.some(
      ({ write: { kind, object } }) => kind === 'hold' && isMarked(inventory.get(object.uid) ?? object),
    );
    if (added.length === 0 || (!isOutdated && isDeepStrictEqual(learned, foreseen)))
      return { request, survey, refusals: await refusalsFor(preflight, rejected), guarded };
    foreseen = learned;
    request = { ...asked, foreseen };
    survey = await preflight.survey(request);
  }
}

async function judgesOf(
  { client, inventory }: PreflightSetup,
  { validating }: Admission,
  plan: Plan,
  user: Foreseen['user'],
): Promise<PolicyJudge[]> {
  if (validating.length === 0) return [];
  const [{ judgeOf }, params] = await Promise.all([
    import('./policies.js'),
    readParams(client, inventory, validating, plan),
  ]);
  return validating.map((policy) => judgeOf(policy, params, user));
}

function writeKey({ kind, object }: TrialWrite): string {
  return `${kind} ${object.uid}`;
}

/** Services are looked at only where a member's webhook could be in the way. */
async function webhookFacts(
  { inventory, areUnserved }: PreflightSetup,
  plan: Plan,
  { webhooks }: Admission,
  writes: readonly TrialWrite[],
): Promise<WebhookFacts> {
  const configurations = new Set(webhooks.map(({ configuration }) => configuration.uid));
  const members = plan.members.map(({ object }) => object).filter(({ uid }) => configurations.has(uid));
  const removable = await inventory.answer(
    (snapshot) =>
      new Set(members.filter((one) => !isMarked(one) && snapshot.may('delete', one)).map(({ uid }) => uid)),
  );
  const needed = removable.size > 0 ? webhooks.filter((one) => writes.some((w) => dependsOn(w, one))) : [];
  const unserved = needed.some(({ configuration }) => removable.has(configuration.uid))
    ? await areUnserved(needed.map(({ clientConfig }) => clientConfig))
    : [];
  return { webhooks, removable, unserved: new Set(needed.filter((_, index) => unserved[index])) };
}

/** What the dry runs mean: facts for the planner, and refusals. */
interface Verdicts {
  readonly denied: NonNullable<Foreseen['denied']>;
  /** The deletes that a run is refused for. */
  readonly rejected: readonly { readonly object: KubeObject; readonly error: unknown }[];
}

/**
 * A webhook may rightly deny a dependent's delete until its turn comes, or any delete until the Namespace is
 * terminating. One that cannot be called will fail then too, and is reported once for each type.
 */
function verdictsOf(plan: Plan, trials: readonly Trial[]): Verdicts {
  const namespaces = new Set(
    plan.members.flatMap(({ object }) => (isKind(object, NAMESPACE) ? object.name : [])),
  );
  const denied: Partial<Record<keyof Verdicts['denied'], Map<string, Denial>>> = {};
  const rejected = new Map<string, Verdicts['rejected'][number]>();

  for (const { write, outcome } of trials) {
    const { kind, object, required } = write;
    if (outcome.is === 'admitted' || kind === 'update') continue;
    const { error } = outcome;
    const fails =
      outcome.is === 'denied'
        ? required && !namespaces.has(object.namespace ?? '')
        : required || hasStatus(error, 500);
    if (kind === 'delete' && fails) rejected.set(required ? object.uid : scopeKey(object), { object, error });
    else if (outcome.is !== 'unknown') (denied[kind] ??= new Map()).set(object.uid, outcome.denial);
  }
  return { denied, rejected: [...rejected.values()] };
}

function refusalsFor(
  { explainRejection }: PreflightSetup,
  rejected: Verdicts['rejected'],
): Promise<Refusal[]> {
  return Promise.all(
    rejected.map(async ({ object, error }) => {
      const { code, message, fix } = await explainRejection(error, object);
      return { code, message: `${objectName(object)}: ${message}`, fix, uids: [object.uid] };
    }),
  );
}
