// What -o json, yaml and jsonl print. schemas/ publishes these shapes, which only ever gain fields.
import type { Diagnosis, Explanation } from '../model/diagnosis.js';
import {
  API_VERSION,
  type DiagnosisEntry,
  type EventDocument,
  type EventFields,
  type ExplanationDocument,
  type ImpactEntry,
  type ObjectReference,
  type ObservedObject,
  type PlanDocument,
  type PlannedObject,
  type ResultDocument,
  type RootEntry,
  type StripEntry,
  type TeardownDocument,
} from '../model/documents.js';
import { isFinish, type Outcome, type Result, type RunEvent, type Strip } from '../model/event.js';
import { uniqueBy } from '../model/collections.js';
import type { BlindSpot } from '../model/snapshot.js';
import { isUnread } from '../verdict/verdict.js';
import type { Impact } from '../model/impact.js';
import { type KubeObject, apiVersionOf } from '../model/object.js';
import { detachedOwners, reasonText, type ReviewedPlan } from '../model/plan.js';
import { helmFields } from '../helm/document.js';
import { type PlanEntry, isMember } from './fold.js';
import { unusedCommands } from './impact-text.js';
import { canCarryOn, objectStateOf } from './remaining.js';
import { type RootOutcome, refusedRoot, rootOutcomes } from './root-outcomes.js';
import type { Commands } from './summary.js';

export function reference({ type, namespace, name, uid, gone }: KubeObject): ObjectReference {
  return { apiVersion: apiVersionOf(type), kind: type.kind, namespace, name, uid: gone ? undefined : uid };
}

function rootFields({ object, outcome, reason }: RootOutcome): RootEntry {
  return { ...reference(object), outcome, reason };
}

function observedFields(object: KubeObject): ObservedObject {
  return { ...reference(object), finalizers: object.finalizers, deletionTimestamp: object.deletionTimestamp };
}

function plannedFields(entry: PlanEntry): PlannedObject {
  const { object, parent } = entry;
  const reasons = entry.reasons.map(reasonText);
  if (!isMember(entry)) {
    return {
      ...observedFields(object),
      action: 'keep',
      reasons,
      parent,
      detach: detachedOwners(entry).length > 0,
    };
  }
  const { wave, root, hold, deletedBy } = entry;
  const exceptions = entry.exceptions.map(reasonText);
  return {
    ...observedFields(object),
    action: 'delete',
    wave,
    reasons,
    parent,
    root,
    hold,
    deletedBy,
    exceptions,
  };
}

function diagnosisFields({
  cause,
  finalizer,
  summary,
  controller,
  evidence,
  fixes,
  ifForced,
}: Diagnosis): DiagnosisEntry {
  const { name, confidence, health } = controller;
  return { cause, finalizer, summary, controller: { name, confidence, health }, evidence, fixes, ifForced };
}

function diagnosisWithObjects(diagnosis: Diagnosis): DiagnosisEntry {
  return { ...diagnosisFields(diagnosis), objects: diagnosis.objects.map(reference) };
}

function stripFields({ object, finalizer, savedTo }: Strip): StripEntry {
  return { object: reference(object), finalizer, savedTo };
}

function uncheckedOf({ unchecked, gaps }: ReviewedPlan): BlindSpot[] {
  const spots = [...unchecked, ...gaps.filter(isUnread).flatMap(({ spot }) => spot ?? [])];
  return uniqueBy(spots, ({ subject, namespace, cause }) => `${subject} ${namespace} ${cause}`);
}

function impactFields(impact: Impact): ImpactEntry {
  const { type, object, effect, fix } = impact;
  const common = { type, object: reference(object), effect, fix };
  if (impact.type === 'instances') return { ...common, counts: impact.counts };
  if (impact.type === 'strangers') return { ...common, objects: impact.objects.map(reference) };
  const used = { ...common, user: impact.user && reference(impact.user) };
  if (impact.type === 'rule') return used;
  if (impact.type === 'operator') return { ...used, finalizers: impact.finalizers, likely: impact.likely };
  const [holder, through] = [impact.holder, impact.through].map((each) => each && reference(each));
  return {
    ...used,
    fields: impact.fields,
    holder,
    optional: impact.optional,
    companion: impact.companion,
    likely: impact.likely,
    through,
  };
}

/** The members in the order in which they go, then what is kept. */
export function entriesInOrder(plan: ReviewedPlan): PlanEntry[] {
  return [...plan.members.toSorted((a, b) => a.wave - b.wave), ...plan.kept];
}

