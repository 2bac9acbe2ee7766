import type { Discovery, KubeClient } from '../kube/client.js';
import { connect } from '../kube/connect.js';
import { namesInKubeconfig } from '../kube/kubeconfig.js';
import { typeName } from '../model/object.js';
import { expandType, isDeletable } from '../targets/types.js';
import type { CommandLine } from './command-line.js';
import { toConnection } from './options.js';
import { parseFlags } from './parse-flags.js';

/** The shell is frozen until completion answers. */
const PATIENCE_MS = 5000;

/** What the kubeconfig and the cluster have, as the flags so far choose them. */
export interface CandidateSource {
  types(): Promise<string[]>;
  names(type: string): Promise<string[]>;
  configured(what: 'context' | 'cluster' | 'user'): string[];
}

export function createSource({ flags }: CommandLine): CandidateSource {
  async function ask(
    question: (client: KubeClient, discovery: Discovery) => Promise<string[]> | string[],
  ): Promise<string[]> {
    const client = await connect(toConnection(await parseFlags(flags)));
    const timer = setTimeout(() => client.close(), PATIENCE_MS);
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
        const listings = await Promise.allSettled(
          types.map((type) =>
            client.list({ type, namespace: type.namespaced ? client.cluster.namespace : undefined }),
          ),
        );
        return listings.flatMap((listing) =>
          listing.status === 'fulfilled' ? listing.value.objects.map(({ name }) => name) : [],
        );
      }),
    configured(what) {
      const file = flags.find(({ name }) => name === 'kubeconfig')?.value;
      return namesInKubeconfig(typeof file === 'string' ? file : undefined)[`${what}s`];
    },
  };
}
