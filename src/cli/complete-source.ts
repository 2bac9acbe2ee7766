import { readHelmEnvironment } from '../helm/environment.js';
import type { Discovery, KubeClient } from '../kube/client.js';
import { connect } from '../kube/connect.js';
import { namesInKubeconfig } from '../kube/kubeconfig.js';
import { typeName, type KubeObject, type ResourceType } from '../model/object.js';
import { expandType, isDeletable } from '../targets/types.js';
import type { CommandLine } from './command-line.js';
import { fulfilledItems, finalizersNear } from './complete-finalizers.js';
import { toConnection } from './options.js';
import { parseFlags } from './parse-flags.js';

/** The shell is frozen until completion answers. */
const COMPLETION_TIMEOUT_MS = 5000;

/** What the kubeconfig and the cluster have, as the flags so far choose them. */
export interface CandidateSource {
  types(): Promise<string[]>;
  names(type: string): Promise<string[]>;
  finalizers(): Promise<string[]>;
  releases(): Promise<string[]>;
  configured(what: 'context' | 'cluster' | 'user'): string[];
}

export function createSource({ words, flags }: CommandLine): CandidateSource {
  async function ask(
    question: (client: KubeClient, discovery: Discovery) => Promise<string[]> | string[],
    followsHelm = flags.some(({ name }) => name === 'helm'),
  ): Promise<string[]> {
    const connection = toConnection(await parseFlags(flags));
    const given = flags.map(({ name }) => name);
    const byHelm = readHelmEnvironment(followsHelm ? process.env : {}, given, connection);
    const client = await connect({ ...connection, ...byHelm.connection });
    const timer = setTimeout(() => client.close(), COMPLETION_TIMEOUT_MS);
    try {
      return await question(client, await client.discover());
    } finally {
      clearTimeout(timer);
      client.close();
    }
  }

  return {
    types: () => ask((_, { types }) => types.filter(isDeletable).map(typeName).sort()),
    names: (word) =>
      ask(async (client, discovery) => {
        const types = word.split(',').flatMap((one) => expandType(one, discovery).flat());
        return (await listAll(client, types)).map(({ name }) => name);
      }),
    finalizers: () => ask((client, discovery) => finalizersNear(words, client, discovery)),
    releases: () =>
      ask(async (client, discovery) => {
        const { releaseNames, storesFor } = await import('../helm/history.js');
        return releaseNames(client, storesFor(discovery, process.env.HELM_DRIVER));
      }, true),
    configured(what) {
      const file = flags.find(({ name }) => name === 'kubeconfig')?.value;
      return namesInKubeconfig(typeof file === 'string' ? file : undefined)[`${what}s`];
    },
  };
}

/** Metadata only, in the namespace. */
function listAll(client: KubeClient, types: readonly ResourceType[]): Promise<KubeObject[]> {
  return fulfilledItems(
    types.map(async (type) => {
      const namespace = type.namespaced ? client.cluster.namespace : undefined;
      return (await client.list({ type, namespace })).objects;
    }),
  );
}
