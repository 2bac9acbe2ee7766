import type { Fault } from '../admission/faults.js';
import { every, type Evidence } from '../cluster/evidence.js';
import type { WholeObject } from '../kube/client.js';
import { API_SERVICE } from '../model/kinds.js';
import { field, isKind, NAMESPACE } from '../model/object.js';
import type { ClusterInfo, Plan } from '../model/plan.js';
import { some } from '../model/words.js';
import { serviceOf } from '../admission/configuration.js';
import { backendOf } from './backend.js';
import { conditionsOf, describeCondition } from './reports.js';
import { fullName, kubectlOn } from './wording.js';

/** Those that a Service serves, and not the API server itself. */
export function aggregatedApis(evidence: Evidence): WholeObject[] {
  const all = every(evidence, API_SERVICE) ?? [];
  return all.filter(({ body }) => serviceOf(field(body, 'spec')));
}

export function deadApiServices(evidence: Evidence, cluster: ClusterInfo): (Fault & { uid: string })[] {
  return evidence.once('dead APIServices', () =>
    aggregatedApis(evidence).flatMap(({ object, body }) => {
      const available = conditionsOf(body).find((condition) => condition.type === 'Available');
      if (!available || available.status === 'True') return [];
      const backend = backendOf(evidence, cluster, field(body, 'spec'));
      return {
        uid: object.uid,
        subject: `${fullName(object)} (${backend.name})`,
        evidence: [
          `${fullName(object)} has condition ${describeCondition(available)}`,
          ...backend.evidence,
          `Delete ${fullName(object)} only if its server is gone for good`,
        ],
        fixes: [...backend.fixes, kubectlOn(cluster, 'delete', object)],
      };
    }),
  );
}

export function memberNamespaces(plan: Plan): Set<string> {
  return new Set(
    plan.members.filter(({ object }) => isKind(object, NAMESPACE)).map(({ object }) => object.name),
  );
}

/** What will keep the member Namespaces from going. */
export function namespaceWarnings(evidence: Evidence, plan: Plan): string[] {
  const namespaces = some([...memberNamespaces(plan)]);
  const members = new Set(plan.members.map(({ object }) => object.uid));
  const blockers = deadApiServices(evidence, plan.cluster)
    .filter((fault) => !members.has(fault.uid))
    .map(
      ({ subject }) =>
        `${subject} does not answer: Namespace ${namespaces} will stay Terminating until it does, or is deleted`,
    );
  return [
    ...blockers,
    ...evidence.unread.map((line) => `Whether the Namespace can finish was not fully checked. ${line}`),
  ];
}
