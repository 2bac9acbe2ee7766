// Parses the API server's messages about admission. A webhook may deny with any HTTP status, so only the message
// shows that it was a denial.

export interface AdmissionDenial {
  readonly by: 'webhook' | 'policy';
  readonly name: string;
  /** The binding that enforces the policy. */
  readonly binding?: string;
  /** In the webhook's or the policy's own words, of any length. */
  readonly reason: string;
}

const NO_REASON = 'no reason is given';

export function denialIn(message: string): AdmissionDenial | undefined {
  const [, webhook, said] = /admission webhook "([^"]+)" denied the request(?::(.*))?/s.exec(message) ?? [];
  if (webhook) return { by: 'webhook', name: webhook, reason: said?.trim() || NO_REASON };
  const [, policy, binding, reason] =
    /AdmissionPolicy '([^']+)'(?: with binding '([^']+)')? denied request(?::(.*))?/s.exec(message) ?? [];
  return policy ? { by: 'policy', name: policy, binding, reason: reason?.trim() || NO_REASON } : undefined;
}

/** The name of the webhook that could not be called. */
export function uncalledWebhookIn(message: string): string | undefined {
  return /failed calling webhook "([^"]+)"/.exec(message)?.[1];
}
