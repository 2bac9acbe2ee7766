import { isDeepStrictEqual } from 'node:util';
import type { KubeClient } from '../kube/client.js';
import { field, isMarked, objectName, type Json, type KubeObject } from '../model/object.js';
import type { Plan, Refusal } from '../model/plan.js';
import type { Foreseen } from './foreseen.js';
import type { PlanRequest } from '../plan/request.js';
import type { Inventory } from '../cluster/inventory.js';
import { holdNote, releaseCommand } from '../execute/hold-note.js';
import { dependsOn, findDeadWebhooks, type WebhookFacts } from './dead-webhooks.js';
import { dryRun, type TrialOutcome, type Trial } from './dry-run.js';
import { readGuards, type Guards } from './guards.js';
import { findOwnRights } from '../rbac/own-rights.js';
import { trySample } from './sample.js';
import { verdictsOf, type Verdicts } from './verdicts.js';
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
}

/** Learns what admission and the user's own rights mean for a plan, without changing anything, and plans again. */
export async function runPreflight(
  preflight: PreflightSetup,
  asked: PlanRequest,
  first: Survey,
): Promise<PreflightResult> {
  const { client, inventory, dryRuns } = preflight;
  let [request, survey] = [asked, first];
  if (first.plan.members.length === 0) return { request, survey, refusals: [] };

  const user = await client.whoAmI();
  const [guards, ownRights] = await Promise.all([
    readGuards(client, inventory),
    user && findOwnRights(client, inventory, first.plan, user),
  ]);
  let foreseen: Foreseen = {
    user,
    policies: guards.validating,
    ownRights,
    deadWebhooks: new Set(),
    denied: {},
  };
  request = { ...asked, foreseen };
  if (guards.validating.length > 0 || ownRights?.size) survey = await preflight.survey(request);

  const attempt = (write: TrialWrite): Promise<TrialOutcome> =>
    dryRun(preflight, write, holdNote(user?.name, client.now(), releaseCommand(asked, write.object)));

  // One denial can call for other writes, as when the dependents of an owner without a hold need labels.
  const writes = new Map<string, TrialWrite>();
  const trials: Trial[] = [];
  for (;;) {
    const { plan } = survey;
    const planned = await inventory.answer((snapshot) =>
      plannedWrites(snapshot, plan, guards, dryRuns === 'members' ? 'members' : 'roots'),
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
      webhookFacts(preflight, plan, guards, [...writes.values()]),
      dryRuns === 'none' ? [] : trySample(added, attempt),
    ]);
    for (const trial of tried) trials.push(trial);

    const dead = findDeadWebhooks(facts, [...writes.values()], trials);
    const { denied, rejected } = verdictsOf(plan, dead.trials);
    const learned = { ...foreseen, deadWebhooks: dead.goFirst, denied };
    const isOutdated = tried.some(
      ({ write: { kind, object } }) => kind === 'hold' && isMarked(inventory.get(object.uid) ?? object),
    );
    if (added.length === 0 || (!isOutdated && isDeepStrictEqual(learned, foreseen)))
      return { request, survey, refusals: await refusalsFor(preflight, rejected) };
    foreseen = learned;
    request = { ...asked, foreseen };
    survey = await preflight.survey(request);
  }
}

function writeKey({ kind, object }: TrialWrite): string {
  return `${kind} ${object.uid}`;
}

/** Services are looked at only where a member's webhook could be in the way. */
async function webhookFacts(
  { inventory, areUnserved }: PreflightSetup,
  plan: Plan,
  { webhooks }: Guards,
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
    ? await areUnserved(needed.map(({ spec }) => field(spec, 'clientConfig')))
    : [];
  return { webhooks, removable, unserved: new Set(needed.filter((_, index) => unserved[index])) };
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
