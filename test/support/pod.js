// Runs a CronJob's container without a container runtime.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { scratchDirectory } from './scratch.js';

const PRELOAD = new URL('preload/pod.js', import.meta.url);

export const podSpecOf = (cronJob) => cronJob.spec.jobTemplate.spec.template.spec;

/** Gives the `args` and `options` of a run with the Pod's arguments, variables and ServiceAccount, and no kubeconfig. */
export async function asPodOf(cluster, cronJob, server = cluster.server) {
  const { namespace } = cronJob.metadata;
  const { serviceAccountName, containers } = podSpecOf(cronJob);
  const [{ args, env: variables = [] }] = containers;
  const { stdout: token } = await cluster.kubectl(`create token ${serviceAccountName} -n ${namespace}`, {
    exit: 0,
  });
  const mount = scratchDirectory('account');
  for (const [name, text] of Object.entries({ token, 'ca.crt': cluster.ca, namespace }))
    writeFileSync(join(mount, name), text);
  const own = Object.fromEntries(variables.map(({ name, value }) => [name, value]));
  const env = {
    ...own,
    NODE_OPTIONS: `--import=${PRELOAD} ${own.NODE_OPTIONS ?? ''}`,
    SERVICE_ACCOUNT: mount,
    KUBERNETES_SERVICE_HOST: '127.0.0.1',
    KUBERNETES_SERVICE_PORT: new URL(server).port,
  };
  return { args, options: { kubeconfig: undefined, env } };
}
