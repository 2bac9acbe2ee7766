import type { ObjectRef } from '../model/object.js';

/** `Deployment ops/db-operator`: with its namespace, since evidence comes from all over the cluster. */
export function fullName({ type, namespace, name }: ObjectRef): string {
  return `${type.kind} ${namespace ? `${namespace}/` : ''}${name}`;
}

/** `a, b, c and 4 more`. */
export function some(names: readonly string[], limit = 3): string {
  const shown = names.slice(0, limit).join(', ');
  return names.length > limit ? `${shown} and ${names.length - limit} more` : shown;
}

export function someObjects(objects: readonly ObjectRef[], limit = 3): string {
  return some(objects.map(fullName), limit);
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

export function duration(ms: number): string {
  const seconds = Math.max(0, Math.round(ms / 1000));
  if (seconds < 120) return `${seconds}s`;
  if (seconds < 2 * 3600) return `${Math.floor(seconds / 60)}m`;
  return seconds < 48 * 3600 ? `${Math.floor(seconds / 3600)}h` : `${Math.floor(seconds / 86400)}d`;
}

/** A controller's message may be a whole stack trace. */
export function shorten(message: string, limit = 240): string {
  const line = message.replace(/\s+/g, ' ').trim();
  return line.length > limit ? `${line.slice(0, limit - 1)}…` : line;
}
