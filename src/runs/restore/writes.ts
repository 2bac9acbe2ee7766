// The writes of a restore. Each notes the server's answer in the observation, and says whether it changed anything.
import { detachPatch, releasePatch, removeEntries } from '../../execute/patches.js';
import { revertPatch } from '../../helm/restore-records.js';
import { drop, restorable } from '../restorable.js';
import { ApiError, hasStatus } from '../../kube/api-error.js';
import type { KubeClient, PatchOperation } from '../../kube/client.js';
import { messageOf } from '../../model/error.js';
import {
  field,
  listField,
  objectName,
  type Json,
  type JsonObject,
  type KubeObject,
} from '../../model/object.js';
import { RESTORING } from './model.js';
import type { Assessment } from './assessment.js';
import type { Saved } from './contents.js';
import { firstManager, managersPatch, wasApplied } from './field-managers.js';
import { hasFinished } from './left-out.js';
import { accountSettings, missingSettings } from './service-account.js';

const OWNERS = '/metadata/ownerReferences';

export interface WriteSetup {
  readonly client: KubeClient;
  readonly now: Assessment;
  readonly warn: (message: string) => void;
}

/** The object as it is to be created, with the references that can be resolved by now. */
export function bodyToCreate(saved: Saved, original: JsonObject, now: Assessment): JsonObject {
  const body = restorable(original);
  const metadata = body.metadata as JsonObject;
  const { present, awaited } = now.ownership(saved);
  const isFinishedJob = hasFinished(saved.outline);
  if (present.length > 0) metadata.ownerReferences = present as unknown as Json;
  if (awaited.length > 0 || isFinishedJob || wasApplied(original))
    metadata.labels = { ...(metadata.labels as JsonObject), [RESTORING]: saved.uid };
  // A Job starts as soon as it exists, and a create cannot give it a status.
  if (isFinishedJob) body.spec = { ...(body.spec as JsonObject), suspend: true };
  const binding = now.binding(saved);
  if (binding && binding.state !== 'lost' && binding.state !== 'unseen')
    body.spec = { ...(body.spec as JsonObject), volumeName: binding.volumeName };
  return body;
}

/** Gives the object if this write made it. */
export async function create(
  setup: WriteSetup,
  saved: Saved,
  original: JsonObject,
): Promise<KubeObject | undefined> {
  const { client, now, warn } = setup;
  const body = bodyToCreate(saved, original, now);
  const binding = now.binding(saved);
  // The volume goes first. A claim that finds it released is not looked at again for 15 s.
  if (binding?.state === 'free' && (await client.patch(binding.volume, binding.patch)) === 'conflict')
    throw new ApiError(`volume ${binding.volumeName} keeps changing`, 409);
  let wasRetried = false;
  const send = (): Promise<KubeObject | 'taken'> =>
    client.create(saved, body, {
      fieldManager: firstManager(original),
      beforeRetry: () => (wasRetried = true),
    });
  const created = await send().catch((error: unknown) => {
    if (!(error instanceof ApiError) || !error.fields.some((path) => /[nN]odePort$/.test(path))) throw error;
    for (const port of listField(body, 'spec', 'ports')) drop(port, [], ['nodePort']);
    drop(body, ['spec'], ['healthCheckNodePort']);
    warn(`${objectName(saved)} gets new node ports, since its own are taken`);
    return send();
  });
  const object = created === 'taken' ? await client.get(saved) : created;
  now.seen.note(saved, object);
  // A Pod takes its account's pull secrets when it is created, so this cannot wait for the next read.
  const account = created === 'taken' && accountSettings(saved) ? await client.getWhole(saved) : undefined;
  if (account)
    return (await patch(setup, saved, missingSettings(original, account.body))) ? object : undefined;
  // A first try whose answer was lost takes the name itself.
  return created !== 'taken' || wasRetried ? object : undefined;
}

