import { groupBy } from './collections.js';
import { typeName, type ObjectRef } from './object.js';
import type { ClusterInfo } from './plan.js';

/** A command to paste, pinned to the cluster. The flags come last: kubectl takes none before a plugin's name. */
export function kubectl(cluster: ClusterInfo, namespace: string | undefined, ...words: string[]): string {
  return shellCommand(['kubectl', ...words, ...(namespace ? ['-n', namespace] : []), ...pinsOf(cluster)]);
}

/** Commands that delete these by name: one for each namespace. What is cluster-scoped joins the first. */
export function removalCommands(cluster: ClusterInfo, objects: readonly ObjectRef[]): string[] {
  const home = objects.find(({ namespace }) => namespace)?.namespace;
  return [...groupBy(objects, ({ namespace = home }) => namespace)].map(([namespace, near]) => {
    const types = new Set(near.map(({ type }) => typeName(type)));
    const words =
      types.size === 1 && near.length > 1
        ? [...types, ...near.map(({ name }) => name)]
        : near.map(({ type, name }) => `${typeName(type)}/${name}`);
    return kubectl(cluster, namespace, 'safe-delete', ...words);
  });
}

/** A pack's advice, pinned to the cluster, if it is one kubectl command and not a sentence. */
export function asCommand(cluster: ClusterInfo, advice: string): string | undefined {
  if (!advice.startsWith('kubectl ')) return undefined;
  return `${advice.trim()} ${shellCommand(pinsOf(cluster))}`.trim();
}

function pinsOf({ context, flags = [] }: ClusterInfo): string[] {
  return [...(context ? ['--context', context] : []), ...flags];
}

/** A command that is safe to paste: each word reaches the program as it is here. */
export function shellCommand(words: readonly string[]): string {
  return words.map(quote).join(' ');
}

function quote(word: string): string {
  if (/^[\w@%+:,./-][\w@%+=:,./-]*$/.test(word)) return word;
  if (!/[\p{Cc}\p{Cf}]/u.test(word)) return `'${word.replaceAll("'", `'\\''`)}'`;
  // Control characters cannot be printed as they are, so they are spelled out byte by byte.
  const escaped = word.replace(/[\p{Cc}\p{Cf}'\\]/gu, (character) =>
    Buffer.from(character).toString('hex').replace(/../g, '\\x$&'),
  );
  return `$'${escaped}'`;
}
