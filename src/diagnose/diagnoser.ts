import type { Discovery, KubeClient } from '../kube/client.js';
import { groupBy } from '../model/collections.js';
import type { Diagnosis, Explanation } from '../model/diagnosis.js';
import type { KubeObject } from '../model/object.js';
import type { Plan, Refusal } from '../model/plan.js';
import type { RuleBlock, RuleSet } from '../model/rules.js';
import type { Evidence } from './evidence.js';
import type { Scene } from './finding.js';
import { gather } from './gather.js';
import { judgeAll, judgeStall } from './judge.js';
import { judgeRejection } from './rejection.js';
import { linksOf, withDescendants, type Links } from './tree.js';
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
  const { context } = client.cluster;

  function stage(
    plan: Plan,
    links: Links,
    blocks: readonly RuleBlock[],
  ): (evidence: Evidence, live: Iterable<KubeObject>) => Scene {
    const pauses = groupBy(
      blocks.filter((block) => block.hangs),
      (block) => block.object.uid,
    );
    const blindSpots = plan.hazards
      .filter(({ type }) => type === 'blind-spots')
      .map(({ message }) => message);
    return (evidence, objects) => {
      const live = new Map([...objects].map((object) => [object.uid, object]));
      return { evidence, tree: { ...links, live }, rules, context, pauses, blindSpots };
    };
  }

  return {
    diagnose(waiting, plan, blocks) {
      const links = linksOf(plan);
      const sceneOf = stage(plan, links, blocks);
      const objects = withDescendants(links, waiting);
      return gather(client, discovery, (evidence) =>
        judgeStall(sceneOf(evidence, refresh(evidence, objects))),
      );
    },

    explain(plan, blocks) {
      const links = linksOf(plan);
      const sceneOf = stage(plan, links, blocks);
      return gather(client, discovery, (evidence) => ({
        diagnoses: judgeAll(sceneOf(evidence, links.members.values())),
        now: evidence.now,
      }));
    },

    rejection: (error, object) =>
      gather(client, discovery, (evidence) => judgeRejection(evidence, context, error, object)),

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
