import type { Reason } from './plan.js';

/** A reason as every output words it, with the pack and the rule where one is the cause. */
export function reasonText({ text, pack, rule }: Reason): string {
  return pack === undefined ? text : `${text} (rule ${rule === undefined ? pack : `${pack}/${rule}`})`;
}
