import type { ClusterInfo } from './plan.js';
import { shellCommand } from './shell.js';

/** A command to paste, pinned to the cluster. The flags come last: kubectl takes none before a plugin's name. */
export function kubectl(cluster: ClusterInfo, namespace: string | undefined, ...words: string[]): string {
  return shellCommand(['kubectl', ...words, ...(namespace ? ['-n', namespace] : []), ...pinsOf(cluster)]);
}

/** A pack's advice, pinned to the cluster, if it is one kubectl command and not a sentence. */
export function asCommand(cluster: ClusterInfo, advice: string): string | undefined {
  if (!advice.startsWith('kubectl ')) return undefined;
  return `${advice.trim()} ${shellCommand(pinsOf(cluster))}`.trim();
}

function pinsOf({ context, flags = [] }: ClusterInfo): string[] {
  return [...(context ? ['--context', context] : []), ...flags];
}
