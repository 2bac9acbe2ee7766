import { tryRemovals } from '../admission/dry-run.js';
import { diagnoseRejection } from '../admission/faults.js';
import type { Evidence } from '../cluster/evidence.js';
import { gather, type Probe } from '../cluster/gather.js';
import type { Inventory } from '../cluster/inventory.js';
import type { Discovery, KubeClient } from '../kube/client.js';
import type { Diagnosis, Explanation, Relations, Removal, RemovalTrial } from '../model/diagnosis.js';
import { messageOf } from '../model/error.js';
import type { KubeObject } from '../model/object.js';
import type { Hold } from '../model/overview.js';
import type { Plan, Refusal } from '../model/plan.js';
import type { RuleBlock, RuleSet } from '../model/rules.js';
import { relationsOf } from '../plan/relations.js';
import { namespaceWarnings, memberNamespaces } from './api-services.js';
import { contextOf, planFactsOf, withDescendants, type DiagnosisContext } from './context.js';
import { diagnoseAll, diagnoseStall } from './find-causes.js';

/** Changes nothing: it reads, and has dry runs sent. A read that fails becomes part of the answer, and is never thrown. */
export interface Diagnoser {
  /**
   * Why these marked members do not go, followed down to the members that really block. An object that has
   * only the hold left, or has gone meanwhile, has no diagnosis.
   */
  diagnose(waiting: readonly KubeObject[], plan: Plan, blocks: readonly RuleBlock[]): Promise<Diagnosis[]>;
  /** The same, for everything in a fresh plan that is marked or held. */
  explain(plan: Plan, blocks: readonly RuleBlock[], holds: readonly Hold[]): Promise<Explanation>;
  /** Runs any evaluation on a fresh plan, with reads only and no dry runs. */
  evaluateByReading<T>(
    plan: Plan,
    blocks: readonly RuleBlock[],
    evaluate: (context: DiagnosisContext) => T,
  ): Promise<T>;
  /** Why a write failed, naming a webhook's configuration and Service where one is the cause. */
  rejection(error: unknown, object: KubeObject): Promise<Refusal>;
  /** What would keep the plan's Namespaces from going. */
  warnings(plan: Plan): Promise<string[]>;
}

export function createDiagnoser(
  client: KubeClient,
  discovery: Discovery,
  rules: RuleSet,
  inventory: Inventory,
): Diagnoser {
  // Each diagnosis gets a new inventory. The run's own may be out of date, and every later scan would repeat the reads
  // that a diagnosis added to it.
  let latest = inventory;
  const fresh = (): Inventory => (latest = latest.freshCopy(inventory));
  const removals: Probe<Removal, RemovalTrial> = {
    keyOf: ({ object, finalizer }) => `removal ${object.uid} ${finalizer}`,
    answerAll: (asked) => tryRemovals(client, fresh(), asked),
  };
  const relations: Probe<KubeObject, Relations> = {
    keyOf: ({ uid }) => `relations ${uid}`,
    answerAll: (asked) =>
      fresh()
        .answer((snapshot) => relationsOf(snapshot, rules, asked))
        .catch((error: unknown) =>
          asked.map(() => ({ broken: [], users: [], unread: [`everything (${messageOf(error)})`] })),
        ),
  };

  /** It is about every member, unless `among` gives some that are to be read again. */
  function evaluateOn<T>(
    plan: Plan,
    blocks: readonly RuleBlock[],
    evaluate: (context: DiagnosisContext) => T,
    among?: readonly KubeObject[],
  ): Promise<T> {
    const facts = planFactsOf(plan, blocks, rules);
    const objects = among && withDescendants(facts.links, among);
    return gather(client, discovery, (evidence, ask) =>
      evaluate(
        contextOf(facts, evidence, objects ? refresh(evidence, objects) : facts.links.members.values(), {
          tryRemoval: (removal) => ask(removals, removal),
          relationsOf: (object) => ask(relations, object),
        }),
      ),
    );
  }

  return {
    diagnose: (waiting, plan, blocks) => evaluateOn(plan, blocks, diagnoseStall, waiting),
    explain: (plan, blocks, holds) =>
      evaluateOn(plan, blocks, (context) => ({
        diagnoses: diagnoseAll(context, holds),
        now: context.evidence.now,
      })),
    evaluateByReading: (plan, blocks, evaluate) =>
      evaluateOn(plan, blocks, (context) => evaluate({ ...context, tryRemoval: () => ({ is: 'untried' }) })),
    rejection: (error, object) =>
      gather(client, discovery, (evidence) => diagnoseRejection(evidence, client.cluster, error, object)),
    async warnings(plan) {
      if (memberNamespaces(plan).size === 0) return [];
      return gather(client, discovery, (evidence) => namespaceWarnings(evidence, plan));
    },
  };
}

/** An object that cannot be read is taken as it was last seen. */
function refresh(evidence: Evidence, objects: readonly KubeObject[]): KubeObject[] {
  return objects.flatMap((object) => {
    const now = evidence.find(object) ?? object;
    return now !== 'gone' && now.uid === object.uid ? now : [];
  });
}