/** Takes a survivor away from the owners that are going, and this tool's hold and labels off it. */
export function rescue(setup: WriteSetup, saved: Saved): Promise<boolean> {
  const { now } = setup;
  const live = now.staying(saved)!;
  const fatal = now.fatalOwners(saved);
  const detach = detachPatch(live, fatal).filter(({ path }) => path.startsWith(OWNERS));
  return patch(setup, saved, [
    ...(now.hasTraces(saved) ? releasePatch(live, { unlabel: true }) : []),
    ...detach,
  ]);
}

export function liftHold(setup: WriteSetup, saved: Saved): Promise<boolean> {
  return patch(setup, saved, releasePatch(setup.now.seen.live(saved)!));
}

/** Gives an object what its creation could not: references to later owners, its field managers, and a finished Job's status. */
export async function complete(setup: WriteSetup, saved: Saved): Promise<boolean> {
  const { now } = setup;
  const isLastStep = now.isUnfinished(saved) && now.ownership(saved).awaited.length === 0;
  return isLastStep
    ? now.contents.withBody(saved, (original) => attachAndFinish(setup, saved, original))
    : attachAndFinish(setup, saved);
}

/** `original` is given for the last step. */
async function attachAndFinish(setup: WriteSetup, saved: Saved, original?: JsonObject): Promise<boolean> {
  const { now } = setup;
  const resume = original && hasFinished(original) ? await finishJob(setup, saved, original) : [];
  const live = now.staying(saved);
  if (!live || !resume) return false;
  const missing = now.missingReferences(saved) as unknown as Json[];
  const owners = live.owners as unknown as Json[];
  const newUids = new Map(
    saved.references.map((reference) => [
      reference.uid,
      now.currentOwner(saved, reference)?.uid ?? reference.uid,
    ]),
  );
  const attach: PatchOperation[] = [
    { op: 'test', path: OWNERS, value: owners.length > 0 ? owners : null },
    { op: 'add', path: OWNERS, value: [...owners, ...missing] },
  ];
  return patch(setup, saved, [
    ...(missing.length > 0 ? attach : []),
    ...resume,
    ...(original ? [...removeEntries(live, 'labels', [RESTORING]), ...managersPatch(original, newUids)] : []),
  ]);
}

/** Gives the patch that ends the suspension, which is safe once the Job has its status. Nothing, if that has to be tried again. */
async function finishJob(
  { client, now, warn }: WriteSetup,
  saved: Saved,
  original: JsonObject,
): Promise<PatchOperation[] | undefined> {
  const status: PatchOperation = { op: 'add', path: '/status', value: original.status! };
  try {
    const written = await client.patch(now.staying(saved)!, [status], { subresource: 'status' });
    if (typeof written === 'string') return undefined;
    return [{ op: 'add', path: '/spec/suspend', value: field(original, 'spec', 'suspend') ?? false }];
  } catch (error) {
    if (!hasStatus(error, 403, 422)) throw error;
    warn(
      `${objectName(saved)} had finished, and comes back suspended so that it does not run again: ${messageOf(error)}`,
    );
    return [];
  }
}

/** Puts back a Helm record's status, a ServiceAccount's settings, or what a claim's volume needs. */
export async function mendContents(setup: WriteSetup, saved: Saved): Promise<boolean> {
  const binding = setup.now.binding(saved);
  if (binding && 'patch' in binding)
    return typeof (await setup.client.patch(binding.volume, binding.patch)) === 'object';
  const record = setup.now.reverts.get(saved);
  return record
    ? setup.now.contents.withBody(saved, (original) => patch(setup, saved, revertPatch(record, original)))
    : patch(setup, saved, setup.now.settingsPatch(saved));
}

async function patch(
  { client, now }: WriteSetup,
  saved: Saved,
  operations: readonly PatchOperation[],
): Promise<boolean> {
  const live = now.seen.live(saved);
  if (!live || operations.length === 0) return false;
  const written = await client.patch(live, operations);
  if (written === 'conflict') return false;
  now.seen.note(saved, written === 'gone' ? undefined : written);
  return true;
}
