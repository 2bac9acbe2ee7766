import { isDenial, isTlsFault, refusesMetadata, statusIn } from './failure.js';
import type { Reply } from './transport.js';

/** Long enough for an API server to restart. */
export const OUTAGE_MS = 90_000;
const LONGEST_BACKOFF_MS = 2000;
const LONGEST_RETRY_AFTER_MS = 30_000;

/** How many times one request is retried for each class of failure, within `OUTAGE_MS`. */
const RETRIES = {
  final: 0,
  /** Nothing has ever answered, so the address is more likely wrong than the server restarting. */
  unreachable: 2,
  disconnected: 100,
  silent: 2,
  throttled: 20,
  /** The type's watch cache is filling, which says nothing of the load on the server. */
  warming: 8,
  unauthorized: 2,
  /** A server that has just started refuses everyone until it has read its roles. */
  starting: 6,
  webhook: 1,
  failing: 6,
} as const;

export type RetryClass = keyof typeof RETRIES;

export interface ServerState {
  readonly reached: boolean;
  readonly justRestarted: boolean;
}

export function retryClassOf(reply: Reply, server: ServerState): RetryClass {
  const { status, fault, text } = reply;
  if (fault) {
    if (isTlsFault(fault)) return 'final';
    if (fault.code === 'ETIMEDOUT') return server.reached ? 'silent' : 'final';
    return server.reached ? 'disconnected' : 'unreachable';
  }
  if (isDenial(statusIn(reply)) || refusesMetadata(reply)) return 'final';
  if (status === 401 && reply.renewed) return 'unauthorized';
  if (status === 401 || status === 403) return server.justRestarted ? 'starting' : 'final';
  // A success that gets here had a body that was not JSON: it was cut short.
  if (status < 300 || status === 408) return 'failing';
  if (status !== 429 && (status < 500 || status === 501)) return 'final';
  if (/failed calling webhook|conversion webhook/.test(text)) return 'webhook';
  if (status === 429) return text.includes('storage is (re)initializing') ? 'warming' : 'throttled';
  return 'failing';
}

export function mayRetry(retryClass: RetryClass, retries: number): boolean {
  return retries < RETRIES[retryClass];
}

/** Doubles from 100 ms, with jitter, on top of what the server asked for. */
export function backoffMs(retries: number, retryAfterMs = 0, random = Math.random()): number {
  const ceiling = Math.min(100 * 2 ** retries, LONGEST_BACKOFF_MS);
  return Math.min(retryAfterMs, LONGEST_RETRY_AFTER_MS) + (ceiling * (1 + random)) / 2;
}
