// Webhooks and APIServices whose servers are down, whether or not anything waits for them yet.
import { groupBy, uniqueBy } from '../../model/collections.js';
import { API_SERVICE, WEBHOOK_CONFIGURATIONS } from '../../model/kinds.js';
import { CRD, field, typeName } from '../../model/object.js';
import type { KubeObject, ResourceType } from '../../model/object.js';
import { sinceCreation, type Problem } from '../../model/overview.js';
import { matchesSelector } from '../../model/selector.js';
import { some } from '../../model/words.js';
import { aggregatedApis, deadApiServices } from '../api-services.js';
import { backendOf } from '../backend.js';
import { kubectlOn } from '../wording.js';
import { every } from '../../cluster/evidence.js';
import { conditionsOf } from '../reports.js';
import type { DiagnosisContext } from '../context.js';
import { allWebhooks, deadConversionOf } from '../../admission/faults.js';
import type { Webhook } from '../../admission/configuration.js';

/**
 * The namespace that the overview covers, or none for the whole cluster. `labels` is absent if the Namespace
 * cannot be read.
 */
export interface OverviewScope {
  readonly namespace?: string;
  readonly labels?: KubeObject['labels'];
}

/** The webhooks that are served from the namespace, or may be called for objects in it. */
export function webhooksFor({ evidence }: DiagnosisContext, { namespace, labels }: OverviewScope): Webhook[] {
  return allWebhooks(evidence).filter(({ service, filter }) => {
    if (namespace === undefined || service?.namespace === namespace) return true;
    const seesNamespaced = filter.rules.some((rule) => field(rule, 'scope') !== 'Cluster');
    return seesNamespaced && (!labels || matchesSelector(filter.namespaceSelector, labels));
  });
}

/** Each count is absent where its objects could not be read. */
export function countBackends(
  context: DiagnosisContext,
  scope: OverviewScope,
): { webhooks?: number; apiServices?: number } {
  const { evidence } = context;
  const areRead = WEBHOOK_CONFIGURATIONS.every((kind) => every(evidence, kind));
  return {
    webhooks: areRead ? webhooksFor(context, scope).length : undefined,
    apiServices: every(evidence, API_SERVICE) && aggregatedApis(evidence).length,
  };
}

/** One problem for each Service, however many webhooks it has. */
export function deadWebhooks(context: DiagnosisContext, scope: OverviewScope): Problem[] {
  const { evidence, cluster } = context;
  const dead = webhooksFor(context, scope)
    .map((webhook) => ({ webhook, backend: backendOf(evidence, cluster, webhook.clientConfig) }))
    .filter(({ backend }) => backend.dead);
  return [...groupBy(dead, ({ backend }) => backend.name).values()].map((alike) => {
    const { backend } = alike[0]!;
    const webhooks = alike.map(({ webhook }) => webhook);
    const objects = uniqueBy(
      webhooks.map(({ configuration }) => configuration),
      ({ uid }) => uid,
    );
    const closed = webhooks.filter(({ failsClosed }) => failsClosed);
    const names = [...new Set((closed.length > 0 ? closed : webhooks).map(({ name }) => name))];
    const subject = `${names.length > 1 ? 'webhooks' : 'webhook'} ${some(names)}`;
    const effect = closed.length > 0 ? 'fails' : 'goes unchecked';
    // A configuration may also have webhooks that work, which deleting it would switch off.
    const failing = new Set(webhooks);
    const isAllDead = (object: KubeObject): boolean =>
      allWebhooks(evidence).every((one) => one.configuration !== object || failing.has(one));
    return {
      type: 'dead-webhook',
      cause: 'dead-webhook',
      objects,
      waiting: [],
      since: sinceCreation(objects),
      summary: `${backend.name} is down, so every request for ${subject} ${effect}`,
      evidence: [...backend.evidence, 'Remove a webhook only if its server is gone for good'],
      fixes: [
        ...backend.fixes,
        ...objects
          .slice(0, 3)
          .map((object) => kubectlOn(cluster, isAllDead(object) ? 'delete' : 'edit', object)),
      ],
    };
  });
}

export function deadConversions(
  { evidence, cluster }: DiagnosisContext,
  types: readonly ResourceType[],
): Problem[] {
  const crds = evidence.type(CRD);
  const dead = types.flatMap((type) => {
    const fault = deadConversionOf(evidence, cluster, type);
    const crd = fault && crds && evidence.whole({ type: crds, name: typeName(type) });
    return fault && typeof crd === 'object' ? { fault, object: crd.object } : [];
  });
  // The first line of the evidence names the Service.
  return [...groupBy(dead, ({ fault }) => fault.evidence[0]).values()].map((alike) => {
    const objects = alike.map(({ object }) => object);
    const { subject, evidence, fixes } = alike[0]!.fault;
    return {
      type: 'dead-webhook',
      cause: 'dead-conversion-webhook',
      objects,
      waiting: [],
      since: sinceCreation(objects),
      summary: `the ${subject} is dead, so an object can be read only in the version that it is stored in`,
      evidence,
      fixes,
    };
  });
}

/**
 * One dead APIService keeps every Namespace from finishing, so all are reported, even in an overview of one
 * namespace.
 */
export function deadApis({ evidence, cluster }: DiagnosisContext): Problem[] {
  const wholes = new Map(aggregatedApis(evidence).map((whole) => [whole.object.uid, whole]));
  return deadApiServices(evidence, cluster).map(({ uid, subject, evidence, fixes }) => {
    const { object, body } = wholes.get(uid)!;
    const at = conditionsOf(body).find(({ type }) => type === 'Available')?.since;
    return {
      type: 'dead-apiservice',
      cause: 'dead-apiservice',
      objects: [object],
      waiting: [],
      since: at ? { event: 'unavailable', at } : sinceCreation([object]),
      summary: `${subject} does not answer, so no Namespace can finish terminating`,
      evidence,
      fixes,
    };
  });
}
