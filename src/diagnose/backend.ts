import { serviceOf, type ServiceName } from '../admission/configuration.js';
import { every, named, type Evidence } from '../cluster/evidence.js';
import { SERVICE } from '../model/kinds.js';
import { kubectl } from '../model/kubectl.js';
import { field, listField, textField, type Json } from '../model/object.js';
import type { ClusterInfo } from '../model/plan.js';
import { describeWorkload, fixWorkload, hasLabels, labelsAt, workloadsIn } from './workloads.js';

const ENDPOINT_SLICE = { group: 'discovery.k8s.io', kind: 'EndpointSlice' };

/** What the API server calls on behalf of a webhook or an APIService. */
export interface Backend {
  /** For people: `Service ops/hooks`, or a host. */
  readonly name: string;
  /** True only where the cluster's objects show it, since this tool never calls a backend itself. */
  readonly dead: boolean;
  readonly evidence: readonly string[];
  readonly fixes: readonly string[];
}

/** `config` is a webhook's `clientConfig`, or an APIService's `spec`. */
export function backendOf(evidence: Evidence, cluster: ClusterInfo, config: Json | undefined): Backend {
  const service = serviceOf(config);
  if (service) {
    const key = `backend ${service.namespace}/${service.name}`;
    return evidence.once(key, () => inspect(evidence, cluster, service));
  }
  // Show only the host, because the path of a webhook's URL often holds a secret token.
  const host = /^https:\/\/[^/]+/.exec(textField(config, 'url') ?? '')?.[0];
  return { name: host ?? 'an unknown backend', dead: false, evidence: [], fixes: [] };
}

function inspect(evidence: Evidence, cluster: ClusterInfo, { namespace, name }: ServiceName): Backend {
  const title = `Service ${namespace}/${name}`;
  const service = named(evidence, SERVICE, name, namespace);
  if (service === 'gone') {
    const fixes = [kubectl(cluster, namespace, 'get', 'services,deployments')];
    return { name: title, dead: true, evidence: [`${title} does not exist`], fixes };
  }
  const look = kubectl(cluster, namespace, 'describe', `services/${name}`);
  const slices =
    service &&
    field(service.body, 'spec', 'type') !== 'ExternalName' &&
    every(evidence, ENDPOINT_SLICE, { namespace, labelSelector: `kubernetes.io/service-name=${name}` });
  if (!slices || slices.some(({ body }) => listField(body, 'endpoints').some(isReady))) {
    return { name: title, dead: false, evidence: [], fixes: [look] };
  }
  const selector = labelsAt(service.body, 'spec', 'selector');
  const workloads = workloadsIn(evidence, namespace)
    .found.filter((workload) => hasLabels(workload.podLabels, selector))
    .slice(0, 2);
  return {
    name: title,
    dead: true,
    evidence: [`${title} has no ready endpoints`, ...workloads.flatMap(describeWorkload)],
    fixes: [...workloads.map((workload) => fixWorkload(cluster, workload)), look],
  };
}

/** The EndpointSlice API says that an endpoint without a `ready` condition counts as ready. */
function isReady(endpoint: Json): boolean {
  return field(endpoint, 'conditions', 'ready') !== false;
}
