// The writes of a restore. Each notes the server's answer in the observation, and says whether it changed anything.
import { detachPatch, releasePatch, removeEntries } from '../../execute/patches.js';
import { revertPatch } from '../../helm/restore-records.js';
import { restorable } from '../restorable.js';
import { ApiError, hasStatus } from '../../kube/api-error.js';
import type { KubeClient, PatchOperation } from '../../kube/client.js';
import { ownersOf } from '../../model/body.js';
import { isBuiltIn } from '../../model/kinds.js';
import { messageOf } from '../../model/error.js';
import {
  field,
  objectName,
  type Json,
  type JsonObject,
  type KubeObject,
  type OwnerReference,
} from '../../model/object.js';
import { RESTORING } from './model.js';
import type { Assessment } from './assessment.js';
import type { Saved } from './contents.js';
import { mayNotBlockOwner } from './failures.js';
import { authorManager, managersPatch, wasApplied } from './field-managers.js';
import { hasFinished } from './left-out.js';
import { accountSettings, missingSettings } from './service-account.js';
import { rehearse, submit } from './submit.js';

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
  // The server ignores it where the type has a status subresource.
  if (!isBuiltIn(saved.type)) body.status = original.status;
  if (saved.kind === '/Service') body.spec = structuredClone(original.spec);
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
  const { client, now } = setup;
  const { present } = now.ownership(saved);
  const body = await rehearse(client, saved, bodyToCreate(saved, original, now));
  const binding = now.binding(saved);
  // The volume goes first. A claim that finds it released is not looked at again for 15 s.
  if (binding?.state === 'free' && (await client.patch(binding.volume, binding.patch)) === 'conflict')
    throw new ApiError(`volume ${binding.volumeName} keeps changing`, 409);
  let wasRetried = false;
  const created = await submit(client, saved, body, {
    fieldManager: authorManager(original),
    beforeRetry: () => (wasRetried = true),
  });
  if (!ownersOf(body).some((owner) => owner.blockOwnerDeletion)) warnUnblocked(setup, present);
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
  const missing = now.missingReferences(saved);
  const owners = live.owners as unknown as Json[];
  const newUids = new Map(
    saved.references.map((reference) => [
      reference.uid,
      now.currentOwner(saved, reference)?.uid ?? reference.uid,
    ]),
  );
  const attach = (references: OwnerReference[]): PatchOperation[] => [
    { op: 'test', path: OWNERS, value: owners.length > 0 ? owners : null },
    { op: 'add', path: OWNERS, value: [...owners, ...(references as unknown as Json[])] },
  ];
  const send = (references: OwnerReference[]): Promise<boolean> =>
    patch(
      setup,
      saved,
      [
        ...(references.length > 0 ? attach(references) : []),
        ...resume,
        ...(original
          ? [...removeEntries(live, 'labels', [RESTORING]), ...managersPatch(original, newUids)]
          : []),
      ],
      original && authorManager(original),
    );
  return send(missing).catch((error: unknown) => {
    if (!(error instanceof ApiError) || !mayNotBlockOwner(error)) throw error;
    warnUnblocked(setup, missing);
    return send(missing.map((reference) => ({ ...reference, blockOwnerDeletion: undefined })));
  });
}

function warnUnblocked({ warn }: WriteSetup, references: readonly OwnerReference[]): void {
  for (const { kind, name } of references.filter((one) => one.blockOwnerDeletion))
    warn(
      `What ${kind}/${name} owns comes back without blockOwnerDeletion, which you may not set. A foreground delete will not wait for it`,
    );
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
  fieldManager?: string,
): Promise<boolean> {
  const live = now.seen.live(saved);
  if (!live || operations.length === 0) return false;
  const written = await client.patch(live, operations, { fieldManager });
  if (written === 'conflict') return false;
  now.seen.note(saved, written === 'gone' ? undefined : written);
  return true;
}
