import { createHash } from 'node:crypto';
import { nameKey, type ObjectRef } from '../model/object.js';
import type { RootSelection } from '../model/target.js';
import type { PlanRequest } from '../plan/request.js';

// These values stay in clusters as labels, where a later release has to recognise them. They never change.

const TIE_LENGTH = 4;

export function rootTag(root: ObjectRef): string {
  return digest(nameKey(root));
}

export function selectionTag({
  type,
  namespace,
  labelSelector,
  fieldSelector,
  olderThanMs,
}: RootSelection): string {
  const parts = [nameKey({ type, namespace, name: '' }), labelSelector ?? '', fieldSelector ?? ''];
  return digest(JSON.stringify(olderThanMs === undefined ? parts : [...parts, olderThanMs]));
}

/**
 * Identifies a command's set of roots. It leaves out groups and namespaces, which are uncertain for a root that is
 * missing or whose CRD has gone.
 */
export function runTag(roots: readonly ObjectRef[]): string {
  return digest([...new Set(roots.map(({ type, name }) => `${type.kind}/${name}`))].sort().join('\n'));
}

/** The same for each run of one command. */
export function commandTag({ runTag, roots }: PlanRequest): string {
  return runTag ?? roots[0]?.tag ?? '';
}

/**
 * A teardown's ID, made from a random one. Its first characters tie it to a command with several roots. So a hold or a keep
 * label tells that command that its missing roots are no typo, even where no root could take a label.
 */
export function idFor(tag: string | undefined, random: string): string {
  const rest = random.slice(TIE_LENGTH);
  return tag === undefined ? random : digest(tag + rest).slice(0, TIE_LENGTH) + rest;
}

export function isIdFor(tag: string | undefined, id: string): boolean {
  return tag !== undefined && idFor(tag, id) === id;
}

/** Stands for a UID where thousands have to fit in an annotation. */
export function fingerprint(uid: string): string {
  return createHash('sha256').update(uid).digest('base64url').slice(0, 8);
}

/** Names can be longer than a label's value may be. */
function digest(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
}
