import { setTimeout as sleep } from 'node:timers/promises';
import type { Follower, Listing, WatchEnd } from './client.js';
import { listMetadata } from './read.js';
import { Aborted } from './requester.js';
import type { Resources } from './resources.js';
import { backoffMs } from './retry.js';
import { type Subscription, watch } from './watch.js';

const POLL_MS = 1000;
/** How long to poll before watching again. A server that is starting may refuse a watch only for a while. */
const REWATCH_MS = 30_000;

interface FollowerSubscription extends Subscription {
  readonly follower: Follower;
}

/** Watches where it can and lists where it cannot, until the signal aborts. */
export async function follow(
  resources: Resources,
  subscription: FollowerSubscription,
  from?: string,
): Promise<void> {
  const { scope, signal } = subscription;
  const pause = (ms: number): Promise<void> => sleep(ms, undefined, { signal }).catch(() => undefined);
  let resourceVersion = from;
  let failures = 0;
  let watchAfter = scope.type.verbs.includes('watch') ? 0 : Infinity;

  while (!signal.aborted) {
    if (!resourceVersion) {
      const started = performance.now();
      resourceVersion = (await relist(resources, subscription))?.resourceVersion;
      if (!resourceVersion || performance.now() < watchAfter) {
        // A long list is repeated less often, and so is one of a type that is broken or no longer served.
        const interval = resourceVersion ? POLL_MS : 3 * POLL_MS;
        await pause(interval + Math.min(2 * (performance.now() - started), 10 * POLL_MS));
        resourceVersion = undefined;
        continue;
      }
    }
    const watched = resourceVersion;
    // `watch` throws only if no credential can be fetched. The list that follows reports that error.
    const end = await watch(resources, subscription, watched).catch((): WatchEnd => ({
      how: 'expired',
      resourceVersion: watched,
    }));
    subscription.follower.closed?.();
    if (end.how === 'ended' || end.resourceVersion !== watched) failures = 0;
    if (end.how === 'unwatchable') watchAfter = Math.max(watchAfter, performance.now() + REWATCH_MS);
    // While watches keep failing, a list between them keeps the follower up to date.
    const resumable = end.how === 'ended' || (end.how === 'failed' && failures < 2);
    resourceVersion = resumable ? end.resourceVersion : undefined;
    await pause(backoffMs(end.how === 'ended' ? 0 : failures++, end.retryAfterMs));
  }
}

async function relist(
  resources: Resources,
  { scope, follower, signal }: FollowerSubscription,
): Promise<Listing | undefined> {
  let listing: Listing;
  try {
    listing = await listMetadata(resources, { type: scope.type, namespace: scope.namespace });
  } catch (error) {
    if (!signal.aborted && !(error instanceof Aborted)) follower.blind(error as Error);
    return undefined;
  }
  if (!signal.aborted) follower.relisted(listing);
  return listing;
}
