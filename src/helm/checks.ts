// Checks the hooks and the records before anything is written. Creating a hook is a write too, so these checks
// come before the first hook.
import type { KubeClient } from '../kube/client.js';
import { uniqueBy } from '../model/collections.js';
import { ACCOUNT } from '../model/kinds.js';
import { removalCommands } from '../model/kubectl.js';
import { isKind, nameKey, objectName, type KubeObject, type ObjectRef } from '../model/object.js';
import type { ClusterInfo, Plan, Refusal } from '../model/plan.js';
import { isAwaited } from './hook-status.js';
import { deletes, hookName, isInTheWay, needsFreeName, replaces, type HookStep } from './schedule.js';

const WITHOUT = 'or add --no-hooks.';

export function removalCommand(cluster: ClusterInfo, object: ObjectRef): string {
  return removalCommands(cluster, [object])[0]!;
}

export function removeFirst(cluster: ClusterInfo, object: ObjectRef): string {
  return `Add --no-hooks, or remove it first: ${removalCommand(cluster, object)}`;
}

/** For the hooks that cannot be created. */
export function hookRefusals(steps: readonly HookStep[], cluster: ClusterInfo): Refusal[] {
  return steps.flatMap((step, index): Refusal | Refusal[] => {
    if (step.state === 'pending' && step.hook.ref.type.verbs.length === 0) {
      return {
        code: 'helm-hook',
        message: `The ${hookName(step)} is of a kind that the server lacks`,
        fix: `Install its CRD, ${WITHOUT}`,
      };
    }
    if (step.state === 'pending' && step.hook.unservedVersion) {
      return {
        code: 'helm-hook',
        message: `The ${hookName(step)} is of ${step.hook.unservedVersion}, which the server does not serve`,
        fix: `Upgrade the release to a chart that has a current version, ${WITHOUT}`,
      };
    }
    const namesake = steps.slice(0, index).find((earlier) => leavesInTheWay(earlier, step));
    if (namesake && !step.existing) {
      return {
        code: 'helm-hook',
        message: `The ${hookName(step)} cannot replace the ${namesake.event} hook of that name in release ${namesake.release.name}`,
        fix: 'Add --no-hooks.',
      };
    }
    if (!isInTheWay(step)) return [];
    return {
      code: 'helm-hook',
      message: `The ${hookName(step)} exists already, and its delete policy does not replace it`,
      fix: removeFirst(cluster, step.existing!),
    };
  });
}

function leavesInTheWay({ hook, state }: HookStep, later: HookStep): boolean {
  const isLeft = state === 'pending' && !hook.generated && !deletes(hook, 'hook-succeeded');
  const needsName =
    later.state === 'pending' && needsFreeName(later.hook) && !deletes(later.hook, 'before-hook-creation');
  return isLeft && needsName && nameKey(hook.ref) === nameKey(later.hook.ref);
}

/** No Pod starts without its ServiceAccount, so such a hook would hang once it is too late to do anything else. */
export function accountRefusals(steps: readonly HookStep[], { members }: Plan): Refusal[] {
  const accounts = members.map(({ object }) => object).filter((object) => isKind(object, ACCOUNT));
  const due = steps.filter(({ event, state }) => event === 'post-delete' && state === 'pending');
  return due.flatMap((step, index) => {
    const { ref, serviceAccount } = step.hook;
    const account = accounts.find(
      ({ name, namespace }) => name === serviceAccount && namespace === ref.namespace,
    );
    if (!account || !isAwaited(ref)) return [];
    if (due.slice(0, index).some(({ hook }) => nameKey(hook.ref) === nameKey(account))) return [];
    return {
      code: 'helm-hook',
      message: `The ${hookName(step)} runs as ${objectName(account)}, which is gone by then`,
      fix: `Add --keep serviceaccount/${account.name}, ${WITHOUT}`,
    };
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
