import type { Discovery, KubeClient } from '../kube/client.js';
import type { Diagnosis, Explanation } from '../model/diagnosis.js';
import type { KubeObject } from '../model/object.js';
import type { Plan, Refusal } from '../model/plan.js';
import type { RuleBlock, RuleSet } from '../model/rules.js';
import type { Evidence } from './evidence.js';
import { gather } from './gather.js';
import { judgeAll, judgeStall } from './judge.js';
import { judgeRejection } from './rejection.js';
import { sceneOf, settingOf } from './scene.js';
import { withDescendants } from './tree.js';
import { judgeNamespaces, memberNamespaces } from './warnings.js';

/** Only ever reads. A read that fails becomes part of the answer, and is never thrown. */
export interface Diagnoser {
  /**
   * Why these marked members do not go, followed down to the members that really block. An object that has
   * only the hold left, or has gone meanwhile, has no diagnosis.
   */
  diagnose(waiting: readonly KubeObject[], plan: Plan, blocks: readonly RuleBlock[]): Promise<Diagnosis[]>;
  /** The same, for everything in a fresh plan that is marked or held. */
  explain(plan: Plan, blocks: readonly RuleBlock[]): Promise<Explanation>;
  /** Why a write failed, naming a webhook's configuration and Service where one is the cause. */
  rejection(error: unknown, object: KubeObject): Promise<Refusal>;
  /** What deleting the plan's Namespaces would break elsewhere, and what would wedge them. */
  warnings(plan: Plan): Promise<string[]>;
}

export function createDiagnoser(client: KubeClient, discovery: Discovery, rules: RuleSet): Diagnoser {
  return {
    diagnose(waiting, plan, blocks) {
      const setting = settingOf(plan, blocks, rules);
      const objects = withDescendants(setting.links, waiting);
      return gather(client, discovery, (evidence) =>
        judgeStall(sceneOf(setting, evidence, refresh(evidence, objects))),
      );
    },

    explain(plan, blocks) {
      const setting = settingOf(plan, blocks, rules);
      return gather(client, discovery, (evidence) => ({
        diagnoses: judgeAll(sceneOf(setting, evidence, setting.links.members.values())),
        now: evidence.now,
      }));
    },

    rejection: (error, object) =>
      gather(client, discovery, (evidence) => judgeRejection(evidence, client.cluster, error, object)),

    async warnings(plan) {
      if (memberNamespaces(plan).size === 0) return [];
      return gather(client, discovery, (evidence) => judgeNamespaces(evidence, plan));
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
