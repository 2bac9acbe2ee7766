import type { WholeObject } from '../kube/client.js';
import { API_SERVICE } from '../model/kinds.js';
import { field } from '../model/object.js';
import type { ClusterInfo } from '../model/plan.js';
import { backendOf, serviceOf } from './backend.js';
import { kubectlOn } from './commands.js';
import { every, type Evidence } from '../cluster/evidence.js';
import { conditionsOf, describeCondition } from './reports.js';
import type { Fault } from '../admission/webhooks.js';
import { fullName } from './wording.js';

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
