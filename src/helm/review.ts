// Adds the releases to the plan of their objects: the hooks, the records, what stays, and their refusals and
// hazards.
import type { Discovery, KubeClient } from '../kube/client.js';
import { uniqueBy } from '../model/collections.js';
import type { HelmPlan, PlannedHook, ReleasePlan, Staying } from './model.js';
import { CRD, isKind, NAMESPACE, objectName, typeName } from '../model/object.js';
import type { KubeObject, ObjectRef } from '../model/object.js';
import type { Hazard, Plan, Refusal, ReviewedPlan } from '../model/plan.js';
import type { KeepPattern } from '../model/target.js';
import { accountRefusals, hookNeeds, hookRefusals, missingRights, recordNeeds } from './checks.js';
import { fluxHazards } from './flux.js';
import { revisionOf } from './revisions.js';
import { stepsOf, type Release } from './release.js';
import { judgeReplacements, replacedObjects, type Replacement } from './replaced.js';
import { replaces } from './schedule.js';
import { findStaying, hookCandidate, type Candidate } from './staying.js';

interface Surroundings {
  /** What may stay, and is in no manifest. */
  readonly others: readonly Candidate[];
  readonly replacements: readonly Replacement[];
  readonly keep: readonly KeepPattern[];
}

export async function reviewReleases(
  client: KubeClient,
  discovery: Discovery,
  releases: readonly Release[],
  plan: ReviewedPlan,
  { others, replacements, keep }: Surroundings,
): Promise<ReviewedPlan> {
  const steps = stepsOf(releases);
  const running = new Set(steps.map(({ hook }) => hook));
  const idle = releases.flatMap((release) =>
    release.hooks
      .filter((hook) => !running.has(hook) && !hook.generated)
      .map((hook) => hookCandidate(release, hook)),
  );
  const onRecords = releases.flatMap(({ history, status, keepHistory }) =>
    recordNeeds(history.records, status, keepHistory),
  );
  const [{ hazards, refusals }, staying, forHooks, forRecords] = await Promise.all([
    changeableFindings(client, discovery, releases, plan, { replacements, keep }),
    findStaying(client, plan, [...idle, ...others, ...releases.flatMap(listed)]),
    missingRights(client, steps.flatMap(hookNeeds), 'Ask for that right, or add --no-hooks.'),
    missingRights(client, onRecords, 'Ask for that right.'),
  ]);
  const hasNothingToDo = ({ status, keepHistory }: Release): boolean =>
    status === 'uninstalled' && keepHistory;
  const withContainers = releases.flatMap((release) => containerRefusals(release, plan));
  return {
    ...plan,
    helm: { ...helmPlan(releases, staying, hasNothingToDo), replaced: replacedObjects(replacements) },
    hazards: [...plan.hazards, ...releases.flatMap(busyHazards), ...hazards],
    refusals: [
      ...plan.refusals,
      ...refusals,
      ...uniqueBy(withContainers, ({ message }) => message),
      ...accountRefusals(steps, plan),
      ...forHooks,
      ...forRecords,
    ],
  };
}

/** The findings that can change while the records stay as they are. They are looked for again after the prompt. */
export async function changeableFindings(
  client: KubeClient,
  discovery: Discovery,
  releases: readonly Release[],
  plan: Plan,
  { replacements, keep }: Omit<Surroundings, 'others'>,
): Promise<Pick<Plan, 'refusals' | 'hazards'>> {
  const { hazards, refusals } = judgeReplacements(replacements, plan, keep);
  return {
    hazards: [...hazards, ...(await fluxHazards(client, discovery, releases, plan))],
    refusals: [...hookRefusals(stepsOf(releases), plan.cluster), ...refusals],
  };
}

/** Helm leaves the same status behind when it is killed, so only the user can tell whether it is still at work. */
function busyHazards({ name, status }: Release): Hazard[] {
  if (!status.startsWith('pending-')) return [];
  return [{ type: 'in-use', message: `Release ${name} is ${status}, so Helm may be working on it now` }];
}

/** An object of the manifest is a member or kept, unless it has come back since it was deleted. */
export function listed({ name, entries, status }: Release): Candidate[] {
  const reason =
    status === 'uninstalled' ? 'left by the earlier uninstall' : 'created since the plan was made';
  return entries.map(({ ref }) => ({ release: name, ref, reason }));
}

export function helmPlan(
  releases: readonly Release[],
  staying: readonly Staying[],
  isUninstalled: (release: Release) => boolean,
): HelmPlan {
  const { namespace, keepHistory, environment } = releases[0]!;
  return {
    releases: releases.map((release) => releasePlan(release, isUninstalled(release))),
    namespace: releases.every((release) => release.namespace === namespace) ? namespace : undefined,
    variables: environment.variables,
    records: releases.flatMap(({ history }) => history.records),
    keepHistory,
    staying,
    uninstalled: releases.every(isUninstalled),
  };
}

function releasePlan(release: Release, uninstalled: boolean): ReleasePlan {
  const { name, namespace, status, chart, noHooks, history, preDelete, postDelete } = release;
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
    revision: revisionOf(history.newest.object),
    status,
    chart,
    records: history.records,
    hooks,
    uninstalled,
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
    ...stepsOf([release])
      .filter(({ event }) => event === 'post-delete')
      .flatMap(({ hook }) => {
        const needs = `The post-delete hook ${objectName(hook.ref)} needs`;
        return containerOf(hook.ref, plan)
          ? refusal(hook.ref, needs, '--no-hooks')
          : refusal(release.history.newest.object, `${needs} the records in`, '--no-hooks');
      }),
  ];
}
