// Adds the release to the plan of its objects: the hooks, the records, what stays, and their refusals, hazards
// and warnings.
import type { KubeClient } from '../kube/client.js';
import type { HelmPlan, PlannedHook, Staying } from '../model/helm.js';
import { kubectl } from '../model/kubectl.js';
import { CRD, isKind, NAMESPACE, objectName, typeName } from '../model/object.js';
import type { KubeObject, ObjectRef } from '../model/object.js';
import type { Hazard, Plan, Refusal } from '../model/plan.js';
import type { KeepPattern } from '../model/target.js';
import { hookNeeds, hookRefusals, hookWarnings, missingRights, recordNeeds } from './checks.js';
import { revisionOf } from './record.js';
import { stepsOf, type Release } from './release.js';
import { judgeReplacements, replacedObjects, type Replacement } from './replaced.js';
import { replaces } from './schedule.js';
import { findStaying, hookCandidate, type Candidate } from './staying.js';

export async function reviewRelease(
  client: KubeClient,
  release: Release,
  plan: Plan,
  {
    others,
    replacements,
    keep,
  }: { others: readonly Candidate[]; replacements: readonly Replacement[]; keep: readonly KeepPattern[] },
): Promise<Plan> {
  const { history, status, keepHistory } = release;
  const steps = stepsOf(release);
  const running = new Set(steps.map(({ hook }) => hook));
  const idle = release.hooks.filter((hook) => !running.has(hook) && !hook.generated);
  const [staying, forHooks, forRecords] = await Promise.all([
    findStaying(client, plan, [...idle.map((hook) => hookCandidate(hook)), ...others, ...listed(release)]),
    missingRights(client, steps.flatMap(hookNeeds), 'Ask for that right, or add --no-hooks.'),
    missingRights(client, recordNeeds(history.records, status, keepHistory), 'Ask for that right.'),
  ]);
  const replacing = judgeReplacements(replacements, plan, release, keep);
  return {
    ...plan,
    helm: { ...helmPlan(release, staying), replaced: replacedObjects(replacements) },
    hazards: [...plan.hazards, ...busyHazards(release), ...replacing.hazards],
    refusals: [
      ...plan.refusals,
      ...hookRefusals(steps, plan.cluster),
      ...replacing.refusals,
      ...containerRefusals(release, plan),
      ...forHooks,
      ...forRecords,
    ],
    warnings: [...plan.warnings, ...hookWarnings(steps, plan), ...recordWarnings(release, plan)],
  };
}

/** Helm leaves the same status behind when it is killed, so only the user can tell whether it is still at work. */
function busyHazards({ name, status }: Release): Hazard[] {
  if (!status.startsWith('pending-')) return [];
  return [{ type: 'in-use', message: `Release ${name} is ${status}, so Helm may be working on it now` }];
}

/** An object of the manifest is a member or kept, unless it has come back since it was deleted. */
export function listed({ entries, status }: Release): Candidate[] {
  const reason =
    status === 'uninstalled' ? 'left by the earlier uninstall' : 'created since the plan was made';
  return entries.map(({ ref }) => ({ ref, reason }));
}

export function helmPlan(release: Release, staying: readonly Staying[]): HelmPlan {
  const { name, namespace, status, chart, keepHistory, noHooks, history, preDelete, postDelete } = release;
  const hooks = [...preDelete.steps, ...postDelete.steps].map((step): PlannedHook => {
    const { event, state, hook } = step;
    const { ref, weight, deletePolicies } = hook;
    const isSkipped = noHooks && state !== 'succeeded';
    return {
      event,
      ref,
      weight,
      deletePolicies,
      state: isSkipped ? 'skipped' : state,
      replaces: !noHooks && replaces(step),
    };
  });
  return {
    name,
    namespace,
    variables: release.environment.variables,
    revision: revisionOf(history.newest.object),
    status,
    chart,
    records: history.records,
    keepHistory,
    hooks,
    staying,
    uninstalled: status === 'uninstalled' && keepHistory,
  };
}

/** The member, a Namespace or a CRD, without which this object cannot exist. */
export function containerOf({ type, namespace }: ObjectRef, { members }: Plan): KubeObject | undefined {
  return members.find(
    ({ object }) =>
      (isKind(object, NAMESPACE) && object.name === namespace) ||
      (isKind(object, CRD) && object.name === typeName(type)),
  )?.object;
}

function containerRefusals(release: Release, plan: Plan): Refusal[] {
  const refusal = (ref: ObjectRef, what: string, otherwise: string): Refusal[] => {
    const container = containerOf(ref, plan);
    if (!container) return [];
    const message = `${what} ${objectName(container)}, which goes with the release`;
    return [
      {
        code: 'helm-records',
        message,
        fix: `Add --keep ${typeName(container.type)}/${container.name}, or ${otherwise}.`,
      },
    ];
  };
  return [
    ...(release.keepHistory
      ? refusal(release.history.newest.object, 'The records are in', 'leave out --keep-history')
      : []),
    ...stepsOf(release)
      .filter(({ event }) => event === 'post-delete')
      .flatMap(({ hook }) => {
        const needs = `The post-delete hook ${objectName(hook.ref)} needs`;
        return containerOf(hook.ref, plan)
          ? refusal(hook.ref, needs, '--no-hooks')
          : refusal(release.history.newest.object, `${needs} the records in`, '--no-hooks');
      }),
  ];
}

function recordWarnings({ history, keepHistory }: Release, plan: Plan): string[] {
  const home = containerOf(history.newest.object, plan);
  if (!home || keepHistory) return [];
  const command = kubectl(plan.cluster, undefined, 'safe-delete', 'namespace', home.name);
  return [`The records go with ${objectName(home)}. If the run stops after that, carry on with: ${command}`];
}
