// The text of the annotation that comes with a hold. It is for whoever finds the object stuck.
import { kubectl } from '../model/kubectl.js';
import { typeName, type KubeObject } from '../model/object.js';
import type { PlanRequest } from '../plan/request.js';

/** A live run recognises this, in whichever release it was written. */
const LIFTING = 'Being lifted by ';

/** It names no context or kubeconfig, since those are another person's. What is kept has to be repeated. */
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

function signature(user: string | undefined, time: number): string {
  return `${user ?? 'an unknown user'} at ${new Date(time).toISOString().replace(/\.\d+/, '')}`;
}
