import { isKind, NAMESPACE } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import { some } from '../model/words.js';
import { deadApiServices } from './api-services.js';
import type { Evidence } from '../cluster/evidence.js';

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
