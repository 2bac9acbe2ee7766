import { hasStatus } from '../kube/api-error.js';
import { SafeDeleteError } from '../model/error.js';
import type { KubeObject, ResourceType } from '../model/object.js';
import { unambiguousName } from './types.js';

export interface TypeChoice {
  /** Absent where no candidate has anything. */
  readonly type?: ResourceType;
  readonly objects: readonly KubeObject[];
  readonly note?: string;
}

/**
 * Decides between the types that one word can mean, by which of them has what was asked for. Where kubectl
 * would silently take the first of two, this refuses.
 */
export async function chooseType(
  word: string,
  wanted: string,
  candidates: readonly ResourceType[],
  read: (type: ResourceType) => Promise<readonly KubeObject[]>,
): Promise<TypeChoice> {
  const answers = await Promise.allSettled(candidates.map(read));
  const having: Required<Omit<TypeChoice, 'note'>>[] = [];
  const forbidden: ResourceType[] = [];
  for (const [index, type] of candidates.entries()) {
    const answer = answers[index];
    if (answer?.status === 'rejected') {
      // A type that the user may not read can be passed over only if kubectl would not have chosen it either.
      if (!hasStatus(answer.reason, 403) || index === 0) throw answer.reason;
      forbidden.push(type);
    } else if (answer?.value[0]) {
      // Two groups can serve the same objects, as they do Events.
      const { uid } = answer.value[0];
      if (!having.some(({ objects }) => objects[0]?.uid === uid))
        having.push({ type, objects: answer.value });
    }
  }

  const [only, second] = having;
  if (second) {
    throw new SafeDeleteError(`"${word}" is ambiguous: ${having.length} types have ${wanted}`, [
      'Use the full name of the one that you mean:',
      ...having.map(({ type }) => `  ${unambiguousName(type)}`),
    ]);
  }
  if (!only) return { objects: [] };
  if (candidates.length === 1) return only;
  const unread =
    forbidden.length > 0 ? ` You may not read ${forbidden.map(unambiguousName).join(', ')}.` : '';
  return {
    ...only,
    note: `Several groups serve "${word}". Using ${unambiguousName(only.type)}, which has ${wanted}.${unread}`,
  };
}
