import { isMarked } from '../model/object.js';
import type { Reason } from '../model/plan.js';
import type { Facts } from './facts.js';
import { Strength } from './graph.js';
import type { Steps } from './steps.js';
import type { MemberTree } from './tree.js';

export const DEAD_WEBHOOK: Reason = { text: 'goes first: its webhook cannot be called, and blocks the rest' };

const BLOCKED: Reason = { text: 'a dead webhook has to go first' };

/**
 * Dead webhook configurations go before any other member is marked. A member that is marked already cannot clear
 * before then, since removing a finalizer is an update too.
 */
export function addDeadWebhookEdges(steps: Steps, { deadWebhooks }: Facts, { objects }: MemberTree): void {
  if (deadWebhooks.size === 0) return;
  const gate = steps.gate('dead webhooks gone');
  for (const object of objects) {
    if (deadWebhooks.has(object.uid)) steps.graph.connect(steps.at(object, 'gone'), gate, Strength.Fact);
    else if (object.gone || !isMarked(object)) steps.beforeMark(gate, object, Strength.Firm, BLOCKED);
    else
      steps.graph.connect(gate, steps.at(object, 'cleared'), Strength.Firm, {
        reason: BLOCKED,
        passive: true,
      });
  }
}
