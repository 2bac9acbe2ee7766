// Reads the identity of a whole object that no discovered type comes with, as one from a backup.
import {
  groupOf,
  HOLD,
  listField,
  textField,
  type Json,
  type JsonObject,
  type OwnerReference,
} from './object.js';

/** `apps/Deployment`, or `/Pod` in the core group. */
export function groupKindOf(body: JsonObject | OwnerReference): string {
  const { apiVersion, kind } = body as { apiVersion: string; kind: string };
  return `${groupOf(apiVersion)}/${kind}`;
}

export function metadataText(body: JsonObject, key: 'name' | 'namespace' | 'uid'): string {
  return textField(body, 'metadata', key) ?? '';
}

export function ownersOf(body: JsonObject): OwnerReference[] {
  return listField(body, 'metadata', 'ownerReferences') as unknown as OwnerReference[];
}

/** Whether it has a finalizer besides this tool's hold. */
export function hasOwnFinalizer(body: JsonObject | undefined): boolean {
  return listField(body, 'metadata', 'finalizers').some((name) => name !== HOLD);
}

export function isFinishedPod(pod: Json | undefined): boolean {
  return ['Succeeded', 'Failed'].includes(textField(pod, 'status', 'phase') ?? '');
}
