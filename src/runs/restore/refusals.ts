// What would stop an object from being created, found before the first write.
import { ApiError } from '../../kube/api-error.js';
import type { KubeClient } from '../../kube/client.js';
import { groupBy } from '../../model/collections.js';
import { apiVersionOf, scopeKey, typeName } from '../../model/object.js';
import type { ClusterInfo, Refusal } from '../../model/plan.js';
import { RBAC } from '../../rbac/bindings.js';
import type { Assessment } from './assessment.js';
import type { Saved } from './contents.js';
import { awaitsWebhook, causeOf, isEscalation, mayPass } from './failures.js';
import { freeCommand } from './losses.js';
import { isUnread } from './observe.js';
import { submit } from './submit.js';
import { bodyToCreate } from './writes.js';

/** The claims that would come back with whatever volume they get, although their own may be there, and why. */
export function findUnseenVolumes(cluster: ClusterInfo, now: Assessment): Map<Saved, string> {
  return new Map(
    now.contents.all.flatMap((saved) => {
      const binding = now.isMissing(saved) ? now.binding(saved) : undefined;
      if (binding?.state !== 'unseen') return [];
      const risk =
        `you may not read its volume ${binding.volumeName}, which may still have its data, and the claim would get ` +
        `another. If its own was retained, first have an administrator free that: ${freeCommand(cluster, binding.volumeName)}`;
      return [[saved, risk]];
    }),
  );
}

/** With `dryRuns`, admission is asked about each object whose Namespace and type exist. */
export async function findRefused(
  client: KubeClient,
  now: Assessment,
  { dryRuns }: { readonly dryRuns: boolean },
): Promise<Map<Saved, Refusal>> {
  const { contents, seen } = now;
  const refused = new Map<Saved, Refusal>();
  const missing = contents.all.filter((saved) => now.isMissing(saved));
  // Neither reads nor rights in a Namespace say anything until it is there.
  const isHomeless = (saved: Saved): boolean =>
    contents.containersOf(saved).some((one) => now.isMissing(one));

  for (const saved of missing) {
    const [found, home] = [seen.find(saved), seen.namespaceOf(saved)];
    const hasHome =
      !home || seen.find(home) || contents.containersOf(saved).some(({ name }) => name === home.name);
    if (!seen.isServed(saved) && !saved.definition)
      refused.set(saved, {
        code: 'not-served',
        message: `the cluster does not serve ${saved.type.kind} in ${apiVersionOf(saved.type)}`,
      });
    else if (!hasHome)
      refused.set(saved, {
        code: 'no-namespace',
        message: `namespace ${home.name} does not exist, and is not in the backup`,
      });
    else if (isUnread(found) && !isHomeless(saved) && !awaitsWebhook(found.unread, saved, contents))
      refused.set(saved, { code: 'forbidden', message: `it cannot be read: ${found.unread}` });
  }

  const testable = missing.filter(
    (saved) => !refused.has(saved) && !isHomeless(saved) && seen.isServed(saved),
  );
  // Where the server will not say, the write itself will.
  const may = (...question: Parameters<KubeClient['may']>): Promise<boolean> =>
    client.may(...question).catch(() => true);
  const isLimited = testable.length > 0 && !(await may('*'));
  if (isLimited) {
    const check = async (alike: Saved[]): Promise<void> => {
      const { type, namespace } = alike[0]!;
      if (await may('create', { type, namespace })) return;
      for (const saved of alike)
        refused.set(saved, { code: 'forbidden', message: `you may not create ${typeName(type)}` });
    };
    await Promise.all([...groupBy(testable, scopeKey).values()].map(check));
  }

  // What is restored before an object may be what it lacks, such as its PriorityClass.
  const missingByName = groupBy(missing, ({ name }) => name);
  const lacksOther = ({ message }: ApiError, saved: Saved): boolean =>
    /not found|was found/.test(message) &&
    message
      .replace(`"${saved.name}"`, '')
      .split(/[\s"]+/)
      .some((word) => missingByName.get(word)?.some((other) => other !== saved));
  const tryOut = (saved: Saved): Promise<unknown> =>
    contents
      .withBody(saved, (body) => submit(client, saved, bodyToCreate(saved, body, now), { dryRun: true }))
      .catch((error: unknown) => {
        if (!(error instanceof ApiError)) throw error;
        const passes =
          (mayPass(error) && error.status < 500) || awaitsWebhook(error.message, saved, contents);
        if (isEscalation(error)) refused.set(saved, { code: 'forbidden', message: causeOf(error, saved) });
        else if (dryRuns && !passes && !lacksOther(error, saved))
          refused.set(saved, { code: 'admission', message: causeOf(error, saved) });
      });
  // Only a dry run shows whether a role or a binding grants more than the user has.
  const isTried = (saved: Saved): boolean => dryRuns || (isLimited && saved.type.group === RBAC);
  await Promise.all(testable.filter((saved) => !refused.has(saved) && isTried(saved)).map(tryOut));
  return refused;
}
