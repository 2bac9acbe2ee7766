// Checks the hooks and the records before anything is written. Creating a hook is a write too, so these checks
// come before the first hook.
import type { KubeClient } from '../kube/client.js';
import { uniqueBy } from '../model/collections.js';
import { CLAIM, VOLUME } from '../model/kinds.js';
import { kubectl } from '../model/kubectl.js';
import {
  isAnnotated,
  isKind,
  KEEP,
  PROTECT,
  nameKey,
  NAMESPACE,
  objectName,
  typeName,
  type KubeObject,
  type ObjectRef,
} from '../model/object.js';
import type { ClusterInfo, Hazard, Plan, Refusal } from '../model/plan.js';
import { covers, type KeepPattern } from '../model/target.js';
import { isAwaited } from './hook-status.js';
import { otherRelease, type ReleaseName } from './keeps.js';
import { deletes, isInTheWay, replaces, type HookStep } from './schedule.js';

const WITHOUT = 'or add --no-hooks.';

export function removalCommand(cluster: ClusterInfo, { type, namespace, name }: ObjectRef): string {
  return kubectl(cluster, namespace, 'safe-delete', `${typeName(type)}/${name}`);
}

function title({ event, hook }: HookStep): string {
  return `The ${event} hook ${objectName(hook.ref)}`;
}

/** Whether a delete policy may take the object that has the hook's name now. */
function takesExisting(step: HookStep): boolean {
  return replaces(step) || (step.existing !== undefined && deletes(step.hook, 'hook-succeeded'));
}

export function hookRefusals(
  steps: readonly HookStep[],
  plan: Plan,
  release: ReleaseName,
  keep: readonly KeepPattern[],
): Refusal[] {
  const kept = new Set(plan.kept.map(({ object }) => object.uid));
  // A hook's object is seldom in the plan, so the keep annotation and `--keep` are checked here.
  const isKept = (object: KubeObject): boolean =>
    kept.has(object.uid) || isAnnotated(object, KEEP) || keep.some((pattern) => covers(pattern, object));
  return steps.flatMap((step): Refusal | Refusal[] => {
    const { hook, state, existing } = step;
    if (state === 'pending' && hook.ref.type.verbs.length === 0) {
      return {
        code: 'helm-hook',
        message: `${title(step)} is of a kind that the server lacks`,
        fix: `Install its CRD, ${WITHOUT}`,
      };
    }
    if (!existing) return [];
    const fix = `Add --no-hooks, or remove it first: ${removalCommand(plan.cluster, existing)}`;
    if (isInTheWay(step))
      return {
        code: 'helm-hook',
        message: `${title(step)} exists already, and its delete policy does not replace it`,
        fix,
      };
    if (!takesExisting(step)) return [];
    const other = otherRelease(existing, release);
    if (other)
      return { code: 'helm-hook', message: `${title(step)} would delete an object of ${other}`, fix };
    if (isKept(existing))
      return { code: 'helm-hook', message: `${title(step)} would delete an object that is kept`, fix };
    // Otherwise it is the one that an earlier run created for this uninstall.
    if (state !== 'pending' || !isKind(existing, NAMESPACE)) return [];
    return {
      code: 'helm-hook',
      message: `${title(step)} would delete that Namespace, with all that is in it`,
      fix,
    };
  });
}

export function hookHazards(steps: readonly HookStep[]): Hazard[] {
  return steps.filter(replaces).flatMap((step) => {
    const existing = step.existing!;
    const lead = `${title(step)} deletes the one that exists`;
    const hazards: Hazard[] = [];
    if ([CLAIM, VOLUME].some((kind) => isKind(existing, kind)))
      hazards.push({ type: 'data-loss', message: `${lead}, with its data` });
    if (isAnnotated(existing, PROTECT))
      hazards.push({ type: 'protected', message: `${lead}, which is annotated ${PROTECT}` });
    return hazards;
  });
}

export function hookWarnings(steps: readonly HookStep[], { members }: Plan): string[] {
  const accounts = members
    .filter(({ object, root }) => root && isKind(object, { group: '', kind: 'ServiceAccount' }))
    .map(({ object }) => object);
  return steps.flatMap((step) => {
    const { ref, serviceAccount } = step.hook;
    const account = accounts.find(
      ({ name, namespace }) => name === serviceAccount && namespace === ref.namespace,
    );
    if (step.event !== 'post-delete' || !account || !isAwaited(ref)) return [];
    return `${title(step)} runs as ${objectName(account)}, which is gone by then. To spare that: --keep serviceaccount/${account.name}`;
  });
}

export interface Need {
  readonly verb: string;
  readonly ref: ObjectRef;
}

export function hookNeeds(step: HookStep): Need[] {
  const { hook, state, existing } = step;
  const isRun = state !== 'succeeded';
  const isDeleted =
    replaces(step) || ['hook-succeeded', 'hook-failed'].some((policy) => deletes(hook, policy));
  const verbs = [
    ...(state === 'pending' ? ['create'] : []),
    ...(isRun ? ['get'] : []),
    ...(isDeleted && (isRun || existing) ? ['delete'] : []),
  ];
  return hook.ref.type.verbs.length === 0 ? [] : verbs.map((verb) => ({ verb, ref: hook.ref }));
}

export function recordNeeds(records: readonly KubeObject[], status: string, keepHistory: boolean): Need[] {
  const rewritten = records.filter(
    (record) => record === records.at(-1) || (keepHistory && record.labels.status === 'deployed'),
  );
  return [
    ...(status === 'uninstalled' ? [] : rewritten).map((ref) => ({ verb: 'patch', ref })),
    ...(keepHistory ? [] : records).map((ref) => ({ verb: 'delete', ref })),
  ];
}

export async function missingRights(
  client: KubeClient,
  needs: readonly Need[],
  fix: string,
): Promise<Refusal[]> {
  const refusals = uniqueBy(needs, ({ verb, ref }) => `${verb} ${nameKey(ref)}`).map(
    async ({ verb, ref }): Promise<Refusal[]> => {
      // RBAC checks a create without the object's name. If the access review itself fails, go on: the write will
      // report a missing right.
      const may = await client
        .may(verb, verb === 'create' ? { ...ref, name: undefined } : ref)
        .catch(() => true);
      return may ? [] : [{ code: 'forbidden', message: `You may not ${verb} ${objectName(ref)}`, fix }];
    },
  );
  return (await Promise.all(refusals)).flat();
}
