// Sends a saved object to the server, without what the server cannot take or would add a second time.
import { isDeepStrictEqual } from 'node:util';
import { ApiError, unlessCutOff } from '../../kube/api-error.js';
import type { CreateOptions, KubeClient } from '../../kube/client.js';
import {
  field,
  isObject,
  listField,
  type Json,
  type JsonObject,
  type KubeObject,
} from '../../model/object.js';
import { drop, makerOf } from '../restorable.js';
import { dropRefusedAddress, isHealthPortTaken } from './addresses.js';
import { changesBetween, isAddition, withoutRepeat, type Change } from './changes.js';
import type { Saved } from './contents.js';
import { mayNotBlockOwner } from './failures.js';

const DUPLICATE =
  /(\w[\w.[\]]*)\[\d+\]\.(\w+): (?:Duplicate value: "([^"]*)"|Invalid value: "([^"]*)": must be unique)/g;
const POD_SPECS = [
  ['spec'],
  ['spec', 'template', 'spec'],
  ['spec', 'jobTemplate', 'spec', 'template', 'spec'],
];

/** Tries again as long as a refusal names something that can be left out. It changes `body` to what was accepted. */
export async function submit(
  client: KubeClient,
  saved: Saved,
  body: JsonObject,
  options: CreateOptions,
): Promise<KubeObject | 'taken'> {
  const beforeRetry = (cause: Error): void => {
    if (isHealthPortTaken(cause)) throw cause;
    options.beforeRetry?.(cause);
  };
  try {
    return await client.create(saved, body, { ...options, beforeRetry });
  } catch (error) {
    if (!(error instanceof ApiError)) throw error;
    const refused = structuredClone(body);
    if (saved.kind === '/Service') dropRefusedAddress(body, error);
    if (mayNotBlockOwner(error))
      for (const owner of listField(body, 'metadata', 'ownerReferences'))
        drop(owner, [], ['blockOwnerDeletion']);
    dropDuplicates(body, error);
    if (isDeepStrictEqual(body, refused)) throw error;
    return submit(client, saved, body, options);
  }
}

/**
 * Gives the body that admission turns into this one. A Pod cannot be mended once it exists, and a workload would start
 * Pods first, so these get a dry run.
 */
export async function rehearse(client: KubeClient, saved: Saved, body: JsonObject): Promise<JsonObject> {
  const hasPods = POD_SPECS.some((path) => field(body, ...path, 'containers'));
  if (!hasPods || makerOf(saved.outline)) return body;
  const admitted = async (sent: JsonObject): Promise<JsonObject | undefined> => {
    let answer: JsonObject | undefined;
    await submit(client, saved, sent, { dryRun: true, whole: (whole) => (answer = whole.body) }).catch(
      unlessCutOff,
    );
    return answer;
  };
  const changesIn = (wanted: JsonObject, got: JsonObject): Change[] =>
    changesBetween({ spec: wanted.spec }, { spec: got.spec }).filter((change) => !isAddition(change));

  const first = await admitted(structuredClone(body));
  const lighter = structuredClone(body);
  const changes = first ? changesIn(lighter, first) : [];
  for (const change of changes)
    change.holder![change.path.at(-1) as string] = withoutRepeat(change) ?? change.saved;
  const second = isDeepStrictEqual(lighter, body) ? undefined : await admitted(lighter);
  return second && changesIn(body, second).length < changes.length ? lighter : body;
}

/** A webhook has added a container, a volume or a mount that the saved object has from last time. */
function dropDuplicates(body: JsonObject, { message }: ApiError): void {
  for (const [, path, key, ...values] of message.matchAll(DUPLICATE)) {
    const list = path!
      .split(/[.[\]]+/)
      .reduce<Json | undefined>(
        (outer, step) => (Array.isArray(outer) ? outer[Number(step)] : field(outer, step)),
        body,
      );
    if (!Array.isArray(list)) continue;
    const same = list.filter((item) => isObject(item) && field(item, key!) === (values[0] ?? values[1]));
    if (same.length === 1) list.splice(list.indexOf(same[0]!), 1);
  }
}
