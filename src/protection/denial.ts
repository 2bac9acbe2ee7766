// The name in deploy/protection.yaml, by which its denials are known. The names of its bindings begin with it.
import { denialIn } from '../admission/denial.js';
import { messageOf } from '../model/error.js';

export const POLICY = 'safe-delete-protection';

/** Whether it is this policy that denied a request. */
export function isProtectionDenial(error: unknown): boolean {
  const denial = denialIn(messageOf(error));
  return denial?.by === 'policy' && denial.name === POLICY;
}
