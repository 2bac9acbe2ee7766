// The text of the annotation that comes with a hold. It is for whoever finds the object stuck.
import { kubectl } from '../model/kubectl.js';
import { HOLD_NOTE, typeName, type KubeObject } from '../model/object.js';
import type { Hold } from '../model/overview.js';
import type { PlanRequest } from '../plan/request.js';

/**
 * A running teardown stops when it sees this prefix. It must not change, since the two commands may be of different
 * versions.
 */
const LIFTING = 'Being lifted by ';

/**
 * The command that lifts a hold. It names no context or kubeconfig, since someone else may run it. It repeats `--keep`,
 * so that kept objects are still detached.
 */
export function releaseCommand({ keep }: Pick<PlanRequest, 'keep'>, object: KubeObject): string {
  const keeps = keep.map(
    ({ type, name }) => `--keep=${typeName(type)}${name === undefined ? '' : `/${name}`}`,
  );
  const words = ['safe-delete', `${typeName(object.type)}/${object.name}`, ...keeps, '--release'];
  return kubectl({ context: '', server: '', namespace: '' }, object.namespace, ...words);
}

export function holdNote(user: string | undefined, time: number, command: string): string {
  return `Held by ${signature(user, time)}, to delete its dependents first. To lift the hold: ${command}`;
}

export function liftingNote(user: string | undefined, time: number): string {
  return LIFTING + signature(user, time);
}

export function isLiftingNote(note: string | undefined): boolean {
  return note?.startsWith(LIFTING) ?? false;
}

/** Anybody can write an annotation, so only words of the expected shape are taken from it. */
export function readHold(object: KubeObject): Hold {
  const note = object.annotations[HOLD_NOTE] ?? '';
  const [, user, time = ''] = /^(?:Held|Being lifted) by (.+?) at (\d{4}-[\d-]+T[\d:]+Z)/.exec(note) ?? [];
  const keeps = [...note.matchAll(/ '?(--keep=[^\s']+)/g)].map(([, flag]) => flag!);
  return { object, user, notedAt: Date.parse(time) || undefined, keeps };
}

function signature(user: string | undefined, time: number): string {
  return `${user ?? 'an unknown user'} at ${new Date(time).toISOString().replace(/\.\d+/, '')}`;
}
