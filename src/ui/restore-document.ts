// What -o json, yaml and jsonl print for a restore. schemas/restore.schema.json publishes these shapes.
import type { ListedBackup } from '../runs/manifest.js';
import {
  API_VERSION,
  type BackupEntry,
  type EventFields,
  type ObjectReference,
  type RestoreObject,
  type RestorePlanDocument,
  type RestoreResultDocument,
} from '../model/documents.js';
import { apiVersionOf, type ObjectRef } from '../model/object.js';
import type {
  RestoredEntry,
  RestoreEntry,
  RestoreEvent,
  RestorePlan,
  RestoreResult,
} from '../runs/restore/model.js';

function reference({ type, namespace, name }: ObjectRef): ObjectReference {
  return { apiVersion: apiVersionOf(type), kind: type.kind, namespace, name };
}

function backupFields({ directory, manifest }: ListedBackup): BackupEntry {
  const { title, savedAt, context, server } = manifest ?? {};
  return { directory, title, savedAt, context, server };
}

function entryFields({ object, formerUid, ...rest }: RestoreEntry | RestoredEntry): RestoreObject {
  return { ...reference(object), formerUid, ...rest };
}

export function restorePlanDocument(plan: RestorePlan): RestorePlanDocument {
  return {
    apiVersion: API_VERSION,
    kind: 'RestorePlan',
    context: plan.cluster.context,
    server: plan.cluster.server,
    backup: backupFields(plan.backup),
    otherBackups: plan.otherBackups.map(backupFields),
    objects: plan.entries.map(entryFields),
    hazards: plan.hazards.map(({ type, message }) => ({ type, message })),
    losses: plan.losses,
    refusals: plan.refusals.map(({ code, message, fix }) => ({ code, message, fix })),
    warnings: plan.warnings,
  };
}

export function restoreResultDocument(result: RestoreResult, carryOn: string): RestoreResultDocument {
  const isDone = result.ending === 'verified' && result.refusals.length === 0;
  return {
    ...restorePlanDocument(result),
    kind: 'RestoreResult',
    ending: result.ending,
    elapsedMs: Math.round(result.elapsedMs),
    commands: isDone ? undefined : { carryOn },
  };
}

export function restoreEventFields(event: RestoreEvent): EventFields {
  return {
    object: 'object' in event ? reference(event.object) : undefined,
    message: 'message' in event ? event.message : undefined,
  };
}
