import type { ObjectRef } from '../model/object.js';
import { some } from '../model/words.js';

/** `Deployment ops/db-operator`: with its namespace, since evidence comes from all over the cluster. */
export function fullName({ type, namespace, name }: ObjectRef): string {
  return `${type.kind} ${namespace ? `${namespace}/` : ''}${name}`;
}

export function someObjects(objects: readonly ObjectRef[], limit = 3): string {
  return some(objects.map(fullName), limit);
}

/** A controller's message may be a whole stack trace. */
export function shorten(message: string, limit = 240): string {
  const line = message.replace(/\s+/g, ' ').trim();
  return line.length > limit ? `${line.slice(0, limit - 1)}…` : line;
}
