// Tells a difference from what the server, a sidecar's webhook or a controller does to any healthy object. Pure.
import { groupKindOf, ownersOf } from '../../model/body.js';
import { field, listField, textField, type Json, type JsonObject } from '../../model/object.js';
import { isAddition, pathText, type Change } from './changes.js';
import { writersOf } from './field-managers.js';

export interface Versions {
  readonly saved: JsonObject;
  readonly live: JsonObject;
  /** This run has created the live object. */
  readonly isOwn: boolean;
  /** An autoscaler in the backup has it as its target. */
  readonly isAutoscaled: boolean;
}

/** `isAsWritten` says that nobody has written to this part of the object since this run did. */
export function isRoutine(change: Change, versions: Versions, isAsWritten: boolean): boolean {
  const { saved, live, isOwn, isAutoscaled } = versions;
  const { path } = change;
  const kind = groupKindOf(saved);
  if (kind === '/Secret' && path[0] === 'data') return false;
  if (path.at(-1) === 'caBundle' || (isAutoscaled && pathText(change) === 'spec.replicas')) return true;

  const [before, now] = [writersOf(saved, path), writersOf(live, path)];
  const wasControllers = before.some(({ isController }) => isController);
  const isControllers = now.length > 0 && now.every(({ isController }) => isController);
  const isEdited = isOwn && !isAsWritten;
  if (isEdited && ownersOf(live).some(({ controller }) => controller)) return true;
  if (isAddition(change)) {
    if (kind === '/ConfigMap' && path[0] !== 'metadata') return isControllers;
    // What admission adds has no manager. It adds much to a Pod, and some of that to lists that do have one.
    return isOwn || isControllers || now.length === 0 || kind === '/Pod' || path.includes('metadata');
  }
  // Controllers keep their state in annotations, so one counts only where somebody else is known to have set it.
  if (!isOwn && path[0] === 'metadata' && path[1] === 'annotations' && before.length === 0) return true;
  // A controller that keeps a long status passes for the author. It starts that afresh in an object that was made again.
  if (!isOwn && path[0] === 'status' && ![...before, ...now].some(({ isCommand }) => isCommand)) return true;
  if (path[0] === 'metadata' || path[0] === 'status') return isEdited || wasControllers || isControllers;
  return (
    [...before, ...now].some(({ isControlPlane }) => isControlPlane) || (wasControllers && isControllers)
  );
}

/** Whoever creates an object becomes the manager of its defaults too, so only the CRD tells them from what was meant. */
export function hasDefault(definition: JsonObject, version: string, { path }: Change): boolean {
  const served = listField(definition, 'spec', 'versions').find((one) => textField(one, 'name') === version);
  const schema = path.reduce<Json | undefined>(
    (outer, step) =>
      typeof step === 'string'
        ? (field(outer, 'properties', step) ?? field(outer, 'additionalProperties'))
        : field(outer, 'items'),
    field(served, 'schema', 'openAPIV3Schema'),
  );
  return field(schema, 'default') !== undefined;
}
