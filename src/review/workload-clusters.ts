// A member may represent another cluster. The load balancers and volumes that its workloads created
// in the cloud are in no plan, so this reports them.
import { count, shorten, some } from '../model/words.js';
import { ApiError, hasStatus } from '../kube/api-error.js';
import { listUntrusted, Unreadable } from '../kube/untrusted.js';
import { isRetained } from '../volumes/model.js';
import {
  field,
  isKind,
  isMarked,
  listField,
  objectName,
  textField,
  type Json,
  type KubeObject,
} from '../model/object.js';
import type { Findings, Plan } from '../model/plan.js';
import type { KubeconfigSecret } from '../model/rules.js';
import { combine, NO_FINDINGS } from '../verdict/verdict.js';
import { blindSpotHazard } from '../plan/blind-spots.js';
import type { Caller } from '../model/caller.js';
import type { Reviewer } from './reviewer.js';

const LIMIT_MS = 10_000;

export async function reviewWorkloadClusters(reviewer: Reviewer, { members }: Plan): Promise<Findings> {
  const { caller, options } = reviewer;
  const clusters = members.flatMap(({ object }) => {
    const secret = reviewer.cluster.rules.kubeconfigOf(object);
    return secret ? [{ object, secret }] : [];
  });
  if (!options.checksWorkloadCluster) {
    if (clusters.length === 0) return NO_FINDINGS;
    const warning = `${staysInCloud(clusters.map(({ object }) => object))} To list them, add --check-workload-cluster`;
    return { ...NO_FINDINGS, warnings: [warning] };
  }
  if (clusters.length === 0)
    caller.note('--check-workload-cluster has nothing to check: this plan deletes no workload cluster.');
  const reviews = await Promise.all(clusters.map(({ object, secret }) => check(reviewer, object, secret)));
  return combine(NO_FINDINGS, ...reviews);
}

function staysInCloud(clusters: readonly KubeObject[]): string {
  return `The load balancers and volumes that workloads made inside ${some(clusters.map(objectName))} may stay in the cloud, and be billed.`;
}

async function check(reviewer: Reviewer, cluster: KubeObject, secret: KubeconfigSecret): Promise<Findings> {
  const { caller } = reviewer;
  const { log: logLine } = reviewer.cluster;
  const name = objectName(cluster);
  const log = logLine && ((line: string): void => logLine(`In ${name}: ${line}`));
  try {
    const kubeconfig = await readKubeconfig(reviewer.cluster, cluster.namespace, secret);
    const plurals = ['services', 'persistentvolumes'];
    const [services = [], volumes = []] = await listUntrusted(kubeconfig, plurals, {
      limitMs: LIMIT_MS,
      log,
    });
    return reviewCloudResources(
      caller,
      cluster,
      services.filter(isLoadBalancer),
      volumes.filter(outlivesNode),
    );
  } catch (error) {
    if (!(error instanceof Unreadable)) throw error;
    const hazard = blindSpotHazard(
      { subject: `The workload cluster of ${name}`, cause: error.message },
      'hazards',
    );
    // A run that is carried on may have taken the cluster apart already, and has to be able to finish.
    if (isMarked(cluster)) return { ...NO_FINDINGS, warnings: [hazard.message, staysInCloud([cluster])] };
    return {
      ...NO_FINDINGS,
      hazards: [{ ...hazard, uid: cluster.uid }],
      warnings: [staysInCloud([cluster])],
    };
  }
}

async function readKubeconfig(
  { client, discovery }: Reviewer['cluster'],
  namespace: string | undefined,
  { name, key }: KubeconfigSecret,
): Promise<Buffer> {
  const ref = discovery.types
    .map((type) => ({ type, namespace, name }))
    .find((each) => isKind(each, { group: '', kind: 'Secret' }));
  if (!ref || !namespace) throw new Unreadable(`there is nowhere to look for Secret/${name}`);
  const secret = await client.getWhole(ref).catch((error: unknown) => {
    if (hasStatus(error, 403)) throw new Unreadable(`you may not get Secret/${name}`);
    throw error instanceof ApiError ? new Unreadable(`Secret/${name}: ${shorten(error.message)}`) : error;
  });
  if (!secret) throw new Unreadable(`there is no Secret/${name}`);
  const data = textField(secret.body, 'data', key);
  if (!data) throw new Unreadable(`Secret/${name} has nothing under the key "${key}"`);
  return Buffer.from(data, 'base64');
}

function reviewCloudResources(
  caller: Caller,
  cluster: KubeObject,
  balancers: readonly Json[],
  volumes: readonly Json[],
): Findings {
  const name = objectName(cluster);
  const lines = [...balancers.map(describeBalancer), ...volumes.map(describeVolume)].map(
    (line) => `In ${name}: ${shorten(line)}`,
  );
  if (lines.length === 0) caller.note(`${name} has no LoadBalancer Service, and no volume to leave behind.`);
  // A retained volume is meant to stay, and deleting its claim would not remove it.
  const unretained = volumes.filter((volume) => !isRetained(volume));
  const amounts = [
    ...(balancers.length > 0 ? [count(balancers.length, 'load balancer')] : []),
    ...(unretained.length > 0 ? [count(unretained.length, 'volume')] : []),
  ];
  if (amounts.length === 0) return { ...NO_FINDINGS, warnings: lines };

  const message = `${name} would leave ${amounts.join(' and ')} in the cloud`;
  if (isMarked(cluster)) return { ...NO_FINDINGS, warnings: [message, ...lines] };
  const advice = 'First delete those Services and claims in that cluster';
  const hazards = [{ type: 'in-use', message: `${message}. ${advice}`, uid: cluster.uid } as const];
  return { ...NO_FINDINGS, hazards, warnings: lines };
}

function isLoadBalancer(service: Json): boolean {
  return textField(service, 'spec', 'type') === 'LoadBalancer';
}

function outlivesNode(volume: Json): boolean {
  return !field(volume, 'spec', 'local') && !field(volume, 'spec', 'hostPath');
}

function describeBalancer(service: Json): string {
  const addresses = listField(service, 'status', 'loadBalancer', 'ingress').flatMap(
    (entry) => textField(entry, 'ip') ?? textField(entry, 'hostname') ?? [],
  );
  return `the load balancer of Service ${namespacedName(field(service, 'metadata'))} (${addresses.join(', ') || 'no address yet'})`;
}

/** The handle is the name that the cloud knows it by, which is all there is to go by once the cluster has gone. */
function describeVolume(volume: Json): string {
  const claim = field(volume, 'spec', 'claimRef');
  const details = [
    textField(volume, 'spec', 'capacity', 'storage'),
    claim && `claim ${namespacedName(claim)}`,
    textField(volume, 'spec', 'csi', 'volumeHandle'),
    isRetained(volume) && 'retained',
  ].filter((detail) => typeof detail === 'string');
  return `volume ${namespacedName(field(volume, 'metadata'))} (${details.join(', ')})`;
}

function namespacedName(reference: Json | undefined): string {
  return [textField(reference, 'namespace'), textField(reference, 'name')].filter(Boolean).join('/');
}