function document<Kind, Extra extends object>(
  kind: Kind,
  plan: ReviewedPlan,
  more: (entry: PlanEntry) => Extra,
): TeardownDocument<Kind, Extra> {
  return {
    apiVersion: API_VERSION,
    kind,
    context: plan.cluster.context,
    server: plan.cluster.server,
    roots: [...plan.roots.map(reference), ...(plan.skipped ?? []).map(refusedRoot).map(rootFields)],
    objects: entriesInOrder(plan).map((entry) => Object.assign(plannedFields(entry), more(entry))),
    hazards: plan.hazards.map(({ type, message, uid, likely, elsewhere }) => ({
      type,
      message,
      uid,
      likely,
      elsewhere,
    })),
    impacts: plan.impacts.map(impactFields),
    unused: plan.unused?.map(({ object, reason }) => ({ object: reference(object), reason: reason.text })),
    unchecked: uncheckedOf(plan).map(({ subject, namespace, cause, forbidden = false }) => ({
      subject,
      namespace,
      cause,
      forbidden,
    })),
    refusals: plan.refusals.map(({ code, message, fix }) => ({ code, message, fix })),
    warnings: plan.warnings,
    ...helmFields(plan.helm, reference),
    lifts: plan.lifts?.map(reference),
    orphans: plan.orphans?.map((one) => ({ ...one, objects: one.objects.map(reference) })),
    keptVolumes: plan.keptVolumes?.map(({ member, volume, policy }) => ({
      object: reference(member),
      name: volume.name,
      policy,
    })),
  };
}

/** An object with several causes carries the first. The document's `diagnoses` has them all. */
function causesByUid(diagnoses: readonly Diagnosis[]): Map<string, DiagnosisEntry> {
  const causes = new Map<string, DiagnosisEntry>();
  for (const diagnosis of diagnoses.toReversed()) {
    const fields = diagnosisFields(diagnosis);
    for (const { uid } of diagnosis.objects) causes.set(uid, fields);
  }
  return causes;
}

export function planDocument(plan: ReviewedPlan): PlanDocument {
  return document('Plan' as const, plan, () => ({}));
}

export function resultDocument(result: Result, commands: Commands): ResultDocument {
  const causes = causesByUid(result.diagnoses);
  return {
    ...document('Result' as const, result.plan, (entry) => {
      const { uid } = entry.object;
      const outcome: Outcome = result.outcomes.get(uid) ?? (isMember(entry) ? 'pending' : 'kept');
      return {
        outcome,
        state: objectStateOf(entry.object, outcome),
        diagnosis: outcome === 'gone' ? undefined : causes.get(uid),
        error: result.failures.get(uid),
      };
    }),
    roots: rootOutcomes(result).map(rootFields),
    ending: result.ending,
    handedOver: result.handedOver,
    elapsedMs: Math.round(result.elapsedMs),
    record: result.record,
    diagnoses: result.diagnoses.map(diagnosisWithObjects),
    strips: result.strips.map(stripFields),
    held: result.held.map(reference),
    released: result.released.map(reference),
    volumes: result.volumes.map(({ object, name, outcome, detail, fix }) => ({
      object: reference(object),
      name,
      outcome,
      detail,
      fix,
    })),
    spared: result.spared,
    backup: result.backup,
    unusedCommands: isFinish(result.ending) ? unusedCommands(result.plan) : undefined,
    commands: canCarryOn(result) ? commands : undefined,
  };
}

export function explanationDocument(plan: ReviewedPlan, { diagnoses }: Explanation): ExplanationDocument {
  const causes = causesByUid(diagnoses);
  return {
    ...document('Explanation' as const, plan, ({ object }) => ({ diagnosis: causes.get(object.uid) })),
    diagnoses: diagnoses.map(diagnosisWithObjects),
  };
}

/** One line of `-o jsonl`. */
export function eventRecord(type: string, fields: EventFields): EventDocument {
  return { apiVersion: API_VERSION, kind: 'Event', type, time: new Date().toISOString(), ...fields };
}

export function eventFields(event: RunEvent): EventFields {
  switch (event.type) {
    case 'joined':
      return { object: plannedFields(event.member) };
    case 'kept':
      return { object: plannedFields(event.kept) };
    case 'stalled':
      return { diagnosis: diagnosisWithObjects(event.diagnosis), waitedMs: Math.round(event.waitedMs) };
    case 'stripped':
      return { ...stripFields(event.strip), object: observedFields(event.strip.object) };
    case 'failed':
      return { object: observedFields(event.object), message: event.message };
    case 'warning':
      return { message: event.message };
    case 'handed-over':
    case 'verifying':
      return {};
    default:
      return { object: observedFields(event.object) };
  }
}
