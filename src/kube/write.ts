import type { V1DeleteOptions } from '@kubernetes/client-node';
import { exactText } from '../model/exact-json.js';
import { isBuiltIn } from '../model/kinds.js';
import {
  field,
  isMarked,
  type Json,
  type JsonObject,
  type KubeObject,
  listField,
  objectName,
  textField,
} from '../model/object.js';
import { ApiError } from './api-error.js';
import type {
  CreateOptions,
  DeleteOptions,
  PatchOperation,
  PatchOptions,
  Scope,
  WholeObject,
} from './client.js';
import { isDenial, statusIn } from './failure.js';
import { ACCEPT_METADATA, toObject, toWhole } from './metadata.js';
import { objectPath, queryString, scopePath } from './paths.js';
import type { FinalReply, Requester } from './requester.js';
import type { Resources } from './resources.js';
import type { StoredVersions } from './stored-version.js';
import type { Request } from './transport.js';

export type WriteResponse = KubeObject | 'gone' | 'conflict';

export async function createObject(
  requester: Requester,
  scope: Scope,
  body: JsonObject | string,
  { dryRun, fieldManager, beforeRetry, whole }: CreateOptions = {},
): Promise<KubeObject | 'taken'> {
  const { type } = scope;
  const reply = await requester.ask({
    method: 'POST',
    path: scopePath(scope) + queryString({ dryRun: dryRun && 'All', fieldManager }),
    type,
    exact: whole !== undefined,
    body: typeof body === 'string' ? body : exactText(body),
    yaml: typeof body === 'string',
    beforeRetry,
  });
  if (reply.body !== undefined) {
    whole?.(toWhole(type, reply.body));
    return toObject(type, reply.body);
  }
  if (textField(statusIn(reply), 'reason') === 'AlreadyExists' && isConflict(reply)) return 'taken';
  throw requester.error(reply);
}

export function deleteObject(
  resources: Resources,
  object: KubeObject,
  options: DeleteOptions,
): Promise<WriteResponse> {
  const { serverUid: uid = object.uid, resourceVersion } = object;
  const content: V1DeleteOptions = {
    propagationPolicy: options.orphan ? 'Orphan' : 'Background',
    gracePeriodSeconds: options.gracePeriodSeconds,
    preconditions: options.dryRun || options.anyVersion ? { uid } : { uid, resourceVersion },
    // A DELETE that has a body ignores `dryRun` in its query, and really deletes.
    dryRun: options.dryRun ? ['All'] : undefined,
  };
  return write(resources, object, 'DELETE', '', content, options);
}

export async function patchObject(
  resources: Resources,
  versions: StoredVersions,
  object: KubeObject,
  operations: readonly PatchOperation[],
  options: PatchOptions,
): Promise<WriteResponse> {
  const patch = [{ op: 'test', path: '/metadata/uid', value: object.uid }, ...operations];
  const { subresource, dryRun, fieldManager } = options;
  const suffix =
    (subresource ? `/${subresource}` : '') + queryString({ dryRun: dryRun && 'All', fieldManager });
  const { epoch } = resources.requester;
  const isMetadata = operations.every(({ path }) => path.startsWith('/metadata/'));
  const type = isMetadata ? await versions.of(object.type) : object.type;
  resources.requester.throwIfAborted(epoch);
  const written = await write(resources, { ...object, type }, 'PATCH', suffix, patch, options);
  return typeof written === 'string' ? written : { ...written, type: object.type };
}

export async function finalizeNamespace(
  resources: Resources,
  { object, body }: WholeObject,
  finalizers: readonly string[],
): Promise<'done' | 'gone' | 'conflict'> {
  const spec = { ...(field(body, 'spec') as JsonObject | undefined), finalizers: [...finalizers] };
  const written = await write(resources, object, 'PUT', '/finalize', { ...body, spec });
  return typeof written === 'string' ? written : 'done';
}

async function write(
  resources: Resources,
  object: KubeObject,
  method: Request['method'],
  suffix: string,
  content: object,
  { beforeRetry, dryRun, whole }: PatchOptions = {},
): Promise<WriteResponse> {
  const { namespace, name } = object;
  // The server ignores an empty precondition, and would write to whatever object has that name.
  if (!(object.serverUid ?? object.uid) || !object.resourceVersion) {
    throw new ApiError(`${objectName(object)} has no UID or resourceVersion to pin a write to`, 0);
  }
  const reply = await resources.ask(object.type, name, (type) => ({
    method,
    path: objectPath({ type, namespace, name }) + suffix,
    accept: whole ? undefined : ACCEPT_METADATA,
    exact: whole !== undefined,
    // Only a whole object can have a long integer, and looking for one costs more than the rest of a delete's body.
    body: method === 'DELETE' ? JSON.stringify(content) : exactText(content as Json),
    beforeRetry,
  }));
  if (reply === 'missing') return 'gone';
  if (reply.body === undefined) {
    if (isConflict(reply)) return 'conflict';
    throw resources.requester.error(reply);
  }
  // Where the delete would take off the last finalizer, such as `orphan`, its dry run gets an empty object.
  if (dryRun && method === 'DELETE') return object;
  const deleted = textField(reply.body, 'kind') === 'Status' && textField(reply.body, 'status') === 'Success';
  if (deleted) return 'gone';
  whole?.(toWhole(object.type, reply.body));
  const written = toObject(object.type, reply.body);
  // Some types, such as ServiceAccount, answer with the object that has gone, at a new version that looks like an edit.
  return method === 'DELETE' && isBuiltIn(object.type) && !isMarked(written) ? 'gone' : written;
}

/** A patch whose test fails, or whose path is missing, gets a 422 that names no field. */
function isConflict(reply: FinalReply): boolean {
  const status = statusIn(reply);
  if (status === undefined || isDenial(status)) return false;
  if (reply.status === 409) return true;
  const causes = listField(status, 'details', 'causes');
  return reply.status === 422 && causes.every((cause) => !textField(cause, 'field'));
}
