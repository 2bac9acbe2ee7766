import type { Connection } from '../cluster/cluster.js';
import { pause } from '../model/clock.js';
import { runText, TERM_MS, type Lease } from './lease.js';
import { rereadLease } from './reader.js';

const LOOK_EVERY_MS = 300;

/** A run that was killed a moment ago looks alive. So this waits for a renewal or for the lapse, a term at the most. */
export async function isRenewed(cluster: Connection, lease: Lease): Promise<boolean> {
  const { clock } = cluster;
  const until = clock.now() + TERM_MS;
  while (clock.now() < until) {
    await pause(clock, LOOK_EVERY_MS);
    const latest = await rereadLease(cluster, lease);
    if (!latest?.isAlive) return false;
    if (latest.renewedAt! > lease.renewedAt!) return true;
  }
  return false;
}

export function waitingText(lease: Lease, now: number): string {
  return `Waiting to see whether ${runText(lease, now)} is still going.`;
}
