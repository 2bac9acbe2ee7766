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
import {
  isFinished,
  type RestoredEntry,
  type RestoreEntry,
  type RestoreEvent,
  type RestorePlan,
  type RestoreResult,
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
    protections: plan.protections,
    losses: plan.losses,
    missing: plan.missing,
    differences: plan.differences.map(({ object, ...rest }) => ({ ...reference(object), ...rest })),
    refusals: plan.refusals.map(({ code, message, fix }) => ({ code, message, fix })),
    warnings: plan.warnings,
  };
}

export function restoreResultDocument(result: RestoreResult, carryOn: string): RestoreResultDocument {
  const { ending, missing, differences } = result;
  return {
    ...restorePlanDocument(result),
    kind: 'RestoreResult',
    ending: ending === 'verified' && missing.length + differences.length > 0 ? 'differs' : ending,
    elapsedMs: Math.round(result.elapsedMs),
    record: result.record,
    commands: isFinished(result) ? undefined : { carryOn },
  };
}

export function restoreEventFields(event: RestoreEvent): EventFields {
  return {
    object: 'object' in event ? reference(event.object) : undefined,
    message: 'message' in event ? event.message : undefined,
  };
}
