// What -o json, yaml and jsonl print for a restore. schemas/restore.schema.json publishes these shapes.
import type { ListedBackup } from '../model/backup.js';
import { API_VERSION } from '../model/format.js';
import { apiVersionOf, type ObjectRef } from '../model/object.js';
import type {
  RestoredEntry,
  RestoreEntry,
  RestoreEvent,
  RestorePlan,
  RestoreResult,
} from '../model/restore.js';

type Fields = Record<string, unknown>;

function reference({ type, namespace, name }: ObjectRef): Fields {
  return { apiVersion: apiVersionOf(type), kind: type.kind, namespace, name };
}

function backupFields({ directory, manifest }: ListedBackup): Fields {
  const { title, savedAt, context, server } = manifest ?? {};
  return { directory, title, savedAt, context, server };
}

function entryFields({ object, formerUid, ...rest }: RestoreEntry | RestoredEntry): Fields {
  return { ...reference(object), formerUid, ...rest };
}

export function restorePlanDocument(plan: RestorePlan): Fields {
  return {
    apiVersion: API_VERSION,
    kind: 'RestorePlan',
    context: plan.cluster.context,
    server: plan.cluster.server,
    backup: backupFields(plan.backup),
    otherBackups: plan.otherBackups.map(backupFields),
    objects: plan.entries.map(entryFields),
    losses: plan.losses,
    refusals: plan.refusals.map(({ message, fix }) => ({ message, fix })),
    warnings: plan.warnings,
  };
}

export function restoreResultDocument(result: RestoreResult, carryOn: string | undefined): Fields {
  const isDone = result.ending === 'verified' && result.refusals.length === 0;
  return {
    ...restorePlanDocument(result),
    kind: 'RestoreResult',
    ending: result.ending,
    elapsedMs: Math.round(result.elapsedMs),
    commands: isDone || carryOn === undefined ? undefined : { carryOn },
  };
}

export function restoreEventFields(event: RestoreEvent): Fields {
  return {
    object: 'object' in event ? reference(event.object) : undefined,
    message: 'message' in event ? event.message : undefined,
  };
}
