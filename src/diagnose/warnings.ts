import { groupBy } from '../model/collections.js';
import { SERVICE } from '../model/kinds.js';
import { CRD, field, isKind, NAMESPACE, ownFinalizers, typeName } from '../model/object.js';
import type { Json, KubeObject, ResourceType } from '../model/object.js';
import type { Plan } from '../model/plan.js';
import { aggregatedApis, deadApiServices } from './api-services.js';
import { serviceOf } from './backend.js';
import { every, type Evidence } from './evidence.js';
import { customGrantsOf, type Grant } from './grants.js';
import { allWebhooks, failsClosed } from './webhooks.js';
import { count, fullName, some, someObjects } from './wording.js';
import { WORKLOAD_KINDS, workloadsIn } from './workloads.js';

/** What the member Namespaces take with them. */
interface Doomed {
  readonly uids: ReadonlySet<string>;
  readonly contents: readonly KubeObject[];
}

export function memberNamespaces(plan: Plan): Set<string> {
  return new Set(
    plan.members.filter(({ object }) => isKind(object, NAMESPACE)).map(({ object }) => object.name),
  );
}

/** What deleting the member Namespaces breaks elsewhere, and what will keep them from going. */
export function judgeNamespaces(evidence: Evidence, plan: Plan): string[] {
  const namespaces = memberNamespaces(plan);
  const objects = plan.members.map((member) => member.object);
  const doomed = {
    uids: new Set(objects.map((object) => object.uid)),
    contents: objects.filter((object) => namespaces.has(object.namespace ?? '')),
  };
  const wedges = deadApiServices(evidence, plan.cluster)
    .filter((fault) => !doomed.uids.has(fault.uid))
    .map(
      ({ subject }) =>
        `${subject} does not answer: Namespace ${some([...namespaces])} will stay Terminating until it does, ` +
        'or is deleted',
    );
  return [
    ...wedges,
    ...servicesInUse(evidence, doomed),
    ...operatorsInUse(evidence, doomed),
    ...evidence.unread.map((line) => `What depends on the Namespace was not fully checked. ${line}`),
  ];
}

function servicesInUse(evidence: Evidence, { uids, contents }: Doomed): string[] {
  const services = new Set(
    contents.filter((one) => isKind(one, SERVICE)).map((s) => `${s.namespace}/${s.name}`),
  );
  if (services.size === 0) return [];
  const warn = (user: KubeObject, config: Json | undefined, effect: string): string[] => {
    const service = serviceOf(config);
    if (!service || uids.has(user.uid) || !services.has(`${service.namespace}/${service.name}`)) return [];
    const { namespace, name } = service;
    return [
      `Namespace ${namespace} holds Service ${namespace}/${name}, which ${fullName(user)} calls: ${effect}`,
    ];
  };
  const warnings = [
    ...allWebhooks(evidence).flatMap((webhook) =>
      warn(
        webhook.configuration,
        field(webhook.spec, 'clientConfig'),
        `the requests that it sees will ${failsClosed(webhook) ? 'be rejected' : 'go unchecked'}`,
      ),
    ),
    ...aggregatedApis(evidence).flatMap(({ object, body }) =>
      warn(object, field(body, 'spec'), 'without it no Namespace can finish terminating, this one included'),
    ),
    ...(every(evidence, CRD) ?? []).flatMap(({ object, body }) =>
      warn(
        object,
        field(body, 'spec', 'conversion', 'webhook', 'clientConfig'),
        'its objects will no longer convert between versions',
      ),
    ),
  ];
  return [...new Set(warnings)];
}

/** An operator is a workload with the right to change a custom type. */
function operatorsInUse(evidence: Evidence, { uids, contents }: Doomed): string[] {
  const homes = contents.filter((one) => WORKLOAD_KINDS.some((kind) => isKind(one, kind)));
  const workloads = [...new Set(homes.map((object) => object.namespace))].flatMap(
    (namespace) => workloadsIn(evidence, namespace).found,
  );
  if (workloads.length === 0) return [];
  const byAccount = groupBy(workloads, (workload) => workload.account);
  const charges = customGrantsOf(evidence, new Set(byAccount.keys())).flatMap(([type, grants]) =>
    [...groupBy(grants, (grant) => grant.account)].map(([account, own]) => ({
      account,
      objects: chargesOf(evidence, type, own, uids),
    })),
  );
  return [...groupBy(charges, (charge) => charge.account)].flatMap(([account, own]) => {
    const objects = own.flatMap((charge) => charge.objects);
    if (objects.length === 0) return [];
    const operators = byAccount.get(account)!.map((workload) => workload.object);
    const types = some([...new Set(objects.map((object) => typeName(object.type)))]);
    const waiting = objects.filter(hasFinalizers);
    const effect =
      waiting.length > 0
        ? `clear the finalizers of ${someObjects(waiting)}`
        : `look after ${someObjects(objects)}`;
    return (
      `Namespace ${operators[0]!.namespace} holds ${someObjects(operators)}, which seems to be the operator ` +
      `of ${count(objects.length, 'object')} elsewhere (${types}): nothing may be left to ${effect}`
    );
  });
}

/** The objects of one type that stay, and that an account with these grants seems to look after. */
function chargesOf(
  evidence: Evidence,
  type: ResourceType,
  grants: readonly Grant[],
  doomed: ReadonlySet<string>,
): KubeObject[] {
  const reach = new Set(grants.map((grant) => grant.binding.namespace));
  const scopes = reach.has(undefined) ? [undefined] : type.namespaced ? [...reach] : [];
  const staying = scopes
    .flatMap((namespace) => evidence.list({ type, namespace }) ?? [])
    .filter((object) => !doomed.has(object.uid));
  // The right alone may be that of a mere client of the type.
  return grants.some((grant) => grant.reconciles) ? staying : staying.filter(hasFinalizers);
}

function hasFinalizers(object: KubeObject): boolean {
  return ownFinalizers(object).length > 0;
}
