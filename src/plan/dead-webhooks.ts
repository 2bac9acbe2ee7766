import type { Reason } from '../model/plan.js';
import type { Findings } from './findings.js';
import { Strength } from './graph.js';
import type { Steps } from './steps.js';
import type { Tree } from './tree.js';

export const DEAD_WEBHOOK: Reason = { text: 'goes first: its webhook cannot be called, and blocks the rest' };

/** Dead webhook configuration gone → every other member marked. */
export function addDeadWebhookEdges(steps: Steps, { deadWebhooks }: Findings, { objects }: Tree): void {
  if (deadWebhooks.size === 0) return;
  const gate = steps.gate('dead webhooks gone');
  for (const object of objects) {
    if (deadWebhooks.has(object.uid)) steps.graph.connect(steps.at(object, 'gone'), gate, Strength.Fact);
    else steps.beforeMark(gate, object, Strength.Firm, { text: 'a dead webhook has to go first' });
  }
}
